"""Promise 1: nothing is lost. And the commands that steer a run."""

import json
import os
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.conftest import Job, wait_until
from tests.support.rules import rule
from tests.support.site import page, redirect, reply

BOTH = '<publish record="r" file="r.jsonl"/><publish record="r" table="r"/>'
SOURCE = rule(publish=BOTH)
TEXTS = [f"{number} {'x' * 2000}" for number in range(300)]


@pytest.fixture
def site(serve):
    def numbered(hit):
        time.sleep(0.02)
        return page(TEXTS[int(hit.path[1:])])

    return serve({"/": page(None, *(f"/{number}" for number in range(300))), "*": numbered})


def assert_whole(job):
    assert job.texts() == TEXTS
    assert sorted(job.sql("SELECT text FROM r")) == sorted((text,) for text in TEXTS)
    assert job.report["records"]["new"] == 300


def started(job, site, pages, *options):
    process = job.start(*job.arguments(SOURCE, site, *options))
    wait_until(lambda: len(site.paths) > pages or process.poll() is not None)
    return process


def status(job):
    return json.loads(job.command("status", job.out, "--json"))


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda sign: sign.name)
def test_the_same_command_continues_after_a_signal(job, site, sign):
    process = started(job, site, 150)
    process.send_signal(sign)
    _, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors
    if sign != signal.SIGKILL:
        assert (process.returncode, job.report["status"]) == (1, "interrupted")
        assert 100 < len(job.records()) < 300
    assert status(job)["status"] == "interrupted"
    assert "resumed" in job.run(SOURCE, site)
    assert_whole(job)
    assert len(site.paths) < 420


def test_pause_stop_and_resume(job, site):
    process = started(job, site, 10, "--concurrency", "1", "--delay", "0.03")
    assert "another run is using" in job.run(SOURCE, site, code=1)
    job.command("pause", job.out)
    assert status(job)["status"] == "paused"
    time.sleep(1)
    asked = len(site.paths)
    time.sleep(1)
    assert len(site.paths) == asked
    wait_until(lambda: job.sql("SELECT count(*) FROM r") == [(asked - 1,)])
    job.command("resume", job.out)
    wait_until(lambda: len(site.paths) > asked + 5)
    job.command("stop", job.out)
    assert process.wait(timeout=30) == 1
    process.communicate()
    assert asked <= len(job.records()) < 300
    assert "is not running" in job.command("pause", job.out, code=1)
    (job.folder / "site.xml").unlink()
    job.command("resume", job.out)
    assert_whole(job)
    assert (status(job)["status"], status(job)["records"]) == ("complete", 300)


def test_scrapys_feed_is_whole_after_a_resume(job, site):
    process = started(job, site, 150)
    process.kill()
    process.communicate()
    job.project()
    job.command(
        "crawl",
        "rule",
        "-a",
        "rule=site.xml",
        "-a",
        f"site={site.url}",
        "-s",
        "WEBANT_OUT=job",
        "-o",
        "feed.jsonl",
        module="scrapy",
    )
    assert [json.loads(line)["text"] for line in (job.folder / "feed.jsonl").read_text().splitlines()] == TEXTS


@pytest.mark.parametrize("change", [("--fresh",), ("word=other",)])
def test_a_run_resumes_only_under_the_same_params(job, site, change):
    source = rule(more='<param name="word" default="a"/>', publish=BOTH)
    process = job.start(*job.arguments(source, site))
    wait_until(lambda: len(site.paths) > 150)
    process.kill()
    process.communicate()
    site.hits.clear()
    job.run(source, site, *change)
    assert (job.report["run"], len(site.paths), job.texts()) == (2, 301, TEXTS)


@pytest.mark.parametrize("room", [60_000, 700_000])
def test_a_full_disk_stops_the_run_with_a_message(job, site, room):
    """A limit on the size of files makes writes fail as a full disk does."""
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    assert "the same command" in job.command(*job.arguments(SOURCE, site), code=1, **limited)
    job.run(SOURCE, site)
    assert_whole(job)


