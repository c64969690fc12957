"""A receiver that takes its time holds up neither the crawl nor a stop."""

import json
import signal
import threading
import time

import pytest

from tests.conftest import wait_until
from tests.support.rules import rule
from tests.support.site import reply

PAGES = 150
RULE = rule(
    '<record name="r" css="h1" key="text"><field name="text"/></record><follow css="a" page="p"/>',
    '<param name="to"/>',
    publish='<publish record="r" url="{{ to }}" missing="delete"/>',
)


class Inbox:
    """It answers once `gate` is set."""

    def __init__(self, serve):
        self.gate = threading.Event()
        self.site = serve({"*": lambda _: self.gate.wait(60) and ""})
        self.param = f"to={self.site.url}"

    def sent(self):
        return sorted(int(one["key"]["text"]) for hit in self.site.hits for one in json.loads(hit.body)["records"])


@pytest.fixture
def inbox(serve):
    inbox = Inbox(serve)
    yield inbox
    inbox.gate.set()


def chain(serve, inbox, last=lambda: None):
    """Pages that lead to each other. They come slowly until the receiver has had a request."""

    def page(hit):
        number = int(hit.path[1:] or 0)
        time.sleep(0 if inbox.site.hits else 0.1)
        if number == PAGES - 1:
            last()
        return f"<h1>{number}</h1>" + f'<a href="/{number + 1}">next</a>' * (number < PAGES - 1)

    return serve({"/robots.txt": None, "*": page})


def test_the_crawl_goes_on_and_each_record_is_sent_once(job, serve, inbox):
    site = chain(serve, inbox, last=inbox.gate.set)
    job.run(RULE, site, inbox.param)
    assert inbox.sent() == list(range(PAGES))
    site.routes["/146"] = "<h1>146</h1>"
    assert "rows: 3 deleted" in job.run(RULE, site, inbox.param)
    assert (inbox.sent(), job.report["outputs"][0]["rows"]) == (list(range(PAGES)), {"deleted": 3})


def test_what_finds_no_room_or_is_refused_on_the_way_is_sent_at_the_end(job, serve, inbox):
    job.project("import webant.job.publish.target_thread as _thread\n_thread.MOST_BYTES = 3000")
    inbox.site.routes["*"] = lambda hit: reply(status=422) if b'"0"' in hit.body else ""
    job.run(RULE, chain(serve, inbox), inbox.param)
    inbox.site.hits[:] = [hit for hit in inbox.site.hits if b'"0"' not in hit.body]
    assert (inbox.sent(), job.report["records"]["rejected"]) == (list(range(1, PAGES)), 1)


@pytest.mark.parametrize("how", ["stop", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_wait_at_the_end_can_be_stopped_and_loses_nothing(job, serve, inbox, how):
    ended = threading.Event()
    site = chain(serve, inbox, last=ended.set)
    process = job.start(*job.arguments(RULE, site, inbox.param))
    try:
        wait_until(lambda: ended.is_set() and job.sql("SELECT count(*) FROM records", "state.db") == [(PAGES,)])
        time.sleep(0.5)
        job.command("stop", job.out) if how == "stop" else process.send_signal(how)
        printed = "".join(process.communicate(timeout=15))
    finally:
        process.kill()
    assert how == signal.SIGKILL or (process.returncode, "still taking records" in printed) == (1, True)
    inbox.gate.set()
    inbox.site.hits.clear()
    site.hits.clear()
    job.run(RULE, site, inbox.param)
    assert (inbox.sent(), site.hits) == (list(range(PAGES)), [])


@pytest.mark.parametrize("sign", [None, signal.SIGINT])
def test_a_stop_during_the_crawl_leaves_the_receiver_behind(job, serve, inbox, sign):
    ended = threading.Event()
    site = chain(serve, inbox, last=lambda: ended.set() or inbox.gate.wait(60))
    process = job.start(*job.arguments(RULE, site, inbox.param))
    try:
        wait_until(ended.is_set)
        process.send_signal(sign) if sign else job.command("stop", job.out)
        process.communicate(timeout=15)
    finally:
        process.kill()
    assert (job.report["status"], "gets the rest" in job.report["notes"][0]) == ("interrupted", True)
    inbox.gate.set()
    inbox.site.hits.clear()
    job.run(RULE, site, inbox.param)
    assert inbox.sent() == list(range(PAGES))
