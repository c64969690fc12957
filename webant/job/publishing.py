"""Feeds the targets from committed records."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import md5
from itertools import islice
from pathlib import Path

from webant.drivers.grants import Grants
from webant.errors import Trouble, Unreadable
from webant.extraction.plan import Plan
from webant.extraction.results import Problem
from webant.job.fill import Usual
from webant.job.options import Options
from webant.language.model import Publish
from webant.language.records import MISSING_SINCE, Column, RecordKind
from webant.store.published import Ledger
from webant.store.records import RecordStore, Stored
from webant.store.visits import Version
from webant.targets.driver import Destination, Row, Target, open_target
from webant.values.codec import from_json, to_json

_ROWS_AT_ONCE = 500
_REST_SECONDS = 60


def _open(publish: Publish, plan: Plan, folder: Path, database: str, grants: Grants) -> tuple[RecordKind, Target]:
    kind = plan.kinds[publish.record]
    if publish.missing == "mark":
        kind = replace(kind, members={**kind.members, MISSING_SINCE: Column("datetime")})
    files = grants.folders[publish.folder] if publish.folder else folder
    database = grants.databases[publish.database] if publish.database else database
    destination = Destination(publish.destination, kind, files, database, publish, plan.rule, grants, folder)
    return kind, open_target(publish.driver, destination)


def check_targets(plan: Plan, folder: Path, database: str, grants: Grants) -> None:
    """Raises Mistake if a destination cannot be right. Nothing is written."""
    for publish in plan.rule.publishes:
        _open(publish, plan, folder, database, grants)[1].close()


class Outlet:
    """One <publish> and its target."""

    def __init__(
        self, publish: Publish, plan: Plan, folder: Path, database: str, grants: Grants, db: sqlite3.Connection
    ) -> None:
        self.publish = publish
        self._names = plan.names
        self._kind, self.target = _open(publish, plan, folder, database, grants)
        # The job's own database is the same one wherever the folder is moved to.
        place = "" if database.endswith(str(folder / "data.db")) else Options(database=database).for_later().database
        name = to_json([publish.driver, publish.destination, place, self._kind.typed_key])
        self._ledger = Ledger(db, md5(name).hexdigest()) if self.target.live else None
        # A condition on params or dates may turn against a record that is as it always was, and takes no row back.
        own = {*self._kind.members, *self._kind.key}
        self._takes_back = publish.condition is None or publish.condition.names <= own
        self._rests_until = 0.0
        self.problems: list[Problem] = []
        self.written = 0

    def offer(self, records: Iterable[Stored]) -> None:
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

    def _write(self, records: Iterable[Stored]) -> None:
        rows = self._rows(records)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            verdicts = [self._is_chosen(row) for row in some]
            chosen = [row for row, verdict in zip(some, verdicts, strict=True) if verdict]
            if self._ledger:
                self._ledger.note(row.identity for row in chosen)
                staying = (
                    row
                    for row, verdict in zip(some, verdicts, strict=True)
                    if verdict is None or not (verdict or self._takes_back)
                )
                self._ledger.keep(row.identity for row in staying)
            refusals = self.target.write(chosen)
            self.written += len(chosen) - len(refusals)
            self.problems += (self._problem("rejected", row, reason) for row, reason in refusals)

    def _rows(self, records: Iterable[Stored]) -> Iterator[Row]:
        missing = self.publish.missing
        for _, identity, data, since in records:
            if missing == "mark":
                yield Row(self._kind, identity, to_json({**from_json(data), MISSING_SINCE: since}))
            elif missing == "keep" or since is None:
                yield Row(self._kind, identity, data)

    def _is_chosen(self, row: Row) -> bool | None:
        """None if the condition fails on it."""
        condition = self.publish.condition
        try:
            return condition is None or bool(condition.value({**self._names, **row.key, **row.fields}))
        except Unreadable as error:
            self.problems.append(self._problem("rejected", row, str(error)))
            return None

    def _problem(self, kind: str, row: Row, message: str) -> Problem:
        return Problem(kind, "", self.publish.line, message, self._kind.name, row.fields)


class Publisher:
    def __init__(
        self,
        plan: Plan,
        folder: Path,
        database: str,
        grants: Grants,
        db: sqlite3.Connection,
        records: RecordStore,
        usual: Usual,
    ) -> None:
        self._records, self._usual = records, usual
        self.outlets = [Outlet(publish, plan, folder, database, grants, db) for publish in plan.rule.publishes]
        self._live = [outlet for outlet in self.outlets if outlet.target.live]
        self._pending: dict[tuple[str, str], Stored] = {}
        self._last_offer = time.monotonic()

    def committed(self, versions: list[Version]) -> None:
        if not self._live:
            return
        for version in versions:
            _, name, identity, _, data = version
            # Which of several records with one key wins, and whether a blank is part of a collapse, shows at the end.
            if self._records.is_news(version) and not self._usual.is_thin(name, data):
                self._pending.setdefault((name, identity), Stored(name, identity, data))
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
                    troubles.append(
                        f"{trouble}; the records are safe, and the same command publishes them without crawling"
                    )
        return done, troubles

    def close(self) -> None:
        for outlet in self.outlets:
            outlet.target.close()
