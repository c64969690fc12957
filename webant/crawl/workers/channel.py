"""What a run and its workers tell each other, over a socket that only they have."""

import asyncio
import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from protego import Protego

from webant.extraction.results import Extracted
from webant.job.folder import JobFolder
from webant.job.inputs.options import Options
from webant.middlewares import retry
from webant.store.runs import StoredRun
from webant.store.visits import Outcome, Version

_LENGTH = struct.Struct("!Q")


class Brief(NamedTuple):
    """The first message."""

    source: bytes
    file: str
    typed: dict[str, str]
    options: Options
    folder: JobFolder
    run: StoredRun
    has_stats: bool
    needs_fields: bool
    """Whether the records' fields are to come back as well as their JSON, which takes several times as long."""


class Grant(NamedTuple):
    """The worker's part of an origin's concurrency. None takes it back, with the visits that have not begun."""

    origin: str
    concurrency: int | None
    robots: Protego | None = None


class Inside(NamedTuple):
    """What starts have added to the boundary."""

    origins: set[str]


class Made(NamedTuple):
    visit: int
    outcome: Outcome
    extracted: Extracted | None
    versions: list[Version]
    """Of its records, which have yet to pass the pipelines."""


class Fault(NamedTuple):
    """One that may pass. A time-out counts as status 503, and a broken connection as 500."""

    origin: str
    status: int
    wait: float
    is_of_visit: bool
    """False for a document of its `open` or `more`."""

    def next_try(self) -> dict[str, float]:
        """The meta that makes the visit's next request the second try of the schedule."""
        wait = 0 if retry.too_long(self.status, self.wait) else self.wait
        return {"delay": max(retry.WAITS[0], wait), "retry_times": int(self.is_of_visit)}


class Returned(NamedTuple):
    """A visit that the run must make itself, and what the worker learnt about its origin."""

    visit: int
    sets_cookies: bool = False
    fault: Fault | None = None


class Counts(NamedTuple):
    """Scrapy's stats, since the last such message. It also shows that the worker is alive."""

    more: dict[str, int]


class Channel(asyncio.Protocol):
    """Messages that are sent in one turn of the event loop go together."""

    def __init__(self, received: Callable[[list[Any]], None], lost: Callable[[], None]) -> None:
        self._received, self._lost = received, lost
        self._transport: asyncio.WriteTransport | None = None
        self._incoming = bytearray()
        self._outgoing: list[object] = []

    async def open(self, connection: socket.socket) -> None:
        await asyncio.get_running_loop().create_connection(lambda: self, sock=connection)

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self.flush()

    def connection_lost(self, _: Exception | None) -> None:
        self._transport = None
        self._lost()

    def send(self, message: object) -> None:
        if not self._outgoing:
            asyncio.get_running_loop().call_soon(self.flush)
        self._outgoing.append(message)

    def flush(self) -> None:
        if self._outgoing and self._transport and not self._transport.is_closing():
            messages, self._outgoing = self._outgoing, []
            try:
                self._transport.write(_framed(messages))
            except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
                # The run then makes these visits itself.
                self._transport.abort()

    def data_received(self, data: bytes) -> None:
        incoming = self._incoming
        incoming += data
        while len(incoming) >= _LENGTH.size and len(incoming) >= (
            end := _LENGTH.size + _LENGTH.unpack_from(incoming)[0]
        ):
            messages = pickle.loads(incoming[_LENGTH.size : end])
            del incoming[:end]
            self._received(messages)


def _framed(messages: list[object]) -> bytes:
    data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def first_message(connection: socket.socket) -> Any:
    """Waits for it, outside any event loop. None if the other side has gone."""
    head = connection.recv(_LENGTH.size, socket.MSG_WAITALL)
    return pickle.loads(connection.recv(_LENGTH.unpack(head)[0], socket.MSG_WAITALL))[0] if head else None
