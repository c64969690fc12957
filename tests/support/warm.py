"""Starts commands as forks of a process that has imported webant already, which saves most of a second each time.

A fork is a real process, with its own folder, environment, pipes, signals and exit code. Two servers take turns, each
with its own hash seed, so a result that depends on the seed still differs between two runs. A third has the console.
"""

import atexit
import gc
import io
import itertools
import json
import os
import pkgutil
import re
import runpy
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

_PACKAGES = ("webant", "scrapy.commands", "scrapy.downloadermiddlewares", "scrapy.extensions")
_SELDOM_NEEDED = re.compile(
    r"__main__|webant\.(console|testing|scrapyd|crawl\.rendering|media\.)|migrat|remote_control|statsmailer"
)
_LIBRARIES = (
    *("scrapy.cmdline", "sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.mysql"),
    *("psycopg", "pymysql", "twisted.internet.asyncioreactor", "typer._adapters", "uvloop", "dateparser"),
)
_READ_ON_IMPORT = ("PYTHON", "SSL_", "LC_", "TLDEXTRACT", "TZ")
_NUMBER = struct.Struct("i")
_turns = itertools.cycle("ab")


def start(command, *, cwd, env, **options):
    """Popen for `python -m MODULE ...`. WEBANT_TEST_COLD=1 starts a new interpreter every time."""
    changed = {name for name, _ in env.items() ^ os.environ.items()}
    is_cold = os.environ.get("WEBANT_TEST_COLD") or not hasattr(os, "fork") or "preexec_fn" in options
    is_cold = is_cold or any(name.startswith(_READ_ON_IMPORT) for name in changed)
    return (subprocess.Popen if is_cold else _Fork)(command, cwd=cwd, env=env, **options)


@cache
def _server(kind):
    ours, theirs = socket.socketpair()
    process = subprocess.Popen([sys.executable, "-P", __file__, kind], stdin=theirs)
    theirs.close()
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


class _Fork(subprocess.Popen):
    """Its parent is the server, which tells its id and then its exit code over a socket."""

    def __init__(self, command, *, cwd, env, stdin=None, stdout=None, stderr=None, start_new_session=False, **options):
        self._order = {"arguments": command[2:], "cwd": str(cwd), "env": env, "leads": start_new_session}
        super().__init__(command, stdin=stdin, stdout=stdout, stderr=stderr, **options)

    def _get_handles(self, *streams):
        self._handles = super()._get_handles(*streams)
        return self._handles

    def _execute_child(self, *_):
        reads, _, _, writes, _, errors = self._handles
        self._line, theirs = socket.socketpair()
        streams = [own if given == -1 else given for own, given in enumerate((reads, writes, errors))]
        with theirs:
            socket.send_fds(
                _server("console" if self._order["arguments"][1:2] == ["serve"] else next(_turns)),
                [b"!"],
                [theirs.fileno(), *streams],
            )
        self._line.sendall(json.dumps(self._order).encode() + b"\n")
        (self.pid,) = _NUMBER.unpack(self._line.recv(_NUMBER.size, socket.MSG_WAITALL))
        self._close_pipe_fds(*self._handles)

    def _ended(self, seconds):
        with self._waitpid_lock:
            if self.returncode is None and select.select([self._line], [], [], seconds)[0]:
                with self._line:
                    (self.returncode,) = _NUMBER.unpack(self._line.recv(_NUMBER.size, socket.MSG_WAITALL))
        return self.returncode

    def poll(self):
        return self._ended(0)

    def _wait(self, timeout):
        if self._ended(timeout and max(timeout, 0)) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode


def _serve():
    """Returns only in a fork, with its order and its standard streams. The server exits when its input ends."""
    requests, lines = socket.socket(fileno=os.dup(0)), {}

    def reap(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with lines.pop(ended[0]) as line, suppress(OSError):
                    line.sendall(_NUMBER.pack(os.waitstatus_to_exitcode(ended[1])))

    signal.signal(signal.SIGCHLD, reap)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        line, streams = socket.socket(fileno=descriptors[0]), descriptors[1:]
        with line.makefile("rb") as file:
            order = json.loads(file.readline())
        if not (pid := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            if order["leads"]:
                os.setsid()
            line.sendall(_NUMBER.pack(os.getpid()))
            for inherited in (requests, line, *lines.values()):
                inherited.close()
            return order, streams
        lines[pid] = line
        for stream in streams:
            os.close(stream)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    os._exit(0)


def _become(order, streams):
    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(stream, number)
        os.close(stream)
        file = io.TextIOWrapper(
            os.fdopen(number, "wb" if number else "rb", closefd=False),
            errors=getattr(sys, name).errors,
            line_buffering=number == 2 or os.isatty(number),
        )
        setattr(sys, name, file)
    os.chdir(order["cwd"])
    os.environ.clear()
    os.environ.update(order["env"])
    sys.path.insert(0, order["cwd"])
    sys.argv = order["arguments"]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        # As the interpreter would end, without the time that it takes to free every module.
        threading._shutdown()
        atexit._run_exitfuncs()
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(end.code or 0)


if __name__ == "__main__":
    found = [one.name for name in _PACKAGES for one in pkgutil.walk_packages(import_module(name).__path__, f"{name}.")]
    for module in (*_LIBRARIES, *itertools.filterfalse(_SELDOM_NEEDED.search, found)):
        import_module(module)
    if sys.argv[1] == "console":
        for module in ("webant.console.app", "uvicorn"):
            import_module(module)
        templates = import_module("webant.console.pages").templates()
        for name in templates.list_templates(["html"]):
            templates.get_template(name)
    gc.freeze()
    _become(*_serve())
