"""One SQL table as it is now: the statements that would make its rows match a record's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from webant.reasons import Reason
from webant.targets.finder import Cells, Finder
from webant.targets.link import Unfit
from webant.targets.slots import Exact, Slot
from webant.targets.table_fit import TableFit, Values
from webant.values.codec import Value, text_of

_NO_DATE = "0000-00-00"
"""A default in MySQL, as in the tables of WordPress."""


class Step(NamedTuple):
    """Steps are taken in the order of `rank`, and equal statements are sent together."""

    rank: tuple[int, int]
    statement: str
    values: Cells


@dataclass(slots=True)
class Difference:
    """Between one record and its rows in all tables."""

    steps: list[Step] = field(default_factory=list)
    columns: dict[str, tuple[Value, Value]] = field(default_factory=dict)


class SqlTable:
    """`depth` is its place among the tables of a <publish>, parents first.

    In a dry run the table or a column may be missing, and counts as empty.
    """

    def __init__(self, fitting: TableFit, dialect: sa.Dialect, depth: int, *, is_dry: bool) -> None:
        self.existing, self._terms, self._depth = fitting.existing, fitting.terms, depth
        key = fitting.layout.key
        self.names = [*key, *(name for name in fitting.columns if name not in key)]
        self._name, self._width = fitting.layout.table, len(key)
        self._present = [fitting.present(name) for name in self.names]
        self._slots: list[Slot] = [
            fitting.slot(name, one) if one else Exact() for name, one in zip(self.names, self._present, strict=True)
        ]
        self._would_widen = {
            name
            for name, one in zip(self.names, self._present, strict=True)
            if is_dry and one and fitting.can_widen(name, one)
        }
        quote = dialect.identifier_preparer.quote_identifier
        self._mark = mark = "?" if dialect.name == "sqlite" else "%s"
        self._table = quote(self.existing.name if self.existing else self._name)
        self._quoted = [quote(one.name) if one else "NULL" for one in self._present]
        self._insert = (
            f"INSERT INTO {self._table} ({', '.join(self._quoted)}) VALUES ({', '.join([mark] * len(self.names))})"
        )
        self._largest = self.existing and self.existing.largest_statement
        self._finder: Finder | None = None
        self.unfilled: list[str] = []
        """The NOT NULL columns without a default that the rule leaves out."""
        self._is_dry = is_dry
        if table := self.existing:
            as_text = "CAST({} AS CHAR)" if dialect.name == "mysql" else "CAST({} AS TEXT)"
            selected = [
                as_text.format(name) if slot.is_read_as_text else name
                for name, slot in zip(self._quoted, self._slots, strict=True)
            ]
            sought = [one for one in self._present[: self._terms.root_width] if one]
            self._finder = Finder(dialect, table, sought, selected, self.root_of)
            self._aim(dialect.name, self._finder.handle)
            self.unfilled = [
                one.name
                for one in table.columns.values()
                if not (one.is_nullable or one.fills_itself or one in self._present)
                if not (dialect.name == "sqlite" and [one.name] == table.primary_key)
            ]

    @property
    def remedy(self) -> Reason:
        return Reason("target.add_column", columns=list(self.unfilled))

    def _aim(self, dialect: str, handle: list[str]) -> None:
        """How an UPDATE or DELETE names its one row."""
        tests = [f"{name} = {self._mark}" for name in handle]
        self._aimed_at = list(range(len(self.names), len(self.names) + len(handle)))
        for place, present in enumerate(self._present[: self._width]):
            tests.append(f"{self._quoted[place]} = {self._mark}")
            self._aimed_at.append(place)
            if dialect == "mysql" and not handle and present and present.charset:
                tests.append(f"CAST(CONVERT({self._quoted[place]} USING utf8mb4) AS BINARY) = CAST(%s AS BINARY)")
                self._aimed_at.append(place)
        self._where = " AND ".join(tests)

    def cells(self, values: Values, width: int | None = None) -> Cells:
        """What is sent for a row, or for its first columns. Raises Unfit."""
        cells: list[Value] = []
        name = ""
        try:
            for name, slot, present in zip(self.names[:width], self._slots, self._present, strict=False):
                value = values.get(name)
                if value is None and present and not present.is_nullable:
                    value = None if name in self._terms.looked_up else present.default
                    if value and value.startswith(_NO_DATE):
                        cells.append(value)
                        continue
                cells.append(None if value is None else self._fit(name, slot, value))
        except Unfit as error:
            raise Unfit(Reason("target.column_unfit", column=name, table=self._name, error=error)) from None
        if self._largest and 4 * sum(len(one) for one in cells if type(one) is str) > self._largest:
            size = sum(len(text.encode()) + sum(map(text.count, "\0\n\r\\'\"")) for text in map(str, cells))
            if size + len(self._insert.encode()) + 4 * len(cells) > self._largest:
                raise Unfit(Reason("target.row_too_long", size=size))
        return tuple(cells)

    def _fit(self, name: str, slot: Slot, value: Value) -> Value:
        try:
            return slot.fit(value)
        except Unfit:
            if name in self._would_widen:
                return value
            raise

    def root_of(self, cells: Cells) -> Cells:
        return self._plain(cells[: self._terms.root_width])

    def key_of(self, cells: Cells) -> Cells:
        return self._plain(cells[: self._width])

    def _plain(self, cells: Cells) -> Cells:
        return tuple([None if one is None else slot.plain(one) for slot, one in zip(self._slots, cells, strict=False)])

    def stored(self, connection: sa.Connection, roots: Sequence[Cells]) -> dict[Cells, list[Cells]]:
        """The rows of the records with these keys, by `root_of`."""
        found: dict[Cells, list[Cells]] = {}
        for row in self._finder.find(connection, {self.root_of(one): one for one in roots}) if self._finder else ():
            found.setdefault(self.root_of(row), []).append(row)
        return found

    def touched(self, roots: Sequence[Cells]) -> None:
        if self._finder:
            self._finder.written(map(self.root_of, roots))

    def compare(self, wanted: Sequence[Cells], stored: Sequence[Cells], difference: Difference) -> None:
        """Add what makes one record's `stored` rows the `wanted` ones. Raises Unfit."""
        old = {self.key_of(row): row for row in stored}
        if len(old) < len(stored):
            key = ", ".join(self.names[: self._width])
            raise Unfit(Reason("target.key_repeated", name=self._name, key=key))
        before = len(difference.steps)
        new: dict[Cells, Cells] = {}
        for row in wanted:
            new.setdefault(self.key_of(row), row)
        for key_cells, row in new.items():
            if key_cells in old:
                self._update(row, old.pop(key_cells), difference)
                continue
            self._refuse_nulls(row, range(len(row)))
            # A real run leaves this to the database, where a trigger may fill them.
            if self.unfilled and self._is_dry:
                raise Unfit(
                    Reason("target.column_unfilled", column=self.unfilled[0], table=self._name, remedy=self.remedy)
                )
            difference.steps.append(Step((1, self._depth), self._insert, row))
        for row in old.values():
            aim = tuple(row[place] for place in self._aimed_at)
            difference.steps.append(Step((0, -self._depth), f"DELETE FROM {self._table} WHERE {self._where}", aim))
        if self._depth and len(difference.steps) > before:
            difference.columns[self._name] = (f"{len(stored)} rows", f"{len(new)} rows")

    def _update(self, row: Cells, old: Cells, difference: Difference) -> None:
        if row == old[: len(row)]:
            return
        pairs = enumerate(zip(self._plain(row), self._plain(old), strict=True))
        places = [n for n, (one, other) in pairs if one != other and self.names[n] not in self._terms.kept]
        if not places:
            return
        self._refuse_nulls(row, places)
        changes = ", ".join(f"{self._quoted[place]} = {self._mark}" for place in places)
        values = (*(row[place] for place in places), *(old[place] for place in self._aimed_at))
        statement = f"UPDATE {self._table} SET {changes} WHERE {self._where}"
        difference.steps.append(Step((1, self._depth), statement, values))
        if not self._depth:
            difference.columns |= {self.names[n]: (_shown(old[n]), _shown(row[n])) for n in places}

    def _refuse_nulls(self, row: Cells, places: Sequence[int]) -> None:
        for place in places:
            if row[place] is None and (present := self._present[place]) and not present.is_nullable:
                why = Reason("target.value_null")
                if self.names[place] in self._terms.looked_up:
                    why = Reason("target.query_empty")
                raise Unfit(Reason("target.column_null", column=present.name, table=self._name, reason=why))


def _shown(cell: Value) -> Value:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    try:
        text_of(cell)
    except TypeError:
        return str(cell)
    return cell
