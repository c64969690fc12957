"""Starts and ends child processes."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from webant.reasons import Reason

PYTHON = (sys.executable, "-P")
"""Without -P, a file in the current folder could stand in for a library."""
PIPE, DEVNULL = subprocess.PIPE, subprocess.DEVNULL
Child = subprocess.Popen[bytes]
_Stream = int | IO[Any] | None
_REASON_FILE = "WEBANT_REASON_FILE"


class Ended(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    error: Reason | None
    """The Mistake or Trouble that it has ended with."""


def start(
    command: Sequence[str],
    stdin: _Stream = DEVNULL,
    stdout: _Stream = PIPE,
    stderr: _Stream = None,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Child:
    """In a session of its own, where neither Ctrl-C nor the closing of a terminal reaches it.

    Without `env` it has this process's environment, and prints UTF-8.
    """
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    env = _environment() if env is None else env
    return subprocess.Popen(
        command,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        env=env,
        start_new_session=True,
        creationflags=flags,
    )


def module(name: str, *arguments: str) -> list[str]:
    """The command that runs a module."""
    return [*PYTHON, "-m", name, *arguments]


def kill(child: Child) -> None:
    """One of `start`, with the processes that it has started. It is waited for."""
    if child.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL) if hasattr(os, "killpg") else child.kill()
    child.wait()


def run_webant(
    arguments: Sequence[str],
    reason_file: Path,
    stdin: bytes = b"",
    output: _Stream = None,
    seconds: float | None = None,
) -> Ended:
    """A command, to its end, in this process's session. It is killed after `seconds`, and that raises TimeoutError."""
    env = _environment() | {_REASON_FILE: str(reason_file)}
    with subprocess.Popen(module("webant", *arguments), stdin=PIPE, stdout=output, stderr=output, env=env) as child:
        try:
            stdout, stderr = child.communicate(stdin, seconds)
        except subprocess.TimeoutExpired:
            child.kill()
            raise TimeoutError from None
    error = None
    with suppress(OSError, ValueError):
        error = Reason.restored(reason_file.read_text(encoding="utf-8"))
        reason_file.unlink()
    return Ended(child.returncode, stdout or b"", stderr or b"", error)


def leave_reason(error: Exception) -> None:
    """For `run_webant`, if that has started this process. What is printed has no code."""
    if file := os.environ.get(_REASON_FILE):
        with suppress(OSError):
            Path(file).write_text(Reason.of(error).stored(), encoding="utf-8")


def _environment() -> dict[str, str]:
    return os.environ | {"PYTHONIOENCODING": "utf-8"}
