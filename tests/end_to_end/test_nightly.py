"""Promises 2 to 4: a new run costs what changed, and an outage or a redesign spoils nothing."""

import json
import signal
from hashlib import md5

import pytest

from tests.conftest import wait_until
from tests.support.rules import rule
from tests.support.site import page, redirect, reply

ITEM = """<page name="item" REVISIT><record name="r" key="id"><field name="id" css="b" type="integer"/>
          <field name="price" css=".price" type="decimal"/>MORE</record></page>"""


def source(missing="keep", more="", revisit="", extra=""):
    publish = (
        f'<publish record="r" file="r.jsonl" missing="{missing}"/><publish record="r" table="r" missing="{missing}"/>'
    )
    return rule(
        '<follow page="item"/>', ITEM.replace("MORE", more).replace("REVISIT", revisit) + extra, publish=publish
    )


class Shop:
    """Answers conditional requests, and counts the bodies that it sends."""

    def __init__(self, serve, count=8):
        self.pages = {f"/{n}": f'<b>{n}</b><i class="price">{n}.50</i><a href="/more{n}"></a>' for n in range(count)}
        self.pages |= {f"/more{n}": page(f"more {n}") for n in range(count)}
        self.list(range(count))
        self.sent = []
        self.site = serve({"*": self.answer})
        self.url = self.site.url

    def list(self, numbers):
        self.pages["/"] = page(None, *(f"/{n}" for n in numbers))

    def answer(self, hit):
        body = self.pages.get(hit.path)
        if not isinstance(body, str):
            return body
        tag = f'"{md5(body.encode()).hexdigest()}"'
        if hit.headers.get("if-none-match") == tag:
            return reply(status=304)
        self.sent.append(hit.path)
        return reply(body, ETag=tag)

    def reset(self):
        self.sent.clear()
        self.site.hits.clear()


@pytest.fixture
def shop(serve):
    return Shop(serve)


def watch_writes(job):
    job.sql("CREATE TABLE writes (what)")
    for change in ("INSERT", "UPDATE", "DELETE"):
        job.sql(f"CREATE TRIGGER on_{change} AFTER {change} ON r BEGIN INSERT INTO writes VALUES ('{change}'); END")
    return lambda: [what for (what,) in job.sql("SELECT * FROM writes")]


def counts(job):
    return {name: count for name, count in job.report["records"].items() if count}


OPEN = '<open css="a"><field name="text" css=".x"/></open>'


def test_an_unchanged_site_costs_no_body_and_no_write(job, shop):
    shop.pages |= {"/0": redirect("/moved"), "/moved": shop.pages["/0"]}
    job.run(source(more=OPEN), shop)
    before, written, writes = job.records(), (job.out / "r.jsonl").stat().st_mtime_ns, watch_writes(job)
    shop.reset()
    job.run(source(more=OPEN), shop)
    assert (shop.sent, writes(), counts(job)) == ([], [], {"unchanged": 8})
    assert (job.records(), (job.out / "r.jsonl").stat().st_mtime_ns) == (before, written)
    assert job.report["replayed"] == 17

    shop.pages |= {"/1": shop.pages["/1"].replace("1.50", "9"), "/more2": page("other"), "/8": "<b>8</b>"}
    shop.list(range(9))
    job.run(source(more=OPEN), shop)
    assert set(shop.sent) == {"/", "/1", "/more1", "/2", "/more2", "/8"}
    assert (sorted(writes()), counts(job)) == (["INSERT", "UPDATE", "UPDATE"], {"new": 1, "changed": 2, "unchanged": 6})
    assert (job.records()[1]["price"], job.records()[2]["text"]) == (9, "other")


def test_last_modified_is_a_validator_too(job, serve):
    day = "Wed, 04 Mar 2026 10:00:00 GMT"
    site = serve(
        {
            "/": lambda hit: (
                reply(status=304)
                if hit.headers.get("if-modified-since") == day
                else reply(page("a"), Last_Modified=day)
            )
        }
    )
    for replayed in (0, 1):
        job.run(rule(), site)
        assert (job.texts(), job.report["replayed"]) == (["a"], replayed)


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("", '<field name="new" css="b"/>', ()),
        ("", "", ("--fresh",)),
        ("", "", ("word=other",)),
        *(
            (field, field, ())
            for field in (
                '<field name="d" from="today"/>',
                '<field name="d" value="3 days ago" type="date"/>',
                '<field name="d" from="page.headers.etag"/>',
            )
        ),
    ],
    ids=["rule", "fresh", "params", "today", "relative-date", "headers"],
)
def test_nothing_is_replayed_that_could_read_differently(job, shop, first, second, options):
    param = '<param name="word" default="a"/>'
    job.run(source(more=first, extra=param), shop)
    shop.reset()
    job.run(source(more=second, extra=param), shop, *options)
    assert set(shop.sent) >= {f"/{n}" for n in range(8)}


