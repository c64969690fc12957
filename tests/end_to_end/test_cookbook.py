"""Every recipe in docs/guides/cookbook.md, against a site of its kind."""

import json
import re
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import parse_qs, quote

import pytest

from tests.support.site import reply

TEXT = (Path(__file__).parents[2] / "docs" / "guides" / "cookbook.md").read_text(encoding="utf-8")
RECIPES = {
    name: rule for rule, name in re.findall(r'^(<rule [^>]*name="(.*?)".*?^</rule>)', TEXT, re.DOTALL | re.MULTILINE)
}


def items(letters):
    return "<ul>" + "".join(f'<li class="item">{letter}</li>' for letter in letters) + "</ul>"


def titles(letters):
    return [{"title": letter} for letter in letters]


def pager(*numbers):
    return '<p class="pager">' + "".join(f'<a href="?page={number}">{number}</a>' for number in numbers)


def counted(letters, number):
    return f'{items(letters)}<script src="/page.js"></script><script>createPageHTML(3, {number}, "index", "html");</script>'


def form_of(hit, encoding="utf-8"):
    return {name: value for name, (value,) in parse_qs(hit.body.decode(), True, encoding=encoding).items()}


def by_cursor(hit):
    letters, following = {None: ("ab", 'x"1'), 'x"1': ("cd", "x2"), "x2": ("e", None)}[json.loads(hit.body)["after"]]
    return {"items": titles(letters), "next": following}


def gbk(text):
    return reply(text.encode("gbk"), type="text/html; charset=gbk")


def postback(hit):
    """It refuses a view state that is not that of the page before."""
    sent, number = form_of(hit), 0
    if hit.method == "POST":
        number = 1 if "ctl00$btnSearch" in sent else int(sent["__EVENTARGUMENT"].removeprefix("Page$"))
        is_sound = sent["__VIEWSTATE"] == f"/wE+{number - 1}==" and sent["ctl00$txtWords"] == "tea"
        if not is_sound or "ctl00$btnClear" in sent or sent["__EVENTTARGET"] != "ctl00$grid" * (number > 1):
            return reply(status=400)
    link = f'<a class="next" href="javascript:__doPostBack(&#39;ctl00$grid&#39;,&#39;Page${number + 1}&#39;)">&gt;</a>'
    return f"""<form method="post" action="./Search.aspx"><input type="hidden" name="__VIEWSTATE" value="/wE+{number}==">
        <input type="hidden" name="__EVENTTARGET"><input type="hidden" name="__EVENTARGUMENT">
        <input name="ctl00$txtWords" value="{sent.get("ctl00$txtWords", "")}"><input type="submit" name="ctl00$btnClear" value="Clear">
        <input type="submit" name="ctl00$btnSearch" value="Search">{items(["", "ab", "cd", "e"][number])}{link * (0 < number < 3)}</form>"""


