"""What <links> has found at each address, and the addresses that the run has still to look at."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webant.reasons import Reason
from webant.store.connection import Connection, scratch, transaction
from webant.store.dialect import at_least
from webant.store.visits import restored, stored

_FORGET_AFTER_RUNS = 30
_TABLES = {
    "fates_by_request": "(request INTEGER PRIMARY KEY, state TEXT, reason TEXT, may_pass INTEGER)",
    "unasked": "(request INTEGER PRIMARY KEY, origin TEXT, url TEXT, page TEXT, UNIQUE (origin, request))",
    "anchors": "(request INTEGER, name TEXT, PRIMARY KEY (request, name)) WITHOUT ROWID",
}


class Verdict(NamedTuple):
    state: str
    """sound, broken or unchecked."""
    reason: Reason | None = None


class Check(NamedTuple):
    verdict: Verdict
    run: int
    since: int


class Target(NamedTuple):
    request: int
    url: str
    page: str
    """One that refers to it."""


class Holder(NamedTuple):
    """A page that has a note."""

    visit: int
    url: str
    request: int
    run: int
    """The last that read it."""
    is_suspect: bool
    """Whether that reading was not taken, so that the note is older."""


class CheckStore:
    def __init__(self, db: Connection, run: int) -> None:
        self._db, self._scratch, self._run = db, scratch(db), run

    def begin(self) -> None:
        """Take stock of the run's visits. Of several with one request, one that was read counts."""
        for name, columns in _TABLES.items():
            self._scratch.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} {columns}")
            self._scratch.execute(f"DELETE FROM {name}")
        query = """SELECT request, iif(documents > 0, 'read', state), reason, may_pass FROM visits WHERE run = ?
                   ORDER BY documents DESC, state = 'skipped', id"""
        fates = self._db.execute(query, (self._run,))
        with transaction(self._scratch):
            self._scratch.executemany("INSERT OR IGNORE INTO fates_by_request VALUES (?, ?, ?, ?)", fates)

    def holders(self) -> Iterator[Holder]:
        """By URL, and the latest read first."""
        query = """SELECT id, notes.url, request, links.run, id IN (SELECT visit FROM pending_notes)
                   FROM notes JOIN visits ON id = notes.visit
                   JOIN links ON links.visit = id WHERE kind = 'links' ORDER BY notes.url, links.run DESC, key"""
        return map(Holder._make, self._db.execute(query))

    def fate(self, request: int) -> tuple[str, Reason | None, bool] | None:
        """The state and the reason of its visit in this run, and whether that fault may pass."""
        query = "SELECT state, reason, may_pass FROM fates_by_request WHERE request = ?"
        row = self._scratch.execute(query, (request,)).fetchone()
        return (row[0], restored(row[1]), row[2]) if row else None

    def lost_pages(self) -> tuple[int, int]:
        """How many noted pages this run could not read for a failure or a refusal, and how many it asked for."""
        query = """SELECT count(*) FILTER (WHERE state IN ('failed', 'refused', 'suspect') AND documents = 0), count(*)
                   FROM notes JOIN visits ON id = visit WHERE kind = 'links' AND run = ?"""
        lost, asked = self._db.execute(query, (self._run,)).fetchone()
        return lost, asked

    def witnesses(self) -> dict[str, tuple[str, bool]]:
        """For each origin that the run has read: its shallowest page, and whether another has failed."""
        query = f"""SELECT origin, {at_least("url", "depth")},
                        origin IN (SELECT origin FROM visits WHERE run = ?1 AND state = 'failed'), min(depth)
                    FROM visits WHERE run = ?1 AND documents > 0 AND url LIKE 'http%' GROUP BY origin"""
        return {origin: (url, bool(failed)) for origin, url, failed, _ in self._db.execute(query, (self._run,))}

    def forget_old(self) -> None:
        self._db.execute("DELETE FROM checks WHERE run < ?", (self._run - _FORGET_AFTER_RUNS,))

    def get(self, request: int) -> Check | None:
        row = self._db.execute("SELECT state, reason, run, since FROM checks WHERE request = ?", (request,)).fetchone()
        return Check(Verdict(row[0], restored(row[1])), *row[2:]) if row else None

    def put(self, request: int, verdict: Verdict) -> None:
        query = """INSERT INTO checks VALUES (?1, ?2, ?3, ?4, ?2) ON CONFLICT (request) DO UPDATE
                   SET run = ?2, state = ?3, reason = ?4, since = iif(checks.state = ?3, checks.since, ?2)"""
        self._db.execute(query, (request, self._run, verdict.state, stored(verdict.reason)))

    def has_unchecked(self) -> bool:
        return self._db.execute("SELECT 1 FROM checks WHERE state = 'unchecked' LIMIT 1").fetchone() is not None

    def queue(self, origin: str, target: Target) -> None:
        self._scratch.execute(
            "INSERT OR IGNORE INTO unasked VALUES (?, ?, ?, ?)", (target.request, origin, *target[1:])
        )

    def origins(self) -> Iterator[str]:
        last = ""
        while last := self._scratch.execute("SELECT min(origin) FROM unasked WHERE origin > ?", (last,)).fetchone()[0]:
            yield last

    def take(self, origin: str) -> Target | None:
        row = self._scratch.execute(
            "SELECT request, url, page FROM unasked WHERE origin = ? LIMIT 1", (origin,)
        ).fetchone()
        if row:
            self._scratch.execute("DELETE FROM unasked WHERE request = ?", row[:1])
        return Target(*row) if row else None

    def add_anchors(self, request: int, names: Iterable[str]) -> None:
        self._scratch.executemany(
            "INSERT OR IGNORE INTO anchors VALUES (?, ?)", ((request, name) for name in ("", *names))
        )

    def lacks_anchor(self, request: int, spellings: tuple[str, str]) -> bool:
        """False if the page's anchors are not known."""
        query = "SELECT max(name) FROM anchors WHERE request = ? AND name IN ('', ?, ?)"
        return bool(self._scratch.execute(query, (request, *spellings)).fetchone()[0] == "")
