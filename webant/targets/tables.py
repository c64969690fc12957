"""The table target: rows updated in place by key, with nested records in child tables."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import partial
from itertools import groupby
from typing import ClassVar
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from webant.drivers.database_errors import cause_of, is_of_a_row, reason_of
from webant.errors import Mistake, Trouble
from webant.language.records import MISSING_SINCE, Column, record_kinds
from webant.language.shapes import Level, is_same_table, shape_of
from webant.reasons import Reason
from webant.targets.changes import Change, Claim, Outcome
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.finder import Cells
from webant.targets.layout import lay_out
from webant.targets.link import Link, Misfit, Unfit
from webant.targets.receipts import mark_of, marks_in, receipt_of
from webant.targets.sql import Difference, SqlTable
from webant.targets.table_fit import TableFit, Terms, Values
from webant.values.codec import Value, identity_of, to_json


@dataclass(slots=True)
class _Task:
    """One record on its way into the tables, or out of them."""

    row: Row
    values: list[list[Values]]
    """Its rows in each table."""
    is_frozen: bool = False
    receipt: bytes | None = b""
    wanted: list[list[Cells]] = field(default_factory=list)
    roots: list[Cells] = field(default_factory=list)
    difference: Difference = field(default_factory=Difference)
    is_stored: bool = False
    fault: Reason | None = None
    met: set[bytes] = field(default_factory=set)
    """The marks of its rows that have been in their tables, whether or not they still are."""
    coming: set[bytes] = field(default_factory=set)
    """The marks of those that are to be inserted."""
    left_deleted: int = 0

    @property
    def is_deleted(self) -> bool:
        """Whether someone has deleted the record's own row."""
        return bool(self.left_deleted) and not self.is_stored


