"""The records by which a run tells whether other secrets are those of the same account."""

from collections.abc import Collection, Iterator

from webant.store.connection import Connection
from webant.store.frontier import LOOKED_AGAIN
from webant.store.runs import StoredRun
from webant.store.visits import Again

_LATEST = """FROM prior_records p WHERE instr(claims, :params) > 0 AND visit != 0
             AND p.run = (SELECT max(run) FROM prior_records WHERE instr(claims, :params) > 0 AND visit != 0)"""
_SIGHTED = "FROM sightings s CROSS JOIN versions v USING (digest) WHERE s.run = :run"


class AccountStore:
    def __init__(self, db: Connection, run: StoredRun) -> None:
        self._db, self._values = db, {"run": run.id, "params": run.params}

    def latest(self, most: int) -> tuple[list[bytes], int]:
        """The fields of some of the records that these params gave last, and the number of them all."""
        query = f"SELECT data FROM versions WHERE digest IN (SELECT digest {_LATEST} ORDER BY digest LIMIT {most:d})"
        count = self._db.execute(f"SELECT count(*) {_LATEST}", self._values).fetchone()[0]
        return [data for (data,) in self._db.execute(query, self._values).fetchall()], count

    def latest_pages(self, most: int) -> list[int]:
        """The keys of visits on which some of `latest` stood."""
        query = f"SELECT key FROM visits WHERE id IN (SELECT visit {_LATEST} ORDER BY digest LIMIT {most:d})"
        return [key for (key,) in self._db.execute(query, self._values).fetchall()]

    def count_sighted(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM versions WHERE run = :run", self._values).fetchone()[0])

    def sighted(self, visits: Collection[int] = (), *, again: bool = False) -> Iterator[bytes]:
        """The fields of this run's records, or of those that these visits gave at first or at a second look."""
        among = f"AND visit IN ({', '.join(map(str, visits))}) AND position {'>=' if again else '<'} {LOOKED_AGAIN}"
        query = f"SELECT data FROM versions WHERE digest IN (SELECT digest {_SIGHTED} {among if visits else ''})"
        return (data for (data,) in self._db.execute(query, self._values))

    def call_witnesses(self, known: list[int], most: int) -> list[int]:
        """Queue a second look at some visits that gave records, which is then the only one that they have had."""
        query = f"""SELECT id FROM visits WHERE run = :run AND state = 'read' AND (url LIKE 'http%' OR url LIKE 'ftp%')
                    AND id IN (SELECT visit FROM sightings) ORDER BY id LIMIT {most:d}"""
        chosen = known or [id for (id,) in self._db.execute(query, self._values).fetchall()]
        rows = [(id,) for id in chosen]
        self._db.executemany(f"UPDATE visits SET state = 'waiting', again = {Again.LOOK:d} WHERE id = ?", rows)
        self._db.executemany(f"DELETE FROM sightings WHERE visit = ? AND position >= {LOOKED_AGAIN}", rows)
        return chosen
