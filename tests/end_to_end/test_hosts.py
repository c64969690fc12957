import json
import signal
import threading
import time

import pytest

from tests.conftest import wait_until
from tests.support.databases import Database
from tests.support.site import page, redirect, reply

RULE = '<rule version="1" name="h"><start hostlist="true" page="p"/>{}<page name="p"><follow page="p"/><index {}/></page></rule>'


def tree(name, count, **routes):
    """Each page leads to two more."""

    def answer(hit):
        number = int(hit.path[1:] or 1)
        return page(f"{name} {number}", *(f"/{n}" for n in (2 * number, 2 * number + 1) if n <= count))

    return {"*": answer} | routes


class Crawler:
    def __init__(self, job, database):
        self.job, self.database, self.sites = job, database, []

    def hosts(self, *arguments, code=0):
        return self.job.command("hosts", self.job.out, *arguments, "--db", self.database.url, code=code)

    def add(self, site, *options):
        self.sites.append(site)
        self.hosts(site.url, *options)
        return site

    def arguments(self, more="", index=""):
        (self.job.folder / "h.xml").write_text(RULE.format(more, index))
        allowed = ",".join(site.address for site in self.sites) or "127.0.0.1:1"
        return "run", "h.xml", "--out", self.job.out, "--db", self.database.url, "--allow", allowed

    def figures(self, columns):
        found = {port: tuple(rest) for port, *rest in self.database.sql(f"SELECT port, {columns} FROM hostlist")}
        return [found[site.port] for site in self.sites]


@pytest.fixture
def crawler(job, database):
    return Crawler(job, database)


@pytest.fixture
def local(job, tmp_path):
    return Crawler(job, Database("sqlite", f"sqlite:///{tmp_path / 'index.db'}"))


def test_hosts_are_taken_by_priority_and_each_keeps_to_its_limits(crawler, serve):
    low = crawler.add(serve(tree("low", 40)), "--max-pages", 5, "--priority", -1)
    high, errors, patterns = (
        serve(routes) for routes in (tree("high", 40), {"/": page("e", *map(str, range(40)))}, tree("p", 15))
    )
    crawler.sites += [high, errors, patterns]
    sql = crawler.database.sql
    sql(
        f"INSERT INTO hostlist (hostname, port, status, priority) VALUES ('127.0.0.1', {high.port}, 0, 9), ('127.0.0.1', {errors.port}, 0, 5), ('127.0.0.1', {patterns.port}, 0, 3)"
    )
    for site, columns, values in (
        (high, "max_level, max_pages", "2, 0"),
        (errors, "max_HTTP_errors, max_level", "2, -1"),
        (patterns, "include_pages_regex, exclude_pages_regex", "'^/[0-9]$', '/3'"),
    ):
        sql(
            f"INSERT INTO hostlist_extras (host_id, {columns}) SELECT id, {values} FROM hostlist WHERE port = {site.port}"
        )
    crawler.job.command(*crawler.arguments('<limits hosts="1" concurrency="1"/>'))
    assert (
        high.hits[-1].at
        < errors.hits[0].at
        < errors.hits[-1].at
        < patterns.hits[0].at
        < patterns.hits[-1].at
        < low.hits[0].at
    )
    assert (len(low.paths), len(high.paths), sorted(patterns.paths)) == (5, 7, ["/", "/2", "/4", "/5", "/8", "/9"])
    assert 3 <= len(errors.paths) <= 4
    assert crawler.figures("status, indexed_pages, error_pages") == [
        (1, 5, 0),
        (1, 7, 0),
        (1, 1, len(errors.paths) - 1),
        (1, 6, 0),
    ]
    assert all(size and visited for size, visited in crawler.figures("bytes_downloaded, lastvisit"))
    assert sql("SELECT * FROM crawler_act") == []


def test_crawler_act_pauses_resumes_and_ends_a_crawler(crawler, serve):
    job, sql = crawler.job, crawler.database.sql
    site = crawler.add(serve(tree("a", 400)))
    process = job.start(*crawler.arguments(), "--delay", 0.1)
    try:
        wait_until(lambda: len(site.paths) > 2 and crawler.figures("status") == [(2,)])
        sql("UPDATE crawler_act SET act = 2")
        wait_until(lambda: job.sql("SELECT wish FROM runs", "state.db") == [("pause",)])
        time.sleep(0.6)
        count = len(site.paths)
        assert "paused" in job.command("status", job.out)
        assert len(site.paths) == count
        job.command("resume", job.out)
        wait_until(lambda: sql("SELECT act FROM crawler_act") == [(0,)] and len(site.paths) > count)
        sql("UPDATE crawler_act SET act = 1")
        assert process.wait(60) == 1
    finally:
        process.kill()
        process.communicate()
    assert (crawler.figures("status"), sql("SELECT * FROM crawler_act")) == ([(0,)], [])
    assert "resumed" in job.command(*crawler.arguments())
    assert crawler.figures("status, indexed_pages") == [(1, 400)]


