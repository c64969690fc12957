"""Which pages a run visits, and in what order it lists their records."""

import random
import time
from urllib.parse import parse_qs

import pytest

from tests.support.rules import MARKS, rule
from tests.support.site import page, redirect, reply

ITEM = '<record name="r" css=".x"><field name="text"/></record>'


def slow(answer, seconds):
    def later(_):
        time.sleep(seconds)
        return answer

    return later


def test_records_come_in_the_sites_order_whatever_answers_first(job, serve):
    routes = {"/": '<a class="list" href="/a1"></a><a class="list" href="/b1"></a>'}
    chance = random.Random(1)
    names = [f"{letter}{number}-{item}" for letter in "ab" for number in (1, 2, 3) for item in (1, 2)]
    for name in names:
        routes[f"/{name}"] = slow(page(name, f"/{chance.choice(names)}"), chance.random() / 10)
        pager = "".join(
            f'<a class="list" href="/{name[0]}{number}"></a>' for number in (int(name[1]) + 1, 3) if number <= 3
        )
        routes[f"/{name[:2]}"] = f'<a class="list" href="/b1"></a>{pager}' + page(
            None, f"/{name[:2]}-1", f"/{name[:2]}-2"
        )
    more = f"""<page name="list"><follow css="a.list" page="list"/><follow page="item"/></page>
               <page name="item">{ITEM}<follow css="a" page="item"/></page>"""
    site = serve(routes)
    job.run(rule('<follow css="a" page="list"/>', more), site)
    assert job.texts() == names
    assert sorted(site.paths) == sorted(routes)


def test_values_are_inherited_with_their_types(job, serve):
    site = serve(
        {"/": "<li><b>1.50</b><a href=/a></a><li><b>2</b><a href=/a></a>", "/a": page(None, "/b"), "/b": page("x")}
    )
    filters = '<each css="li"><field name="price" css="b" type="decimal"/><follow page="q"/></each>'
    more = """<page name="q"><follow page="z"/></page><page name="z"><record name="r">
              <field name="double" value="{{ price * 2 }}"/><field name="depth" from="page.depth"/></record></page>"""
    job.run(rule(filters, more), site)
    assert (job.out / "r.jsonl").read_text() == '{"double":3.00,"depth":2}\n{"double":4,"depth":2}\n'


def test_visits_that_differ_only_in_values_are_capped(job, serve):
    filters = f'{ITEM}<field name="n" value="{{{{ n + 1 }}}}"/><follow css="a" page="q"/>'
    more = '<param name="n" default="0"/><page name="q"><follow css="a" page="p"/></page>'
    site = serve({"/": page("a", "/")})
    assert "differ only in inherited values" in job.run(rule(filters, more), site)
    assert len(site.paths) < 210


def test_boundary_stop_list_and_ignored_parameters(job, serve):
    other = serve({"*": page("no")})
    links = (
        "/in/a?sid=1",
        "/in/a?utm_x=2",
        "/out",
        "/in/print/1",
        "/in/b.zip",
        other.url,
        "/in/go",
        "/in/leave",
        "/in/打印",
    )
    site = serve(
        {"/": page("home", *links), "/in/go": redirect("/in/print/2"), "/in/leave": redirect("/out2"), "*": page("a")}
    )
    more = """<boundary prefix="{{ site }}in/"/><stop text="/print/"/><stop regex="\\.zip$"/><stop text="打印"/>
              <ignore query="sid"/><ignore query="utm_*"/><header name="X-Key" value="k"/>"""
    job.run(rule(more=more), site)
    assert sorted(site.paths) == ["/", "/in/a?sid=1", "/in/go", "/in/leave"]
    assert not other.hits
    assert job.report["skipped"] == {"stop-list": 4, "outside the boundary": 3}
    assert [hit.path for hit in site.hits if "x-key" not in hit.headers] == ["/robots.txt", "/"]


def test_depth_counts_the_shortest_way_even_when_it_is_slow(job, serve):
    site = serve(
        {
            "/": page("0", "/slow", "/a"),
            "/slow": slow(page("1", "/c"), 0.5),
            "/a": page("a", "/b"),
            "/b": page("b", "/c"),
        }
        | {"/c": page("c", "/d"), "/d": page("d", "/e"), "/e": page("no")}
    )
    filters = MARKS.replace("</record>", '<field name="depth" from="page.depth"/></record>')
    job.run(rule(filters, '<limits depth="3"/>'), site)
    assert {one["text"]: one["depth"] for one in job.records()} == {"0": 0, "1": 1, "a": 1, "b": 2, "c": 2, "d": 3}
    assert job.report["skipped"] == {"depth limit": 1}


@pytest.mark.parametrize(
    ("limit", "most"), [('pages="5"', 5), ('bytes="1KB"', 30), ('errors="3"', 30), ('seconds="2" delay="0.1"', 30)]
)
def test_a_limit_ends_an_endless_site_without_failing(job, serve, limit, most):
    site = serve(
        {
            "*": lambda hit: (
                reply(status=404) if "x" in hit.path else page(hit.path, f"{hit.path}x", f"{hit.path}1", f"{hit.path}2")
            )
        }
    )
    job.run(rule(more=f"<limits {limit}/>"), site)
    assert job.report["limit"] == limit.partition("=")[0]
    assert 3 <= len(site.paths) <= most


