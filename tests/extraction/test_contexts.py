import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import read
from webant.extraction.contexts import mentions_in

CATEGORIES = '<categories><category name="C"/></categories>'
A, B, C = (f'<a href="https://{name}.example/">{name.upper()}</a>' for name in "abc")


def mentions(body, filters="<classify/>", **options):
    return mentions_in(read(filters, body, more=CATEGORIES, **options).notes["classify"])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<ul><li>{A} - maps</li><li>{B}: <b>old</b> songs</li><li>no link</li></ul>", {"A": "maps", "B": "old songs"}),
        (f"<ul><li>{A}</li><li>no link</li><li>{B}</li></ul>", {"A": "", "B": ""}),
        (f"<p>{A} has maps, {B} has songs</p>", {"A": "has maps", "B": "has songs"}),
        (f"<p>For maps see {A}. For songs see {B}.</p>", {"A": "For maps see", "B": "For songs see"}),
        (f"<p>For maps see {A}, for songs see {B}</p>", {"A": "For maps see", "B": "for songs see"}),
        (f"<p>地图请看{A}；音乐请看{B}。</p>", {"A": "地图请看", "B": "音乐请看"}),
        (f"{A}<br>maps<br>{B}<br>songs", {"A": "maps", "B": "songs"}),
        (f"{A} maps<br>Songs at {B}", {"A": "maps", "B": "Songs at"}),
        (f"<p>Maps: {A}, {B}<br>Songs: {C}</p>", {"A": "|Maps", "B": "|Maps", "C": "|Songs"}),
        (f"<dl><dt>{A}<dd>maps<dt>{B}<dd>songs</dl>", {"A": "maps", "B": "songs"}),
        (f"<dl><dt>Maps<dd>{A}<dd>{B}<dt>Songs<dd>{C}</dl>", {"A": "|Maps", "B": "|Maps", "C": "|Songs"}),
        (f"<dl><dt><a href=/m>Maps</a><dd>{A} {B}<dt><a href=/s>Songs</a><dd>{C}</dl>", {"A": "|Maps", "B": "|Maps", "C": "|Songs"}),
        (f"<ul><li>Science<ul><li>Physics<ul><li>{A}</ul><li>{B}</ul><li>{C}</ul>", {"A": "|Physics|Science", "B": "|Science", "C": ""}),
        (f"<ul><li><a href=/s>Science</a><ul><li>{A}</ul><li>{B}</ul>", {"A": "|Science", "B": ""}),
        (f"<p>Maps</p><ul><li>{A}</ul><p>Songs</p><ul><li>{B}</ul>", {"A": "|Maps", "B": "|Songs"}),
        (f"<ul><li><b>Maps</b><li>{A}<li><b>Songs</b><li>{B}</ul>", {"A": "|Maps", "B": "|Songs"}),
        (f"<b>Maps</b><br>{A}<br>{B}<br><b>Songs</b><br>{C}", {"A": "|Maps", "B": "|Maps", "C": "|Songs"}),
        (f"<div><span>新闻</span>{A}{B}</div><div><span>体育</span>{C}</div>", {"A": "|新闻", "B": "|新闻", "C": "体育"}),
        (f"<div><a href=/n>新闻</a> {A} {B}</div>{C}", {"A": "|新闻", "B": "|新闻", "C": ""}),
        (f"<title>T</title><h1>All</h1><h2>Maps</h2><h3>Old</h3>{A}<h2>Songs</h2>{B}", {"A": "|Old|Maps|All|T", "B": "|Songs|All|T"}),
        (f"<section><h2>Maps</h2>{A}</section>{B}", {"A": "|Maps", "B": ""}),
        (f"<div><div><h2>Maps</h2><a href=/m>more</a></div><ul><li>{A}</ul></div>{B}", {"A": "|Maps", "B": ""}),
        (f'<div><div class="hd">Maps</div><div>{A}{B}</div></div>{C}', {"A": "|Maps", "B": "|Maps", "C": ""}),
        (f"<h2>Maps</h2><h3>{A}</h3><p>old</p><h3>{B}</h3><p>new</p>", {"A": "old|Maps", "B": "new|Maps"}),
        (f"<div><h3>{A}</h3><p>old</p></div><div><p>{B}</p><p>new</p></div>", {"A": "old", "B": "new"}),
        (f"<h2>Maps</h2>{A}<aside>{B}</aside>", {"A": "|Maps", "B": ""}),
        (f"<table><tr><td>{A}<td>maps<tr><td>songs<td>{B}</table>", {"A": "maps", "B": "songs"}),
        (f"<table><tr><th>Maps<th>Songs<tr><td>{A}<td>{B}</table>", {"A": "|Maps", "B": "|Songs"}),
        (f"<table><tr><th>Maps<td>{A}<td>{B}<tr><th>Songs<td>{C}</table>", {"A": "|Maps", "B": "|Maps", "C": "|Songs"}),
        (f"<table><tr><td>Maps<td>{A}<td>{B}<tr><td>Songs<td>{C} {C}</table>", {"A": "|Maps", "B": "|Maps", "C": "Songs"}),
        (f"<table><tr><th colspan=2>Maps<tr><td>{A}<td>x1<tr><td colspan=2>Songs<tr><td>{B}<td>x2</table>", {"A": "x1|Maps", "B": "x2|Songs"}),
        (f"<table><caption>Maps</caption><tr><td>{A}</table>{B}", {"A": "|Maps", "B": ""}),
        (f"<li>{A}<script>var maps</script><!-- songs --></li>", {"A": ""}),
    ],
)  # fmt: skip
def test_each_link_gets_its_own_context(body, expected):
    found = {one.name: one for one in reversed(mentions(body))}
    assert {
        name: "|".join([found[name].item, *(text for _, text in found[name].trail)]) for name in expected
    } == expected


