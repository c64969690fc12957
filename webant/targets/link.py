"""Transactions with a target's database, none of which can last for ever."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa
from sqlalchemy import exc

from webant.drivers.database_errors import cause_of, is_of_a_row, reason_of
from webant.drivers.databases import LOCK_SECONDS, engine_for
from webant.errors import Trouble
from webant.reasons import Reason
from webant.values.databases import sqlite_path, without_password

PATIENCE_SECONDS = 60
_LINGER_SECONDS = 0.25
T = TypeVar("T")
# A change that waits for a lock makes the site's own queries wait behind it.
_SETTINGS = {
    "mysql": f"SET lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}",
    # Until it has statistics of a new table, PostgreSQL would read all of it for each batch of keys.
    "postgresql": f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; SET LOCAL enable_seqscan = off; SET LOCAL jit = off",
}


class Misfit(Trouble):
    """The rule or the URL does not go with the database, and waiting will not mend that."""


class Unfit(ValueError):
    """One row cannot be held. The message says why."""


class _Held(NamedTuple):
    connection: sa.Connection
    endings: ExitStack
    has_waited: threading.Event
    until: float


class Link:
    def __init__(self, url: str, *, read_only: bool = False) -> None:
        self.engine = engine_for(url, read_only=read_only)
        self.dialect = self.engine.dialect.name
        self.file = None if (path := sqlite_path(url)) is None else Path(path)
        self.place = str(self.file or without_password(url))
        self._settings = None if read_only else _SETTINGS.get(self.dialect)
        self._held: _Held | None = None

    def run(self, work: Callable[[sa.Connection], T], *, again: bool = False, lingers: bool = False) -> T:
        """In one transaction. Raises Unfit for a fault of the values, and Trouble for any other.

        With `again`, it is repeated once if the server has dropped the connection, as servers do with idle ones.
        One that `lingers` is left open for the small reads that follow at once, so call `release` after the last.
        """
        held, self._held = self._held, None
        has_waited = held.has_waited if held else threading.Event()
        try:
            with held.endings if held else ExitStack() as endings:
                connection = held.connection if held else self._begin(endings, has_waited)
                until = held.until if held else time.monotonic() + _LINGER_SECONDS
                result = work(connection)
                if lingers and time.monotonic() < until:
                    self._held = _Held(connection, endings.pop_all(), has_waited, until)
            return result
        except exc.DBAPIError as error:
            if has_waited.is_set():
                raise Trouble(Reason("target.database_silent", place=self.place, seconds=PATIENCE_SECONDS)) from error
            if error.connection_invalidated and again:
                return self.run(work)
            if is_of_a_row(error):
                raise Unfit(reason_of(error)) from error
            raise Trouble(reason_of(error)) from error

    @contextmanager
    def named(self) -> Iterator[None]:
        """Whatever `run` raises inside becomes Trouble that names the database."""
        try:
            yield
        except (Trouble, Unfit) as error:
            raise Trouble(Reason("common.at", place=self.place, reason=error)) from error

    def release(self) -> None:
        if self._held:
            with suppress(Trouble):
                self.run(lambda _: None)

    def _begin(self, endings: ExitStack, has_waited: threading.Event) -> sa.Connection:
        connection = endings.enter_context(self._connect())
        endings.enter_context(limited(connection, has_waited))
        endings.enter_context(connection.begin())
        if self._settings:
            connection.exec_driver_sql(self._settings)
        return connection

    def _connect(self) -> sa.Connection:
        try:
            return self.engine.connect()
        except exc.DBAPIError as error:
            reason = reason_of(error)
            if cause_of(error) == "denied":
                raise Misfit(Reason("target.database_denied", reason=reason)) from error
            raise Trouble(reason) from error

    def close(self) -> None:
        self.release()
        self.engine.dispose()


@contextmanager
def limited(connection: sa.Connection, has_waited: threading.Event) -> Iterator[None]:
    """Cuts the connection from this side, since a server that has frozen would obey no timeout of its own."""
    driver: Any = connection.connection.driver_connection

    def cut() -> None:
        has_waited.set()
        with suppress(Exception):
            if connection.dialect.name == "sqlite":
                driver.interrupt()
            elif connection.dialect.name == "mysql":
                socket.socket.shutdown(driver._sock, socket.SHUT_RDWR)
            else:
                with socket.socket(fileno=socket.dup(driver.fileno())) as twin:
                    twin.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(PATIENCE_SECONDS, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
