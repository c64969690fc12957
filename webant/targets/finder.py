"""Finds the rows that have given keys, quickly with or without an index."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import md5

import sqlalchemy as sa

from webant.targets.reflection import Existing, Present
from webant.values.codec import Value

Cells = tuple[Value, ...]
_AT_ONCE = 250
_SCANS_APART = 20
"""A list of keys is trusted for this many times as long as it took to read, since others write to the table too."""


class Finder:
    """Each row comes as `selected`, which begins with the `sought` columns, and then its handle.

    The handle is what finds a row without a scan: the primary key, or else the database's own row number.
    """

    def __init__(
        self,
        dialect: sa.Dialect,
        table: Existing,
        sought: Sequence[Present],
        selected: Sequence[str],
        key_of: Callable[[Cells], Cells],
    ) -> None:
        quote = dialect.identifier_preparer.quote_identifier
        self._mark = "?" if dialect.name == "sqlite" else "%s"
        self._table, self._selected, self._key_of = quote(table.name), list(selected), key_of
        self._hashed = [table.has_md5_index and isinstance(one.type, sa.String) for one in sought]
        self._sought = [
            f"md5({quote(one.name)})" if is_hashed else quote(one.name)
            for one, is_hashed in zip(sought, self._hashed, strict=True)
        ]
        names = {one.name.lower() for one in sought}
        self._is_indexed = table.has_md5_index or any(
            set(columns[: len(names)]) == names or (is_unique and columns and set(columns) <= names)
            for columns, is_unique in table.indexes
        )
        self.handle = [quote(name) for name in table.primary_key]
        if not (self.handle or table.is_view):
            self.handle = {"sqlite": ["_rowid_"], "postgresql": ["ctid"]}.get(dialect.name, [])
        self._handles: dict[Cells, list[Cells]] = {}
        self._trusted_until = 0.0

    def find(self, connection: sa.Connection, keys: dict[Cells, Cells]) -> list[Cells]:
        """`keys` maps each key, as `key_of` gives it, to the values that are sent for it."""
        if self._is_indexed:
            return self._by_key(connection, keys)
        if time.monotonic() > self._trusted_until:
            self._scan(connection)
        handles = [handle for key in keys for handle in self._handles.get(key, ()) if handle]
        rows = [row for row in self._select(connection, self.handle, handles) if self._key_of(row) in keys]
        found = set(map(self._key_of, rows))
        moved = {key: sent for key, sent in keys.items() if key in self._handles and key not in found}
        return rows + self._by_key(connection, moved)

    def written(self, keys: Iterable[Cells]) -> None:
        """Rows with these keys may be there now, and their handles are not known."""
        if not self._is_indexed:
            self._handles.update((key, []) for key in keys)

    def _scan(self, connection: sa.Connection) -> None:
        began, width = time.monotonic(), len(self._sought)
        query = f"SELECT {', '.join([*self._selected[:width], *self.handle])} FROM {self._table}"
        handles = defaultdict(list)
        for row in connection.exec_driver_sql(query):
            handles[self._key_of(tuple(row))].append(row[width:])
        self._handles = dict(handles)
        self._trusted_until = began + _SCANS_APART * (time.monotonic() - began)

    def _by_key(self, connection: sa.Connection, keys: dict[Cells, Cells]) -> list[Cells]:
        sent = list(keys.values())
        if any(self._hashed):
            sent = [
                tuple(md5(one.encode()).hexdigest() if h else one for one, h in zip(key, self._hashed, strict=True))
                for key in sent
            ]
        rows: list[Cells] = []
        wanted = list(keys)
        for start in range(0, len(sent), _AT_ONCE):
            # A collation may find more than was asked for, such as "Tea" for "tea".
            some = set(wanted[start : start + _AT_ONCE])
            found = self._select(connection, self._sought, sent[start : start + _AT_ONCE])
            rows += (row for row in found if self._key_of(row) in some)
        return rows

    def _select(self, connection: sa.Connection, columns: Sequence[str], values: Sequence[Cells]) -> Iterator[Cells]:
        for start in range(0, len(values), _AT_ONCE):
            some = values[start : start + _AT_ONCE]
            if len(columns) == 1:
                where = f"{columns[0]} IN ({', '.join([self._mark] * len(some))})"
            else:
                # SQLite would scan the whole table for a list of pairs.
                where = " OR ".join([" AND ".join(f"{column} = {self._mark}" for column in columns)] * len(some))
            query = f"SELECT {', '.join([*self._selected, *self.handle])} FROM {self._table} WHERE {where}"
            yield from map(tuple, connection.exec_driver_sql(query, tuple(cell for one in some for cell in one)).all())
