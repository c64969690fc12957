"""What became of a run's pages, and its problems."""

import sqlite3
from collections.abc import Iterator

from webant.extraction.results import Problem
from webant.values.codec import from_json, to_json

_PAGE_FAULTS = "('dead', 'refused', 'failed')"
# A visit that has read its own document fails only by an open or more, which has a problem of its own.
_PROBLEMS = f"""
    SELECT state, url, line, reason, NULL, NULL FROM visits
    WHERE run = :run AND state IN {_PAGE_FAULTS} AND id NOT IN (SELECT visit FROM links WHERE run = :run)
    UNION ALL
    SELECT kind, url, line, message, record, data FROM problems WHERE run = :run
"""


class Tally:
    def __init__(self, db: sqlite3.Connection, run: int) -> None:
        self._db = db
        self._run = {"run": run}

    def read(self) -> tuple[int, int]:
        """Documents and bytes."""
        query = "SELECT total(documents), total(bytes) FROM visits WHERE run = :run"
        documents, size = self._db.execute(query, self._run).fetchone()
        return int(documents), int(size)

    def waiting(self) -> int:
        query = "SELECT count(*) FROM visits WHERE run = :run AND state IN ('waiting', 'leased')"
        return int(self._db.execute(query, self._run).fetchone()[0])

    def skipped(self) -> dict[str, int]:
        """Distinct URLs by reason."""
        query = """SELECT reason, count(*) FROM (
                       SELECT reason, url FROM visits WHERE run = :run AND state = 'skipped'
                       UNION SELECT message, url FROM problems WHERE run = :run AND kind = 'skipped'
                   ) GROUP BY reason ORDER BY 2 DESC"""
        return dict(self._db.execute(query, self._run))

    def problems(self) -> Iterator[Problem]:
        for *head, data in self._db.execute(_PROBLEMS, self._run):
            yield Problem(*head, data and from_json(data))  # type: ignore[call-arg]

    def lost_starts(self) -> list[tuple[int, str, str]]:
        """The number, first URL and reason of each <start> that has been tried and of which nothing could be read."""
        query = """SELECT s.start, v.url, v.reason, min(s.combination + s.step)
                   FROM starts s JOIN visits v ON v.key = s.visit WHERE s.run = :run
                   GROUP BY s.start HAVING total(v.documents OR v.state IN ('waiting', 'leased')) = 0"""
        return [row[:3] for row in self._db.execute(query, self._run)]

    def add(self, problems: list[Problem]) -> None:
        """Problems met while publishing. They belong to no visit, and are found anew each time."""
        rows = [(self._run["run"], *one[:-1], to_json(one.data)) for one in problems]
        self._db.executemany("INSERT INTO problems VALUES (?, 0, ?, ?, ?, ?, ?, ?)", rows)
