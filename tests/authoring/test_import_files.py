"""Sitemaps as users save them, and as strangers write them."""

import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.sitemaps import columns, imported, many, one, said, sitemap
from webant.authoring.importing.converting import import_sitemap
from webant.errors import Mistake
from webant.language.reader import read_rule
from webant.language.render import Rendering

TITLE = one("Text", "商品名称和价格", "a[rel='next']", regex=r"\d+")
CLEAN = sitemap(TITLE).decode()
PRETTY = json.dumps(json.loads(CLEAN), ensure_ascii=False, indent=2)


def refusal(data):
    with pytest.raises(Mistake) as error:
        import_sitemap(data.encode() if isinstance(data, str) else data, "s.json")
    assert str(error.value).startswith("s.json: ")
    return str(error.value)


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gbk")),
        PRETTY.replace("\n", "\r\n").encode(),
        PRETTY.replace("  ", "\xa0\xa0").encode(),
        json.dumps(CLEAN).encode(),
        f"[{CLEAN}]".encode(),
        f"Sitemap:\n```json\n{CLEAN}\n```\nThanks!".encode(),
        CLEAN.replace("_", "\\_").encode(),
        CLEAN.replace("false", '"false"').replace("}]", "},]").encode(),
    ],
)
def test_the_same_sitemap_saved_another_way(data):
    assert import_sitemap(data) == imported(TITLE)


