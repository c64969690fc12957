"""Feeds the targets from committed records."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from hashlib import md5
from itertools import islice
from pathlib import Path

from webant.errors import Trouble, Unreadable
from webant.extraction.plan import Plan
from webant.extraction.results import Problem
from webant.language.model import Publish
from webant.store.published import Ledger
from webant.store.records import RecordStore, Stored
from webant.store.visits import Version
from webant.targets.driver import Destination, Row, open_target
from webant.values.codec import from_json

_ROWS_AT_ONCE = 500
_REST_SECONDS = 60


class Outlet:
    """One <publish> and its target."""

    def __init__(self, publish: Publish, plan: Plan, folder: Path, database: str, db: sqlite3.Connection) -> None:
        self.publish = publish
        self._names = plan.names
        self._kind = plan.kinds[publish.record]
        self.target = open_target(publish.driver, Destination(publish.destination, self._kind, folder, database))
        name = " ".join((publish.driver, publish.destination, str(database), *self._kind.key))
        self._ledger = Ledger(db, md5(name.encode()).hexdigest()) if self.target.live else None
        self._rests_until = 0.0
        self.problems: list[Problem] = []
        self.written = 0

    def offer(self, records: Iterable[Stored | Version]) -> None:
        """While the run goes. A target in trouble is left alone for a while, and gets everything at the end."""
        if time.monotonic() >= self._rests_until:
            try:
                self._write(records)
            except Trouble:
                self._rests_until = time.monotonic() + _REST_SECONDS

    def match(self, records: Iterable[Stored]) -> None:
        """Make the target hold these records, and none that this job wrote and no longer has. Raises Trouble."""
        self.problems, self.written = [], 0
        if self._ledger:
            self._ledger.begin_round()
        self._write(records)
        if self._ledger:
            self.target.remove([from_json(identity) for identity in self._ledger.left_over()])
            self._ledger.forget_left_over()
        self.target.finish()

    def _write(self, records: Iterable[Stored | Version]) -> None:
        rows = self._chosen(records)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            if self._ledger:
                self._ledger.note(row.identity for row in some)
            refusals = self.target.write(some)
            self.written += len(some) - len(refusals)
            self.problems += (self._problem("rejected", row, reason) for row, reason in refusals)

    def _chosen(self, records: Iterable[Stored | Version]) -> Iterator[Row]:
        condition = self.publish.condition
        for record in records:
            row = Row(self._kind, record.identity, record.data)
            try:
                if condition is None or condition.value({**self._names, **row.key, **row.fields}):
                    yield row
            except Unreadable as error:
                self.problems.append(self._problem("rejected", row, str(error)))

    def _problem(self, kind: str, row: Row, message: str) -> Problem:
        return Problem(kind, "", self.publish.line, message, self._kind.name, row.fields)


class Publisher:
    def __init__(self, plan: Plan, folder: Path, database: str, db: sqlite3.Connection, records: RecordStore) -> None:
        self._records = records
        self.outlets = [Outlet(publish, plan, folder, database, db) for publish in plan.rule.publishes]
        self._live = [outlet for outlet in self.outlets if outlet.target.live]
        self._pending: dict[tuple[str, str], Version] = {}
        self._last_offer = time.monotonic()

    def committed(self, versions: list[Version]) -> None:
        if not self._live:
            return
        for version in versions:
            # Which of several records with one key wins is known only at the end.
            if not self._records.had_rivals(version.name, version.identity):
                self._pending.setdefault((version.name, version.identity), version)
        if len(self._pending) >= _ROWS_AT_ONCE:
            self.offer_pending()

    def offer_if_due(self) -> None:
        if self._pending and time.monotonic() - self._last_offer >= 1:
            self.offer_pending()

    def offer_pending(self) -> None:
        for outlet in self._live:
            outlet.offer(one for one in self._pending.values() if one.name == outlet.publish.record)
        self._pending.clear()
        self._last_offer = time.monotonic()

    def publish_all(self, *, found_something: bool) -> tuple[list[Outlet], list[str]]:
        """The outlets that are now up to date, and why the others are not. With no record, nothing is replaced."""
        done, troubles = [], []
        for outlet in self.outlets:
            if found_something or self._records.has_any(outlet.publish.record):
                try:
                    outlet.match(self._records.in_order(outlet.publish.record))
                    done.append(outlet)
                except Trouble as trouble:
                    troubles.append(f"{trouble}; the records are safe, and the same command publishes them")
        return done, troubles

    def close(self) -> None:
        for outlet in self.outlets:
            outlet.target.close()
