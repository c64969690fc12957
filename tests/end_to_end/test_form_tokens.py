"""Forms that outlast the session in which they were read."""

import threading
from urllib.parse import parse_qsl

import pytest

from tests.conftest import wait_until
from tests.support.rules import rule
from tests.support.site import page, redirect, reply

LOGIN = '<login url="{{ site }}login" ok=".out"><data name="user" value="ann"/></login>'
RECORD = '<record name="r" css=".x" key="text"><field name="text"/></record>'
FOLLOW = f'<follow form="form" page="p"/>{RECORD}'
ORDERS = [str(number) for number in range(30)]


class Orders:
    """Each order is behind a form. `lapses` are the numbers of orders shown after which the session ends."""

    def __init__(self, lapses=(), name="csrf", checks_token_first=False, is_chain=False):
        self.lapses, self.name, self.checks_token_first, self.is_chain = lapses, name, checks_token_first, is_chain
        self.session = self.shown = self.refused = 0
        self.lock, self.before_showing = threading.Lock(), lambda number: None

    def forms(self, numbers):
        token = f'<input type=hidden name={self.name} value="session {self.session}">'
        return "".join(
            f"<li><form method=post action=/show>{token}<input name=id value={one}></form></li>" for one in numbers
        )

    def __call__(self, hit):
        sent = dict(parse_qsl(hit.body.decode()))
        if "id" in sent and (answer := self.before_showing(sent["id"])):
            return answer
        with self.lock:
            if hit.path == "/login":
                self.session += 1
                return reply('<a class="out">', Set_Cookie=f"id={self.session}")
            is_in = hit.headers.get("cookie") == f"id={self.session}"
            if sent and (is_in or self.checks_token_first) and sent[self.name] != f"session {self.session}":
                self.refused += 1
                return reply(status=419)
            if not is_in:
                return redirect("/login")
            if hit.path == "/":
                is_known = "if-none-match" in hit.headers
                return (
                    reply(status=304)
                    if is_known
                    else reply(self.forms(ORDERS[: 1 if self.is_chain else None]), ETag='"1"')
                )
            if not sent:
                return reply(status=405)
            following = self.forms(ORDERS[int(sent["id"]) + 1 :][: self.is_chain])
            self.shown += 1
            self.session += self.shown in self.lapses
            return page(sent["id"]) + following


@pytest.mark.parametrize(
    "filters",
    [FOLLOW, '<record name="r" css="li" key="text"><open form="form"><field name="text" css=".x"/></open></record>'],
    ids=["follow", "open"],
)
def test_each_login_costs_one_more_look_at_the_page(job, serve, filters):
    orders = Orders(lapses=(5, 20))
    site = serve({"*": orders})
    job.run(rule(filters, LOGIN), site)
    assert (job.texts(), orders.refused, site.paths.count("/"), site.paths.count("/login")) == (ORDERS, 0, 3, 3)


@pytest.mark.parametrize("kind", [{"checks_token_first": True}, {"name": "token"}, {"is_chain": True}], ids=str)
def test_other_kinds_of_site(job, serve, kind):
    orders = Orders(lapses=(5, 20), **kind)
    job.run(rule(FOLLOW, LOGIN), serve({"*": orders}))
    assert (sorted(job.texts(), key=int), orders.shown) == (ORDERS, 30)


def test_a_form_is_the_same_visit_in_the_next_run_even_from_a_replayed_page(job, serve):
    orders = Orders()
    site = serve({"*": orders})
    for options in ([], [], ["--fresh"]):
        job.run(rule(FOLLOW, LOGIN), site, *options)
        assert (job.report["pages"]["read"], orders.refused) == (31, 0)
    assert job.sql("SELECT count(*) FROM visits", "state.db") == [(31,)]


def test_a_form_that_is_rightly_refused_is_sent_once_and_again_by_retry(job, serve):
    orders = Orders()
    orders.before_showing = lambda number: reply(status=403) if int(number) > 24 else None
    site = serve({"*": orders})
    job.run(rule(FOLLOW, LOGIN), site, code=1)
    assert (site.paths.count("/show"), site.paths.count("/login")) == (30, 1)
    orders.before_showing = lambda number: None
    job.command("retry", job.out)
    assert (job.texts(), orders.refused) == (ORDERS, 0)


def test_a_run_that_is_resumed_after_a_kill(job, serve):
    orders, killed = Orders(), threading.Event()
    orders.before_showing = lambda number: int(number) > 9 and killed.wait(60) and None
    site = serve({"*": orders})
    with job.start(*job.arguments(rule(FOLLOW, LOGIN), site)) as process:
        wait_until(lambda: orders.shown == 10)
        process.kill()
    killed.set()
    job.run(rule(FOLLOW, LOGIN), site)
    assert (job.texts(), job.report["pages"]["refused"]) == (ORDERS, 0)


def test_a_form_that_only_its_token_tells_from_the_one_before_is_still_sent(job, serve):
    def step(hit):
        form = (
            f'<form method=post action=/next><input type=hidden name=csrf value="step {hit.path}{hit.number}"></form>'
        )
        return page(f"{hit.path}{hit.number}") + form * (hit.number < 3)

    job.run(rule(FOLLOW), serve({"*": step}))
    assert job.texts() == ["/0", "/next0", "/next1", "/next2", "/next3"]
