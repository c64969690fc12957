"""A large loss waits for a person, and so do another rule, another account and a key that would drop records."""

import json
import signal

import pytest

from tests.conftest import wait_until
from tests.end_to_end.shops import FOLLOWED, INLINE, Shop, name_of, rows, rule
from tests.support.site import page, reply


@pytest.fixture
def shop(job, serve):
    job.hurried()
    return Shop(serve, 40)


@pytest.mark.parametrize(("filters", "key"), [(FOLLOWED, "name"), (INLINE, "")])
def test_a_held_run_only_adds_until_it_is_accepted(job, shop, filters, key):
    job.run(rule(filters, key), shop)
    shop.listed = [*range(25), 50]
    for _ in range(2):
        assert 'held, since the last sound run found 40 "r" records, and this one 26' in job.run(
            rule(filters, key), shop, code=1
        )
        assert (job.report["status"], len(rows(job, "name")), len(job.records())) == ("held", 41, 41)
    assert "held" in job.command("status", job.out)
    assert "0 new, 0 changed, 15 gone\nThe run is held" in job.command("changes", job.out)
    assert job.command("accept", job.out).count("15 deleted") == 2
    assert ([one["name"] for one in job.records()], job.report["status"]) == (
        list(map(name_of, shop.listed)),
        "complete",
    )
    job.run(rule(filters, key), shop)


@pytest.mark.parametrize(
    ("more", "options"), [('<expect lost="50%"/>', ()), ('<expect record="r" lost="50%"/>', ()), ("", ("--fresh",))]
)
def test_the_rule_or_the_operator_may_allow_it(job, shop, more, options):
    job.run(rule(more=more), shop)
    shop.listed = shop.listed[:25]
    job.run(rule(more=more), shop, *options)
    assert len(job.records()) == 25


@pytest.mark.parametrize(("blank", "code"), [(10, 0), (11, 1)])
@pytest.mark.parametrize("key", ["name", ""])
def test_blanking_over_ten_records_and_a_fifth_holds_it(job, shop, key, blank, code):
    job.run(rule(key=key), shop)
    shop.prices = dict.fromkeys(range(blank), 0)
    job.run(rule(key=key), shop, code=code)
    assert job.sql("SELECT count(*), count(price) FROM r") == [(40, 40 if code else 30)]


def test_a_front_page_that_is_all_new_is_held_only_if_its_rows_would_be_removed(job, serve):
    shop = Shop(serve, 12)
    for name, source, code, count in (
        ("a", rule(INLINE, missing="keep"), 0, 24),
        ("b", rule(INLINE, ""), 0, 12),
        ("c", rule(INLINE), 1, 24),
    ):
        job.out, shop.listed = job.folder / name, list(range(12))
        job.run(source, shop)
        shop.listed = list(range(12, 24))
        job.run(source, shop, code=code)
        assert len(job.records()) == count


def test_an_index_that_would_lose_many_pages_is_held(job, serve):
    routes = {"/": page("home", *map(str, range(30)))} | {f"/{n}": page(name_of(n)) for n in range(30)}
    site = serve(routes)
    job.command(*(command := ("run", "index", f"site={site.url}", "--out", job.out)))
    routes["/"] = page("home", *map(str, range(15)))
    assert "would remove 15 of 31 pages" in job.command(*command, code=1)
    assert job.sql("SELECT count(*) FROM pages") == [(31,)]
    job.command("accept", job.out)
    assert job.sql("SELECT count(*) FROM pages") == [(16,)]


def test_another_rule_of_the_same_name_is_refused_and_an_edited_or_moved_one_is_not(job, shop):
    job.run(rule(), shop)
    other = job.folder / "other.xml"
    other.write_text(rule().replace("list/1", "list/4"))
    command = ("run", other, f"site={shop.url}", "--out", job.out)
    assert "is the job of another rule" in job.command(*command, code=2)
    other.write_text(rule().replace('css=".text"', 'css="div.text"'))
    job.command(*command)
    other.write_text(rule().replace("list/1", "list/1#top"))
    job.command(*command)
    assert len(job.records()) == 40


