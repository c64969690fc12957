"""Pages that are built by script, in a real Chromium."""

import json
import re
import time

from tests.support.browser import ROWS, rendering, rows, shell
from tests.support.rules import rule
from tests.support.site import page, redirect, reply

RARE = "€～—镕ש"
SCROLLS = """let n = 0, busy = false;
async function load() { if (busy) return; busy = true; add(await (await fetch(`/rows?${n++}`)).json()); busy = false; }
"""


def batches(count, size=30, slow=None):
    def answer(hit):
        number = int(hit.path.partition("?")[2])
        time.sleep(1.5 * (number == slow))
        return rows(number * size, size) if number < count else []

    return answer


def test_an_infinite_scroll_page_is_collected(job, serve, chromium):
    on_scroll = "onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && load(); load()"
    site = serve({"/": reply(shell(SCROLLS + on_scroll), ETag='"same"'), "*": batches(5, slow=2)})
    job.run(rendering('scroll="true"'), site)
    assert job.texts() == rows(0, 150)
    site.routes["*"] = batches(2)
    job.run(rendering('scroll="true"'), site, code=1)
    job.command("accept", job.out)
    assert job.texts() == rows(0, 60)
    # A page that is cut short takes no stored record away.
    site.routes["/rows?1"] = reply(status=403)
    site.routes["*"] = []
    site.routes["/rows?0"] = rows(0, 30)
    assert re.search("Partial.*/rows: HTTP 403", job.run(rendering('scroll="true"'), site))
    assert job.texts() == rows(0, 60)


def test_every_way_of_loading_rows(job, serve, chromium):
    box = '<div id="box" style="height: 300px; overflow: auto"><ul id="list"></ul></div>'
    button = '<ul id="list"></ul><p id="clock"></p><button class="go">下一页</button>'
    ticks = "setInterval(() => clock.textContent = Date.now(), 200);"
    pages = {
        "/scroll/inner": shell(
            "let n = 0; const more = () => n < 3 && add(some('inner', 20 * n++, 20)); more();"
            "box.onscroll = () => box.scrollTop + 320 > box.scrollHeight && setTimeout(more, 100)",
            box,
        ),
        "/scroll/short": shell(
            "let n = 0; new IntersectionObserver(([end]) => end.isIntersecting && n < 4 && add(some('short', 2 * n++, 2)))"
            ".observe(end)",
            '<ul id="list"></ul><div id="end">end</div>',
        ),
        "/scroll/virtual": shell(
            "list.style = 'box-sizing: border-box; height: 2400px'; (box.onscroll = () => {"
            "const first = Math.floor(box.scrollTop / 40); list.style.paddingTop = `${40 * first}px`;"
            "list.innerHTML = ''; add(some('virtual', first, Math.min(8, 60 - first))) })()",
            box,
        ),
        "/click/more": shell(
            "let n = 1; add(some('more', 0, 3)); go.onclick = () => { go.disabled = true;"
            "setTimeout(() => { add(some('more', 3 * n++, 3)); n < 3 ? go.disabled = false : go.remove() }, 200) }",
            button,
        ),
        "/click/pager": shell(
            f"{ticks} let n = 0; add(some('pager', 0, 3)); go.onclick = () => {{ n = Math.min(n + 1, 2);"
            "some('pager', 3 * n, 3).forEach((text, i) => list.children[i].firstChild.data = text) }",
            button,
        ),
        "/click/links": shell("add(some('links', 0, 2))", '<ul id="list"></ul><a class="go" href="/two">下一页</a>'),
        "/two": shell("add(some('links', 2, 2))"),
    }
    site = serve({"/": page(None, *list(pages)[:-1]), **pages})
    more = f"""<page name="scroll" render="true" scroll="true">{ROWS}</page>
        <page name="click" render="true" click=".go:contains(下一页)">{ROWS}</page>"""
    job.run(rendering("", '<follow page="scroll" match="scroll"/><follow page="click" match="click"/>', more), site)
    counts = {"inner": 60, "short": 8, "virtual": 60, "more": 9, "pager": 9, "links": 4}
    assert job.texts() == [text for name, count in counts.items() for text in rows(0, count, name)]
    assert job.report["problems"] == {}


def test_a_bad_page_fails_alone_and_caps_are_reported(job, serve, chromium):
    job.hurried("WEBANT_RENDER_WAIT = 3\nWEBANT_RENDER_STEPS = 4")
    endless = '<ul id="list"></ul><button class="go">more</button>'
    pages = {
        "/hangs": shell("add(['never']); setTimeout(() => { for (;;); })"),
        "/empty": shell(""),
        "/alerts": shell("alert(1); confirm(2); onbeforeunload = () => 'stay'; add(['alert'])"),
        "/lacks": shell("add(['half']); fetch('/broken')"),
        "/endless": shell("let n = 0; (go.onclick = () => add(some('row', 2 * n++, 2)))()", endless),
    }
    site = serve({"/": page(None, *pages), "/broken": reply(status=500), **pages})
    more = f'<page name="q" render="true" wait=".x" click=".go">{ROWS}</page>'
    printed = job.run(rendering("", '<follow page="q"/>', more), site, code=1)
    assert job.texts() == ["alert", *rows(0, 10)]
    problems = {one["url"].removeprefix(site.url): one for one in job.records("problems.jsonl")}
    assert "hangs the browser" in problems["hangs"]["reason"]
    assert 'wait=".x" matches nothing after 3 s' in problems["empty"]["reason"]
    assert "/broken: HTTP 500" in problems["lacks"]["reason"]
    assert re.search("Partial.*after 4 clicks", printed)


