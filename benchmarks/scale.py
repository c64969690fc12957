"""Crawls that are large in one way each: many slow hosts, one long chain, and many pages in bounded memory.

Usage: python -m benchmarks.scale [hosts | chain | memory]... It needs Linux, and exits 1 if a goal is missed.
"""

import asyncio
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvloop

HOSTS, PAGES_PER_HOST, LATENCY, DELAY = 200, 80, 0.1, 0.25
OF_THE_BEST = 0.85
CHAIN, TIME_GROWTH = 20_000, 11
PAGES, MOST_MB, MEMORY_GROWTH = 200_000, 250, 1.3
RULE = """<rule version="1" name="scale">{starts}
<page name="any"><follow page="any"/><record name="item" css="main" key="name">
  <field name="name" css="h1"/><field name="text" css="p"/>
</record></page><publish record="item" file="out.jsonl"/></rule>"""
WORDS = "Leaves are picked, withered, rolled and dried. " * 20


class Pages(asyncio.Protocol):
    """/COUNT/WIDTH/N is page N of COUNT, and leads to WIDTH others."""

    def __init__(self, latency: float) -> None:
        self.latency = latency

    def connection_made(self, transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        status, body = "404 No", ""
        with suppress(ValueError):
            count, width, number = map(int, data.split(maxsplit=2)[1].split(b"/")[1:])
            links = "".join(
                f'<a href="{n}">next</a>' for n in range(width * number + 1, min(width * (number + 1) + 1, count))
            )
            name = f"{self.transport.get_extra_info('sockname')[0]} {number}"
            status, body = "200 OK", f"<main><h1>{name}</h1><p>{WORDS}</p></main>{links}"
        answer = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        asyncio.get_running_loop().call_later(self.latency, self.transport.write, answer)


async def serve(sockets: list[socket.socket], latency: float) -> None:
    for one in sockets:
        await asyncio.get_running_loop().create_server(lambda: Pages(latency), sock=one)
    await asyncio.Event().wait()


@contextmanager
def served(hosts: int = 1, latency: float = 0) -> Iterator[list[str]]:
    sockets = [socket.create_server((f"127.0.0.{number + 1}", 0), backlog=256) for number in range(hosts)]
    server = multiprocessing.get_context("fork").Process(target=lambda: uvloop.run(serve(sockets, latency)))
    server.start()
    try:
        yield ["{}:{}".format(*one.getsockname()) for one in sockets]
    finally:
        server.kill()


def peak_of(pid: int) -> float:
    """In MB: that of the process or of its largest child."""
    with suppress(OSError, IndexError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        return max([own, *(peak_of(int(child)) for child in children)])
    return 0


def crawl(hosts: list[str], count: int, width: int, *options: object) -> tuple[float, float]:
    """Seconds, and the peak memory of a process."""
    with tempfile.TemporaryDirectory() as folder:
        starts = "".join(f'<start url="http://{host}/{count}/{width}/0" page="any"/>' for host in hosts)
        Path(folder, "rule.xml").write_text(RULE.format(starts=starts))
        command = [sys.executable, "-m", "webant", "run", "rule.xml", "--out", "job", "--allow", ",".join(hosts)]
        began, peak = time.perf_counter(), 0.0
        with subprocess.Popen([*command, *map(str, options)], cwd=folder, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, peak_of(process.pid))
                time.sleep(0.05)
        seconds = time.perf_counter() - began
        with Path(folder, "job/out.jsonl").open("rb") as file:
            if process.returncode or sum(1 for _ in file) != count * len(hosts):
                sys.exit("records were lost")
    return seconds, peak


def hosts() -> bool:
    """On loopback the default delay is 0, so that of any other host is given."""
    with served(HOSTS, LATENCY) as addresses:
        seconds, peak = crawl(addresses, PAGES_PER_HOST, 4, "--delay", DELAY)
    best = PAGES_PER_HOST * DELAY + LATENCY
    rate = HOSTS * PAGES_PER_HOST / seconds
    print(
        f"{HOSTS} hosts: {seconds:.1f} s, {rate:.0f} pages/s, {best / seconds:.0%} of what delays allow, {peak:.0f} MB"
    )
    return best / seconds >= OF_THE_BEST


def chain() -> bool:
    with served() as addresses:
        small, large = (crawl(addresses, count, 1)[0] for count in (CHAIN // 10, CHAIN))
    print(f"a chain of {CHAIN // 10:,} pages: {small:.1f} s; of {CHAIN:,}: {large:.1f} s")
    return large <= TIME_GROWTH * small


def memory() -> bool:
    with served() as addresses:
        small, large = (crawl(addresses, count, 50, "--concurrency", 32) for count in (PAGES // 10, PAGES))
    print(f"{PAGES // 10:,} pages: {small[0]:.1f} s, {small[1]:.0f} MB; {PAGES:,}: {large[0]:.1f} s, {large[1]:.0f} MB")
    return large[1] <= min(MOST_MB, MEMORY_GROWTH * small[1]) and large[0] <= TIME_GROWTH * small[0]


if __name__ == "__main__":
    cases = {case.__name__: case for case in (hosts, chain, memory)}
    missed = [name for name in sys.argv[1:] or cases if not cases[name]()]
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
