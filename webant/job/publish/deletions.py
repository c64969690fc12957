"""The rows that someone else has deleted from a target, which stay deleted until the operator asks for them."""

import sqlite3
from collections.abc import Collection, Iterable

from webant.values.codec import from_json, text_of

ALL = "all"


def is_named(keys: Collection[str], *identities: str) -> bool:
    """Whether these keys, as the operator typed them, hold ALL or a value of one of the identities."""
    if not keys or ALL in keys:
        return bool(keys)
    return any(text_of(value) in keys for identity in identities for value in from_json(identity).values())


class DeletedRecords:
    """The records of one kind whose rows stay deleted, by table. The publications of a run share them, through `db`."""

    def __init__(self, db: sqlite3.Connection, record: str) -> None:
        self._db, self._record = db, record
        db.execute(
            """CREATE TEMP TABLE IF NOT EXISTS deleted_records (
                   record TEXT, identity TEXT, name TEXT, PRIMARY KEY (record, identity, name))"""
        )

    def add(self, identities: Iterable[str], tables: Collection[str]) -> None:
        rows = [(self._record, identity, table) for identity in identities for table in tables]
        self._db.executemany("INSERT OR IGNORE INTO deleted_records VALUES (?, ?, ?)", rows)

    def tables_of(self, identity: str) -> list[str]:
        query = "SELECT name FROM deleted_records WHERE record = ? AND identity = ?"
        return [name for (name,) in self._db.execute(query, (self._record, identity))]
