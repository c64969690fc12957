"""The child process that parses files. It takes a request a line and gives an answer a line."""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from webant.extraction.media import Media
from webant.reasons import Reason
from webant.values.codec import pack, unpack

_GRACE = 5


def serve(seconds: float, megabytes: int) -> None:
    """Answers until its input is closed, which also happens when the parent is killed."""
    answers = os.fdopen(os.dup(1), "wb")
    # What a library prints must not be taken for an answer.
    os.dup2(2, 1)
    logging.disable()
    _limit(megabytes)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        path, kind, encoding, has_text = unpack(requests.get())
        _die_in(int(seconds) + _GRACE)
        try:
            answer = pack(_read(Path(os.fsdecode(path)), kind, encoding, has_text).as_data())
        except MemoryError:
            fault = Reason("media.too_much_memory", kind=kind.upper(), megabytes=megabytes)
            answer = pack(Media(kind, fault=fault).as_data())
        _die_in(0)
        answers.write(answer)
        answers.write(b"\n")
        answers.flush()


def _listen(requests: SimpleQueue[bytes]) -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)


def _limit(megabytes: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Refused where the limit is lower already, and by macOS.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * 2**20, megabytes * 2**20))


def _die_in(seconds: int) -> None:
    """For when the parent is gone and a library never lets the listening thread run."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def _read(path: Path, kind: str, encoding: str | None, has_text: bool) -> Media:
    try:
        file = path.open("rb")
    except OSError as error:
        return Media(kind, fault=Reason("media.cannot_open", kind=kind.upper(), error=error.strerror))
    try:
        with file:
            if kind == "pdf":
                from webant.media.pdf import read_pdf

                return read_pdf(file, encoding, has_text)
            from webant.media.mp3 import read_mp3

            return read_mp3(file, encoding)
    except MemoryError:
        raise
    except ImportError as error:
        return Media(kind, fault=Reason("media.library_missing", kind=kind.upper(), name=error.name))
    except Exception as error:
        return Media(kind, fault=Reason("media.reading_failed", kind=kind.upper(), name=type(error).__name__))