def test_try_renders_a_page_in_its_encoding_and_what_it_opens(job, serve, chromium):
    script = '<script src="/js/moved.js"></script>'
    site = serve(
        {
            "/": reply(f"<meta charset=gbk><h1>茶</h1>{script}".encode("gbk"), type="text/html"),
            "/js/moved.js": redirect("/js/app.js"),
            "/js/app.js": reply(
                "document.write('<a href=\"/item?q=绿\">绿茶</a>')".encode("gbk"), type="text/javascript"
            ),
            "/item?q=%C2%CC": reply(shell("setTimeout(() => add(['好']), 300)") + script, type="text/html"),
        }
    )
    filters = """<record name="r"><field name="head" css="h1"/><field name="name" css="a"/>
        <open css="a" render="true"><field name="text" css=".x"/></open></record>"""
    job.arguments(rendering('render="true"', filters), site)
    job.command("try", "site.xml", site.url, f"site={site.url}", "--json")
    assert json.loads(job.stdout)["records"][0]["fields"] == {"head": "茶", "name": "绿茶", "text": "好"}
    assert site.paths.count("/js/app.js") == 1


def test_a_page_in_any_encoding_keeps_what_its_script_adds(job, serve, chromium):
    words = {
        "gb2312": "绿茶",
        "big5": "綠茶",
        "shift_jis": "緑茶",
        "euc-kr": "녹차",
        "iso-8859-1": "thé",
        "utf-16": "茶",
    }
    pages = {
        f"/{name}": reply(f"<meta charset={name}>{shell(f'add([{word!r}, {RARE!a}])')}".encode(name), type="text/html")
        for name, word in words.items()
    }
    site = serve({"/": page(None, *pages), **pages})
    filters = '<record name="r"><field name="text" css=".x" join=" "/></record>'
    job.run(rendering("", '<follow page="q"/>', f'<page name="q" render="true">{filters}</page>'), site)
    assert job.texts() == [f"{word} {RARE}" for word in words.values()]


def test_a_missing_browser_is_named_before_anything_is_fetched(job, serve):
    site = serve({"/": shell("")})
    job.environment["PATH"] = str(job.folder)
    job.environment["WEBANT_CHROMIUM"] = "/no/such/chromium"
    assert "which is no program" in job.run(rendering('render="true"'), site, code=2)
    assert not site.hits
    assert not job.out.exists()


def test_a_rule_without_render_loads_nothing_for_it(job, serve):
    job.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    printed = job.run(rule(), serve({"/": page("plain")}))
    assert re.findall("playwright|webant.crawl.rendering", printed) == []
    assert job.texts() == ["plain"]


def test_routes_after_the_hash_are_pages_of_their_own(job, serve, chromium):
    script = """const [, kind, name] = decodeURI(location.hash).split("/");
    list.innerHTML = kind == "news" ? `<a href="#/item/茶">1</a><a href="#/item/b">2</a><a href="#top">up</a><a href="/#/item/b">2</a>`
        : `<li class="x">${name}</li>`"""
    site = serve({"/": shell(script)})
    filters = '<follow css="#list a" page="p"/><record name="r" css=".x"><field name="text"/><field name="url" value="{{ page.url }}"/></record>'
    job.run(rendering('render="true"', filters), site.url + "#/news")
    assert job.records() == [
        {"text": "茶", "url": site.url + "#/item/%E8%8C%B6"},
        {"text": "b", "url": site.url + "#/item/b"},
    ]
    assert not any("route" in name for hit in site.hits for name in hit.headers)
    assert '"c"' in job.command("try", "site.xml", site.url + "#/item/c")


def test_rendered_pages_are_saved_tested_and_repaired(job, serve, chromium):
    script = """const name = location.hash.split("/")[2];
    list.innerHTML = name ? `<li class="title">Tea ${name}</li><li class="price">${name.length}.50</li>`
        : `<li class="x"><a href="#/item/a">1</a></li><li class="x"><a href="#/item/bb">2</a></li>`"""
    site = serve({"/": shell(script)})
    filters = '<record name="r" css=".x"><open css="a" render="true"><field name="text" css=".title"/><field name="url" value="{{ page.url }}"/></open></record>'
    (job.folder / "site.xml").write_text(rendering('render="true"', filters))
    job.command("try", "site.xml", site.url + "#/news", f"site={site.url}#/news", "--save")
    (expected,) = (job.folder / "site.pages").glob("*.expected.json")
    assert [one["fields"] for one in json.loads(expected.read_bytes())["records"]] == [
        {"text": f"Tea {name}", "url": f"{site.url}#/item/{name}"} for name in ("a", "bb")
    ]
    site.routes["/"] = shell(script.replace("title", "heading"))
    assert 'css=".heading"' in job.command("repair", "site.xml", f"site={site.url}#/news", "--write")
    job.command("test", "site.xml")