def test_a_users_pipeline_sees_replayed_records_as_they_were_read(job, shop):
    pipeline = "class Double:\n def process_item(self, item):\n  item['price'] = item['price'].scaleb(1)\n  return item"
    job.project('ITEM_PIPELINES = {"own.Double": 1}', own=pipeline)
    for _ in range(2):
        job.run(source(), shop)
        assert job.records()[1]["price"] == 15
    assert (job.report["replayed"], counts(job)) == (9, {"unchanged": 8})


@pytest.mark.parametrize(
    ("revisit", "asked"), [("never", ["/", "/8"]), ("7d", ["/", "/8"]), ("0.001s", ["/", *(f"/{n}" for n in range(9))])]
)
def test_revisit_spares_the_request(job, shop, revisit, asked):
    job.run(source(revisit=f'revisit="{revisit}"'), shop)
    shop.pages["/8"] = "<b>8</b>"
    shop.list(range(9))
    shop.reset()
    job.run(source(revisit=f'revisit="{revisit}"'), shop)
    assert (sorted(shop.site.paths), counts(job)) == (asked, {"new": 1, "unchanged": 8})


def test_last_run(job, serve):
    job.hurried()
    site = serve({"*": "<li>2020-01-01</li>"})
    filters = """<each css="li"><field name="day" type="date"/>
                 <record name="r" key="text" if="day >= last_run"><field name="text" from="day"/></record></each>"""
    start = '<start url="{{ site }}" page="p"><query name="since" value="{{ last_run }}"/></start>'
    job.run(rule(filters, start=start), site)
    began = job.report["started"]
    site.routes["*"] = reply(status=500)
    job.run(rule(filters, start=start), site, code=1)
    site.routes["*"] = "<li>2020-01-02</li>"
    job.run(rule(filters, start=start), site)
    assert job.texts() == ["2020-01-01"]
    assert site.paths[0] == "/"
    assert site.paths[-1] == "/?since=" + began.replace(":", "%3A").replace("+", "%2B")
    site.routes["*"] = f"<li>{job.report['started'][:10]}</li>"
    job.run(rule(filters, start=start), site)
    assert len(job.records()) == 2


def test_missing_records_are_marked_until_they_return(job, shop):
    job.run(source("mark"), shop)
    shop.list(range(1, 8))
    shop.pages["/1"] = None
    job.run(source("mark"), shop)
    since = job.report["started"]
    assert job.sql("SELECT id FROM r WHERE missing_since NOT NULL") == [(0,)]
    job.run(source("mark"), shop)
    assert job.sql("SELECT id, missing_since FROM r WHERE missing_since NOT NULL ORDER BY id") == [
        (0, since),
        (1, job.report["started"]),
    ]
    assert [one["missing_since"] for one in job.records()] == [None] * 6 + [job.report["started"], since]
    shop.list(range(8))
    job.run(source("mark"), shop)
    assert job.sql("SELECT id FROM r WHERE missing_since NOT NULL") == [(1,)]


def test_missing_rows_are_deleted_if_this_job_wrote_them(job, shop):
    job.run(source("delete"), shop)
    job.sql("INSERT INTO r VALUES (99, 1)")
    shop.list(range(6))
    job.run(source("delete"), shop)
    assert [one["id"] for one in job.records()] == [0, 1, 2, 3, 4, 5]
    assert job.sql("SELECT id FROM r WHERE id > 4") == [(5,), (99,)]
    assert job.report["missing"] == 2


@pytest.mark.parametrize(
    ("pages", "extra", "code"),
    [
        ({"/": reply(status=503)}, "", 1),
        ({f"/{n}": reply(status=500) for n in range(8)}, "", 1),
        ({"/": page("maintenance")}, "", 1),
        ({f"/{n}": page("maintenance") for n in range(8)}, "", 1),
        ({"/1": reply(status=500)}, '<expect failed="50%"/>', 0),
        ({f"/{n}": redirect("/more0") for n in range(7)}, "", 1),
        ({"/1": reply(status=403)}, "", 1),
        ({"/1": page("maintenance")}, "", 1),
        ({"/robots.txt": reply("User-agent: *\nDisallow: /1", type="text/plain")}, "", 0),
        ({}, '<limits pages="3"/>', 0),
        ({"/1": None}, '<expect record="r" min="8"/>', 1),
    ],
    ids=[
        "down",
        "details-down",
        "notice",
        "detail-notices",
        "one-fails",
        "redirected",
        "refused",
        "rejected",
        "robots",
        "limit",
        "too-few",
    ],
)
def test_a_run_that_is_cut_short_deletes_and_overwrites_nothing(job, shop, pages, extra, code):
    job.hurried()
    job.run(source("delete"), shop)
    before, writes = job.records(), watch_writes(job)
    shop.pages |= pages
    shop.site.routes["/robots.txt"] = pages.get("/robots.txt")
    job.run(source("delete", extra=extra), shop, code=code)
    assert (sorted(job.records(), key=lambda one: one["id"]), writes()) == (before, [])


def test_other_params_never_cause_a_removal(job, serve):
    one, other = Shop(serve, 3), Shop(serve, 5)
    other.list([2, 3, 4])
    job.run(source("delete"), one)
    job.run(source("delete"), other)
    other.list([3])
    job.run(source("delete"), other)
    assert job.sql("SELECT id FROM r ORDER BY id") == [(0,), (1,), (2,), (3,)]


