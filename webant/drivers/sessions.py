"""One way to talk to a database, so that a search of SQLite need not load SQLAlchemy."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from webant.errors import Trouble
from webant.reasons import Reason

if TYPE_CHECKING:
    import sqlalchemy as sa


class Session:
    """Statements mark their values with ?. Errors are those of the connection, and Trouble for a silent server."""

    def __init__(self, connection: "sqlite3.Connection | sa.Connection") -> None:
        self._connection = connection
        self.dialect = "sqlite" if isinstance(connection, sqlite3.Connection) else connection.dialect.name

    def commit(self) -> None:
        with self._in_time():
            self._connection.commit()

    def rollback(self) -> None:
        with self._in_time():
            self._connection.rollback()

    def rows(self, statement: str, *values: object) -> list[Any]:
        if isinstance(self._connection, sqlite3.Connection):
            return self._connection.execute(statement, values).fetchall()
        with self._in_time():
            result = self._connection.exec_driver_sql(self._marked(statement), values)
            return list(map(tuple, result)) if result.returns_rows else []

    def many(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        if isinstance(self._connection, sqlite3.Connection):
            self._connection.executemany(statement, rows)
        elif rows:
            with self._in_time():
                self._connection.exec_driver_sql(self._marked(statement), list(rows))

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        """The limit is for each statement, since a sync of many pages may rightly take long."""
        connection = self._connection
        if isinstance(connection, sqlite3.Connection) or self.dialect == "sqlite" or connection.invalidated:
            yield
            return
        from sqlalchemy.exc import DBAPIError

        from webant.targets.link import PATIENCE_SECONDS, limited

        has_waited = threading.Event()
        try:
            with limited(connection, has_waited):
                yield
        except DBAPIError as error:
            if has_waited.is_set():
                raise Trouble(Reason("driver.search_silent", seconds=PATIENCE_SECONDS)) from error
            raise

    def _marked(self, statement: str) -> str:
        return statement if self.dialect == "sqlite" else statement.replace("?", "%s")


def among(numbers: Iterable[int]) -> str:
    """The list of an IN."""
    return f"({', '.join(f'{number:d}' for number in numbers) or 'NULL'})"
