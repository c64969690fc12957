"""Imported rules, run on a site whose rows are known."""

import csv
import json
import subprocess
from urllib.parse import parse_qs

import pytest

from tests.support.browser import rows, shell
from tests.support.site import redirect, reply
from tests.support.sitemaps import columns, many, one, sitemap


def run(job, site, data, *params):
    (job.folder / "sitemap.json").write_bytes(data)
    job.command("import", "sitemap.json", "--out", "shop.xml")
    job.command("run", "shop.xml", *params, "--out", job.out, "--allow", site.address)
    with (job.out / "shop.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def pager(path, pages=3):
    """Every page links to every page, and to the first by the address that it starts at."""
    return "".join(f'<a class=n href="{path}{f"?p={n}" * (n > 1)}">{n}</a>' for n in range(1, pages + 1))


@pytest.mark.parametrize("paging", ["Pagination", "Link"])
def test_pagination_a_link_a_table_and_a_group(job, serve, paging):
    teas = {n: [f"茶{n}{letter}" for letter in "ab"] for n in (1, 2, 3)}
    sizes = {tea: [(f"{g} g", f"{n * g}.50") for g in (50, 100)] for n in teas for tea in teas[n]} | {"茶2a": []}
    site = serve({})
    for n, names in teas.items():
        items = "".join(f'<li><a href="/t/{tea[1:]}">{tea}</a> <i>{n} left</i></li>' for tea in names)
        site.routes["/list" + f"?p={n}" * (n > 1)] = f"<h1>Teas {n}</h1><ul>{items}</ul>{pager('/list')}"
    for tea, priced in sizes.items():
        body = "".join(f"<tr><td>{size}<td>{price}" for size, price in priced)
        site.routes[f"/t/{tea[1:]}"] = (
            f"<b>green</b><b>{tea}</b><table><thead><tr><th>Size<th>价格<tbody>{body}</table>"
        )
    header, *found = run(
        job,
        site,
        sitemap(
            one("Text", "shop name", "h1"),
            many(paging, "pages", "a.n", ["_root", "pages"]),
            many("Element", "item", "li", ["_root", "pages"] if paging == "Link" else "pages"),
            one("Link", "商品", "a", "item"),
            one("Text", "left", "i", "item", regex=r"(\d) "),
            one("Group", "tags", "b", "商品"),
            many("Table", "sizes", "table", "商品", columns=columns("Size", "价格")),
            start=[f"{site.url}list"],
        ),
    )
    of_paging = ["pages"] if paging == "Pagination" else ["pages", "pages-href"]
    assert header == ["shop name", *of_paging, "商品", "商品-href", "left", "tags", "Size", "价格"]
    assert found == [
        ["Teas 1", *[""] * len(of_paging), tea, f"{site.url}t/{tea[1:]}", str(n), f'["green","{tea}"]', size, price]
        for n in teas
        for tea in teas[n]
        for size, price in sizes[tea] or [("", "")]
    ]
    assert sorted(site.paths) == sorted(site.routes)


def test_values_are_copied_down_two_links_and_along_a_paging(job, serve):
    other = serve({"*": "<h1>elsewhere</h1>"})
    site = serve({"/": "".join(f'<a href="/{name}">{name}</a>' for name in "xy"), "/p/x1": "<h1>one</h1>"})
    for name in "xy":
        site.routes[f"/{name}"] = f'<a class=p href="/p/{name}1">first</a>{pager(f"/{name}", 2)}'
        site.routes[f"/{name}?p=2"] = f'<a class=p href="{other.url}">far</a>{pager(f"/{name}", 2)}'
    selectors = (
        one("Text", "title", "h1", "product"),
        many("Link", "product", "a.p", ["category", "n"]),
        many("Link", "n", "a.n", ["category", "n"]),
        many("Link", "category", "a"),
    )
    assert run(job, site, sitemap(*selectors, start=site.url))[1:] == [
        ["one", "first", f"{site.url}p/x1", "", "", "x", f"{site.url}x"],
        ["", "far", other.url, "", "", "x", f"{site.url}x"],
        ["", "first", f"{site.url}p/y1", "", "", "y", f"{site.url}y"],
        ["", "far", other.url, "", "", "y", f"{site.url}y"],
    ]
    assert other.hits == []


def test_a_cycle_of_two_links_ends_and_gives_each_page_once(job, serve):
    site = serve({f"/l{n}": f'<h1>list {n}</h1><a href="/p{n}">p</a>' for n in (0, 1)})
    site.routes |= {f"/p{n}": f'<b>{n}</b><a href="/l0">this</a><a href="/l1">that</a>' for n in (0, 1)}
    selectors = (
        one("Text", "list", "h1", ["_root", "back"]),
        many("Link", "to", "a", ["_root", "back"]),
        one("Text", "b", "b", "to"),
        many("Link", "back", "a", "to"),
    )
    found = run(job, site, sitemap(*selectors, start=f"{site.url}l0"))
    assert [(row[0], row[3]) for row in found[1:]] == [("list 0", "0"), ("list 1", "1")]
    assert len(site.paths) == 4


def test_a_page_that_two_ways_reach_has_the_values_of_its_way(job, serve):
    site = serve({"/": '<a class=a href="/1">A</a><a class=b href="/2">B</a>', "*": lambda hit: f"<p>{hit.path}"})
    selectors = (one("Link", "a", ".a"), one("Link", "b", ".b"), many("Text", "p", "p", ["a", "b"]))
    assert run(job, site, sitemap(*selectors, start=site.url))[1:] == [
        ["A", f"{site.url}1", "", "", "/1"],
        ["", "", "B", f"{site.url}2", "/2"],
    ]


def test_ranges_and_equal_rows_on_different_pages(job, serve):
    site = serve({"*": "<p>same</p>"})
    starts = [site.url + path for path in ("a[08-10]", "b?n=[0-25:10]&q={{7*7}}", "c[09-100:91]", "d")]
    assert run(job, site, sitemap(many("Text", "p", "p"), start=starts)) == [["p"], *[["same"]] * 9]
    assert sorted(path.replace("%7B", "{") for path in site.paths) == [
        *("/a08", "/a09", "/a10"),
        *(f"/b?n={n}&q={{{{7*7}}}}" for n in (0, 10, 20)),
        *("/c100", "/c9", "/d"),
    ]


def test_a_limit_of_pages_and_the_address_of_each(job, serve):
    site = serve({"*": lambda hit: f'<p>{hit.path}</p><a href="/{int(hit.path[1:]) + 1}">next</a>'})
    selectors = (many("Pagination", "page", "a", maxPages=3), one("Text", "p", "p", "page"))
    assert run(job, site, sitemap(*selectors, start=f"{site.url}1"))[1:] == [
        [f"{site.url}{n}", f"/{n}"] for n in (1, 2, 3)
    ]


def test_the_pages_of_a_sitemap_xml(job, serve):
    site = serve({"*": lambda hit: f"<h1>{hit.path}</h1>"})
    listed = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in ("p/1", "about", "p/2"))
    site.routes["/sitemap.xml"] = reply(f"<urlset>{listed}</urlset>", type="application/xml")
    link = one("SitemapXmlLink", "map", sitemapXmlUrls=[f"{site.url}sitemap.xml"], sitemapXmlUrlRegex=r"\/p\/\d")
    assert run(job, site, sitemap(link, one("Text", "h", "h1", "map"), start=site.url)) == [
        ["map-href", "h"],
        *([f"{site.url}p/{n}", f"/p/{n}"] for n in (1, 2)),
    ]


