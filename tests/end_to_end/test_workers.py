import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest

from tests.conftest import wait_until
from tests.support.rules import rule, write
from tests.support.site import page, redirect, reply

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
NAMED = 'DOWNLOADER_MIDDLEWARES = {"naming.Naming": 900}'
NAMING = "import os\nclass Naming:\n    def process_request(self, request):\n        request.headers['X-Pid'] = str(os.getpid())\n"


def numbered(answer=lambda hit: page(hit.path), seconds=0.005):
    def slowly(hit):
        time.sleep(seconds)
        return answer(hit)

    return {"/": page("home", *(f"/{n}" for n in range(COUNT))), "*": slowly}


EVERY = ["home", *(f"/{n}" for n in range(COUNT))]


@pytest.fixture
def job(job):
    job.project(NAMED, naming=NAMING)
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


def is_of_a_worker(site, hit):
    return hit.headers["x-pid"] != site.hits[0].headers["x-pid"]


def test_a_worker_that_hangs_is_given_up(job, serve):
    job.project(f"{NAMED}\nimport webant.crawl.workers.team as _team\n_team.SILENT_SECONDS = 3")
    site = serve(numbered(seconds=0.02))
    process = job.start(*job.arguments(rule(), site, "--workers", 2))
    try:
        wait_until(lambda: len(pids(site)) == 2)
        os.kill(children(process.pid)[0], signal.SIGSTOP)
        process.communicate(timeout=30)
    finally:
        for pid in [*children(process.pid), process.pid] if process.poll() is None else ():
            os.kill(pid, signal.SIGKILL)
    assert (job.texts(), process.returncode) == (EVERY, 0)


def test_pages_found_after_a_cookie_are_asked_for_with_it(job, serve):
    giver = []

    def answer(hit):
        if hit.path.startswith("/in/"):
            return page("in" if "cookie" in hit.headers else "out")
        if len(pids(site)) == 2 and not (giver or is_of_a_worker(site, hit)):
            giver.append(hit)
            time.sleep(0.3)
            return reply(page(None, *(f"/in/{n}" for n in range(20))), Set_Cookie="s=1")
        # Chains, so that nothing waits before the pages behind the cookie.
        return page(None, *([] if giver else [f"/{int(hit.path[1:]) + 4}"]))

    site = serve({"/": page(None, "/0", "/1", "/2", "/3"), "*": answer})
    job.run(rule(KEYED.replace('key="text"', 'key="url"')), site, "--workers", 2)
    assert job.texts() == ["in"] * 20


def test_workers_learn_of_folders_that_later_starts_add(job, serve):
    def answer(hit):
        time.sleep(0.02)
        return page(hit.path, *(["a"] if hit.path.endswith("/") else []))

    site = serve({"*": answer})
    start = '<start url="{{ site }}{{ n }}/" page="p"><range name="n" from="1" to="200"/></start>'
    job.run(rule(more='<boundary start="folder"/>', start=start), site, "--workers", 2)
    assert (len(job.texts()), job.report["skipped"], len(pids(site))) == (400, {}, 2)


@pytest.mark.parametrize(("wait", "tries"), [(0, 5), (3600, 1)])
def test_a_page_that_fails_in_a_worker_is_tried_no_more_often(job, serve, wait, tries):
    job.hurried(NAMED)
    bad = []

    def answer(hit):
        if is_of_a_worker(site, hit) and not bad:
            bad.append(hit.path)
        return reply(status=503 if wait else 500, Retry_After=wait) if hit.path in bad else page(hit.path)

    site = serve(numbered(answer, 0.02))
    job.run(rule(), site, "--workers", 2, code=1)
    asked = [hit for hit in site.hits if hit.path in bad]
    assert (len(asked), sum(is_of_a_worker(site, hit) for hit in asked)) == (tries, 1)
    assert job.texts() == [text for text in EVERY if text not in bad]


def test_no_process_begins_a_request_while_the_site_has_asked_for_a_wait(job, serve):
    began = []

    def answer(hit):
        if len(pids(site)) == 2 and not began:
            began.append(hit.at)
        if began and hit.at < began[0] + 0.4 and is_of_a_worker(site, hit):
            time.sleep(1)
        elif len(began) == 1 and hit.at > began[0] + 0.1:
            began.append(time.monotonic())
            return reply(status=429, Retry_After=2)
        return page(hit.path)

    site = serve(numbered(answer, 0.02))
    job.run(rule(), site, "--workers", 2)
    assert [hit.path for hit in site.hits if began[1] + 0.6 < hit.at < began[1] + 1.9] == []
    assert job.texts() == EVERY


def test_a_site_that_sends_the_run_away_is_left_alone(job, serve):
    since = []

    def answer(hit):
        if not since and len(site.hits) > 1000 and len(pids(site)) == 2:
            since.append(len(site.hits))
        return reply(status=503, Retry_After=3600) if since else page(hit.path)

    site = serve({"/": page("home", *(f"/{n}" for n in range(3000))), "*": answer})
    job.run(rule(), site, "--workers", 2, code=1)
    assert len(site.hits) - since[0] < 25