def test_a_long_range_is_counted_lazily(job, serve):
    start = '<start url="{{ site }}{{ n }}" page="p"><range name="n" from="1" to="999999999999"/></start>'
    job.run(rule(more='<limits pages="70"/>', start=start), serve({"*": lambda hit: page(hit.path[1:])}))
    assert job.texts() == [str(number) for number in range(1, 71)]


@pytest.mark.parametrize("after", [reply(status=404), page(), page("3")], ids=["dead", "empty", "repeat"])
def test_an_open_range_ends_at_the_first_page_that_gives_nothing(job, serve, after):
    site = serve({"/1": page("1"), "/2": page("2"), "/3": page("3"), "*": after})
    start = '<start url="{{ site }}{{ page }}" page="p"><range name="page" from="1"/></start>'
    job.run(
        rule(
            ITEM.replace("</record>", '<field name="n" from="page"/><field name="u" from="page.url"/></record>'),
            start=start,
        ),
        site,
    )
    assert [(one["text"], one["n"]) for one in job.records()] == [("1", 1), ("2", 2), ("3", 3)]
    assert site.paths == ["/1", "/2", "/3", "/4"]
    assert job.report["pages"]["dead"] == 0


@pytest.mark.parametrize("last", ["3", None], ids=["repeats", "empty"])
@pytest.mark.parametrize(
    "follow",
    [
        '<follow css="a" page="p"/>',
        '<field name="n" value="{{ n + 1 }}"/><follow page="p"><query name="n" value="{{ n }}"/></follow>',
    ],
    ids=["linked", "counted"],
)
def test_an_endless_paging_chain_ends(job, serve, follow, last):
    def listing(hit):
        number = int(hit.path.partition("=")[2] or 1)
        return page(number if number <= 3 else last, f"?n={number + 1}") + f"Page {number}"

    site = serve({"*": listing})
    job.run(rule(ITEM + follow, '<param name="n" default="1"/>'), site)
    assert job.texts() == ["1", "2", "3"]
    assert len(site.paths) <= 5


def test_pages_that_a_condition_empties_do_not_end_the_chain(job, serve):
    site = serve({"/": page("a", "/2"), "/2": page("b", "/3"), "/3": page("c", "/4"), "/4": page("keep")})
    filters = """<each css=".x"><field name="t"/><record name="r" if="t == 'keep'"><field name="text" from="t"/></record></each>
                 <follow css="a" page="p"/>"""
    job.run(rule(filters), site)
    assert job.texts() == ["keep"]


def test_a_start_submits_a_form_with_its_cookie_and_token(job, serve):
    def search(hit):
        sent = parse_qs(hit.body.decode(), encoding="gbk")
        return page(f"{sent['q'][0]} {sent['token'][0]} {hit.headers['cookie']} {hit.headers['referer'][-1]}")

    form = '<form method="post" action="/s"><input type="hidden" name="token" value="t"></form>'
    site = serve({"/": reply(form, type="text/html; charset=gbk", Set_Cookie="id=1"), "/s": search})
    start = """<start url="{{ site }}" form="form" page="p"><range name="n" from="1" to="2"/>
               <data name="q" value="茶{{ n }}"/></start>"""
    job.run(rule(ITEM, '<header name="Cookie" value="own=2; id=0"/>', start), site)
    assert job.texts() == ["茶1 t own=2; id=1 /", "茶2 t own=2; id=1 /"]


def test_a_json_api_is_paged_by_posting_its_cursor(job, serve):
    pages = {
        b'{"after": null}': {"items": [{"text": "a"}], "next": 'x"y'},
        b'{"after": "x\\"y"}': {"items": [{"text": "b"}]},
    }
    site = serve({"/": lambda hit: pages[hit.body] if hit.headers["content-type"] == "application/json" else None})
    filters = """<record name="r" json="items"><field name="text"/></record><field name="next"/>
                 <follow page="p" if="next"><body>{"after": {{ next }}}</body></follow>"""
    job.run(rule(filters, start='<start url="{{ site }}" page="p"><body>{"after": null}</body></start>'), site)
    assert job.texts() == ["a", "b"]


def test_open_and_more_happen_inside_the_visit(job, serve):
    routes = {"/": "".join(f"<li><a href=/{n}></a>" for n in range(40)) + "<li><a href=/gone></a>"}
    for n in range(40):
        routes |= {f"/{n}": page(n, f"/{n}b"), f"/{n}b": page("end")}
    filters = """<record name="r" css="li"><field name="n" from="position"/>
                 <open css="a"><field name="text" css=".x" join=" "/><more css="a"/></open></record>"""
    job.run(rule(filters), serve(routes))
    assert job.texts() == [*(f"{n} end" for n in range(40)), None]
    assert job.report["pages"] == {"read": 81, "dead": 1, "refused": 0, "suspect": 0, "failed": 0, "waiting": 0}