def test_a_new_key_that_would_drop_records_is_held(job, shop):
    job.run(rule(INLINE, missing="keep"), shop)
    shop.listed = list(range(2, 40))
    with_link = rule(INLINE, "link", missing="keep").replace(
        "</record>", '<field name="link" css="a" type="url"/></record>'
    )
    with_link = with_link.replace('<publish record="r" table="r" missing="keep"/>', "")
    assert 'the new key of "r" would drop 2 stored records' in job.run(with_link, shop, code=1)
    job.command("export", job.out)
    assert (len(job.records()), "link" in job.records()[0]) == (40, False)
    shop.listed = list(range(40))
    job.run(with_link, shop)
    assert [one["link"] for one in job.records()] == [f"{shop.url}item/{n}" for n in range(40)]
    assert "cannot be undone" in job.command("undo", job.out, code=2)


ORDERS = """<rule version="1" name="orders"><param name="site"/><param name="token" type="secret"/>
<header name="Authorization" value="{{ token }}"/><start url="{{ site }}1" page="p"/>
<page name="p"><record name="r" json="items" key="id"><field name="id"/><field name="text"/></record><follow json="next" page="p"/></page>
<publish record="r" table="r" missing="delete"/></rule>"""


def orders(hit):
    """Both accounts have the same ids, and the server takes any validator for its own."""
    who, number = hit.headers["authorization"].partition("-")[0], int(hit.path[1:])
    items = [{"id": number * 10 + n, "text": f"{who} buys {name_of(number * 10 + n)}"} for n in range(10)]
    is_asked = "if-none-match" in hit.headers
    return (
        reply(status=304)
        if is_asked
        else reply({"items": items, "next": f"/{number + 1}" if number < 4 else None}, ETag='"1"')
    )


def owners(job):
    return dict(job.sql("SELECT substr(text, 1, 3), count(*) FROM r GROUP BY 1"))


def test_a_renewed_token_carries_on_and_another_account_is_refused(job, serve):
    site = serve({"*": orders})
    for token, code, replayed in (
        ("ann-8f7e6d5c", 0, 0),
        ("ann-1a2b3c4d", 0, 0),
        ("ann-1a2b3c4d", 0, 4),
        ("bob-8f7e6d5c", 1, 0),
    ):
        printed = job.run(ORDERS, site, f"token={token}", code=code)
        assert (owners(job), job.report["replayed"], job.files_holding(token)) == ({"ann": 40}, replayed, [])
    assert "another account's" in printed


@pytest.mark.parametrize(("token", "code"), [("ann-1a2b3c4d", 0), ("bob-8f7e6d5c", 1)])
def test_so_does_a_run_that_is_resumed(job, serve, token, code):
    site = serve({"*": orders})
    process = job.start(*job.arguments(ORDERS, site, "token=ann-8f7e6d5c", "--delay", "1"))
    wait_until(lambda: "/2" in site.paths)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    job.run(ORDERS, site, f"token={token}", code=code)
    assert job.report["resumed"]
    assert owners(job).keys() == {"ann"}
    assert code or owners(job) == {"ann": 40}


def test_a_report_of_links_and_an_index_for_one_site_claim_nothing_about_another(job, serve):
    one, other = (serve({"/": page(name, "/a", f"/{name}"), "/a": page("a twin")}) for name in ("tea", "mug"))
    for site in (one, other):
        printed = job.command("run", "links", f"site={site.url}", "--out", job.out)
    assert "1 broken link on 1 page" in printed
    assert one.url not in (job.out / "broken.csv").read_text(encoding="utf-8") + job.command("changes", job.out)
    job.out = job.folder / "index"
    for site in (one, other):
        printed = job.command("run", "index", f"site={site.url}", "--out", job.out)
    assert ("(2 pages)" in printed, "2 more pages" in printed, job.sql("SELECT count(*) FROM pages")) == (
        True,
        True,
        [(4,)],
    )
    assert json.loads((job.out / "report.json").read_bytes())["outputs"][0]["rows"]["deleted"] == 0
