"""The rows of all of a page's states end up in one document, once each and in order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import URL, read, records, rule
from webant.extraction.documents import Document
from webant.extraction.page_states import Change, PageStates
from webant.language.reader import read_rule

ITEMS = '<record name="r" css="#list > li"><field name="v"/></record>'


def gather(filters, states, urls=None):
    gathering = PageStates(read_rule(rule(filters, publish=""), needs_publish=False).pages[0].filters)
    documents = (Document(url, state.encode()) for url, state in zip(urls or [URL] * 999, states, strict=False))
    changes = [gathering.add(document, URL) for document in documents]
    return (*gathering.whole(), changes)


def values(filters, *states):
    markup, lost, _ = gather(filters, states)
    assert lost == 0
    return [one["v"] for one in records(filters, markup)]


def ul(*rows):
    return '<ul id="list">' + "".join(f"<li>{row}</li>" for row in rows) + "</ul>"


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=8))
def test_any_window_that_moves_on_gives_every_row_once(moves):
    first, end, states = 0, 1, [ul("row 0")]
    for dropped, added in moves:
        first, end = min(first + dropped, end), end + added
        states.append(ul(*(f"<b>row {number}</b>" for number in range(first, end))))
    assert values(ITEMS, *states) == [f"row {number}" for number in range(end)]


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ([ul("a", "a"), ul("b", "c"), ul("a", "a")], "a a b c"),
        ([ul("top", "pin", "ad", "a"), ul("top", "pin", "ad", "b")], "top pin ad a b"),
        ([ul("a", "b"), "<p>No more.</p>"], "a b"),
        ([ul("<b>Price:</b>1"), ul("<b>Price:</b>2")], "Price:1 Price:2"),
        ([ul("Long…<a>+</a>", "b<a>+</a>"), ul("Longer", "b<a>+</a>")], "Longer b+"),
        (
            [ul("<b>first</b>1s", "<b>second</b>2s"), ul("<b>first</b>3s", "<b>second</b>4s")],
            "first1s second2s first3s second4s",
        ),
        ([ul("", ""), ul("a", "b")], "a b"),
        ([ul('<a href="/1">x</a>', '<a href="/2">y</a>'), ul('<a href="/3">x</a>', '<a href="/4">y</a>')], "x y x y"),
    ],
)
def test_a_row_that_is_replaced_is_kept_and_one_that_is_updated_is_not_doubled(states, expected):
    assert values(ITEMS, *states) == expected.split()


@pytest.mark.parametrize(("key", "more"), [("", ""), ('key="v"', '<field name="age" css="i"/>')])
def test_rows_that_all_tick_are_known_by_their_key_or_by_all_that_is_read(key, more):
    filters = f'<record name="r" css="li" {key}><field name="v" css="b"/>{more}</record>'
    assert values(filters, *(ul(f"<b>a</b><i>{n}</i>", f"<b>b</b><i>{n}</i>") for n in range(3))) == ["a", "b"]


def test_a_table_keeps_its_header():
    filters = '<record name="r" xpath="//tbody/tr"><field name="v" cell="Name"/></record>'
    table = "<table><thead><tr><th>No<th>Name<tbody><tr><td>{}<td>{}<tr><td>{}<td>{}</table>".format
    assert values(filters, table(1, "a", 2, "b"), table(1, "c", 2, "d")) == ["a", "b", "c", "d"]


def test_a_pager_inside_a_record_extends_its_lists():
    filters = """<record name="r" css=".product"><field name="name" css="h1"/><field name="tags" css="i" all="true"/>
        <record name="v" css="li"><field name="text"/></record></record>"""
    product = '<div class="product"><h1>Tea</h1><i>green</i>{}<p>page {}</p></div>'.format
    markup, *_ = gather(filters, [product(ul("a", "b"), 1), product(ul("c", "d"), 2), product(ul("e"), 3)])
    assert records(filters, markup) == [{"name": "Tea", "tags": ["green"], "v": [{"text": one} for one in "abcde"]}]


@pytest.mark.parametrize("how", ['css="dt" until="dt"', 'css="dl" zip="true"'])
def test_siblings_stay_with_their_row(how):
    filters = f'<record name="r" {how}><field name="k" css="dt"/><field name="v" css="dd"/></record>'
    facts = "<dl><dt>{}<dd>{}<dt>{}<dd>{}</dl>".format
    assert values(filters, facts("a", 1, "b", 2), facts("c", 2, "d", 3)) == ["1", "2", "2", "3"]


def test_equal_values_of_different_rows_are_all_kept():
    filters = '<record name="r"><field name="v" css="li b" all="true"/></record>'
    assert values(filters, ul("a<b>1</b>", "b<b>2</b>"), ul("c<b>1</b>", "d<b>2</b>")) == [["1", "2", "1", "2"]]


def test_links_are_kept_and_mean_what_they_meant():
    filters = ITEMS + '<follow css="li a" page="p"/><follow css="a.next" page="p"/>'
    link = '<a href="{0}">{0}</a>'.format
    states = [ul(link(1), link(2)) + '<a class="next" href="/2/">next</a>', ul(link(3), link(4))]
    markup, lost, _ = gather(filters, states, [URL, "https://site.example/2/"])
    paths = [one.ask.url.removeprefix("https://site.example") for one in read(filters, markup).links]
    assert (paths, lost) == (["/dir/1", "/dir/2", "/2/3", "/2/4"], 0)
    assert len(records(filters, markup)) == 4


@pytest.mark.parametrize("selector", ['css="li:nth-child(-n+2)"', 'regex="&lt;li>(.)"'])
def test_rows_that_cannot_be_kept_are_counted(selector):
    assert gather(f'<record name="r" {selector}><field name="v"/></record>', [ul("a", "b"), ul("c", "d")])[1] == 2


def test_a_clock_is_no_news():
    states = [ul("a") + "1", ul("a") + "2", ul("a") + "2", ul("a", "b")]
    assert gather(ITEMS, states)[2] == [Change.ROWS, Change.TEXT, Change.NONE, Change.ROWS]