def test_the_rules_encoding_wins_over_a_wrong_label(job, serve):
    job.run(rule(attributes='encoding="gbk"'), serve({"/": reply(page("新闻").encode("gbk"))}))
    assert job.texts() == ["新闻"]


def test_concurrency_and_delay(job, serve):
    under_way, peak = [], []

    def answer(hit):
        under_way.append(hit)
        peak.append(len(under_way))
        time.sleep(0.1)
        under_way.remove(hit)
        return page("x")

    site = serve({"/": page("home", *(f"/{n}" for n in range(24))), "*": answer})
    for more, options, most in (("", (), 4), ('<limits concurrency="50"/>', (), 8), ("", ("--concurrency", "2"), 2)):
        peak.clear()
        job.run(rule(more=more), site, *options)
        assert most // 2 < max(peak) <= most
    site.hits.clear()
    job.run(rule(more='<limits pages="5" delay="0.2"/>'), site)
    assert site.hits[-1].at - site.hits[1].at >= 0.7


CHAPTERS = {f"/{n}": f"<h1>Chapter {n}</h1><b>open</b><a href=/{n + 1}></a>" for n in range(1, 6)}
RANGE = '<start url="{{ site }}{{ n }}" page="p"><range name="n" from="1"/></start>'


@pytest.mark.parametrize(
    "filters",
    [
        '<field name="t" css="h1"/><record name="r"><field name="text" value="{{ t | upper }}"/></record>',
        '<record name="r" key="text"><field name="text" from="page.url"/><field name="s" css="b"/></record>',
    ],
    ids=["read-outside-the-record", "keyed-by-url"],
)
@pytest.mark.parametrize(
    ("start", "follow"), [(RANGE, ""), ('<start url="{{ site }}1" page="p"/>', '<follow css="a" page="p"/>')]
)
def test_pages_that_only_look_alike_do_not_end_a_chain(job, serve, filters, start, follow):
    job.run(rule(filters + follow, start=start), serve(CHAPTERS))
    assert len(job.records()) == 5


def test_pages_without_results_do_not_end_a_chain_that_has_more(job, serve):
    routes = {f"/{n}": f"第{n}号<li><a href=/other{n}></a></li><a class=n href=/{n + 1}></a>" for n in range(1, 5)}
    site = serve(routes | {"/5": "<li><a href=/2025></a>", "/2025": page(None, "/2025/03"), "/2025/03": page("found")})
    filters = '<follow css="li a" match="/2025" page="q"/><follow css="a.n" page="p"/>'
    job.run(
        rule(filters, f'<page name="q">{ITEM}<follow css="a" page="q"/></page>', '<start url="{{ site }}1" page="p"/>'),
        site,
    )
    assert job.texts() == ["found"]


def test_a_refusal_is_not_the_end_of_a_range_and_a_heading_is_no_result(job, serve):
    filters = '<each css="body"><field name="h" css="h1"/><record name="r" css=".x"><field name="text"/><field name="h" from="h"/></record></each>'
    site = serve({"/1": page("a"), "/2": reply(status=401), "*": lambda hit: f"<h1>Page {hit.path}</h1>"})
    assert "refused" in job.run(rule(filters, start=RANGE), site, code=1)
    del site.routes["/2"]
    job.run(rule(filters, start=RANGE), site)
    assert site.paths == ["/1", "/2"] * 2


def test_a_first_page_with_a_name_or_a_second_url_of_its_own_keeps_the_order(job, serve):
    def listing(hit):
        n = int(hit.path[2:] or 1)
        pager = "".join(
            f"<a class=n href=/p{m}></a>" for m in dict.fromkeys((1, n - 1, n + 1, 5)) if 0 < m <= 5 and m != n
        )
        return f"{pager}<a class=i href=/i{n}></a><a class=next href=/p{min(n + 1, 5)}></a>"

    site = serve({"*": lambda hit: page(hit.path[2:]) if hit.path.startswith("/i") else listing(hit)})
    item = f'<page name="i">{ITEM}</page>'
    job.run(rule('<follow css="a.n" page="p"/><follow css="a.i" page="i"/>', item), site)
    assert job.texts() == list("12345")
    filters = '<follow css="a.next" page="q"/><follow css="a.i" page="i"/>'
    site.routes = {
        "*": lambda hit: (
            page(hit.path[2:])
            if hit.path.startswith("/i")
            else f"<a class=next href=/p{min(int(hit.path[2:] or 1) + 1, 5)}></a>{listing(hit)}"
        )
    }
    job.run(rule(filters, f'{item}<page name="q">{filters}</page>'), site)
    assert job.texts() == list("12345")


def test_a_limit_also_bounds_the_opens_of_one_long_list(job, serve):
    site = serve({"/": "".join(f"<li><a href=/{n}></a>" for n in range(500)), "*": page("x")})
    filters = '<record name="r" css="li"><open css="a"><field name="text" css=".x"/></open></record>'
    job.run(rule(filters, '<limits pages="3"/>'), site)
    assert job.report["limit"] == "pages"
    assert job.texts() == ["x"] * (len(site.paths) - 1)
    assert len(site.paths) < 20
