"""The stored links between visits, as of the last time that each was read."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from webant.reasons import Reason
from webant.store.connection import Connection


class Way(NamedTuple):
    visit: int
    key: int
    request: int
    url: str
    """Before redirects."""
    leads_to: "array[int]"
    """Keys of visits."""


def ways(db: Connection, run: int) -> Iterator[Way]:
    """The visits that this run has read, and the earlier ones that still have a note."""
    query = """SELECT id, key, request, visits.url, coalesce(d.down, l.down), coalesce(d.across, l.across)
               FROM visits JOIN links l ON l.visit = id LEFT JOIN doubts d ON d.visit = id AND source IS NOT NULL
               WHERE visits.run = ? OR id IN (SELECT visit FROM notes) ORDER BY visits.url, key"""
    for id, key, request, url, down, across in db.execute(query, (run,)):
        yield Way(id, key, request, url, array("q", down + across))


def start_keys(db: Connection, run: int) -> list[tuple[int, int]]:
    """Each start's place in the rule, with the key of a visit that it made."""
    return db.execute("SELECT start, visit FROM starts WHERE run = ?", (run,)).fetchall()


def exits(db: Connection, reason: Reason) -> dict[int, str]:
    """By the key of a request: the last hop of its redirects, where that was skipped for this reason."""
    query = """SELECT request, detours.url FROM detours JOIN visits ON id = visit
               WHERE state = 'skipped' AND reason LIKE ? AND detours.line IS NULL
               ORDER BY detours.rowid"""
    return dict(db.execute(query, (f"%{reason.code}%",)))
