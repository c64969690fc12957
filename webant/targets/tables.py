"""The table target: rows updated in place by key, with nested records in child tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import sqlalchemy as sa
from sqlalchemy import exc

from webant.errors import Mistake, Trouble
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.layout import lay_out
from webant.targets.sql import SqlTable
from webant.values.codec import Value

_LOCK_SECONDS = 5


class TableTarget:
    """Rows that have not changed are not written, and columns that the rule does not name are left alone."""

    live: ClassVar[bool] = True

    def __init__(self, destination: Destination) -> None:
        try:
            url = sa.make_url(destination.database)
        except (exc.ArgumentError, ValueError):
            raise Mistake("--db is not a database URL; write one such as sqlite:///shop.db") from None
        if url.drivername != "sqlite" or url.host or url.database in (None, "", ":memory:"):
            raise Mistake(
                "--db must name a SQLite file; write sqlite:///shop.db, or sqlite:////srv/shop.db from the root"
            )
        assert url.database
        if Path(url.database).parent != destination.folder and not Path(url.database).parent.is_dir():
            raise Mistake(f"the folder of the database {url.database} does not exist; make it first")
        self._engine = sa.create_engine(url, connect_args={"timeout": _LOCK_SECONDS})
        self._layout = lay_out(destination.name, destination.kind)
        self._tables = {layout.table: SqlTable(layout, len(self._layout.key)) for layout in self._layout.tables()}
        self.location = f"table {destination.name} in {url.database}"

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        by_table: dict[str, list[dict[str, Value]]] = {name: [] for name in self._tables}
        for row in rows:
            for layout, values in self._layout.rows(row.fields, row.key):
                by_table[layout.table].append(values)
        keys = [tuple(row.key.values()) for row in rows]
        try:
            with self._transaction() as connection:
                for name, table in self._tables.items():
                    table.prepare(connection, by_table[name])
                for name, table in self._tables.items():
                    table.match(connection, keys, by_table[name])
        except (exc.IntegrityError, exc.DataError) as error:
            if len(rows) == 1:
                return [Refusal(rows[0], f"{self.location} refused it: {error.orig}")]
            half = len(rows) // 2
            return self.write(rows[:half]) + self.write(rows[half:])
        return []

    def remove(self, keys: Sequence[dict[str, Value]]) -> None:
        with self._transaction() as connection:
            for table in reversed(self._tables.values()):
                table.prepare(connection, [])
                table.match(connection, [tuple(key.values()) for key in keys], [])

    def finish(self) -> None:
        self.write([])

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except exc.DBAPIError as error:
            for table in self._tables.values():
                table.forget_columns()
            if isinstance(error, exc.IntegrityError | exc.DataError):
                raise
            raise Trouble(f"{self.location} cannot be written: {error.orig}") from error
