from datetime import date
from decimal import Decimal
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.authoring.selectors.fits import by_fit, picks_at
from webant.authoring.selectors.kinds import typed
from webant.authoring.selectors.links import detail_link
from webant.authoring.selectors.lists import find_lists, rows_around
from webant.authoring.selectors.names import identifier, is_name, name_for
from webant.authoring.selectors.paths import matches, picks_for_nodes
from webant.authoring.selectors.picks import Pick, Scope, read
from webant.authoring.selectors.spots import is_same, locate
from webant.authoring.selectors.steps import css_string, escaped
from webant.extraction.documents import Document

SITE = "https://site.example/"


def page(html, **headers):
    return Scope.of(Document(SITE + "list", html.encode(), "text/html; charset=utf-8", 200, lambda: headers))


def picks_for_values(name, examples, others=()):
    scope, value = examples[0]
    return by_fit(picks_at(name, locate(value, scope), (scope, value)), examples, others)


@pytest.mark.parametrize(
    ("html", "name", "value", "expected"),
    [
        ("<ul><li>Tea</li></ul><h1>Tea</h1><img alt=Tea>", "title", "Tea", Pick(css="h1")),
        ('<a class="t" title="A long name">A long...</a>', "title", "A long name", Pick(css=".t", attr="title")),
        ('<p class="cost">£51.77</p>', "x", Decimal("51.77"), Pick(css=".cost", type="decimal")),
        ('<p class="cost">£51.77</p>', "x", "51.77", Pick(css=".cost", type="decimal")),
        ('<p class="cost">1.234 €</p>', "x", 1234, Pick(css=".cost", type="decimal", locale="de-DE")),
        ('<p class="at">2026年3月4日</p>', "x", date(2026, 3, 4), Pick(css=".at", type="date")),
        ('<p class="at">03/04/2026</p>', "x", "2026-04-03", Pick(css=".at", type="date", locale="en-GB")),
        ('<p class="at">作者：张三 来源：日报</p>', "x", "张三", Pick(css=".at", like="作者：(*) 来源：")),
        ("<table><tr><th>UPC<td>a1<tr><th>Tax<td>b2</table>", "x", "b2", Pick(cell="Tax")),
        ("<dl><dt>Colour:<dd>red<dt>Size:<dd>big</dl>", "x", "big", Pick(cell="Size")),
        ('<p class="stars Four"></p>', "x", "Four", Pick(css=".stars", attr="class", like="stars (*)")),
        ('<a class="more" href="/a?b=1">x</a>', "x", SITE + "a?b=1", Pick(css=".more", type="url")),
        ('<i class="views">7</i><i class="replies">7</i>', "replies", "7", Pick(css=".replies")),
        ("<p><b>Size:</b> <span>big</span></p><p><span>no</span>", "x", "big", Pick(css="b:contains('Size:') + span")),
    ],
)  # fmt: skip
def test_a_value_gets_the_plainest_pick(html, name, value, expected):
    scope = page(html)
    assert picks_for_values(name, [(scope, value)])[0].pick == expected
    assert is_same(read(expected, scope), value)


@pytest.mark.parametrize("value", ["5", "1.77", "ea", "", "hidden"])
def test_a_piece_of_a_word_or_number_or_script_is_not_found(value):
    assert locate(value, page("<p>Tea £51.77</p><script>hidden</script>")) == []


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('class="css-1x2y3z mt-3 price"', ".price"),
        ('class="price" itemprop="price"', "[itemprop=price]"),
        ('class="Card_price__3xK9a"', "[class*=Card_price__]"),
        ('class="sc-bdVaJa kXyZab" data-testid="cost"', "[data-testid=cost]"),
        ('id="post-123" class="odd active col-sm-6 post-123"', "span:last-of-type"),
        ('class="价格"', ".价格"),
    ],
)
def test_stable_names_come_before_positions_and_those_before_passing_names(attributes, expected):
    scope = page(f"<span>a</span><span {attributes}>b</span>")
    node = scope.node.css("span")[1]
    best = picks_for_nodes([(scope, node)])[0].pick.css
    assert best in (expected, "span:nth-of-type(2)" if "of-type" in expected else expected)


