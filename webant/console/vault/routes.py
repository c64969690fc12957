"""Keeps, replaces, tests and deletes entries. No answer holds a value."""

from urllib.parse import unquote, urlsplit

from fastapi import APIRouter, Request, Response

from webant.console.messages import said
from webant.console.pages import Here, go, page
from webant.console.vault.fields import Posted, echoed, value_of
from webant.console.vault.probe import try_connection
from webant.console.words import _
from webant.errors import Mistake, Trouble
from webant.scheduling.schedules import Schedules
from webant.scheduling.vault import Entry, Kind, Vault, checked_connection
from webant.scheduling.workspace import NotFound, Workspace
from webant.values.databases import DIALECTS, sqlite_path

router = APIRouter()


@router.get("/secrets")
def entries(request: Request, here: Here) -> Response:
    return page(request, "vault/list.html", entries=Vault(here).entries(), users=_users(here))


@router.get("/secrets/new/{kind}")
def new(request: Request, kind: Kind) -> Response:
    return page(request, "vault/entry.html", kind=kind, entry=None, users=[], values={}, reason=None)


@router.post("/secrets/new/connection/test")
def test_typed(data: Posted) -> dict[str, object]:
    return _tried(value_of(data, "connection"))


@router.get("/secrets/{name}")
def edit(request: Request, here: Here, name: str) -> Response:
    entry = _entry(here, name)
    shown = {"values": _parts(entry.place or ""), "users": _users(here).get(name, [])}
    return page(request, "vault/entry.html", kind=entry.kind, entry=entry, reason=None, **shown)


@router.post("/secrets/{name}")
def replace(request: Request, here: Here, name: str, data: Posted) -> Response:
    entry = _entry(here, name)
    return _keep(request, here, entry.kind, entry, data)


@router.post("/secrets/{name}/test")
def test_kept(here: Here, name: str) -> dict[str, object]:
    return _tried(Vault(here).reveal(name, "connection"))


@router.post("/secrets/{name}/delete")
def delete(request: Request, here: Here, name: str) -> Response:
    Vault(here).remove(name)
    return go(request, "secrets", notice=_("%(name)s is deleted.") % {"name": name})


# Last, so that an entry named "new" can be tested and deleted.
@router.post("/secrets/new/{kind}")
def keep(request: Request, here: Here, kind: Kind, data: Posted) -> Response:
    return _keep(request, here, kind, None, data)


def _keep(request: Request, here: Workspace, kind: Kind, entry: Entry | None, data: dict[str, str]) -> Response:
    vault = Vault(here)
    try:
        value = value_of(data, kind)
        has_password = entry and entry.place and vault.reveal(entry.name, kind) != entry.place
        if has_password and data.get("dialect") in ("postgresql", "mysql") and not data.get("password"):
            raise Mistake(_("Type the password again. The kept one is not carried over."))
        kept = vault.keep(entry.name if entry else data.get("name", ""), kind, value, replace=entry is not None)
    except Mistake as mistake:
        shown = {"values": echoed(data), "users": _users(here).get(entry.name, []) if entry else []}
        return page(request, "vault/entry.html", 400, kind=kind, entry=entry, reason=said(mistake), **shown)
    return go(request, "secrets", notice=_("%(name)s is kept.") % {"name": kept.name})


def _tried(url: str) -> dict[str, object]:
    try:
        return {"works": True, "said": try_connection(checked_connection(url))}
    except (Mistake, Trouble) as error:
        return {"works": False, "said": said(error)}


def _entry(here: Workspace, name: str) -> Entry:
    for entry in Vault(here).entries():
        if entry.name == name:
            return entry
    raise NotFound(_("Nothing is kept under the name %(name)s.") % {"name": name})


def _parts(place: str) -> dict[str, str]:
    """A connection's place, as the form has it. One with options can only be given as a URL."""
    if (path := sqlite_path(place)) is not None:
        return {"dialect": "sqlite", "file": path}
    try:
        parts = urlsplit(place)
        port = str(parts.port or "")
    except ValueError:
        return {"dialect": "url"}
    dialect = "url" if parts.query else DIALECTS.get(parts.scheme.partition("+")[0], "url")
    named = {"host": parts.hostname, "database": parts.path[1:], "user": parts.username}
    return {"dialect": dialect, "port": port} | {key: unquote(value or "") for key, value in named.items()}


def _users(here: Workspace) -> dict[str, list[str]]:
    """The names of the schedules that use each entry."""
    users: dict[str, list[str]] = {}
    for schedule in Schedules(here).all():
        for entry in schedule.entries:
            users.setdefault(entry, []).append(schedule.name)
    return users
