"""Lets the jobs that share a database write to the index one at a time."""

import time
from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite

from webant.drivers.database_errors import Cause, cause_of
from webant.errors import Trouble
from webant.sitewide.index.schema import claims
from webant.targets.link import PATIENCE_SECONDS, T, Unfit


def patiently(attempt: Callable[[], T], passing: tuple[Cause, ...] = ("locked",)) -> T:
    """Tries again, for a minute, where the database says that another job is in the way."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except (Trouble, Unfit) as error:
            if time.monotonic() > deadline or cause_of(error) not in passing:
                raise
        time.sleep(0.05)


def take_turn(db: sa.Connection) -> None:
    """It lasts until the transaction ends. All lock the same row, so none can deadlock with another."""
    db.execute(insert_unless_there(db, claims), {"part": "", "url_key": 0, "job": 0})
    db.execute(claims.update().where(claims.c.part == ""), {"size": 0})


def insert_unless_there(db: sa.Connection, table: sa.Table) -> sa.Insert:
    """An INSERT that leaves a row with the same key as it is."""
    if db.dialect.name == "mysql":
        key = table.primary_key.columns[0]
        return mysql.insert(table).on_duplicate_key_update({key.name: key})
    return (sqlite if db.dialect.name == "sqlite" else postgresql).insert(table).on_conflict_do_nothing()  # type: ignore[no-any-return]