def test_a_pick_holds_on_the_other_pages():
    one, other = page("<p class=a>x</p><p class='b c'>1</p>"), page("<p class=b>y</p><p class='c'>2</p>")
    assert picks_for_values("n", [(one, "1"), (other, "2")])[0].pick.css == ".c"


def test_the_attribute_wins_where_other_rows_cut_the_text_short():
    scope = page('<li><a title="Tea">Tea</a><li><a title="A long name">A long ...</a>')
    rows = [Scope(node, scope.document) for node in scope.node.css("li")]
    assert picks_for_values("title", [(rows[0], "Tea")], rows)[0].pick.attr == "title"


NAMES = st.text(st.characters(exclude_categories=["Cs", "Cc", "Zs", "Zl", "Zp"]), min_size=1, max_size=6)


@given(NAMES)
def test_any_class_and_value_can_be_selected(name):
    scope = page(f'<p>a</p><p class="{escape(name)}" title="{escape(name)}">b</p>')
    assert read(Pick(css=f".{escaped(name)}"), scope) == read(Pick(css=f"[title={css_string(name)}]"), scope) == "b"


TREES = st.recursive(
    st.just("x"),
    lambda inner: st.builds(
        lambda tag, name, parts: f'<{tag} class="{name}">{"".join(parts)}</{tag}>',
        st.sampled_from(["div", "span", "ul", "b"]), st.sampled_from(["", "a", "b odd", "1:"]), st.lists(inner, max_size=3),
    ),
    max_leaves=12,
)  # fmt: skip


@given(TREES, st.integers(0, 50))
def test_every_node_has_a_selector_whose_first_match_it_is(html, number):
    scope = page(f"<div>{html}</div>")
    nodes = scope.node.css("body *")
    node = nodes[number % len(nodes)]
    found = picks_for_nodes([(scope, node)])
    assert {matches(pick, scope)[0].mem_id for _, pick in found} == {node.mem_id}


@given(st.text(max_size=20))
def test_any_label_gives_a_name_or_nothing(label):
    assert identifier(label) == "" or is_name(identifier(label))


@pytest.mark.parametrize(
    ("cells", "name", "expected"),
    [
        (["£1.50", "£20"], "price", {"type": "decimal"}),
        (["1 comment", "12 comments"], "comments", {"type": "integer"}),
        (["阅读：1.2万", "阅读：34"], "views", {"type": "integer"}),
        (["1,234", "12"], "text", {"type": "integer", "locale": "en-US"}),
        (["2026年3月4日", "2026年12月1日"], "date", {"type": "date"}),
        (["[2026-03-04 10:20]", "[2026-03-05 11:00]"], "date", {"type": "datetime"}),
        (["03/04/2026", "25/04/2026"], "date", {"type": "date", "locale": "en-GB"}),
        (["03/04/2026", "05/04/2026"], "date", {}),
        (["007", "12"], "text", {}),
        (["U1", "U2"], "text", {}),
        (["2D", "3D"], "text", {}),
        (["Chapter 1", "Chapter 2"], "text", {}),
        (["作者：张三", "作者：李四"], "author", {"like": "作者：(*)"}),
    ],
)
def test_a_field_is_named_and_typed_by_its_values(cells, name, expected):
    scope = page("".join(f"<li><span>{text}</span>" for text in cells))
    rows = [Scope(node, scope.document) for node in scope.node.css("li")]
    assert name_for(rows[0].node.css_first("span"), rows[0], cells) == name
    assert typed(Pick(css="span"), rows, name).attributes() == {"css": "span", **expected}


def test_the_rows_around_a_node_and_their_links():
    cards = "".join(
        f'<div class="card post-{n}00"><a href="/u">Ann</a><h2><a href="/{n}">Story {n}</a></h2><p>Text {n}</p></div>'
        for n in range(4)
    )
    menu = "".join(f'<li><a href="/m{n}">A section of the site {n}</a>' for n in range(20))
    document = page(f"<nav><ul>{menu}</ul></nav><div>{cards}</div>").document
    found = rows_around(document.root.css_first("h2"), document)[0]
    assert found is find_lists(document)[0]
    assert found.pick(document).css == ".card"
    rows = found.pick(document).scopes(document)
    assert [read(detail_link(rows), row) for row in rows] == [f"{SITE}{n}" for n in range(4)]
