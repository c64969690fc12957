"""One SQL table: makes it fit a layout, and makes its rows match."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.schema import CreateColumn
from sqlalchemy.types import UserDefinedType

from webant.errors import Trouble
from webant.language.records import Column
from webant.targets.layout import Layout
from webant.values.codec import Value, text_of, to_json

Key = tuple[Value, ...]
_KEYS_AT_ONCE = 500


class _AnyValue(UserDefinedType[Any]):
    """SQLite keeps each value of such a column as it is. A declared type would turn "007" or 7 into the other."""

    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return ""


_TYPES: dict[str | None, type[sa.types.TypeEngine[Any]]] = {
    "text": sa.Text, "json": sa.Text, "integer": sa.BigInteger, "decimal": sa.Numeric, "boolean": sa.Boolean,
    "date": sa.Date, "datetime": sa.DateTime, None: _AnyValue,
}  # fmt: skip


def _sql_column(name: str, column: Column, *, in_key: bool = False) -> sa.Column[Any]:
    kind = sa.Text if column.is_list else _TYPES[column.type]
    return sa.Column(name, kind, primary_key=in_key, autoincrement=False)


class SqlTable:
    """`root_width` is the number of leading key columns that name the top-level record."""

    def __init__(self, layout: Layout, root_width: int) -> None:
        self._layout = layout
        self._root = layout.key[:root_width]
        self._columns = dict(layout.columns)
        self._present: dict[str, sa.types.TypeEngine[Any]] | None = None

    def forget_columns(self) -> None:
        self._present = None

    def prepare(self, connection: sa.Connection, rows: Sequence[dict[str, Value]]) -> None:
        """Create the table or the columns that are missing, those of fields that a pipeline added too."""
        layout = self._layout
        for row in rows:
            for name in row.keys() - self._columns.keys():
                if name.lower() not in map(str.lower, self._columns):
                    self._columns[name] = Column(None)
        if self._present is None:
            inspector = sa.inspect(connection)
            if not inspector.has_table(layout.table):
                columns = (_sql_column(name, one, in_key=name in layout.key) for name, one in self._columns.items())
                sa.Table(layout.table, sa.MetaData(), *columns).create(connection)
                inspector.clear_cache()
            present = {column["name"].lower(): column["type"] for column in inspector.get_columns(layout.table)}
            self._refuse_misfits(present)
            self._present = present
        for name, column in self._columns.items():
            if name.lower() not in self._present:
                added = _sql_column(name, column)
                table = connection.dialect.identifier_preparer.quote(layout.table)
                connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN {CreateColumn(added).compile(connection)}")
                self._present[name.lower()] = added.type

    def _refuse_misfits(self, present: dict[str, sa.types.TypeEngine[Any]]) -> None:
        remedy = "drop the table, which the next run fills again, or publish to another"
        for name in self._layout.key:
            if name.lower() not in present:
                raise Trouble(f'the table "{self._layout.table}" has no column for the key "{name}"; {remedy}')
        for name, column in self._layout.columns.items():
            if column.type == "text" and isinstance(present.get(name.lower()), sa.Integer | sa.Numeric | sa.Float):
                message = f'the column "{name}" of "{self._layout.table}" holds numbers, and would turn "007" into 7'
                raise Trouble(f"{message}; give the field a type, or {remedy}")

    def match(self, connection: sa.Connection, roots: Sequence[Key], rows: Sequence[dict[str, Value]]) -> None:
        """Leave exactly `rows` for the top-level records with these keys, writing only what differs."""
        assert self._present is not None
        key = self._layout.key
        names = [*key, *(name for name in self._columns if name not in key)]
        table = sa.table(self._layout.table, *map(sa.column, names))
        converts = [self._converter(name) for name in names]
        wanted: dict[Key, Key] = {}
        for row in rows:
            values = tuple(convert(row.get(name)) for name, convert in zip(names, converts, strict=True))
            wanted.setdefault(values[: len(key)], values)
        bound = [tuple(convert(value) for convert, value in zip(converts, root, strict=False)) for root in roots]
        stored = {tuple(row[: len(key)]): tuple(row) for row in self._select(connection, table, bound)}

        # Numbered parameters, since a column's name may be anything.
        slots: list[sa.BindParameter[Any]] = [sa.bindparam(f"webant_{number}") for number in range(len(names))]
        where = [table.c[name] == slot for name, slot in zip(key, slots, strict=False)]
        others = dict(zip(names[len(key) :], slots[len(key) :], strict=True))
        for statement, changes in (
            (sa.delete(table).where(*where), [one for one in stored if one not in wanted]),
            (sa.update(table).where(*where).values(others), [v for k, v in wanted.items() if stored.get(k, v) != v]),
            (
                sa.insert(table).values(dict(zip(names, slots, strict=True))),
                [v for k, v in wanted.items() if k not in stored],
            ),
        ):
            if changes:
                labels = [slot.key for slot in slots]
                connection.execute(statement, [dict(zip(labels, one, strict=False)) for one in changes])

    def _select(self, connection: sa.Connection, table: sa.TableClause, roots: list[Key]) -> Iterator[sa.Row[Any]]:
        if len(self._root) == 1:
            for start in range(0, len(roots), _KEYS_AT_ONCE):
                keys = [root[0] for root in roots[start : start + _KEYS_AT_ONCE]]
                yield from connection.execute(sa.select(table).where(table.c[self._root[0]].in_(keys))).all()
            return
        # SQLite would scan the whole table for a list of pairs.
        query = sa.select(table).where(*(table.c[name] == sa.bindparam(f"k{n}") for n, name in enumerate(self._root)))
        for root in roots:
            yield from connection.execute(query, {f"k{n}": value for n, value in enumerate(root)}).all()

    def _converter(self, name: str) -> Callable[[Value], Value]:
        """To the form in which the column gives a value back, so that an unchanged one compares equal."""
        assert self._present is not None
        if self._columns[name].type == "json":
            return lambda value: None if value is None else to_json(value).decode()
        if isinstance(self._present[name.lower()], sa.String):
            return lambda value: None if value is None else text_of(value)
        return _native


def _native(value: Value) -> Value:
    if isinstance(value, Decimal):
        is_whole = value == value.to_integral_value()
        if is_whole and abs(value) < 2**63:
            return int(value)
        return text_of(value) if is_whole else float(value)
    return value if value is None or isinstance(value, str | int | float) else text_of(value)
