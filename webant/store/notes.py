"""What <index>, <mirror>, <classify> and <links> have noted about each page, from run to run."""

from collections.abc import Iterator
from typing import NamedTuple

from webant.store.database import Connection, take_stock, transaction
from webant.store.notices import undo_notices
from webant.store.runs import StoredRun
from webant.store.visits import GRACE_RUNS
from webant.values.codec import Value, unpack


class Note(NamedTuple):
    visit: int
    url: str
    """After redirects."""
    md5: bytes
    """Of the note, so it changes when that does."""
    depth: int
    key: int
    parent: int | None
    """The `key` of the visit that led here."""
    run: int
    """The last that met the page."""


class NoteStore:
    """A note lasts until its page is read again or is gone. One URL may have several, from different visits."""

    def __init__(self, db: Connection, run: StoredRun) -> None:
        self._db, self._run = db, run

    def all(self, kind: str) -> Iterator[Note]:
        """Shallowest first, and then by URL, so the order does not depend on which answer came first."""
        query = """SELECT visit, notes.url, md5, depth, key, parent, run FROM notes JOIN visits ON id = visit
                   WHERE kind = ? ORDER BY depth, length(notes.url), notes.url, key"""
        return map(Note._make, self._db.execute(query, (kind,)))

    def data(self, visit: int, kind: str) -> Value:
        row = self._db.execute("SELECT data FROM notes WHERE visit = ? AND kind = ?", (visit, kind)).fetchone()
        return row and unpack(row[0])

    def count(self, *, this_run: bool = False) -> int:
        query = """SELECT count(DISTINCT visit) FROM notes JOIN visits ON id = visit
                   WHERE ? = 0 OR (run = ? AND state = 'read')"""
        return int(self._db.execute(query, (this_run, self._run.id)).fetchone()[0])

    def undo_notices(self, *, reached_end: bool, saw_all: bool) -> int:
        """The result is how many pages are kept as they were."""
        return undo_notices(self._db, self._run, GRACE_RUNS, reached_end=reached_end, saw_all=saw_all)

    def forget_gone(self, *, saw_all: bool) -> int:
        """Forget the pages that are dead or forbidden and, with `saw_all`, those that nothing leads to any more.

        Only an origin that the run has read loses any, and one of which it left something out keeps the latter.
        Where over half would go, that may be an outage, and they stay for GRACE_RUNS. The result is how many do.
        """
        values = {"run": self._run.id, "params": self._run.params, "all": saw_all, "grace": GRACE_RUNS}
        db = self._db
        with transaction(db):
            take_stock(db, "visits", "links", "notes", "memories")
            db.execute(
                """CREATE TEMP TABLE fates AS
                   WITH origins AS MATERIALIZED (
                       SELECT origin, count(*) FILTER (WHERE state = 'read') > 0 AS is_up, count(*) FILTER (
                           WHERE state IN ('waiting', 'leased', 'failed', 'refused') OR reason LIKE '% limit'
                           OR id IN (SELECT visit FROM links WHERE run = :run AND blank_runs > 0)) > 0 AS is_partial
                       FROM visits WHERE run = :run GROUP BY origin)
                   SELECT DISTINCT visit, origin, (SELECT run FROM links WHERE links.visit = id) AS confirmed,
                       is_up AND iif(run = :run,
                       state = 'dead'
                       OR (state = 'skipped' AND reason NOT LIKE '% limit' AND reason NOT LIKE 'a private %'),
                       :all = 1 AND NOT is_partial AND run IN (SELECT id FROM runs WHERE params = :params)) AS is_gone
                   FROM notes JOIN visits ON id = visit JOIN origins USING (origin)""",
                values,
            )
            take_stock(db, "fates")
            gone = "count(*) FILTER (WHERE is_gone)"
            doubtful = f"SELECT origin FROM fates GROUP BY origin HAVING {gone} >= 3 AND 2 * {gone} > count(*)"
            held = "FALSE" if self._run.progress.is_fresh else f"confirmed >= :run - :grace AND origin IN ({doubtful})"
            for table in ("memories", "notes"):
                db.execute(
                    f"DELETE FROM {table} WHERE visit IN (SELECT visit FROM fates WHERE is_gone AND NOT ({held}))",
                    values,
                )
            (kept,) = db.execute(f"SELECT count(*) FROM fates WHERE is_gone AND {held}", values).fetchone()
            db.execute("DROP TABLE fates")
        return int(kept)
