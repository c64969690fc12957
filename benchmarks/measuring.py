"""Times one whole command."""

import os
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent


def measure(folder: Path, *command: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen([BIN / str(command[0]), *map(str, command[1:])], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:2]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024