def test_typographic_quotes_are_read_and_named():
    curly = re.sub(r'"([^"]*)"', lambda text: text[0] if "_" in text[0] else f"“{text[1]}”", CLEAN)
    found = import_sitemap(curly.replace("'next'", "‘next’").encode())
    assert re.sub(" *<!--.*\n", "", found.rule) == imported(TITLE).rule
    assert "typographic quotes" in str(found.notes[0])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (" \n", "it is empty"),
        ("name,price\n", "no JSON object"),
        ("<urlset></urlset>", "sitemap.xml"),
        (CLEAN[:-9], "ends before"),
        ("Post:\n" + CLEAN.replace("\\\\", "\\"), "line 2, column 206: a backslash stands alone"),
        (CLEAN.replace("'", '"'), "lost its backslash"),
        (CLEAN.replace('"', "'"), "plain quotes"),
        (CLEAN.replace(",", "，", 1), "full-width"),
        (CLEAN.encode().replace(b"shop", b"\xff\xfe\x81"), "save the file as UTF-8"),
        (f"{CLEAN}\n{CLEAN}", "2 sitemaps"),
        ('{"a":' * 100_000, "nested"),
        (" " * 1_000_001, "1,000,000 bytes"),
        ("7", "is a number, not an object"),
        ("{}", 'no "startUrl"'),
        (sitemap(), 'no "selectors"'),
        (sitemap("h1"), "selector 1 is text"),
        (sitemap({"type": "SelectorText"}), 'selector 1 has no "id"'),
        (sitemap(one("Text", "t", ["h1"])), '"selector" of the selector "t" is a list'),
        (sitemap(one("Text", "t", "h1", delay="soon")), '"delay" of the selector "t" is text; make it a number'),
        (sitemap(TITLE, start="file:///etc/passwd"), "no whole http or https URL"),
        (sitemap(TITLE, start="https://a.example/[1-5:0]"), "step of 0"),
        (sitemap(TITLE, start=[f"https://a.example/{n}" for n in range(1001)]), "over 1,000 start URLs"),
        (sitemap(*[TITLE] * 501), "over 500"),
        (sitemap(*[TITLE] * 11), "over 10 uses of one id"),
        (sitemap(*(one("Text", f"t{n}", "p " * 2000) for n in range(13))), "over 50,000 characters"),
        (sitemap(one("Text", "t", "h1", "lost")), 'its parent "lost" is no selector'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_cause_is_named(data, cause):
    assert cause in refusal(data)


@pytest.mark.parametrize("is_multiple", [True, False])
def test_a_graph_that_doubles_at_each_level_is_refused(is_multiple):
    levels = [["_root"], *([f"a{n}", f"b{n}", f"c{n}"] for n in range(11))]
    selectors = [
        one("Element", id, "div", levels[n], multiple=is_multiple) for n, ids in enumerate(levels[1:]) for id in ids
    ]
    assert "2,000 elements" in refusal(sitemap(*selectors, one("Text", "t", "b", levels[-1])))


@pytest.mark.parametrize(
    ("selector", "note"),
    [
        (one("ScriptData", "x"), 'type "ScriptData"'),
        (one("Text", "x", "p:animated"), 'does not know ":animated"'),
        (one("Text", "x", ".it\nem"), "broken over two lines"),
        (one("Text", "x", "p >"), "ends too soon"),
        (one("Text", "x", ".a:nth-of-type(2):first"), "name each part's tag"),
        (one("Text", "x", "p", regex="(a"), "does not compile"),
        (one("Text", "x", "p:visible"), ":visible goes by"),
        (one("Text", "x", "p", "商品名称和价格"), "no link or element leads to it"),
        (one("Text", "x", "p", textmanipulation={"trim": True}), 'no counterpart of "textmanipulation"'),
        (one("Text", "x", "p", delay="2000"), "becomes 2 s between requests"),
        (one("Element", "x", "p"), "no selector reads anything"),
        (one("Link", "x", "a", linkType="linkFromRedirect"), "needs a click"),
        (one("PopupLink", "x", "a"), "it is not clicked"),
        (one("ElementClick", "x", "p", clickElementSelector="a:last"), "nothing is clicked"),
        (one("ElementClick", "x", "> p"), "nothing is clicked"),
        (one("Text", "x", "p", multipleType="new"), 'multipleType "new"'),
        (one("SitemapXmlLink", "x"), "it is not followed"),
    ],
)
def test_what_is_not_carried_over_is_named_in_a_note_and_in_the_rule(selector, note):
    found = imported(TITLE, selector)
    (only,) = found.notes
    assert (only.selector, note in only.message) == ("x", True)
    assert f"<!-- {only}. -->" in found.rule


@pytest.mark.parametrize(
    ("selector", "rendering"),
    [
        (many("ElementScroll", "e", "li", delay=2000), Rendering("li", None, True)),
        (many("Element", "e", "li", scroll=True), Rendering("li", None, True)),
        (many("ElementClick", "e", "li", clickElementSelector="[id=1]"), Rendering(None, "[id='1']", False)),
        (many("Pagination", "e", ".more", paginationType="clickMore"), Rendering(None, ".more", False)),
        (many("Pagination", "e", "nav button.next", paginationType="auto"), Rendering(None, "nav button.next", False)),
    ],
)
def test_only_the_page_that_needs_a_browser_gets_one(selector, rendering):
    selectors = (selector, many("Link", "a", "a", "e"), many("Text", "t", "p", "a"))
    rule = read_rule(imported(*selectors).rule)
    assert [page.format.rendering for page in rule.pages] == [rendering, None]
    assert "a browser" in said(*selectors)


def typing(*actions, enabled=True):
    return {
        "enabled": enabled,
        "actions": [{"type": kind, "selector": css, "value": "hunter2"} for kind, css in actions],
    }


@pytest.mark.parametrize(
    ("keys", "secrets"),
    [
        ({"websiteStateSetup": typing(("textInput", "#me"), ("passwordInput", "form input"))}, ("password",)),
        ({"websiteStateSetup": typing(("input", "[name=passwd]")), "start": "http://a.example/?k=hunter2"}, ("password",)),
        ({"websiteStateSetup": typing(("input", "#second"))}, ()),
        ({"websiteStateSetup": typing(("passwordInput", "#p"), enabled=False)}, ()),
        ({"start": "https://ann:hunter2@a.example/x"}, ("password",)),
        ({"start": ["https://hunter2@a.example/x", "ann:hunter2@a.example"]}, ()),
        ({"authentication": {"password": "hunter2"}}, ()),
    ],
)  # fmt: skip
def test_a_password_is_never_copied(keys, secrets):
    found = imported(TITLE, **keys)
    assert (found.secrets, "hunter2" in repr(found), bool(found.notes)) == (secrets, False, True)
    data = sitemap(TITLE, **keys)
    assert not any("hunter2" in refusal(data[:end]) for end in range(len(data)))


def test_a_strangers_text_stays_text():
    texts = ["{{ 7*7 }}", '"/><start url="x', "--> <!--", "../../x", "page", "Page", "null", "1", "ａ", "a", "`\n"]
    selectors = [
        many("Link", "{% x %}", "a"),
        *(one("Text", text, "p", "{% x %}") for text in texts),
        one("Odd", "-->"),
    ]
    found = imported(*selectors, _id="../../CON", start="https://a.example/{{ today }}{[1-2]")
    rule = read_rule(found.rule)
    assert (rule.name, rule.publishes[0].destination) == ("CON-rule", "CON-rule.csv")
    assert [(one.url.names, one.url.value({"n": 1})) for one in rule.starts] == [
        ({"n"}, "https://a.example/{{ today }}{1")
    ]
    titles = ["{% x %}", "{% x %}-href", *texts[:5], "Page_2", *texts[6:-1], "column"]
    assert [column.name for column in rule.publishes[0].columns] == titles == list(found.columns)


def pieces(*parts):
    return st.lists(st.sampled_from(parts) | st.text(max_size=2), max_size=4).map("".join)


IDS = st.sampled_from(["a", "A", "a-href", "名", "b", "n", "password"])
KINDS = "Text HTML ElementAttribute Image Link Link Element Element Group Table Pagination SitemapXmlLink ElementClick ElementScroll PopupLink"
SOUND = st.sampled_from(["a", "div p", "_parent_", "li:eq(1), b", "> .x:nth-of-type(2)", "button", "body", "a:last"])
JQUERY = SOUND | SOUND | pieces("a", " ", ">", ",", ".x", ":first", ":not(", ":has(", ":contains(", ")", "[a!=", "]", "'", "\\")  # fmt: skip
SELECTORS = st.fixed_dictionaries(
    {
        "id": IDS | IDS | st.text(min_size=1, max_size=4),
        "type": st.sampled_from([f"Selector{kind}" for kind in KINDS.split()]),
        "parentSelectors": st.lists(IDS | st.just("_root"), min_size=1, max_size=4),
        "selector": JQUERY,
        "multiple": st.booleans(),
        "extractAttribute": pieces("href"),
        "columns": st.lists(pieces("A", "'", '"'), max_size=3).map(lambda headers: columns(*headers)),
        "sitemapXmlUrls": st.just(["https://a.example/{{s.xml"]),
    },
    optional={
        "regex": pieces("(", ")", "[", "]", "\\", "1", "{", "*", "|", "(?<"),
        "clickElementSelector": JQUERY,
        "tableHeaderRowSelector": JQUERY,
        "multipleType": st.sampled_from(["singleColumnWithSeparator", "multipleColumns"]),
        "linkType": st.sampled_from(["clickMore", "linkFromAttributes", "linkFromInnerText"]),
        "elementLimit": st.integers(0, 2),
        "version": st.just(2),
    },
)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["actions", "id", "x"]), inner),
    max_leaves=4,
)


def is_sound_or_explained(data):
    try:
        found = import_sitemap(data)
    except Mistake as error:
        return "no sound rule" not in str(error) and "; " in str(error)
    return [column.name for column in read_rule(found.rule.encode()).publishes[0].columns] == list(found.columns)


@settings(max_examples=150)
@given(st.lists(SELECTORS, min_size=1, max_size=7), pieces("[1-3]", "{", "?", "#", "@"), st.text(max_size=4))
@example([one("Link", "a", "a", ["_root", "a"])], "", "")
def test_any_sitemap_gives_a_sound_rule_or_a_message(selectors, path, name):
    assert is_sound_or_explained(sitemap(*selectors, start=f"https://a.example/{path}", _id=name))


@given(st.sampled_from([*TITLE, "columns", "delay", "startUrl", "selectors", "_id", "websiteStateSetup"]), JSON)
def test_any_value_in_any_place(key, value):
    assert is_sound_or_explained(sitemap(TITLE | {key: value}, **{key: value}))
