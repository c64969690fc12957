"""Reads PDF and MP3 files in child processes, so that no file can hang, exhaust or crash a run."""

import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from webant.drivers import processes
from webant.extraction.media import Media
from webant.reasons import Reason
from webant.values.codec import pack, unpack

LIBRARIES = ("mutagen", "pdfminer", "pypdfium2")
"""Those of the extra `media`."""
SECONDS = 120
"""The longest that one file is read. Waiting for a free worker does not count."""
MEGABYTES = 2048
"""The most memory of one worker."""

# The folder or egg that holds webant is on the path for that one import, so that nothing else in it shadows a module.
# Python's own folders stay there, since an egg cannot be read without zlib.
_START = """
import sys
seconds, megabytes, home, *path = sys.argv[1:]
sys.path.insert(0, home)
import webant
sys.path[:] = path
from webant.media.worker import serve
serve(float(seconds), int(megabytes))
"""
_ENVIRONMENT = ("PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT", "TMPDIR", "TEMP", "LANG", "LC_ALL", "LC_CTYPE")
"""All that a worker is told, since the rest may hold secrets."""


class MediaReader:
    """Workers start when they are needed, one to a core at most, and last until `close` or the end of this process."""

    def __init__(self, seconds: float = SECONDS, megabytes: int = MEGABYTES) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._seconds, self._megabytes = seconds, megabytes
        self._turns = asyncio.Semaphore(cores)
        self._threads = ThreadPoolExecutor(cores, "media")
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._closed = False

    async def read(self, path: Path, kind: str, encoding: str | None, *, has_text: bool = True) -> Media:
        """Never raises for a bad file. A read that is overtaken by `close` is cancelled, and no fault of the file."""
        if kind not in ("pdf", "mp3"):
            return Media("other")
        request = pack([os.fsencode(path.absolute()), kind, encoding, has_text])
        async with self._turns:
            worker, media = self._take(), None
            try:
                async with asyncio.timeout(self._seconds):
                    media = await asyncio.get_running_loop().run_in_executor(self._threads, worker.ask, request)
            except TimeoutError:
                fault = Reason("media.too_slow", kind=kind.upper(), seconds=self._seconds)
                return Media(kind, fault=fault)
            finally:
                if media and not self._closed:
                    self._idle.append(worker)
                else:
                    self._dismiss(worker)
        if media is None and self._closed:
            raise asyncio.CancelledError
        return media or Media(kind, fault=Reason("media.reader_died", kind=kind.upper(), megabytes=self._megabytes))

    def close(self) -> None:
        """Ends the workers, also those at work."""
        if not self._closed:
            for worker in list(self._workers):
                self._dismiss(worker)
            self._closed = True
            self._threads.shutdown()

    def _take(self) -> "_Worker":
        if self._closed:
            raise asyncio.CancelledError
        while self._idle:
            if (worker := self._idle.pop()).process.poll() is None:
                return worker
            self._dismiss(worker)
        worker = _Worker(self._seconds, self._megabytes)
        self._workers.add(worker)
        return worker

    def _dismiss(self, worker: "_Worker") -> None:
        if worker in self._workers:
            self._workers.remove(worker)
            worker.process.kill()
            self._threads.submit(worker.bury)


class _Worker:
    def __init__(self, seconds: float, megabytes: int) -> None:
        home = Path(__file__).absolute().parents[2]
        here = os.path.realpath(os.curdir)
        path = [entry for entry in map(os.path.realpath, sys.path) if entry != here]
        command = [*processes.PYTHON, "-c", _START, str(seconds), str(megabytes), str(home), *path]
        env = {name: os.environ[name] for name in _ENVIRONMENT if name in os.environ}
        # Out of the terminal's reach, so that Ctrl-C lets the file in hand be finished.
        self.process = processes.start(*command, stdin=PIPE, stderr=DEVNULL, env=env)

    def ask(self, request: bytes) -> Media | None:
        """Blocks. None if the worker died."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.write(request + b"\n")
            self.process.stdin.flush()
            return Media.from_data(unpack(self.process.stdout.readline()))
        except (OSError, ValueError, TypeError):
            return None

    def bury(self) -> None:
        """Closes the pipes of a killed worker and waits for its end."""
        with suppress(OSError), self.process:
            pass
