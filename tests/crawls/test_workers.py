import os
import signal
import threading
import time
from pathlib import Path

import pytest

from tests.conftest import wait_until
from tests.rules import rule
from tests.site import page, redirect, reply

COUNT = 300
KEYED = '<follow page="p"/><record name="r" css=".x" key="text"><field name="text"/><field name="url" from="page.url"/></record>'
COUNTING = """
from pathlib import Path
class Counting:
    seen = 0
    def process_item(self, item):
        self.seen += 1
        return item
    def close_spider(self):
        Path("seen").write_text(str(self.seen))
"""
NAMING = "import os\nclass Naming:\n    def process_request(self, request):\n        request.headers['X-Pid'] = str(os.getpid())\n"


def numbered(answer=lambda hit: page(hit.path), seconds=0.005):
    def slowly(hit):
        time.sleep(seconds)
        return answer(hit)

    return {"/": page("home", *(f"/{n}" for n in range(COUNT))), "*": slowly}


EVERY = ["home", *(f"/{n}" for n in range(COUNT))]


@pytest.fixture
def job(job):
    job.project('DOWNLOADER_MIDDLEWARES = {"naming.Naming": 900}', naming=NAMING)
    return job


def pids(site, since=0):
    return {hit.headers["x-pid"] for hit in site.hits[since:]}


def children(pid):
    return [int(one) for one in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_any_number_of_workers_gives_the_same_and_asks_no_more_of_the_site(job, serve):
    lock, flying = threading.Lock(), [0, 0]

    def answer(hit):
        with lock:
            flying[:] = flying[0] + 1, max(flying[1], flying[0] + 1)
        time.sleep(0.02)
        with lock:
            flying[0] -= 1
        number = int(hit.path[1:])
        return reply(status=404) if number % 50 == 7 else page(number % 280, f"/{number // 2}", "/no/1")

    site, results = serve(numbered(answer, 0) | {"/robots.txt": "User-agent: *\nDisallow: /no/"}), []
    for workers in (1, 3):
        site.hits.clear()
        job.out = job.folder / str(workers)
        job.run(rule(KEYED), site, "--workers", workers, "--concurrency", 6)
        assert (len(pids(site)), len(site.hits)) == (workers, COUNT + 2)
        results.append((job.records(), job.report["records"], job.report["pages"], job.report["skipped"]))
    assert results[0] == results[1]
    assert flying[1] <= 6


@pytest.mark.parametrize("why", ["delay", "cookie", "middleware"])
def test_some_hosts_belong_to_one_process(job, serve, why):
    site = serve(numbered())
    if why == "cookie":
        site.routes["/"] = reply(site.routes["/"], Set_Cookie="s=1")
    job.run(
        rule(), site, *{"delay": ["--workers", 2, "--delay", 0.005], "cookie": ["--workers", 2], "middleware": []}[why]
    )
    assert (job.texts(), len(pids(site))) == (EVERY, 1)


def test_a_cookie_or_a_request_to_wait_that_a_worker_meets_holds_for_the_run(job, serve):
    events = []

    def answer(hit):
        if hit.headers["x-pid"] != site.hits[0].headers["x-pid"] and not events:
            events.append(time.monotonic())
            return reply(status=429, Retry_After=2)
        return reply(page(hit.path), **({"Set_Cookie": "s=1"} if hit.path == "/280" else {}))

    site = serve(numbered(answer, 0.02))
    job.run(rule(), site, "--workers", 2)
    assert job.texts() == EVERY
    assert sum(events[0] + 0.5 < hit.at < events[0] + 1.9 for hit in site.hits) == 0
    assert site.hits[-1].headers["cookie"] == "s=1"


def test_pipelines_see_every_record_in_one_process_and_other_origins_stay_with_the_run(job, serve):
    other = serve({"*": lambda hit: page(hit.path)})
    site = serve(
        numbered(
            lambda hit: redirect(f"{other.url}{hit.path[1:]}") if hit.path.endswith("99") else page(hit.path), 0.02
        )
    )
    job.project('DOWNLOADER_MIDDLEWARES = {"naming.Naming": 900}\nITEM_PIPELINES = {"own.Counting": 1}', own=COUNTING)
    job.run(
        rule(more=f'<boundary prefix="{site.url}"/><boundary prefix="{other.url}"/>'),
        site,
        "--workers",
        2,
        "--allow",
        other.address,
    )
    assert (job.texts(), (job.folder / "seen").read_text()) == (EVERY, str(COUNT + 1))
    assert (len(pids(site)), len(pids(other))) == (2, 1)


@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_a_kill_loses_no_visit_and_leaves_no_orphan(job, serve, victim):
    site = serve(numbered(seconds=0.03))
    process = job.start(*job.arguments(rule(), site, "--workers", 3))
    wait_until(lambda: len(pids(site)) == 3)
    workers = children(process.pid)
    os.kill(workers[0] if victim == "worker" else process.pid, signal.SIGKILL)
    process.communicate(timeout=120)
    wait_until(lambda: not any(map(is_alive, workers)))
    if victim == "parent":
        job.run(rule(), site, "--workers", 3)
    assert (job.texts(), job.report["exit_code"], len(workers)) == (EVERY, 0, 2)


def test_limits_and_replays_hold_with_workers(job, serve):
    site = serve(
        numbered(
            lambda hit: reply(status=304) if "if-none-match" in hit.headers else reply(page(hit.path), ETag="1"), 0.02
        )
    )
    for replayed in (0, 199):
        site.hits.clear()
        job.run(rule(more='<limits pages="200"/>'), site, "--workers", 2)
        assert (job.texts(), len(site.paths), job.report["replayed"], len(pids(site))) == (
            EVERY[:200],
            200,
            replayed,
            2,
        )
