"""What one page gives."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from tests.support.sitemaps import columns, extracted, many, one, rows, said

LISTS = """<h2>Head</h2><ul id="1st"><li class="a">1</li><li data-n="2">2</li><li class="a md:x">3</li></ul>
<ul><li data-n="4" title="it's">4</li><li hidden><a href="/a/b.html">5 x</a></li></ul><p></p><input type=radio value=r>"""


@pytest.mark.parametrize(
    ("selector", "texts"),
    [
        ("li:first", "1"),
        ("ul li:last", "5"),
        ("li:eq(3)", "4"),
        ("li:eq(-2)", "4"),
        ("li:nth(1)", "2"),
        ("li:gt(2)", "45"),
        ("li:gt(-2)", "5"),
        ("li:lt(2)", "12"),
        ("li:lt(-3)", "12"),
        ("li:gt(0):lt(2)", "23"),
        ("li:even", "135"),
        ("li:odd", "24"),
        ("li:odd[data-n=4]", "4"),
        ("li.a:last", "3"),
        ("li:last.a", ""),
        ("ul:eq(1) > li:first", "4"),
        ("ul:last li:nth-of-type(2)", "5"),
        ("li:first + li", "2"),
        ("li:first ~ .a", "3"),
        ("li:not(:first):not(:last)", "234"),
        ("li:not(:eq(1), :gt(3))", "134"),
        ("li:not(.a):first", "2"),
        ("ul:has(li:eq(2)) li", "123"),
        ("li:has(> a)", "5"),
        ("li:last, li:first", "51"),
        ("[data-n], .a, #1st li", "2413"),
        ("li:contains(5 x)", "5"),
        ('li:contains("4"):first', "4"),
        ("li:not(:contains('1')):lt(1)", "2"),
        ("li[data-n!=2]", "1345"),
        ("li[data-n!='2']:eq(1)", "3"),
        ("a[href=/a/b.html]", "5"),
        ("a[href$=.html]:first", "5"),
        ('li[title="it\'s"]:first', "4"),
        ("#1st > LI", "123"),
        ("#\\31 st li:last", "3"),
        (".md\\:x", "3"),
        (":header", "H"),
        (":header:first", "H"),
        ("li:visible:last", "4"),
        ("li:hidden", "5"),
        ("h2:parent, p:parent", "H"),
        ("> body > ul>li:first-child", "14"),
    ],
)
def test_a_position_counts_in_all_that_was_matched(selector, texts):
    assert "".join(text[0] for (text,) in rows(LISTS, many("Text", "t", selector))) == texts


@given(st.lists(st.integers(0, 3), max_size=4), st.lists(st.tuples(st.sampled_from(["eq", "gt", "lt"]), st.integers(-4, 4)), max_size=3))  # fmt: skip
def test_positions_are_slices(sizes, tests):
    lists = [[f"{n}.{m}" for m in range(size)] for n, size in enumerate(sizes)]
    wanted = [text for texts in lists for text in texts]
    for name, index in tests:
        index += len(wanted) * (index < 0)
        wanted = [one for n, one in enumerate(wanted) if {"eq": n == index, "gt": n > index, "lt": n < index}[name]]
    body = "<body>" + "".join("<ul>" + "".join(f"<li>{text}" for text in texts) + "</ul>" for texts in lists)
    selector = "ul li" + "".join(f":{name}({index})" for name, index in tests)
    assert rows(body, many("Text", "t", selector)) == [(text,) for text in wanted]


def test_every_step_matches_inside_the_element():
    body = "<div class=item id=7><span>no</span><div><span>yes</span></div></div>"
    selectors = (
        many("Element", "e", ".item"),
        one("Text", "deep", "div span", "e"),
        one("Text", "child", "> span", "e"),
        one("Text", "own", "_parent_", "e", regex="y.."),
        one("ElementAttribute", "id", "_parent_", "e", extractAttribute="id"),
    )
    assert rows(body, *selectors) == [("yes", "no", "yes", "7")]


@pytest.mark.parametrize(
    ("regex", "text", "found"),
    [
        (r"(\d+)\.(\d+)", "at 12.50 each", "12.50"),
        (r"(?<=¥)\d+", "3 for ¥12", "12"),
        (r"(?<n>a|b)\k<n>", "abb", "bb"),
        (r"(a)|(b)\1\2", "xbb", "bb"),
        (r"\w+", "价格abc", "abc"),
        (r"\d+", "１２ 34", "34"),
        ("a.*", "a b<br>c", "a b"),
        ("a[^]*", "a b<br>c", "a b\nc"),
        (r"[[\]]\/{a}\e", "x]/{a}e", "]/{a}e"),
        (r"[\u4e00-\u9fa5]+\ud83c\udf75", "a绿茶🍵", "绿茶🍵"),
        ("{{ 7 }}", "{{ 7 }}", "{{ 7 }}"),
        (r"\d+", "none", None),
        ("Size:.*", "Size: <b>L</b>\n  Colour: red", "Size: L"),
        (r"a {2}b", "a  b", "a  b"),
        (r"\d+\s€", "12&nbsp;€", "12\xa0€"),
        (r"\d\S+", "12\u3000元", "12"),
        (r"\d[\S]+[\s,]x", "12\u3000x", "12\u3000x"),
        (r"\d+", "<i hidden>7</i> 12", "7"),
    ],
)
def test_a_regex_gives_its_whole_match_in_the_first_element(regex, text, found):
    assert rows(f"<p>{text}</p><p>99</p>", one("Text", "t", "p", regex=regex)) == [(found,)]


@pytest.mark.parametrize(("sale", "wanted"), [("<a class=sale title=s href=/s><b>7</b></a>", "s7"), ("", "p9")])
def test_the_parts_of_a_selector_are_taken_in_their_written_order(sale, wanted):
    body, both = (
        f"<div><a class=price title=p href=/p><b>9</b></a>{sale}</div><div><a class=sale>0</a></div>",
        ".sale, .price",
    )
    selectors = (
        one("Element", "box", "div"),
        one("Text", "text", both, "box"),
        one("Element", "inner", both, "box"),
        one("Text", "b", "b", "inner"),
        one("ElementAttribute", "title", both, "box", extractAttribute="title"),
        one("Link", "link", both, "box", version=2),
    )
    letter, price = wanted
    row = (price, price, letter, f"https://site.example/{letter}")
    assert rows(body, *selectors) == [row]
    assert rows(body, *selectors, one("Text", "other", "h1")) == [(*row, None)]


def test_html_attributes_images_and_groups():
    body = """<div class=d><i class="fa star">a &amp; b</i><br></div><b>1</b><b title=second>2</b>
    <img id=s src=s.png srcset="l.png 2x"><img id=z src=blank.gif data-src=/z.png>"""
    selectors = (
        one("HTML", "html", ".d"),
        one("HTML", "class", ".d", regex='class="(.*?)"'),
        one("ElementAttribute", "title", "b", extractAttribute="title"),
        one("Image", "small", "#s"),
        one("Image", "lazy", "#z"),
        one("Group", "all", "b", extractAttribute="title"),
    )
    html, at = '<i class="fa star">a &amp; b</i><br>', "https://site.example/"
    assert rows(body, *selectors) == [
        (html, 'class="fa star"', None, f"{at}dir/s.png", f"{at}z.png", ["1", "2"], ["second"])
    ]


def test_several_values_in_one_cell_or_in_several_columns():
    selectors = (
        one("Text", "joined", "b", multipleType="singleColumnWithSeparator", regex=r"\d"),
        one("Text", "apart", "b", multipleType="multipleColumns", columnCount=3),
    )
    assert rows("<b>12</b><b>34</b>", *selectors) == [("1\n\n3", "12", "34", None)]
    html = one("HTML", "h", "b", multipleType="multipleColumns", columnCount=2, regex="<.>")
    assert rows("<b><i>1</i></b><b><u>2</u></b>", html) == [("<i>", "<u>")]


@pytest.mark.parametrize(
    ("kind", "markup"),
    [
        ("linkFromHref", '<a href="/x">go</a>'),
        ("linkFromInlineScript", "<a href=\"javascript:window.location='/x'\">go</a>"),
        ("linkFromAttributes", '<a data-link="/x">go</a>'),
        ("linkFromInnerText", "<a>see https://site.example/x now</a>"),
    ],
)
def test_each_type_of_link(kind, markup):
    assert rows(markup, one("Link", "a", "a", linkType=kind, version=2)) == [("https://site.example/x",)]


def test_sibling_multiples_give_separate_rows_and_a_scope_without_any_gives_one():
    body = "<h1>H</h1><div><b>A</b><i>1</i><i>2</i><u>x</u></div><div><b>B</b></div>"
    selectors = (
        many("Text", "i", "i", "e"),
        many("Text", "u", "u", "e"),
        one("Text", "b", "b", "e"),
        many("Element", "e", "div"),
        one("Text", "h", "h1"),
    )
    assert rows(body, *selectors) == [
        ("1", None, "A", "H"),
        ("2", None, "A", "H"),
        (None, "x", "A", "H"),
        (None, None, "B", "H"),
    ]
    assert rows("<h1>H</h1>", *selectors) == [(None, None, None, "H")]


def test_a_single_element_is_its_first_match():
    body = "<h1>H</h1><div><b>1</b><b>2</b></div><div><b>3</b><i>4</i></div>"
    box = (one("Element", "box", "div"), one("Text", "b", "b", "box"), one("Text", "i", "i", "box"))
    assert rows(body, *box) == [("1", None)]
    assert rows(body, *box, one("Text", "h", "h1")) == [("1", None, "H")]
    assert rows(body, box[0], many("Text", "b", "b", "box")) == [("1",), ("2",)]
    assert rows(body, many("Element", "e", "b", elementLimit=2), one("Text", "t", "_parent_", "e")) == [("1",), ("2",)]


def test_a_selector_with_several_parents_runs_under_each():
    selectors = (
        many("Element", "a", "p"),
        many("Element", "b", "div", ["_root", "b"]),
        one("Text", "t", "b", ["a", "b"]),
    )
    assert rows("<p><b>1</b></p><div><b>2</b></div><b>3</b>", *selectors) == [("1",), ("2",)]
    assert "inside itself" in said(*selectors)


TABLE = """<table><tr><td>Prices</td></tr><tr><td></td><td>Unit&nbsp;<br>price</td><td>Size</td><td>Size</td><td>No</td></tr>
<tr><th>tea</th><td>3</td><td></td><td>L</td><td>-</td></tr><tr><th>cup</th><td>4</td><td>S</td></tr></table>"""


def test_a_table_with_empty_repeated_and_missing_headers():
    wanted = [*columns("", "Unit price", "Size", "Size", "Gone"), {"header": "No", "name": "No", "extract": False}]
    table = many(
        "Table", "t", "table", columns=wanted, tableHeaderRowSelector="tr:eq(1)", tableDataRowSelector="tr:gt(1)"
    )
    assert rows(TABLE, table) == [("tea", "3", None, "L", None), ("cup", "4", "S", None, None)]
    assert 'its column "Size" is named "Size_2"' in said(table)


SPANNED = "<table><tr><@>Land<@>Tea<@>Price<tr><td rowspan=2>India<td>Assam<td>3<tr><td>Nilgiri<td>4<tr><td>China<td>Keemun<td>5</table>"
BY_PLACE = {"tableHeaderRowSelector": "tr:nth-of-type(1)", "tableDataRowSelector": "tr:nth-of-type(n+2)"}


@pytest.mark.parametrize("cell", ["th", "td"])
def test_a_cell_that_spans_rows_is_given_to_each(cell):
    table = many("Table", "t", "table", columns=columns("Land", "Tea", "Price"), **BY_PLACE)
    found = rows(SPANNED.replace("@", cell), table)
    assert found == [("India", "Assam", "3"), ("India", "Nilgiri", "4"), ("China", "Keemun", "5")]


def test_a_row_that_a_span_would_shift_is_rejected_where_headers_do_not_tell_its_cells():
    table = many("Table", "t", "table", columns=columns("", "Tea"), **BY_PLACE)
    found = extracted(SPANNED.replace("Land", "").replace("@", "th"), table)
    assert [one.fields["Tea"] for one in found.records] == ["Assam", "Keemun"]
    assert "rowspan" in found.problems[0].message


def test_each_table_has_its_own_order_of_columns():
    body = "".join(
        f"<table><thead><tr><th>{a}<th>{b}</thead><tr><td>{a}1<td>{b}1</table>" for a, b in ("AB", "BA", "AC")
    )
    for header_row in ("thead tr", "tr:nth-of-type(1)"):
        table = many("Table", "t", "table", columns=columns("A", "B"), tableHeaderRowSelector=header_row)
        assert rows(body, table) == [("A1", "B1"), ("A1", "B1"), ("A1", None)]
        assert rows(body, table | {"multiple": False}) == [("A1", "B1")]


TREES = st.recursive(
    st.tuples(st.just("Text"), st.sampled_from("biu"), st.booleans(), st.just([])),
    lambda inner: st.tuples(
        st.just("Element"), st.sampled_from("biu"), st.booleans(), st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=5,
)
NESTED = "<b>0<i>1<u>2</u><u>3</u></i><i>4<b>5</b></i></b><u>6<b>7<i>8</i></b></u><b>9</b>"


def expected(trees, node, above):
    """The rows by their definition. A tree is named by its path."""

    def is_single(tree):
        return not tree[2] and all(map(is_single, tree[3].values()))

    def found(tree, node):
        return [] if node is None else node.findall(f".//{tree[1]}")[: None if tree[2] else 1]

    def singles(trees, node):
        values = {}
        for name, tree in trees.items():
            first = next(iter(found(tree, node)), None)
            text = None if first is None else "".join(first.itertext())
            values |= singles(tree[3], first) if tree[3] else {name: text}
        return values

    row = above | singles({name: tree for name, tree in trees.items() if is_single(tree)}, node)
    matches = [
        (name, tree, match) for name, tree in trees.items() if not is_single(tree) for match in found(tree, node)
    ]
    made = [row] if row and not matches else []
    for name, tree, match in matches:
        made += expected(tree[3], match, row) if tree[3] else [row | {name: "".join(match.itertext())}]
    return made


@settings(max_examples=100)
@given(st.lists(TREES, min_size=1, max_size=3))
def test_any_tree_of_selectors_gives_the_rows_of_the_definition(trees):
    selectors = []

    def named(trees, parent):
        names = [f"{parent}{number}".lstrip("_") for number in range(len(trees))]
        selectors.extend(
            one(kind, name, tag, parent, multiple=is_many)
            for name, (kind, tag, is_many, _) in zip(names, trees, strict=True)
        )
        return {name: (*tree[:3], named(tree[3], name)) for name, tree in zip(names, trees, strict=True)}

    wanted = expected(named(trees, "_root"), etree.fromstring(f"<p>{NESTED}</p>"), {})
    titles = [selector["id"] for selector in selectors if selector["type"] == "SelectorText"]
    found = rows(NESTED, *selectors)
    assert Counter(filter(any, found)) == Counter(filter(any, (tuple(map(row.get, titles)) for row in wanted)))
