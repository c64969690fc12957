"""Fills the index from a thread while the crawl goes, so that no database can hold the crawl up."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from webant.errors import Trouble
from webant.sitewide.index.filler import Filler, linked_origins
from webant.sitewide.index.rows import Entry
from webant.sitewide.index.table_share import AT_ONCE
from webant.targets.link import Unfit

logger = logging.getLogger(__name__)
GATHER_SECONDS = 0.5
RETRY_SECONDS = 2.0
SYNC_SECONDS = 60.0
_MOST_BYTES = 100_000_000


class Feeder:
    """What it cannot write or has no room for is left to the end of the run. Hosts to be queued are never left.

    `sync` is called now and then after pages have been added.
    """

    def __init__(self, filler: Filler, sync: Callable[[], object], *, queues: bool) -> None:
        self._filler, self._sync, self._queues = filler, sync, queues
        self._entries: list[Entry] = []
        self._bytes, self._is_failing = 0, False
        self._origins: set[str] = set()
        self._lock, self._ending = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="index", daemon=True)

    @property
    def has_hosts_to_queue(self) -> bool:
        """Whether hosts that committed pages link to are on their way to hostlist. Not while the database fails."""
        return bool(self._origins) and self._thread.is_alive() and not self._is_failing

    def offer(self, entries: Iterable[Entry]) -> None:
        with self._lock:
            for entry in entries:
                self._origins |= linked_origins(entry) if self._queues else set()
                if self._bytes < _MOST_BYTES:
                    self._entries.append(entry)
                    self._bytes += entry.note["size"]
        if self._thread.ident is None and not self._ending.is_set():
            self._thread.start()

    def end(self) -> None:
        """Waits for the transaction in hand."""
        self._ending.set()
        if self._thread.is_alive():
            self._thread.join()

    def _work(self) -> None:
        pause, synced = GATHER_SECONDS, time.monotonic()
        while not self._ending.wait(pause):
            try:
                has_added, self._is_failing = self._write(), False
                if has_added and time.monotonic() - synced > SYNC_SECONDS:
                    synced = time.monotonic()
                    self._sync()
                pause = 0 if len(self._entries) >= AT_ONCE else GATHER_SECONDS
            except (Trouble, Unfit) as error:
                logger.debug("the index is not being filled for now: %s", error)
                pause, self._is_failing = RETRY_SECONDS, True

    def _write(self) -> bool:
        with self._lock:
            origins, entries = set(self._origins), self._entries[:AT_ONCE]
        self._filler.queue(origins)
        with self._lock:
            self._origins -= origins
        if entries:
            self._filler.add(entries)
        with self._lock:
            del self._entries[: len(entries)]
            self._bytes -= sum(entry.note["size"] for entry in entries)
        return bool(entries)