def test_a_login_takes_its_password_from_the_operator(job, serve):
    def login(hit):
        if parse_qs(hit.body.decode()) == {"t": ["9"], "mail": ["ann"], "pw": ["new-one"]}:
            return redirect("/", Set_Cookie="in=1")
        return "<form method=post><input type=hidden name=t value=9><input name=mail><input id=pw name=pw><button>"

    site = serve({"/login": login, "/": lambda hit: "<a class=me>Ann</a>" * ("cookie" in hit.headers)})
    actions = [
        {"type": "openUrl", "url": f"{site.url}login"},
        {"type": "textInput", "selector": "input[name='mail']", "value": "ann"},
        {"type": "passwordInput", "selector": "input#pw", "value": "old-one"},
        {"type": "click", "selector": "button"},
    ]
    setup = {"enabled": True, "performWhenNotFoundSelector": "a.me", "actions": actions}
    data = sitemap(one("Text", "me", "a.me"), start=site.url, websiteStateSetup=setup)
    assert run(job, site, data, "password=new-one") == [["me"], ["Ann"]]
    assert "old-one" not in job.command("import", "sitemap.json") + job.command("import", "sitemap.json", "--json")


def test_the_command_reads_standard_input_and_never_overwrites(job):
    data = sitemap(one("Text", "名\x9b", "h1"), one("Odd", "odd"))
    job.environment["PYTHONIOENCODING"] = "ascii"
    process = job.start("import", "-", stdin=subprocess.PIPE)
    rule, notes = process.communicate(data.decode(), timeout=60)
    assert '<column name="名&#155;"' in rule
    assert notes == 'note: "odd": left out, since webant does not know the type "Odd"\n'
    (job.folder / "s.json").write_bytes(data)
    job.command("import", "s.json", "--json", "--out", "r.xml")
    assert json.loads(job.stdout)["rule"] == rule == (job.folder / "r.xml").read_text(encoding="utf-8")
    assert "exists already" in job.command("import", "s.json", "--out", "s.json", code=2)
    assert (job.folder / "s.json").read_bytes() == data
    assert "cannot be read" in job.command("import", "none.json", code=2)


