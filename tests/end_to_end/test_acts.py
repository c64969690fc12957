"""Promise 6: a crawl that is signed in only reads."""

import json
import time

import pytest

from tests.support.rules import MARKS, PUBLISH, rule
from tests.support.site import page, redirect, reply

COOKIE = '<header name="Cookie" value="id=1"/>'
BROKEN = PUBLISH + '<publish record="broken" file="broken.csv"/>'
SECRET = '<param name="key" type="secret"/>'
BUTTON = '<a href="/7" onclick="return confirm(\'Sure?\')">x</a>'
NAMED = 'its address names an action, so it may change the site; acts="true" allows it'
MARKED = 'its page shows it as a button, so it may change the site; acts="true" allows it'


@pytest.mark.parametrize(
    ("more", "asked"),
    [
        (f'{SECRET}<login type="basic" user="ann" password="{{{{ key }}}}"/>', []),
        (f'{SECRET}<header name="X-Key" value="{{{{ key }}}}"/>', []),
        (f'{SECRET}<start url="{{{{ site }}}}" page="p"><query name="k" value="{{{{ key }}}}"/></start>', []),
        (COOKIE, []),
        ('<header name="Accept-Language" value="zh"/>', ["/7", "/7/delete", "/logout"]),
    ],
    ids=["login", "header", "query", "cookie", "anonymous"],
)
def test_what_counts_as_signed_in(job, serve, more, asked):
    site = serve({"*": page("a", "/7/delete", "/logout", "/new/") + BUTTON})
    job.run(rule(more=more), site, *["key=0123456789abcdef"] * (SECRET in more))
    assert sorted(path for path in site.paths if "?k=" not in path) == sorted(["/", "/new/", *asked])


def test_no_way_of_asking_gets_past_and_why_tells(job, serve):
    body = page("a", "/go", "/1/delete") + (
        f'{BUTTON}<img src="/2/delete"><img src="/bin/delete.png"><i data-href="/3/delete"></i>'
        '<b data-href="/4/delete"></b><u data-href="/5/delete"></u><s><a href="/6" data-method="post">x</a></s>'
    )
    site = serve({"/": body, "/go": redirect("/8/delete"), "/bin/delete.png": reply(b"\x89PNG\0", type="image/png")})
    filters = """<follow css="body > a" page="p"/><mirror/><links/><index/>
        <record name="r"><field name="text" css=".x"/><field name="file" css="u" type="file"/>
        <open css="i"><field name="i"/></open><open css="a[onclick]"><field name="a"/></open>
        <field name="all" css=".x" all="true"/><more css="b"/></record>"""
    job.run(rule(filters, COOKIE, publish=BROKEN), site)
    assert (sorted(set(site.paths)), job.texts()) == (["/", "/bin/delete.png", "/go"], ["a"])
    for path, reason in {
        "1/delete": NAMED,
        "3/delete": NAMED,
        "8/delete": NAMED,
        "9/delete": NAMED,
        "7": MARKED,
    }.items():
        assert reason in job.command("why", job.out, site.url + path)
    assert job.report["skipped"][MARKED] == 2


def test_acts_allows_the_links_of_its_own_filter_with_their_redirects(job, serve):
    wanted = '<a class="want" href="/1/edit">x</a><i data-href="/2/edit"></i>'
    site = serve({"/": page("a", "/1/edit", "/3/edit") + wanted, "/1/edit": redirect("/1/edit/"), "*": page("b")})
    filters = """<follow css="a" page="p"/><follow css=".want" page="p" acts="true"/>
        <record name="r"><field name="text" css=".x"/><open css="i" acts="true"><field name="i"/></open></record>"""
    job.run(rule(filters, COOKIE), site)
    assert sorted(site.paths) == ["/", "/1/edit", "/1/edit/", "/2/edit"]
    assert json.loads(job.command("check", "site.xml", "--json"))["reach"]["requests"][1:] == [
        "may change the site through links that act: <follow> css='.want'",
        "may change the site through links that act: <open> css='i'",
    ]


@pytest.mark.parametrize(("attribute", "listed"), [("", []), ('acts="true"', ["/2/edit"])])
def test_a_start_may_name_one_and_a_list_needs_leave(job, serve, attribute, listed):
    site = serve({"/1/edit": redirect("/1/edit/"), "*": page("a")})
    site.routes["/urls.txt"] = reply(f"{site.url}2/edit\n{site.url}3\n", type="text/plain")
    starts = f'<start url="{{{{ site }}}}1/edit" page="p"/><start list="{{{{ site }}}}urls.txt" page="p" {attribute}/>'
    job.run(rule(more=COOKIE, start=starts), site)
    assert sorted(site.paths) == ["/1/edit", "/1/edit/", *listed, "/3", "/urls.txt"]


@pytest.mark.parametrize("slow", ["/marks", "/bare"])
def test_a_mark_holds_for_its_page_whichever_answers_first(job, serve, slow):
    pages = {"/": page("a", "/marks", "/bare"), "/marks": page("b") + BUTTON, "/bare": page("c", "/7"), "/7": page("d")}
    job.run(rule(more=COOKIE), serve({"*": lambda hit: time.sleep(0.5 * (hit.path == slow)) or pages[hit.path]}))
    assert (job.texts(), job.report["skipped"]) == (list("abcd"), {})


@pytest.mark.parametrize(("attribute", "asked"), [("", []), ('acts="true"', ["/7", "/bill?_wpnonce=9f2c41ab"])])
def test_downloads(job, serve, attribute, asked):
    site = serve({"/": page("a", "/bill?_wpnonce=9f2c41ab") + BUTTON, "*": reply(b"\0bill", type="application/zip")})
    field = f'<field name="files" css="a" type="file" all="true" {attribute}/>'
    job.run(rule(f'<record name="r"><field name="text" css=".x"/>{field}</record>', COOKIE), site)
    assert sorted(site.paths) == ["/", *asked]


def test_a_replayed_page_keeps_its_marks(job, serve):
    site = serve(
        {
            "/": lambda hit: (
                reply(status=304) if "if-none-match" in hit.headers else reply(page("a") + BUTTON, ETag='"1"')
            )
        }
    )
    for _ in range(2):
        job.run(rule(f"{MARKS}<links/>", COOKIE, publish=BROKEN), site)
    assert (site.paths, site.hits[-1].headers["if-none-match"]) == (["/", "/"], '"1"')


def test_tokens_that_the_rule_sends_are_no_evidence(job, serve):
    key = "0123456789abcdef"
    form = '<form action="/find"><input type="hidden" name="_wpnonce" value="9f2c41ab"></form>'
    site = serve({"/": page("a", f"/?action=orders&token={key}", "/a?_wpnonce=9f2c41ab") + form, "*": page("b")})
    filters = f"""{MARKS}<follow form="form" page="p"/>
        <follow url="/rows" page="p"><query name="nonce" value="9f2c41ab"/></follow>"""
    job.run(rule(filters, f'{SECRET}<header name="X-Key" value="{{{{ key }}}}"/>'), site, f"key={key}")
    assert sorted(site.paths) == [
        "/",
        f"/?action=orders&token={key}",
        "/find?_wpnonce=9f2c41ab",
        "/rows?nonce=9f2c41ab",
    ]