@pytest.mark.parametrize(
    ("attributes", "key"),
    [("", "id"), ('default="0"', "id"), ('required="true"', "id"), ("", "")],
    ids=["null", "default", "required", "keyless"],
)
def test_a_redesign_is_noticed_before_it_blanks_good_data(job, shop, attributes, key):
    text = (
        source()
        .replace('css=".price"', f'css=".price" {attributes}')
        .replace('key="id"', f'key="{key}"' if key else "")
    )
    job.run(text, shop)
    before, writes = job.records(), watch_writes(job)
    shop.pages |= {f"/{n}": shop.pages[f"/{n}"].replace("price", "cost") for n in range(7)}
    for _ in range(2):
        assert '"r.price" has collapsed' in job.run(text, shop, code=1)
        assert (job.records(), writes()) == (before, [])
    job.run(text.replace(".price", ".price, .cost"), shop)
    assert (job.records(), writes()) == (before, [])


def test_a_collapse_can_be_accepted(job, shop):
    job.run(source(), shop)
    shop.pages |= {f"/{n}": f"<b>{n}</b>" for n in range(8)}
    job.run(source(extra='<expect record="r" field="price" filled="0%"/>'), shop)
    assert job.sql("SELECT DISTINCT price FROM r") == [(None,)]


def test_why(job, serve):
    routes = {
        "/": page("home", "/a"),
        "/a": page("a", "/b?x=1&amp;sid=2", "/print", "/go", "/bad", "http://far.example/"),
        "/go": redirect("/c"),
    }
    site = serve(
        routes
        | {
            "/b?x=1&sid=2": "<p class=x>b<i id=/part></i></p>",
            "/c": page("c"),
            "/part": page("part"),
            "/bad": reply(status=501),
        }
    )
    filters = '\n<follow page="p"/>\n<record name="r" css=".x"><field name="text"/>\n<open css="i" attr="id"><field name="more" css=".x"/></open></record>'
    job.run(rule(filters, '<stop text="print"/><ignore query="sid"/>'), site, code=1)

    def why(url):
        (fate,) = json.loads(job.command("why", job.out, url if "//" in url else site.url + url, "--json"))["visits"]
        return fate["status"], fate["line"], [step["url"].removeprefix(site.url) for step in fate["chain"]]

    assert why("b?sid=9&x=1#top") == ("fetched", 4, ["", "a", "b?x=1&sid=2"])
    assert why("print") == ("skipped", 7, ["", "a", "print"])
    assert why("c") == ("fetched", 4, ["", "a", "go"])
    assert why("part") == ("fetched", 6, ["", "a", "b?x=1&sid=2", "part"])
    assert why("bad")[0] == "failed"
    assert why("none") == ("never seen", None, [])
    assert why("print/2") == ("never seen", 7, [])
    printed = job.command("why", job.out, "http://far.example")
    assert "skipped: outside the boundary" in printed
    assert f'{site.url}a  (page "p", from line 4)' in printed


def test_a_collapse_that_misses_its_own_expectation_or_has_new_params_blanks_nothing(job, shop):
    text = source(extra='<param name="night" default="1"/><expect record="r" field="price" filled="95%"/>')
    job.run(text, shop)
    writes = watch_writes(job)
    shop.pages |= {f"/{n}": f"<b>{n}</b>" for n in range(8)}
    for night in ("night=1", "night=2"):
        assert "has collapsed" in job.run(text, shop, night, code=1)
    assert writes() == []


def test_a_stop_early_in_a_redesign_blanks_nothing(job, shop):
    job.run(source(), shop)
    writes = watch_writes(job)
    shop.pages |= {f"/{n}": f"<b>{n}</b>" for n in range(8)}
    shop.reset()
    process = job.start(*job.arguments(source(), shop, "--delay", "1.2", "--concurrency", "1"))
    wait_until(lambda: shop.sent)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert writes() == []


def test_revisit_does_not_keep_a_bad_answer(job, shop):
    good, shop.pages["/1"] = shop.pages["/1"], page("back soon")
    job.run(source(revisit='revisit="never"'), shop)
    shop.pages["/1"] = good
    job.run(source(revisit='revisit="never"'), shop)
    assert len(job.records()) == 8


def test_a_run_that_a_limit_cut_short_is_no_last_run(job, shop):
    text = source(more='<field name="since" from="last_run"/>', extra='<limits pages="2"/>')
    for _ in range(2):
        job.run(text, shop)
    assert [one["since"] for one in job.records()] == [None]


def test_pages_that_a_condition_empties_are_no_notice(job, shop):
    text = source("delete").replace(
        '<record name="r"', '<field name="p" css=".price" type="decimal"/><record name="r" if="p"'
    )
    job.run(text, shop)
    shop.pages |= {f"/{n}": f"<b>{n}</b><i class=price>0</i>" for n in range(6)}
    job.run(text, shop)
    assert job.sql("SELECT id FROM r ORDER BY id") == [(6,), (7,)]