@pytest.mark.parametrize("is_multiple", [False, True])
def test_of_two_links_to_one_page_the_first_is_followed(job, serve, is_multiple):
    links = '<a href="/1">one</a><a href="1">more</a><a href="/2">two</a><a href="/1">one</a>'
    site = serve({"/": links, "*": lambda hit: f"<p>{hit.path}"})
    selectors = (many("Link", "a", "a"), one("Text", "p", "p", "a", multiple=is_multiple))
    assert run(job, site, sitemap(*selectors, start=site.url))[1:] == [
        ["one", f"{site.url}1", "/1"],
        ["two", f"{site.url}2", "/2"],
    ]


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize(
    ("selector", "event"),
    [
        (many("ElementScroll", "e", "li", delay=500), "onscroll"),
        (
            many("ElementClick", "e", "li", clickElementSelector="button:contains(更多)", clickType="clickMore"),
            "go.onclick",
        ),
    ],
)
def test_a_list_that_grows_in_a_browser(job, serve, selector, event):
    script = f'let n = 0; const more = () => n < 90 && add(some("row", (n += 30) - 30, 30)); more(); {event} = more'
    site = serve({"/": shell(script, '<ul id="list"></ul><button class="go">更多</button>')})
    found = run(job, site, sitemap(selector, one("Text", "t", "_parent_", "e"), start=site.url))
    assert found == [["t"], *([text] for text in rows(0, 90))]


def test_a_next_link_that_turns_back_on_the_last_page(job, serve):
    pages = {"/": "/2", "/2": "/3", "/3": "/2"}
    site = serve(
        {path: f'<nav><a href="/">1</a><a href="{to}">{path}</a></nav><p>{path}' for path, to in pages.items()}
    )
    selectors = (
        one("Element", "nav", "nav", ["_root", "next"]),
        one("Link", "next", "a:last", "nav"),
        many("Text", "p", "p", ["_root", "next"]),
    )
    assert run(job, site, sitemap(*selectors, start=site.url))[1:] == [
        ["", "", "/"],
        ["", f"{site.url}2", "/2"],
        ["", f"{site.url}3", "/3"],
    ]
