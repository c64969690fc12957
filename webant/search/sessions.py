"""One way to talk to a database, so that a search of SQLite need not load SQLAlchemy."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlalchemy as sa


class Session:
    """Statements mark their values with ?. Errors are those of the connection that was given."""

    def __init__(self, connection: "sqlite3.Connection | sa.Connection") -> None:
        self._connection = connection
        self.dialect = "sqlite" if isinstance(connection, sqlite3.Connection) else connection.dialect.name
        self.commit, self.rollback = connection.commit, connection.rollback

    def rows(self, statement: str, *values: object) -> list[Any]:
        if isinstance(self._connection, sqlite3.Connection):
            return self._connection.execute(statement, values).fetchall()
        result = self._connection.exec_driver_sql(self._marked(statement), values)
        return list(map(tuple, result)) if result.returns_rows else []

    def many(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        if isinstance(self._connection, sqlite3.Connection):
            self._connection.executemany(statement, rows)
        elif rows:
            self._connection.exec_driver_sql(self._marked(statement), list(rows))

    def _marked(self, statement: str) -> str:
        return statement if self.dialect == "sqlite" else statement.replace("?", "%s")


def among(numbers: Iterable[int]) -> str:
    """The list of an IN."""
    return f"({', '.join(f'{number:d}' for number in numbers) or 'NULL'})"
