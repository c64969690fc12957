"""Which rows this job has put in a target, so that it can take back its own and no others."""

import sqlite3
from collections.abc import Iterable

from webant.store.database import transaction


class Ledger:
    def __init__(self, db: sqlite3.Connection, target: str) -> None:
        self._db = db
        self._target = target
        self._round = db.execute(
            "SELECT coalesce(max(round), 0) FROM published WHERE target = ?", (target,)
        ).fetchone()[0]

    def begin_round(self) -> None:
        """Every row that is not noted again from here on is left over."""
        self._round += 1

    def note(self, identities: Iterable[str]) -> None:
        with transaction(self._db):
            rows = [(self._target, identity, self._round) for identity in identities]
            self._db.executemany("INSERT OR REPLACE INTO published (target, identity, round) VALUES (?, ?, ?)", rows)

    def keep(self, identities: Iterable[str]) -> None:
        """Let rows that were noted before stay, without noting any that were not."""
        with transaction(self._db):
            rows = [(self._round, self._target, identity) for identity in identities]
            self._db.executemany("UPDATE published SET round = ? WHERE target = ? AND identity = ?", rows)

    def left_over(self) -> list[str]:
        query = "SELECT identity FROM published WHERE target = ? AND round < ?"
        return [identity for (identity,) in self._db.execute(query, (self._target, self._round))]

    def forget_left_over(self) -> None:
        self._db.execute("DELETE FROM published WHERE target = ? AND round < ?", (self._target, self._round))