def test_an_anchor_has_its_title_and_alt_and_a_card_its_text():
    logo, card = mentions(
        '<a href="//a.example" title="Maps"><img alt="Atlas"></a><a href="//b.example"><h3>B</h3><p>songs</p></a>'
    )
    assert (logo.name, logo.anchor) == ("Atlas", "Atlas Maps")
    assert (card.name, card.item) == ("B", "songs")


def test_a_footer_is_marked_but_not_that_of_a_card():
    body = f'<div class="card-footer">{A}</div><article><footer>{B}</footer></article><div id="footer">{C}</div>'
    assert [one.is_footer for one in mentions(body)] == [False, False, True]


def test_inside_each_only_those_links_are_sorted_and_followed_ones_are_routes():
    body = f"<a href=/next>Songs</a>{C}<h2>Maps</h2><ul><li>{A}<li>{B}</ul>"
    found = mentions(body, '<each css="li"><classify/></each><follow css="a[href^=\'/\']" page="p"/>')
    assert [(one.name, one.is_route) for one in found] == [("A", False), ("B", False), ("Songs", True)]
    assert found[1].trail == (("heading", "Maps"),)


def test_a_feed_gives_titles_and_descriptions():
    feed = "<rss><channel><item><title>A</title><link>https://a.example/</link><description>maps</description></item></channel></rss>"
    assert [(one.name, one.item) for one in mentions(feed, content_type="text/xml")] == [("A", "maps")]


def test_deep_nesting_and_long_texts_are_bounded():
    (one,) = mentions("<div><h2>x</h2>label:" * 1500 + A + "word " * 5000)
    assert len(one.trail) < 12
    assert len(one.item) <= 400


TAGS = ["ul", "li", "table", "tr", "td", "th", "dl", "dt", "dd", "h2", "h3", "p", "b", "div", "br", "footer"]


@given(st.lists(st.sampled_from([A, B, "word", ": ", ". ", *(f"<{end}{tag}>" for tag in TAGS for end in ("", "/"))])))
def test_no_markup_loses_a_link(pieces):
    assert sorted(one.name for one in mentions("".join(pieces))) == ["A"] * pieces.count(A) + ["B"] * pieces.count(B)
