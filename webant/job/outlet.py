"""One <publish> and its target."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import md5
from itertools import islice
from pathlib import Path

from webant.errors import Trouble
from webant.extraction.plan import Plan
from webant.extraction.results import Problem
from webant.job.counting import Earlier, RowCounts
from webant.job.destinations import guarded, ledger_name, lookups_for, without_secrets
from webant.job.report import Output
from webant.job.shaping import Shaped, Shaper
from webant.language.shapes import Level, shape_of
from webant.store.database import Connection, scratch
from webant.store.published import Ledger
from webant.store.records import Stored
from webant.store.runs import StoredRun
from webant.targets.changes import Change, Merging
from webant.targets.driver import Destination, Refusal, Row, open_target
from webant.targets.layout import lay_out

ROWS_AT_ONCE = 500
_REST_SECONDS = 60
_NUL_IN_JSON = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


class Outlet:
    """In a dry run the target is read at most, and the ledger is that of a copy of the store."""

    def __init__(self, destination: Destination, plan: Plan, db: Connection, run: StoredRun, is_dry: bool) -> None:
        publish = self.publish = destination.publish
        shape = shape_of(publish, plan.kinds)
        assert shape is not None
        self.record = shape.levels[0].kind.name
        self._destination, self._db, self._is_dry = destination, db, is_dry
        with guarded(destination):
            self._target = target = open_target(publish.driver, destination)
            self.is_live, self.location = target.live, without_secrets(target.location, destination)
        self._table = target if isinstance(target, Merging) else None
        self._compares = getattr(target, "compares", True)
        self._lacks_nul = getattr(target, "lacks_nul", False)
        layout = lay_out(destination.name, Level.top(destination.kind))
        self._table_names = [one.table for one in layout.tables()] if publish.driver == "table" else []
        self._lookups = lookups_for(destination, is_dry=is_dry)
        self._shaper = Shaper(publish, shape, plan.names, self._lookups)
        self._ledger = Ledger(db, ledger_name(destination, shape, self.location), run) if self.is_live else None
        self._earlier: Earlier | None = None
        self._counts = RowCounts()
        self._keys: dict[bytes, int] = {}
        self._rests_until = 0.0
        self._has_lost_a_key = False
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.written = self._with_nul = self._awaiting = self._held_back = 0

    @property
    def inserted(self) -> int:
        return self._counts.rows["inserted"]

    def columns_reading(self, other: "Outlet") -> set[str]:
        """Those whose query names a table that the other fills."""
        return {
            column.name
            for column in self.publish.columns
            for table in other._table_names
            if re.search(rf"(?<![\w:]){re.escape(table)}\b", column.query or "", re.IGNORECASE)
        }

    def expect(self, feeders: Iterable["Outlet"]) -> None:
        """In a dry run: these would have inserted rows by now, which the queries cannot find."""
        self._shaper.awaited = {name for feeder in feeders for name in self.columns_reading(feeder)}

    def remember(self, records: Iterable[Stored], number: int) -> None:
        """Before a dry run changes the job's records. A file that is gone holds none of them."""
        if not self._table:
            is_gone = self.publish.driver == "file" and not Path(self.location).exists()
            rows = (one.row for one in self._shaped(() if is_gone else records) if one.is_chosen)
            self._earlier = Earlier(scratch(self._db), number, rows)

    def offer(self, records: Iterable[Stored]) -> None:
        """While the run goes. A target in trouble is left alone for a while, and gets everything at the end."""
        if time.monotonic() >= self._rests_until:
            try:
                self._write(records)
            except Trouble:
                self._rests_until = time.monotonic() + _REST_SECONDS

    def match(self, records: Iterable[Stored]) -> None:
        """Make the target hold these records, and none that this job wrote and no longer has. Raises Trouble."""
        self.problems, self.notes, self.written, self._has_lost_a_key = [], [], 0, False
        self._counts.rows["refused"] = self._with_nul = self._awaiting = self._held_back = 0
        self._keys.clear()
        if self._ledger:
            self._ledger.begin_round()
        self._write(records)
        if self._with_nul:
            self.notes.append(
                f"{self.location} cannot hold NUL, and has U+FFFD in its place in {self._with_nul:,} of the rows"
            )
        if self._awaiting:
            self.notes.append(
                f"{self._awaiting:,} of the rows for {self.location} look up rows that only a real run makes, "
                "so they are counted but not checked"
            )
        if self._ledger:
            self._take_back(self._ledger)
        elif self._earlier:
            self._counts.add(self._earlier.gone(self._destination.kind))
        if not self._is_dry:
            with guarded(self._destination):
                self._target.finish()

    def take_back_again(self) -> None:
        """After `match`: the rows that the target would not let go of. Raises Trouble."""
        if self._held_back and self._ledger:
            del self.problems[-self._held_back :]
            self._counts.rows["refused"] -= self._held_back
            self._held_back = 0
            self._take_back(self._ledger)

    def output(self) -> Output:
        rows = self._counts.rows if self._table or self._is_dry else None
        return Output(self.location, self.written, rows, self._counts.samples if self._is_dry else [])

    def close(self) -> None:
        if self._lookups:
            self._lookups.close()
        with suppress(Trouble), guarded(self._destination):
            self._target.close()

    def _shaped(self, records: Iterable[Stored]) -> Iterator[Shaped]:
        return (shaped for record in records for shaped in self._shaper.rows(record))

    def _next_of(self, shaped: Iterator[Shaped]) -> list[Shaped]:
        try:
            return list(islice(shaped, ROWS_AT_ONCE))
        finally:
            if self._lookups:
                self._lookups.release()

    def _write(self, records: Iterable[Stored]) -> None:
        if self._lookups:
            self._lookups.forget()
        shaped = self._shaped(records)
        while some := self._next_of(shaped):
            for one in some:
                if one.fault:
                    self._reject(one.row, one.fault)
                    self._has_lost_a_key |= not one.row.identity
            known: dict[str, bytes | None] = {}
            if self._ledger:
                known = self._ledger.known([one.row.identity for one in some])
                self._ledger.keep(known)
            for row in (one.row for one in some if one.is_awaiting):
                self._counts.add([Change("changed" if row.identity in known else "inserted", row, {})])
                self._awaiting += 1
                self.written += 1
            chosen = [one for one in some if one.is_chosen and self._is_first(one.row)]
            rows = [one.row for one in chosen]
            if self._table:
                frozen = {one.row.identity for one in chosen if one.is_missing and one.row.identity not in known}
                changes, refusals = self._table.merge(rows, None if self._is_dry else self._claim, frozen)
                self._counts.add(changes)
            else:
                refusals = self._send(rows, known)
            if self._ledger:
                self._ledger.forget(row.identity for row, _ in refusals if row.identity not in known)
            self.written += len(rows) - len(refusals)
            if self._lacks_nul:
                refused = {row.identity for row, _ in refusals}
                suspects = (row for row in rows if b"\\u0000" in row.data and row.identity not in refused)
                self._with_nul += sum(bool(_NUL_IN_JSON.search(row.data)) for row in suspects)
            for row, reason in refusals:
                self._reject(row, reason)

    def _is_first(self, row: Row) -> bool:
        """Of the rows with one key, the first in the site's order is kept. An equal one is no fault."""
        if not self._shaper.may_repeat_keys:
            return True
        key = md5(row.identity.encode()).digest()
        if key not in self._keys:
            self._keys[key] = hash(row.data)
            return True
        if self._keys[key] != hash(row.data):
            self._reject(row, f"another row has the key {row.identity}; the first on the site is kept", "conflict")
        return False

    def _claim(self, rows: list[Row]) -> None:
        if self._ledger:
            self._ledger.note(row.identity for row in rows)

    def _send(self, rows: list[Row], known: dict[str, bytes | None]) -> list[Refusal]:
        digests = {} if self._compares else {row.identity: md5(row.data).digest() for row in rows}
        if digests:
            rows = [row for row in rows if known.get(row.identity) != digests[row.identity]]
        if self._is_dry:
            self._counts.add(filter(None, (self._foresee(row, known) for row in rows)))
            return []
        self._claim(rows)
        with guarded(self._destination):
            refusals = [Refusal(row, str(reason)) for row, reason in self._target.write(rows)] if rows else []
        if digests and self._ledger:
            refused = {row.identity for row, _ in refusals}
            self._ledger.confirm({row.identity: digests[row.identity] for row in rows if row.identity not in refused})
        return refusals

    def _foresee(self, row: Row, known: dict[str, bytes | None]) -> Change | None:
        if self._ledger and row.identity not in known:
            return Change("inserted", row, {})
        change = self._earlier.change(row) if self._earlier else None
        if change and change.action == "changed" and not self.publish.updates:
            return None
        return change or (None if self._compares else Change("changed", row, {}))

    def _take_back(self, ledger: Ledger) -> None:
        for identities in ledger.left_over():
            if self._has_lost_a_key:
                self.notes.append(f"no row is removed from {self.location} while the key of a record is in doubt")
                return
            rows = [Row(self._destination.kind, identity, identity.encode()) for identity in identities]
            changes, refusals = [Change("deleted", row, {}) for row in rows], list[Refusal]()
            if self._table:
                changes, refusals = self._table.withdraw(rows, is_dry=self._is_dry)
            elif not self._is_dry:
                with guarded(self._destination):
                    self._target.remove([row.key for row in rows])
            self._counts.add(changes)
            self._held_back += len(refusals)
            for row, reason in refusals:
                self._reject(row, f"its row cannot be removed: {reason}")
            ledger.forget(set(identities) - {row.identity for row, _ in refusals})

    def _reject(self, row: Row, reason: str, kind: str = "rejected") -> None:
        reason = without_secrets(reason, self._destination)
        self._counts.refuse(row, reason)
        self.problems.append(Problem(kind, "", self.publish.line, reason, self.record, row.fields))
