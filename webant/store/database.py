"""Opens state.db, and says what the store asks of a connection to any database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from webant.errors import Trouble

if TYPE_CHECKING:
    from webant.store.postgresql import Session

LOCK_SECONDS = 10
FORMAT = 3
"""The revision of the last migration. SQLite's user_version repeats it, so that Alembic is loaded only to migrate."""


class Cut(Trouble):
    """The connection to a store's server broke in the middle of something."""


class NotBegun(Trouble):
    """A job has a store, and no run in it yet."""


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...
    def __iter__(self) -> Iterator[Any]: ...


class Connection(Protocol):
    """SQLite's own, or a postgresql.Session. dialect.py says what SQL both take."""

    @property
    def in_transaction(self) -> bool: ...
    def execute(self, sql: str, parameters: Any = ..., /) -> Rows: ...
    def executemany(self, sql: str, rows: Iterable[Any], /) -> object: ...
    def rollback(self) -> None: ...
    def close(self) -> None: ...


def connect(path: Path, *, may_make: bool = True) -> sqlite3.Connection:
    """The store at this path: made if there is none, and migrated if it is of an older format."""
    with explained(path):
        db = sqlite3.connect(path, isolation_level=None, timeout=LOCK_SECONDS)
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise Trouble(f"{path} was written by a newer webant (format {version}); upgrade webant")
        if version == 0 and not may_make:
            db.close()
            raise NotBegun(f"no run has begun in {path.parent}")
        # With WAL, a crash or a power cut can lose the last commits but never leaves half of one.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000")
        if version == 0:
            schema = files("webant.store").joinpath("schema.sql").read_text(encoding="utf-8")
            stamp = f"INSERT INTO alembic_version VALUES ('{FORMAT}')"
            db.executescript(f"BEGIN; {schema}; {stamp}; PRAGMA user_version = {FORMAT}; COMMIT")
        elif version < FORMAT:
            from webant.store.migrate import migrate

            migrate(path, FORMAT)
    return db


def glance(path: Path) -> sqlite3.Connection:
    """For a moment's reading of a store in any format. It changes no file, and gives up on a lock at once."""
    # Without a log no process has it open, and SQLite would make one just to read.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=0.05)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a full disk, a lock or a damaged file into one message."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise
        if type(error) is sqlite3.DatabaseError:
            raise Trouble(
                f"{path} is damaged ({error}); restore it, or delete it to collect everything anew"
            ) from error
        raise Trouble(f"{path}: {error}; mend that, and the same command continues the run") from error
    except OSError as error:
        where = error.filename or path.parent
        raise Trouble(f"{where}: {error.strerror}; mend that, and the same command continues the run") from error


@contextmanager
def transaction(db: Connection) -> Iterator[None]:
    """Inside another, it is a part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.rollback()


def scratch(db: Connection) -> sqlite3.Connection:
    """SQLite on this machine, for temporary tables that are asked row by row and never joined with the store's."""
    return db if isinstance(db, sqlite3.Connection) else cast("Session", db).scratch


def take_stock(db: Connection, *tables: str) -> None:
    """Before the large joins at a run's end.

    PostgreSQL plans them by statistics, which lag behind a crawl. SQLite gives each sort as much memory as its cache.
    """
    if isinstance(db, sqlite3.Connection):
        db.execute("PRAGMA cache_size = -6000")
    else:
        db.execute(f"ANALYZE {', '.join(tables)}")
