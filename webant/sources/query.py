"""The db source: the rows of a query."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import sqlalchemy as sa

from webant.drivers.databases import engine_for, reason_of
from webant.drivers.grants import Grants
from webant.drivers.options import Database
from webant.errors import Trouble
from webant.language.queries import bound_query, names_bound_in
from webant.language.templates import look_up
from webant.sources.driver import Interruption
from webant.values.codec import Value

_AT_ONCE = 1000
_BEFORE_EVERYTHING = datetime(1000, 1, 1)


class QuerySource:
    """The rows of a read-only query, streamed."""

    @dataclass(frozen=True)
    class Options:
        db: Annotated[Database, "The database param."]
        query: Annotated[str, "One SELECT, in which :name binds a value."]

    def __init__(self, options: Options, grants: Grants) -> None:
        self._engine = engine_for(options.db, read_only=True)
        self._query = sa.text(bound_query(options.query))
        self._values = {name: _bound(name, look_up(grants.names, name)) for name in names_bound_in(options.query)}

    def entries(self) -> Iterator[dict[str, object]]:
        is_connected = False
        try:
            with self._engine.connect() as connection:
                is_connected = True
                result = connection.execution_options(yield_per=_AT_ONCE).execute(self._query, self._values)
                names = list(result.keys())
                for name, count in Counter(names).items():
                    if count > 1:
                        raise Trouble(f'the query gives {count} columns named "{name}"; rename all but one with AS')
                for rows in result.partitions():
                    yield from (dict(zip(names, row, strict=True)) for row in rows)
        except sa.exc.DBAPIError as error:
            reason = reason_of(error)
            is_refused = any(word in reason.lower() for word in ("password", "denied", "not exist", "unknown database"))
            if error.connection_invalidated or "locked" in reason or not (is_connected or is_refused):
                raise Interruption(f"the database: {reason}") from error
            raise Trouble(f"the database: {reason}") from error
        finally:
            self._engine.dispose()


def _bound(name: str, value: Value) -> Value:
    """A column's time zone is not known, so last_run is the earlier of its readings: no changed row is missed."""
    if name != "last_run" or not (value is None or isinstance(value, datetime)):
        return value
    if value is None:
        return _BEFORE_EVERYTHING
    return min(value.replace(tzinfo=None), value.astimezone(UTC).replace(tzinfo=None))
