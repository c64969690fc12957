"""Calls a slow target in a thread of its own, so that neither the crawl nor a stop waits for it."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from webant.errors import Trouble
from webant.targets.driver import Refusal, Row

ROWS_PER_CALL = 100
MOST_BYTES = 8_000_000
"""Of the rows on their way. Those that find no room are sent when the run ends."""
_BYTES_AROUND_A_ROW = 1000
_LOOK_SECONDS = 0.1
_T = TypeVar("_T")


class Stopped(Trouble):
    """The target was not waited for any longer."""


class Call(NamedTuple):
    rows: list[Row]
    taken: list[Row]
    """The others were refused or never sent, unless there was trouble: then it is not known."""
    had_trouble: bool = False


def _weight(row: Row) -> int:
    return len(row.data) + _BYTES_AROUND_A_ROW


class TargetThread:
    """One call at a time, in their order. The thread touches only the target, and never keeps the process alive."""

    def __init__(self, write: Callable[[list[Row]], list[Refusal]], is_stopped: Callable[[], bool]) -> None:
        self._write, self._is_stopped = write, is_stopped
        self._work: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._last: Future[Any] | None = None
        self._waiting: deque[Row] = deque()
        self._calls: deque[Future[list[Call]]] = deque()
        self._under_way: set[str] = set()
        self._bytes = 0

    def with_room(self, rows: Sequence[Row]) -> list[Row]:
        """Those that may be given to `send`. A second state of a row must wait until the first one's fate is known."""
        chosen, total = [], self._bytes
        for row in rows:
            if total < MOST_BYTES and row.identity not in self._under_way:
                chosen.append(row)
                total += _weight(row)
        return chosen

    def send(self, rows: Sequence[Row]) -> None:
        """Returns at once. Rows that have to wait leave together, so a slower target gets fuller batches."""
        self._under_way.update(row.identity for row in rows)
        self._bytes += sum(map(_weight, rows))
        self._waiting.extend(rows)
        self._calls.extend(self._submit(self._travel) for _ in rows[::ROWS_PER_CALL])

    def ended(self) -> Iterator[Call]:
        """Each call once, without waiting for any."""
        while self._calls and self._calls[0].done():
            yield from map(self._unloaded, self._calls.popleft().result())

    def turn_back(self) -> Call:
        """The rows that have not left yet, and now never will."""
        return self._unloaded(Call(self._take(len(self._waiting)), []))

    def recall(self) -> Iterator[Call]:
        """Every call, turned back or waited for. Raises Stopped."""
        yield self.turn_back()
        while self._calls:
            self._result(self._calls[0])
            yield from self.ended()

    def call(self, work: Callable[[], _T]) -> _T:
        """Raises what `work` does, or Stopped."""
        if self._is_stopped():
            raise Stopped
        return self._result(self._submit(work))

    def close(self, last: Callable[[], None]) -> None:
        """`last` is called once the target is free. If it is not free now, that is not waited for."""
        self._waiting.clear()
        if self._last is None or self._last.done():
            last()
        else:
            self._submit(last)
        self._work.put(None)

    def _unloaded(self, call: Call) -> Call:
        self._under_way.difference_update(row.identity for row in call.rows)
        self._bytes -= sum(map(_weight, call.rows))
        return call

    def _take(self, most: int) -> list[Row]:
        """Both threads may."""
        rows: list[Row] = []
        with suppress(IndexError):
            while len(rows) < most:
                rows.append(self._waiting.popleft())
        return rows

    def _travel(self) -> list[Call]:
        rows = self._take(ROWS_PER_CALL)
        try:
            refused = {row.identity for row, _ in self._write(rows)}
        except Trouble:
            return [Call(rows, [], had_trouble=True), Call(self._take(len(self._waiting)), [])]
        return [Call(rows, [row for row in rows if row.identity not in refused])]

    def _submit(self, work: Callable[[], _T]) -> Future[_T]:
        if self._last is None:
            # The threads of an executor are joined at exit, however long the target takes.
            threading.Thread(target=self._serve, daemon=True).start()
        future = self._last = Future[_T]()
        self._work.put((work, future))
        return future

    def _serve(self) -> None:
        for work, future in iter(self._work.get, None):
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    def _result(self, future: Future[_T]) -> _T:
        while not wait([future], _LOOK_SECONDS).done:
            if self._is_stopped():
                raise Stopped
        return future.result()