def test_a_slow_host_holds_up_no_other(local, serve):
    is_released = threading.Event()
    slow = local.add(
        serve({"*": lambda hit: is_released.wait(60) and page(hit.path), "/": page("slow", *map(str, range(20)))}),
        "--priority",
        9,
    )
    local.add(serve(tree("fast", 30)))
    process = local.job.start(*local.arguments())
    try:
        wait_until(lambda: local.figures("status") == [(2,), (1,)])
        assert len(slow.paths) <= 5
    finally:
        is_released.set()
        process.communicate(timeout=60)
    assert local.figures("status, indexed_pages") == [(1, 21), (1, 30)]


def test_a_killed_crawler_takes_its_hosts_up_again_with_what_they_had_used(local, serve):
    site = local.add(serve(tree("a", 400)), "--max-pages", 60)
    process = local.job.start(*local.arguments(), "--delay", 0.03)
    wait_until(lambda: len(site.paths) > 25)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    local.job.command(*local.arguments())
    assert local.figures("status, indexed_pages") == [(1, 60)]


def test_linked_hosts_are_queued_and_begin_at_their_own_start(local, serve):
    far = serve(tree("far", 3))
    local.add(serve({"/": page("near", f"{far.url}3", "/away"), "/away": redirect(f"{far.url}2")}))
    local.sites.append(far)
    local.job.command(*local.arguments())
    assert (local.figures("status"), far.hits) == ([(1,), (None,)], [])
    assert "no host is waiting" in local.job.command(*local.arguments(), code=1)
    local.hosts("--queue")
    local.job.command(*local.arguments(index='external="queue"'))
    assert local.database.sql(f"SELECT page, level FROM pages WHERE url LIKE '{far.url}%' ORDER BY page") == [
        ("/", 0),
        ("/2", 1),
        ("/3", 1),
    ]


def test_a_host_that_is_down_keeps_its_pages_and_waits_again(local, serve):
    site = local.add(serve(tree("a", 3)))
    local.job.hurried()
    local.job.command(*local.arguments())
    site.routes = {"*": reply(status=503)}
    local.hosts(site.address, "--queue")
    local.job.command(*local.arguments(), code=1)
    assert local.figures("status, indexed_pages, error_pages") == [(0, 3, 1)]


def test_a_host_on_the_list_is_not_a_grant_and_a_bad_row_stops_no_other(local, serve):
    private, broken = serve(tree("private", 1)), local.add(serve(tree("b", 1)))
    local.add(serve(tree("a", 2)))
    local.hosts(private.url)
    local.database.sql(
        f"INSERT INTO hostlist_extras (host_id, exclude_pages_regex) SELECT id, '(' FROM hostlist WHERE port = {broken.port}",
        "INSERT INTO hostlist (hostname) VALUES ('no such')",
    )
    printed = local.job.command(*local.arguments(), code=1)
    assert ("does not compile" in printed, "is not a host name" in printed, "a private address" in printed) == (
        True,
        True,
        True,
    )
    assert (private.hits, broken.hits, local.figures("indexed_pages")[1]) == ([], [], (2,))


def test_the_command_before_a_first_run_and_limits_on_a_plain_index(job, serve):
    site = serve(tree("a", 9))
    job.command("hosts", "index", "Example.org", site.address, "--max-level", 1, "--priority", 2)
    job.command("hosts", "index", "example.org", "--remove")
    job.command("run", "index", f"site={site.url}")
    job.command("hosts", "index", "--json")
    assert [(one["host"], one["status"], one["priority"], one["indexed_pages"]) for one in json.loads(job.stdout)] == [
        (site.url[:-1], "indexed", 2, 3)
    ]
    assert "https://example.org  " in job.command("hosts", "index", "--linked")
    for wrong in (["--priority", 1], ["a.example/docs"], ["https://"], ["a.example", "--include", "("]):
        job.command("hosts", "index", *wrong, code=2)


def test_hosts_that_a_kill_kept_from_being_queued_are_crawled_on_resuming(local, serve):
    far, release = serve(tree("far", 1)), threading.Event()
    local.add(serve({"/": page("near", far.url, "/slow"), "/slow": lambda hit: release.wait(30) and page("slow")}))
    local.sites.append(far)
    arguments = local.arguments(index='external="queue"')
    local.job.project("import webant.sitewide.index.feeder as _feeding\n_feeding.GATHER_SECONDS = 60")
    with local.job.start(*arguments) as process:
        wait_until(lambda: "/slow" in local.sites[0].paths)
        process.kill()
    release.set()
    local.job.project()
    local.job.command(*arguments)
    assert local.figures("status, indexed_pages") == [(1, 2), (1, 1)]


def test_what_is_done_to_a_finished_host_during_the_run_stays(local, serve):
    release = threading.Event()
    again, removed = (local.add(serve(tree(name, 1))) for name in "ab")
    local.add(serve({"/": lambda hit: release.wait(30) and page("slow")}))
    with local.job.start(*local.arguments()) as process:
        wait_until(lambda: local.figures("status") == [(1,), (1,), (2,)])
        local.hosts(again.url, "--queue")
        local.hosts(removed.url, "--remove")
        release.set()
        process.communicate()
    assert local.figures("status, indexed_pages") == [(0, 1), (None, 1), (1, 1)]
