"""Reads the fields of templates/vault/fields.html: a secret, a connection, and a choice among those that are kept."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import Depends, Request

from webant.console.vault.probe import connection_url
from webant.console.words import _
from webant.errors import Mistake
from webant.scheduling.vault import Kind, Vault
from webant.scheduling.workspace import Workspace
from webant.scrapyd.arguments import has_password
from webant.values.databases import without_password

NEW = "+"
"""The choice of an entry that is typed in the same form."""
_HIDDEN = ("value", "password", "url")


async def _posted(request: Request) -> dict[str, str]:
    async with request.form() as form:
        fields = {key: value for key, value in form.items() if isinstance(value, str)}
    if any("\0" in value for value in fields.values()):
        raise Mistake(_("Something that was pasted is not text. Go back, and type it."))
    return fields


Posted = Annotated[dict[str, str], Depends(_posted)]
"""A form's fields, for a route that runs in a thread."""


def echoed(values: Mapping[str, str]) -> dict[str, str]:
    """What may go back into a form: no secret, and no URL with a password, whichever box it was pasted in."""

    def is_hidden(key: str, value: str) -> bool:
        if key.startswith(("param.", "secret.", "own.")):
            return has_password(value)
        return key.rpartition(".")[2] in _HIDDEN or without_password(value) != value

    return {key: value for key, value in values.items() if not is_hidden(key, value)}


def value_of(values: Mapping[str, str], kind: Kind, prefix: str = "") -> str:
    """The secret, or the connection's URL. Raises Mistake."""

    def part(name: str) -> str:
        return values.get(prefix + name, "")

    dialect = part("dialect") or "url"
    if kind == "connection" and dialect != "url":
        database = part("file" if dialect == "sqlite" else "database")
        return connection_url(dialect, part("host"), part("port"), database, part("user"), part("password"))
    if not (value := part("value" if kind == "secret" else "url")).strip():
        raise Mistake(_("Type the value. It is never filled in for you."))
    return value


def kept_choice(here: Workspace, values: dict[str, str], key: str, kind: Kind) -> str | None:
    """The name of the entry that was chosen in the field `key`. A new one is kept, and chosen in `values`."""
    if values.get(key) == NEW:
        prefix = f"new.{key}."
        values[key] = Vault(here).keep(values.get(f"{prefix}name", ""), kind, value_of(values, kind, prefix)).name
    return values.get(key) or None
