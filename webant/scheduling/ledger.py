"""Opens .webant/ledger.db, which holds the launches and the schedules."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib.resources import files

from filelock import FileLock

from webant.errors import Trouble
from webant.reasons import Reason
from webant.scheduling.workspace import Workspace

FORMAT = 1
_LOCK_SECONDS = 30


@contextmanager
def ledger(workspace: Workspace, *, only_looks: bool = False) -> Iterator[sqlite3.Connection]:
    """It is made if there is none, but whoever only looks in a folder without .webant/ gets an empty one in memory.

    Raises Trouble for a newer format, a damaged file or a full disk.
    """
    path = workspace.private(only_looks=only_looks) / "ledger.db"
    is_kept = path.parent.exists()
    place = path if is_kept else ":memory:"
    try:
        with closing(sqlite3.connect(place, isolation_level=None, timeout=_LOCK_SECONDS)) as db:
            if _format(db) == 0:
                with FileLock(path.with_suffix(".lock")) if is_kept else nullcontext():
                    if _format(db) == 0:
                        schema = files("webant.scheduling").joinpath("schema.sql").read_text(encoding="utf-8")
                        db.executescript(f"BEGIN; {schema}; PRAGMA user_version = {FORMAT}; COMMIT")
            if _format(db) > FORMAT:
                raise Trouble(Reason("schedule.newer_ledger", path=path, format=_format(db)))
            db.execute("PRAGMA foreign_keys = ON")
            db.row_factory = sqlite3.Row
            yield db
    except sqlite3.DatabaseError as error:
        if type(error) is sqlite3.DatabaseError:
            raise Trouble(Reason("schedule.damaged_ledger", path=path, error=error)) from error
        if type(error) is sqlite3.OperationalError:
            raise Trouble(Reason("common.at", place=path, reason=error)) from error
        raise


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    """Stamps sort as their times do."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def moment_of(written: str | None) -> datetime | None:
    return datetime.fromisoformat(written) if written else None