FEED = """<!doctype html><style>li { height: 900px }</style><ul></ul><script>
let next = 0, busy = false;
async function load() {
  if (busy || next > 2) return;
  busy = true;
  document.querySelector("ul").insertAdjacentHTML("beforeend", await (await fetch("/part" + next++)).text());
  busy = false;
}
addEventListener("scroll", () => innerHeight + scrollY > document.body.scrollHeight - 50 && load());
load();
</script>"""
ALL = titles("abcde")
PRICED = [{"title": "Sencha", "price": 4.5}, {"title": "Leaf & Cup", "price": 6}]
DETAILS = {f"/news/{number}.html": f"<h1>{letter}</h1>" for number, letter in enumerate("abc", 1)}
SITES = {
    "next-link": ({"/news/": items("ab") + '<a rel="next" href="2">»</a>', "/news/2": items("cd") + '<a href="/">首页</a><a href="3">下一页</a>', "/news/3": items("e")}, ALL),
    "numbers": ({"/news/": items("ab") + pager(2), "/news/?page=1": items("ab") + pager(2), "/news/?page=2": items("cd") + pager(1, 3), "/news/?page=3": items("e") + pager(1, 2)}, ALL),
    "counting": ({"/news/list_1.html": items("ab"), "/news/list_2.html": items("cd"), "*": items("e")}, ALL),
    "offset": ({"/api/items?limit=20&offset=0": {"items": titles("abc")}, "/api/items?limit=20&offset=20": {"items": titles("de")}, "*": {"items": []}}, ALL),
    "days": ({f"/archive/{date.today() - timedelta(back):%Y/%m/%d}/": items(letters) for back, letters in enumerate(["e", "cd", "ab", "x"])}, ALL),
    "page-count": ({"/news/index.html": counted("ab", 0), "/news/index_1.html": counted("cd", 1), "/news/index_2.html": counted("e", 2), "*": items("x")}, ALL),
    "cursor": ({"/api/items": by_cursor}, ALL),
    "link-header": ({"/api/items": reply(titles("abc"), Link='</api/items?p=9>; rel="last", </api/items?p=2>; rel="next"'), "/api/items?p=2": titles("de")}, ALL),
    "load-more": ({"/more": lambda hit: {"html": {"1": items("abc"), "2": items("de")}.get(form_of(hit)["page"], "")}}, ALL),
    "scrolling": ({"/feed": FEED, **{f"/part{n}": items(letters)[4:-5] for n, letters in enumerate(["ab", "cd", "e"])}}, ALL),
    "parts": (
        {"/story.html": '<h1>Tea</h1><div class="body"><p>a<p>b</div><a class="next-part" href="story_2.html">2</a>', "/story_2.html": '<h1>Tea (2)</h1><div class="body"><p>c</div>'},
        [{"title": "Tea", "text": "a\nb\nc"}],
    ),
    "runs": ({"/faq": "<h3>Why?</h3><p>a<p>b</p><h3>How?</h3><p>c"}, [{"question": "Why?", "answer": "a\nb"}, {"question": "How?", "answer": "c"}]),
    "groups": (
        {"/menu": "<h2>Green</h2><ul><li>a<li>b</ul><h2>Black</h2><p>Strong</p><ul><li>c</ul>"},
        [{"group": "Green", "title": "a"}, {"group": "Green", "title": "b"}, {"group": "Black", "title": "c"}],
    ),
    "lines": ({"/prices": '<div id="prices">Sencha: 4.50<br>\n Leaf &amp; Cup: 6.00<br><br></div>'}, PRICED),
    "columns": ({"/prices": '<p class="names"><span>Sencha</span><span>Leaf &amp; Cup</span><p class="prices"><span>£4.50</span><span>£6</span>'}, PRICED),
    "table": (
        {"/table": '<table class="stock"><tr><th>Region<th>Price<th>Tea<tr><td rowspan="2">Fujian<td>4.50<td><a href="https://t.example/a">a</a><tr><td>6<td>b</table>'},
        [{"region": "Fujian", "title": "a", "link": "https://t.example/a", "price": 4.5}, {"region": "Fujian", "title": "b", "link": None, "price": 6}],
    ),
    "bare-table": ({"/table": '<table class="stock"><tr><td colspan="2">Teas<tr><td>Sencha<td>4.50<tr><td><hr><tr><td>Leaf &amp; Cup<td>6</table>'}, PRICED),
    "facts": (
        {"/tea": '<table class="facts"><tr><th>产地：<td>福建<tr><th>等级：<td>一级</table>'},
        [{"origin": "福建", "facts": [{"label": "产地：", "text": "福建"}, {"label": "等级：", "text": "一级"}]}],
    ),
    "next-data": (
        {"/shop": '<script id="__NEXT_DATA__" type="application/json">{"props": {"pageProps": {"products": [{"name": "Sencha", "offer": {"price": "4.50"}}, {"name": "Leaf \\u0026 Cup", "offer": {"price": 6}}]}}}</script>'},
        PRICED,
    ),
    "state": (
        {"/shop": '<script>var x = {};</script><script>window.__INITIAL_STATE__ = {"products": [{"name": "a};"}, {"name": "<b>"}]};(function(){ start({}) })();</script>'},
        titles(["a};", "<b>"]),
    ),
    "json-ld": (
        {"/tea": '<script type="application/ld+json">{"@type": "WebSite", "name": "Shop"}</script><script type="application/ld+json">{"@graph": [{"@type": "Product", "name": "Sencha", "offers": {"price": "4.50"}}]}</script>'},
        PRICED[:1],
    ),
    "calls": (
        {"/map": "<script>function addShop(name, y, x) {}\naddShop('Leaf & Cup', 31.23, 121.47); addShop('茶 (老店)', 39.9, 116.4);</script>"},
        [{"title": "Leaf & Cup", "latitude": 31.23}, {"title": "茶 (老店)", "latitude": 39.9}],
    ),
    "call": ({"/news/": '<a href="javascript:show(1)">1</a><a href="javascript:show(2);">2</a>', "/view.asp?id=1": "<h1>a</h1>", "/view.asp?id=2": "<h1>b</h1>"}, titles("ab")),
    "written": ({"/news/": """<script>document.write("<a href='/news/1.html'>1</a><a href='/news/2.html'>2</a>")</script><script>document.write("<a href='/news/3.html'>")</script>""", **DETAILS}, titles("abc")),
    "menu": ({"/news/": '<select id="issue"><option value="">Choose<option value="1.html">1<option value="2.html">2</select><div data-href="3.html">3</div>', **DETAILS}, titles("abc")),
    "junk": (
        {"/thread": '<div class="post">好<font class="jammer">8 x%</font>茶\u200b要<span style="DISPLAY: none">q;1</span>慢<i style="font-size:0px">z</i>慢喝（本文来自 t.example）<small style="font-size:0.8em">。</small></div>'},
        [{"text": "好茶要慢慢喝。"}],
    ),
    "search": (
        {
            "/search": gbk('<form id="search" action="/find"><input type="hidden" name="in" value="all"><input name="q"></form>'),
            f"/find?in=all&q={quote('绿茶', encoding='gbk')}": gbk(items("abc") + '<a class="next" href="/find?p=2">下一页</a>'),
            "/find?p=2": gbk(items("de")),
        },
        ALL,
    ),
    "view-state": ({"/Search.aspx": postback}, ALL),
}  # fmt: skip


@pytest.mark.parametrize("name", {**RECIPES, **SITES})
def test_a_recipe_gives_the_records(name, job, serve, request):
    if 'render="true"' in RECIPES[name]:
        request.getfixturevalue("chromium")
    routes, records = SITES[name]
    job.run(RECIPES[name], serve(routes))
    assert job.records("items.jsonl") == records
    assert not job.records("problems.jsonl")
