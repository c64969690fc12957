"""The db source: the rows of a query."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import sqlalchemy as sa

from webant.drivers.database_errors import cause_of, reason_of
from webant.drivers.databases import engine_for
from webant.drivers.grants import Grants
from webant.drivers.options import Database
from webant.errors import Trouble
from webant.language.queries import bound_query, names_bound_in
from webant.language.templates import look_up
from webant.reasons import Reason
from webant.sources.driver import Interruption
from webant.sources.rows import Spoilt
from webant.values.codec import Value

_AT_ONCE = 1000
_MYSQL_BIT = 16
_MYSQL_DATES = (7, 10, 12, 14)
_BEFORE_EVERYTHING = datetime(1000, 1, 1)


class QuerySource:
    """The rows of a read-only query, streamed."""

    @dataclass(frozen=True)
    class Options:
        db: Annotated[Database, "The database param."]
        query: Annotated[str, "One SELECT, in which :name binds a value."]

    def __init__(self, options: Options, grants: Grants) -> None:
        self._engine = engine_for(options.db, read_only=True)
        self._encoding = grants.encoding
        self._query = sa.text(bound_query(options.query))
        self._values = {name: _bound(name, look_up(grants.names, name)) for name in names_bound_in(options.query)}

    def entries(self) -> Iterator[dict[str, object]]:
        is_connected = False
        try:
            with self._engine.connect() as connection, ExitStack() as stack:
                is_connected = True
                self._forgive(connection.connection.dbapi_connection)
                result = connection.execution_options(yield_per=_AT_ONCE).execute(self._query, self._values)
                stack.enter_context(result)
                names = list(result.keys())
                for name, count in Counter(names).items():
                    if count > 1:
                        raise Trouble(Reason("source.columns_alike", count=count, name=name))
                is_mysql = self._engine.dialect.name == "mysql"
                bits = {one[0] for one in result.cursor.description if is_mysql and one[1] == _MYSQL_BIT}
                dates = {one[0] for one in result.cursor.description if is_mysql and one[1] in _MYSQL_DATES}
                # The result of a textual query does not take its size from yield_per.
                for rows in result.partitions(_AT_ONCE):
                    for row in rows:
                        entry = {
                            name: (int.from_bytes(one) if name in bits else self._text(one, one))
                            if type(one) is bytes
                            else one
                            for name, one in zip(names, row, strict=True)
                        }
                        yield entry | {name: _no_date(text) for name in dates if isinstance(text := entry[name], str)}
        except sa.exc.DBAPIError as error:
            reason = Reason("source.database", reason=reason_of(error))
            cause = cause_of(error)
            if error.connection_invalidated or cause == "locked" or not (is_connected or cause == "denied"):
                raise Interruption(reason) from error
            raise Trouble(reason) from error
        finally:
            self._engine.dispose()

    def _text(self, data: bytes, otherwise: object) -> object:
        for encoding in filter(None, ("utf-8", self._encoding)):
            with suppress(UnicodeDecodeError):
                return data.decode(encoding)
        return otherwise

    def _forgive(self, connection: Any) -> None:
        """One value that Python cannot hold would end the whole query."""
        if self._engine.dialect.name == "sqlite":
            spoilt = Spoilt(Reason("source.not_utf8"))
            connection.text_factory = lambda data: self._text(data, spoilt)
        elif self._engine.dialect.name == "postgresql":
            for name in ("date", "timestamp", "timestamptz"):
                loader = connection.adapters.get_loader(connection.adapters.types[name].oid, 0)
                connection.adapters.register_loader(name, _forgiving(loader))


def _no_date(text: str) -> Spoilt | None:
    """MySQL's driver gives as text what is no date. All zeros stand for none."""
    return Spoilt(Reason("source.no_such_date", value=text)) if text.strip("0-:. ") else None


def _forgiving(loader: Any) -> type:
    from psycopg import DataError
    from psycopg.adapt import Loader

    class Forgiving(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._load = loader(oid, context).load

        def load(self, data: Any) -> Any:
            try:
                return self._load(data)
            except DataError:
                return Spoilt(Reason("source.year_out_of_range", value=bytes(data).decode()))

    return Forgiving


def _bound(name: str, value: Value) -> Value:
    """A column's time zone is not known, so last_run is the earlier of its readings: no changed row is missed."""
    if name != "last_run" or not (value is None or isinstance(value, datetime)):
        return value
    if value is None:
        return _BEFORE_EVERYTHING
    return min(value.replace(tzinfo=None), value.astimezone(UTC).replace(tzinfo=None))
