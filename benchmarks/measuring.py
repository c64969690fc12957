"""Times one whole command."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    cpu: float
    """Seconds, with those of the children that it waited for."""
    peak: float
    """MB, of its largest process."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, CPU {self.cpu:.1f} s, {self.peak:.0f} MB"


def launch(folder: Path, *command: object, **streams) -> subprocess.Popen:
    """A program of this Python environment comes before one on the PATH."""
    own = BIN / str(command[0])
    words = [own if own.exists() else command[0], *command[1:]]
    return subprocess.Popen(list(map(str, words)), cwd=folder, **{"stdout": subprocess.DEVNULL} | streams)


def cost_of(folder: Path, *command: object, codes: tuple[int, ...] = (0,), **streams) -> Cost:
    """Ends the benchmark unless the command exits with one of `codes`."""
    began = time.perf_counter()
    process = launch(folder, *command, **streams)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{' '.join(map(str, command))} ended with code {process.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def own_peak() -> float:
    """Of this process so far, in MB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