@pytest.mark.parametrize("database", ["data.db", "state.db"])
def test_a_locked_database_loses_nothing(job, site, database):
    job.project("import webant.store.sqlite as _store\n_store.LOCK_SECONDS = 0.5")
    process = started(job, site, 100)
    with closing(sqlite3.connect(job.out / database, isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN EXCLUSIVE")
        printed, errors = process.communicate(timeout=100)
    assert (process.returncode, "locked" in printed, errors) == (1, True, "")
    job.run(SOURCE, site)
    assert_whole(job)


def test_export_publishes_without_a_request(job, serve):
    site = serve({"/": page("a") + page("b")})
    job.run(SOURCE, site)
    report = job.report
    site.hits.clear()
    for name in ("r.jsonl", "data.db"):
        (job.out / name).unlink()
    job.command("export", job.out)
    assert (job.texts(), job.sql("SELECT text FROM r")) == (["a", "b"], [("a",), ("b",)])
    job.command("export", job.out, "--rule", rule(publish='<publish record="r" file="new.csv"/>'))
    assert (job.out / "new.csv").read_text(encoding="utf-8-sig").split() == ["text", "a", "b"]
    assert "reads other things" in job.command("export", job.out, "--rule", rule(more='<stop text="a"/>'), code=2)
    assert (site.hits, job.report) == ([], report)
    assert "not a job folder" in job.command("status", "nowhere", code=2)


GRAPH_RULE = rule(
    """<follow css="a.l" page="p"/>
       <each css="li"><field name="via" css="b"/><follow css="a" page="q"/></each>
       <record name="r" css="p" key="id"><field name="id" attr="id"/><field name="text"/>
         <open css="a"><field name="more" css="i" join=","/><more css="a"/></open></record>""",
    """<page name="q"><record name="k" css="u"><field name="text"/><field name="via" from="via"/></record></page>
       <publish record="k" file="k.jsonl"/><publish record="k" table="k"/><limits depth="5"/>""",
    publish=BOTH,
)


def random_site(chance, size=70):
    """Pages with cycles, redirects, dead links, repeated records, and different records under one key."""

    def some(most):
        return [chance.randrange(size + 3) for _ in range(chance.randint(0, most))]

    routes = {}
    for n in range(size):
        links = "".join(f'<a class="l" href="/{chance.choice(("p", "go"))}{m}"></a>' for m in [*some(3), 2 * n + 1])
        cards = "".join(f'<li><b>{chance.randrange(2)}</b><a href="/q{m}"></a></li>' for m in some(2))
        records = "".join(f'<p id="{m}">{chance.randrange(2)}<a href="/o{m}"></a></p>' for m in some(2))
        routes |= {
            f"/p{n}": f"<h1>{n}</h1><p id=own{n}>{n}</p>{links}<ul>{cards}</ul>{records}",
            f"/go{n}": redirect(f"/p{n}"),
        }
        routes |= {
            f"/q{n}": "".join(f"<u>{m % 9}</u>" for m in some(3)),
            f"/o{n}": f"<i>{n}</i>" + f'<a href="/o{n + 1}"></a>' * (n % 3 > 0),
        }
    return routes | {"/": routes["/p0"]}


def results(job):
    tables = [sorted(job.sql(f"SELECT * FROM {name}"), key=repr) for name in "rk"]
    return job.records(), job.records("k.jsonl"), tables, job.report["records"], job.report["pages"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEBANT_TEST_SEEDS", 4))))
def test_any_site_with_any_faults_and_kills_gives_the_records_of_a_clean_run(job, serve, seed):
    chance = random.Random(seed)
    routes = random_site(chance)
    site = serve(routes)
    clean = Job(job.folder)
    clean.out = job.folder / "clean"
    clean.run(GRAPH_RULE, site)
    asked = len(site.hits)

    faults = [reply(status=500), reply(status=503), b"", reply("<p id=cut>", length=99)]
    left = {path: chance.choices((0, 1, 3), (8, 2, 1))[0] for path in routes}
    delays = {path: chance.random() ** 4 / 10 for path in routes}

    def unreliable(hit):
        time.sleep(delays.get(hit.path, 0))
        if left.get(hit.path):
            left[hit.path] -= 1
            return faults[len(hit.path) % 2 * 2 + hit.number % 2]
        return routes.get(hit.path)

    site.routes = {"*": unreliable}
    job.hurried()
    for _ in range(3):
        point = len(site.hits) + chance.randrange(asked // 3)
        process = job.start(*job.arguments(GRAPH_RULE, site))
        wait_until(lambda: len(site.hits) > point or process.poll() is not None)  # noqa: B023
        process.send_signal(chance.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGINT)))
        process.communicate(timeout=60)
    if status(job)["status"] != "complete":
        job.run(GRAPH_RULE, site)
    assert len(clean.records()) > 10
    assert results(job) == results(clean)


def test_a_pause_holds_the_requests_that_wait_out_a_delay(job, site):
    process = started(job, site, 1, "--delay", "0.7")
    job.command("pause", job.out)
    time.sleep(1)
    asked = len(site.paths)
    time.sleep(2)
    later = len(site.paths)
    job.command("stop", job.out)
    process.communicate()
    assert later == asked