class TableTarget:
    """Rows in SQLite, PostgreSQL, MariaDB or MySQL, updated in place by key.

    Rows that have not changed are not written, and columns that the rule does not name are left alone. A row that
    someone has deleted is put back only if webant made the table and may update it.
    """

    live: ClassVar[bool] = True

    def __init__(self, destination: Destination) -> None:
        link = self._link = Link(destination.database)
        if link.file and link.file.parent != destination.job and not link.file.parent.is_dir():
            raise Mistake(Reason("target.no_database_folder", file=link.file))
        self.location = Reason("target.table_in", name=destination.name, place=link.place)
        publish, timezone = destination.publish, destination.rule.timezone
        self._layout = layout = lay_out(destination.name, Level.top(destination.kind))
        layout.columns |= {name: Column("text") for name in _mixed(destination) if name in layout.columns}
        self.lacks_nul = link.dialect == "postgresql"
        terms = Terms(
            ZoneInfo(timezone) if timezone else UTC, len(layout.key), link.file == destination.job / "data.db"
        )
        kept = {one.name for one in publish.columns if not one.updates}
        if not publish.updates:
            kept |= destination.kind.members.keys() - {MISSING_SINCE}
        looked_up = frozenset(one.name for one in publish.columns if one.query)
        first = replace(terms, has_columns=bool(publish.columns), kept=frozenset(kept), looked_up=looked_up)
        self._fittings = [TableFit(one, first if one is layout else terms, link.dialect) for one in layout.tables()]
        self._places = {one.table: place for place, one in enumerate(layout.tables())}
        self._kept_tables = {
            self._places[one.table] for name, child in layout.children.items() if name in kept for one in child.tables()
        }
        self._parents = {
            self._places[child.table]: place
            for place, one in enumerate(layout.tables())
            for child in one.children.values()
        }
        self._mends = publish.updates
        self._updates = publish.updates or publish.missing == "mark"
        self._kind = destination.kind
        self._tables: list[SqlTable] = []

    def check(self) -> None:
        """A SQLite file that is locked now may well be free by the time there are rows."""
        try:
            with self._explained():
                self._prepare([], is_dry=True)
        except Misfit as misfit:
            raise Mistake(Reason.of(misfit)) from None
        except Trouble as trouble:
            if not (self._link.file and cause_of(trouble) == "locked"):
                raise

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        return self.merge(rows, lambda _: None, (), {}).refusals

    def remove(self, keys: Sequence[dict[str, Value]]) -> None:
        self.withdraw([Row(self._kind, identity_of(key), b"{}") for key in keys], is_dry=False)

    def merge(
        self, rows: Sequence[Row], claim: Claim | None, frozen: Container[str], receipts: Mapping[str, bytes | None]
    ) -> Outcome:
        tasks = []
        for row in rows:
            task = _Task(row, [[] for _ in self._fittings], not self._updates or row.identity in frozen)
            task.receipt = receipts.get(row.identity, b"")
            for table, values in self._layout.rows(row.fields, row.key):
                task.values[self._places[table]].append(values)
            tasks.append(task)
        self._carry_out(tasks, claim)
        return self._outcome(tasks)

    def withdraw(self, rows: Sequence[Row], *, is_dry: bool) -> Outcome:
        tasks = [_Task(row, [[] for _ in self._fittings]) for row in rows]
        self._carry_out(tasks, None if is_dry else lambda _: None)
        return self._outcome(tasks)

    def finish(self) -> None:
        with self._explained():
            self._prepare([], is_dry=False)

    def close(self) -> None:
        self._link.close()

    def _carry_out(self, tasks: list[_Task], claim: Claim | None) -> None:
        if not tasks:
            return
        with self._explained():
            self._prepare(tasks, is_dry=claim is None)
            self._in_halves(self._compare, self._converted(tasks), again=True)
            pending = [task for task in tasks if task.difference.steps and not task.fault]
            if not (claim and pending):
                return
            for place, table in enumerate(self._tables):
                table.touched([task.roots[place] for task in pending])
            if all(table.existing and table.existing.has_transactions for table in self._tables):
                self._in_halves(partial(_apply_and_claim, claim), pending)
            else:
                _claim(claim, pending)
                self._link.run(partial(self._one_by_one, pending))

    def _prepare(self, tasks: Sequence[_Task], *, is_dry: bool) -> None:
        def prepare(connection: sa.Connection) -> None:
            # A misfit of one table must show before another is made.
            for fitting in self._fittings:
                if fitting.existing is None:
                    fitting.look(connection)
            for place, fitting in enumerate(self._fittings):
                fitting.prepare(connection, [values for task in tasks for values in task.values[place]], is_dry=is_dry)

        if not (is_dry and self._link.file and not self._link.file.exists()):
            self._link.run(prepare, again=True)
        if not self._tables or any(
            table.existing is not fitting.existing or len(table.names) != len(fitting.columns)
            for table, fitting in zip(self._tables, self._fittings, strict=True)
        ):
            dialect = self._link.engine.dialect
            self._tables = [SqlTable(one, dialect, place, is_dry=is_dry) for place, one in enumerate(self._fittings)]

    def _converted(self, tasks: list[_Task]) -> list[_Task]:
        """Those whose values fit, and that stay apart once they do."""
        width, taken = len(self._layout.key), set()
        for task in tasks:
            try:
                task.wanted = [[*map(table.cells, rows)] for table, rows in zip(self._tables, task.values, strict=True)]
                for table, rows in zip(self._tables, task.wanted, strict=True):
                    key = () if rows else zip(table.names, task.row.key.values(), strict=False)
                    task.roots.append(rows[0][:width] if rows else table.cells(dict(key), width))
                if (root := self._tables[0].root_of(task.roots[0])) in taken:
                    raise Unfit(Reason("target.keys_alike"))
                taken.add(root)
            except Unfit as error:
                # A key that does not fit was never written, so there is nothing to take back.
                task.fault = Reason.of(error if task.values[0] else "")
        return [task for task in tasks if task.fault is None]

    def _compare(self, tasks: list[_Task], connection: sa.Connection | None) -> None:
        stored = [
            table.stored(connection, [task.roots[place] for task in tasks]) if connection else {}
            for place, table in enumerate(self._tables)
        ]
        births = {
            place: table.existing.birth
            for place, table in enumerate(self._tables)
            if table.existing and not (table.existing.is_own and self._mends)
        }
        for task in tasks:
            found = [
                some.get(table.root_of(root), []) if some else []
                for table, root, some in zip(self._tables, task.roots, stored, strict=True)
            ]
            task.difference, task.is_stored = Difference(), bool(found[0])
            wanted = self._without_deleted(task, found, births) if births and task.wanted[0] else task.wanted
            try:
                for place, table in () if task.is_deleted else enumerate(self._tables):
                    if not self._is_kept(task, place):
                        table.compare(wanted[place], found[place], task.difference)
            except Unfit as error:
                task.fault = Reason.of(error)

    def _is_kept(self, task: _Task, place: int) -> bool:
        """Whether the record's rows in this table stay as they are."""
        return bool(task.is_stored and task.wanted[0] and (task.is_frozen or place in self._kept_tables))

    def _without_deleted(self, task: _Task, found: list[list[Cells]], births: dict[int, str]) -> list[list[Cells]]:
        """The wanted rows, but for those that someone has deleted from a table in `births`, and all nested in them."""
        top, width = self._layout.table, len(self._layout.key)
        had = {mark_of("", top)} if task.receipt is None else marks_in(task.receipt)
        task.met, task.coming, task.left_deleted = set(), set(), 0
        if not task.is_stored:
            if 0 in births and mark_of(births[0], top) in had:
                task.met, task.left_deleted = had, 1
                return []
            # Its nested rows went with it.
            had = set()
        wanted: list[list[Cells]] = []
        deleted: set[tuple[int, bytes]] = set()
        for place, (table, fitting) in enumerate(zip(self._tables, self._fittings, strict=True)):
            parent, present = self._parents.get(place, 0), {*map(table.key_of, found[place])} if place else set()
            wanted.append([])
            for values, cells in zip(task.values[place], task.wanted[place], strict=True):
                key = [values.get(name) for name in fitting.layout.key[width:]]
                mark = mark_of(births.get(place, ""), fitting.layout.table, key)
                is_there = table.key_of(cells) in present if place else task.is_stored
                outer = key[: len(self._fittings[parent].layout.key) - width]
                is_orphan = bool(deleted) and (parent, to_json(outer)) in deleted
                if place in births and (is_there or mark in had):
                    task.met.add(mark)
                if not is_there and (is_orphan or mark in task.met):
                    deleted.add((place, to_json(key)))
                    task.left_deleted += not is_orphan
                    continue
                wanted[place].append(cells)
                if place in births and not self._is_kept(task, place):
                    task.coming.add(mark)
        return wanted

    def _in_halves(
        self, work: Callable[[list[_Task], sa.Connection], None], tasks: list[_Task], again: bool = False
    ) -> None:
        """Halves a batch until the rows that the database refuses stand alone."""
        if not any(table.existing for table in self._tables):
            self._compare(tasks, None)
            return
        try:
            self._link.run(partial(work, tasks), again=again)
        except Unfit as error:
            if len(tasks) == 1:
                tasks[0].fault = self._refusal(Reason.of(error))
            else:
                self._in_halves(work, tasks[: len(tasks) // 2], again)
                self._in_halves(work, tasks[len(tasks) // 2 :], again)

    def _one_by_one(self, tasks: list[_Task], connection: sa.Connection) -> None:
        """MyISAM cannot roll back the rows that came before a bad one, so no statement may hold two."""
        for task in tasks:
            try:
                _apply([task], connection)
                connection.exec_driver_sql("COMMIT")
            except sa.exc.DBAPIError as error:
                if not is_of_a_row(error):
                    raise
                connection.exec_driver_sql("ROLLBACK")
                task.fault = self._refusal(reason_of(error))

    def _refusal(self, reason: Reason) -> Reason:
        words = set(re.findall(r"\w+", reason))
        remedy = next((table.remedy for table in self._tables if words.intersection(table.unfilled)), "")
        return Reason.joined([Reason("target.database_refused", reason=reason), remedy], "; ")

    def _outcome(self, tasks: list[_Task]) -> Outcome:
        changes = [
            Change("deleted", task.row, {})
            if not task.values[0]
            else Change("changed", task.row, task.difference.columns)
            if task.is_stored
            else Change("inserted", task.row, {})
            for task in tasks
            if task.difference.steps and not task.fault
        ]
        sound = [task for task in tasks if not task.fault]
        changes += [Change("left_deleted", task.row, {}) for task in sound for _ in range(task.left_deleted)]
        return Outcome(
            changes,
            [Refusal(task.row, task.fault) for task in tasks if task.fault],
            {task.row.identity: receipt_of(task.met | task.coming) for task in sound},
            {task.row.identity for task in sound if task.is_deleted},
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Trouble, Unfit) as error:
            self._tables = []
            for fitting in self._fittings:
                fitting.existing = None
            kind = Misfit if isinstance(error, Misfit) else Trouble
            raise kind(Reason("target.unwritable", location=self.location, error=error)) from error


def _mixed(destination: Destination) -> Iterator[str]:
    """The columns to which another <publish> into the same table gives another type."""
    publish, rule = destination.publish, destination.rule
    for other in rule.publishes:
        if other is not publish and is_same_table(other, publish):
            shape = shape_of(other, record_kinds(rule, []))
            theirs = shape.kind.members if shape else {}
            yield from (name for name, ours in destination.kind.members.items() if theirs.get(name, ours) != ours)


def _claim(claim: Claim, tasks: list[_Task]) -> None:
    claim({task.row.identity: receipt_of(task.met) for task in tasks})


def _apply_and_claim(claim: Claim, tasks: list[_Task], connection: sa.Connection) -> None:
    """Just before the commit, so that neither a crash loses a row of the job's nor a failure makes an editor's one."""
    _apply(tasks, connection)
    _claim(claim, tasks)


def _apply(tasks: list[_Task], connection: sa.Connection) -> None:
    """Rows are inserted in the order of their records, so that a table's own ids follow the site."""
    steps = sorted((step for task in tasks for step in task.difference.steps), key=lambda step: step[:2])
    for statement, alike in groupby(steps, key=lambda step: step.statement):
        connection.exec_driver_sql(statement, [step.values for step in alike])
