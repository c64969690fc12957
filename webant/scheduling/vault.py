"""Named secrets and connections, in a file that only its owner can read."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from filelock import FileLock

from webant.errors import Mistake, Trouble, quoted, suggestion
from webant.job.inputs.paths import settled_database
from webant.scheduling.workspace import NotFound, Workspace, checked_name
from webant.targets.atomic import Replacement
from webant.values.databases import DIALECTS, sqlite_path, without_password

Kind = Literal["secret", "connection"]
FORMAT = 1
LARGEST_VALUE = 64_000
_Kept = dict[str, dict[str, str]]


@dataclass(frozen=True, slots=True)
class Entry:
    """What may be shown of one."""

    name: str
    kind: Kind
    place: str | None
    """A connection's URL without its password."""
    changed: datetime


class Vault:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._file = workspace, workspace.private(only_looks=True) / "vault.json"

    def entries(self, kind: Kind | None = None) -> list[Entry]:
        found = (_entry(name, kept) for name, kept in sorted(self._read().items()))
        return [entry for entry in found if kind in (None, entry.kind)]

    def entry(self, name: str, kind: Kind) -> Entry:
        """Raises NotFound, also for one of the other kind."""
        return _entry(name, self._find(name, kind))

    def reveal(self, name: str, kind: Kind) -> str:
        """For the use that its owner has chosen, and never for a page. Raises NotFound."""
        return self._find(name, kind)["value"]

    def keep(self, name: str, kind: Kind, value: str, *, replace: bool = False) -> Entry:
        """Raises Mistake, which never quotes the value. Only with `replace` does it take another's place."""
        name = checked_name(name, f"a {kind}")
        value = checked_connection(value) if kind == "connection" else value.strip("\r\n")
        if not value.strip() or len(value) > LARGEST_VALUE:
            raise Mistake(f"a {kind} has 1 to {LARGEST_VALUE:,} characters; type or paste it again")
        if re.search("[\0\ud800-\udfff]", value):
            raise Mistake(f"the {kind} is not text in the encoding of this terminal; type or paste it again")
        with self._changing() as kept:
            if name in kept and not (replace and kept[name]["kind"] == kind):
                raise Mistake(f"there is a {kept[name]['kind']} {quoted(name)} already; choose another name")
            kept[name] = {"kind": kind, "value": value, "changed": datetime.now(UTC).isoformat(timespec="seconds")}
            return _entry(name, kept[name])

    def remove(self, name: str) -> None:
        if name not in (kept := self._read()):
            raise NotFound(f"nothing is kept as {quoted(name)}; {suggestion(name, kept, 'check the name')}")
        with self._changing() as kept:
            kept.pop(name, None)

    def _find(self, name: str, kind: Kind) -> dict[str, str]:
        kept = {name: one for name, one in self._read().items() if one["kind"] == kind}
        if "://" in name:
            raise NotFound(f"give the name of a kept {kind}, and not a URL; webant schedule keep NAME keeps one")
        if name not in kept:
            remedy = suggestion(name, kept, "keep it on the console's Secrets page, or with webant schedule keep")
            raise NotFound(f"no {kind} is kept as {quoted(name)}; {remedy}")
        return kept[name]

    def _read(self) -> _Kept:
        try:
            written = json.loads(self._file.read_bytes())
            if written["format"] > FORMAT:
                raise Trouble(f"{self._file} was written by a newer webant; upgrade webant")
            kept: _Kept = written["entries"]
            for name, one in kept.items():
                _entry(name, one)
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise Trouble(f"{self._file} cannot be read: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Trouble(f"{self._file} is damaged; restore it, or delete it and keep the secrets again") from None
        return kept

    @contextmanager
    def _changing(self) -> Iterator[_Kept]:
        self._workspace.private()
        try:
            with FileLock(self._file.with_suffix(".lock")):
                kept = self._read()
                yield kept
                with Replacement(self._file, private=True) as replacement:
                    replacement.file.write(json.dumps({"format": FORMAT, "entries": kept}, indent=2).encode())
        except OSError as error:
            raise Trouble(f"{self._file} cannot be written: {error.strerror}") from error


def _entry(name: str, kept: dict[str, str]) -> Entry:
    value, changed = kept["value"], datetime.fromisoformat(kept["changed"])
    if kept["kind"] == "connection":
        return Entry(name, "connection", without_password(value), changed)
    return Entry(name, "secret", None, changed)


def checked_connection(url: str) -> str:
    """Raises Mistake. A bare word is refused: it is more likely a password, which would then be shown as a place."""
    url = url.strip().strip('"')
    scheme, has_scheme, _ = url.partition("://")
    is_file = sqlite_path(url) and url.lower().endswith((".db", ".sqlite", ".sqlite3"))
    if not (is_file or (has_scheme and scheme.partition("+")[0].lower() in DIALECTS)):
        raise Mistake(
            "a connection is a database's URL; write postgresql://USER:PASSWORD@HOST/NAME, "
            "mysql://USER:PASSWORD@HOST/NAME or sqlite:///FILE"
        )
    return settled_database(url)
