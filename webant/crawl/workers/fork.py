"""Forks the workers before any event loop, thread or lock exists. They sleep until a run needs them."""

import gc
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from scrapy.settings import Settings

from webant.crawl import components
from webant.crawl.internals import has_reactor
from webant.crawl.workers.channel import first_message
from webant.crawl.workers.worker import work
from webant.errors import Mistake
from webant.middlewares.retry import Retries

MOST_BY_THEMSELVES = 8
"""More would only wait for the process that holds the run."""
MOST_WORKERS = 64


class Fork(NamedTuple):
    pid: int
    connection: socket.socket

    def kill(self) -> None:
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)


def wanted(settings: Settings) -> int:
    """How many processes, the run's own included."""
    with suppress(Mistake):
        if chosen := components.options_of(settings).workers:
            return min(chosen, MOST_WORKERS)
    # A worker hands a failed visit back, which the run then asks for again.
    if not Retries.of(settings).at_once:
        return 1
    # A middleware of the project's may count on seeing every request.
    if any(settings.getdict(name) for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ADDONS")):
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, MOST_BY_THEMSELVES)


def fork_workers(settings: Settings) -> list[Fork]:
    """A worker ends as soon as the other end of its connection closes, however that happens."""
    forks: list[Fork] = []
    count = wanted(settings) - 1 if sys.platform != "win32" and not has_reactor() else 0
    if count:
        # Once for all of them, and out of the collector's way, so that the memory stays shared.
        for module in components.modules():
            import_module(module)
        gc.freeze()
        sys.stdout.flush()
    with suppress(OSError):
        if count and settings["LOG_FILE"] and not settings.getbool("LOG_FILE_APPEND"):
            # A process that does not append would write over the lines of the others.
            Path(settings["LOG_FILE"]).write_bytes(b"")
            settings.set("LOG_FILE_APPEND", True, "cmdline")
        for _ in range(count):
            own, other = socket.socketpair()
            if pid := os.fork():
                other.close()
                forks.append(Fork(pid, own))
                continue
            try:
                for connection in (own, *(fork.connection for fork in forks)):
                    connection.close()
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                gc.enable()
                if brief := first_message(other):
                    work(settings, other, brief)
            except Exception:
                traceback.print_exc()
            finally:
                os._exit(0)
    return forks


def end_workers(forks: list[Fork]) -> None:
    for fork in forks:
        fork.kill()
        with suppress(OSError):
            os.waitpid(fork.pid, 0)