def test_the_run_gets_its_concurrency_back_for_pages_that_it_cannot_share(job, serve):
    def answer(hit):
        time.sleep(0.1 if hit.path.startswith("/own/") else 0.02)
        return page(hit.path, *(f"/own/{n}" for n in range(60) if hit.path == f"/{COUNT - 1}"))

    site = serve(numbered(answer, 0))
    filters = '<follow page="q" css="a[href*=own]"/><follow page="p" css="a:not([href*=own])"/>'
    own = (
        '<page name="q"><record name="r" css=".x"><field name="text" css="img" attr="src" type="file"/></record></page>'
    )
    job.run(rule(filters, own), site, "--workers", 2)
    times = [hit.at for hit in site.hits if hit.path.startswith("/own/")]
    assert (len(pids(site)), any(later - first < 0.1 for first, later in zip(times, times[3:], strict=False))) == (
        2,
        True,
    )


SLOW = """
import asyncio
class Slow:
    async def open_spider(self):
        await asyncio.sleep(0.5)
        self.file = open("seen", "a")
    async def process_item(self, item):
        await asyncio.sleep(0.05)
        print(item["text"], file=self.file)
        return item
    def close_spider(self):
        self.file.close()
"""


def test_a_slow_pipeline_sees_each_record_once_across_a_stop(job, serve):
    site = serve(numbered(lambda hit: "".join(page(f"{hit.path}.{n}") for n in range(4)), 0.02))
    for more in ("CLOSESPIDER_ITEMCOUNT = 500", ""):
        job.project(f'{NAMED}\nITEM_PIPELINES = {{"own.Slow": 1}}\n{more}', own=SLOW)
        job.run(rule(), site, "--workers", 2, code=1 if more else 0)
    assert sorted((job.folder / "seen").read_text().split()) == sorted(job.texts())
    assert len(job.texts()) == 4 * COUNT + 1


WATCHING = """
import json, logging
from pathlib import Path
from scrapy import signals
class Watching:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.stats = crawler.stats
        crawler.signals.connect(self.closed, signals.spider_closed)
        return self
    def closed(self):
        Path("stats").write_text(json.dumps(self.stats.get_stats(), default=str))
class Noting(Watching):
    def closed(self):
        pass
    def process_request(self, request):
        self.stats.inc_value("own/requests")
        logging.getLogger("own").info("noted %s with %s", request.url, "hush-hush-1234")
"""


def test_stats_and_the_log_cover_every_process_and_hold_no_secret(job, serve):
    site = serve(numbered(lambda hit: page(int(hit.path[1:].partition("?")[0]) % 100), 0.02))
    job.project(
        'DOWNLOADER_MIDDLEWARES = {"naming.Naming": 900, "own.Noting": 901}\nEXTENSIONS = {"own.Watching": 1}\n'
        'LOG_LEVEL = "INFO"\nLOG_FILE = "log"\nLOG_FILE_APPEND = False',
        own=WATCHING,
    )
    filters = '<follow page="p"/><record name="r" css=".x" key="text"><field name="text"/></record>'
    write(job.folder, {"log": "noted http earlier", "keys.env": "key=hush-hush-1234"})
    secret = '<param name="key" type="secret"/><header name="X-Key" value="{{ key }}"/>'
    job.run(rule(filters, secret), site, "--workers", 2, "--params", "keys.env")
    stats, log = json.loads((job.folder / "stats").read_text()), (job.folder / "log").read_text()
    assert [stats[name] for name in ("own/requests", "response_received_count")] == [COUNT + 2] * 2
    assert [stats[name] for name in ("item_scraped_count", "item_dropped_count")] == [101, 200]
    assert (log.count("noted http"), log.count("Spider opened"), len(pids(site))) == (COUNT + 2, 1, 2)
    assert "hush" not in log


def test_a_duplicate_is_not_written_to_a_live_table_again(job, serve):
    def answer(hit):
        number = int(hit.path[1:] or 0)
        time.sleep(1.5 * bool(number))
        rivals = page(number % 2) if number else page(0) + page(1)
        return rivals + page(None, *[f"/{number + 1}"] * (number < 3))

    record = '<record name="r" css=".x" key="same"><field name="same" value="k"/><field name="text"/></record>'
    job.run(rule(f'<follow page="p"/>{record}', publish='<publish record="r" table="r"/>'), serve({"*": answer}))
    assert (job.sql("SELECT text FROM r"), job.report["outputs"][0]["rows"]["changed"]) == ([("0",)], 0)


def test_pause_stop_and_ctrl_c_hold_for_workers(job, serve):
    site = serve(numbered(seconds=0.05))
    for how in ("stop", "Ctrl-C"):
        since = len(site.hits)
        process = job.start(*job.arguments(rule(), site, "--workers", 2), start_new_session=True)
        wait_until(lambda: len(pids(site, since)) == 2)  # noqa: B023
        workers = children(process.pid)
        if how == "stop":
            job.command("pause", job.out)
            wait_until(lambda: time.monotonic() - site.hits[-1].at > 1)
            assert process.poll() is None
            job.command("stop", job.out)
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in "".join(process.communicate(timeout=60))
        assert (process.returncode, job.report["status"], any(map(is_alive, workers))) == (1, "interrupted", False)
    job.run(rule(), site, "--workers", 2)
    assert job.texts() == EVERY


SCRIPT = """
import sys
from scrapy.crawler import CrawlerProcess
from webant.spiders.rule import RuleSpider
process = CrawlerProcess({"WEBANT_OUT": "job", "WEBANT_WORKERS": 2})
process.crawl(RuleSpider, rule=sys.argv[1], site=sys.argv[2])
process.start()
"""


def test_a_plain_script_runs_the_spider_without_workers(job, serve):
    job.project(script=SCRIPT)
    job.command(rule(), serve({"/": page("a", "/b"), "/b": page("b")}).url, module="script")
    assert job.texts() == ["a", "b"]
