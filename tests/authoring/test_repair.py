import re
from pathlib import Path

import pytest

from tests.authoring.redesigns import crawled, redesigned, repaired, rule_of, with_new_prices
from webant.cli.sample.server import pages

TEAS = Path(__file__).parents[2].joinpath("rules/teas.xml").read_text(encoding="utf-8")
SAVED = {"/": "home", "/green/": "list", "/tea/g01.html": "tea"}


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 9, 22, 34])
def test_a_random_redesign_is_repaired_to_the_same_records(seed):
    content = with_new_prices(pages()) if seed % 2 else pages()
    if seed % 5 == 4:
        del content["/tea/g01.html"]
    today = redesigned(content, seed)
    proposal = repaired(TEAS, pages(), today, SAVED)
    assert proposal.failures == []
    assert crawled(proposal.source, today) == crawled(TEAS, content) != crawled(TEAS, today)


@pytest.mark.parametrize("seed", range(4))
def test_a_field_that_a_redesign_drops_gets_no_other_value(seed):
    name = ["price", "chinese", "stock", "notes"][seed]
    content = {path: re.sub(f'<p class="{name}".*</p>', "", text) for path, text in with_new_prices(pages()).items()}
    today = redesigned(content, seed)
    proposal = repaired(TEAS, pages(), today, SAVED)
    assert [one.what for one in proposal.failures] == [f'the field "{name}"']
    assert crawled(proposal.source, today) == crawled(TEAS, content)


def test_new_content_in_the_same_markup_changes_nothing():
    today = {
        path: text.replace("Dragon Well", "2027 Special!").replace("left)", "left) ")
        for path, text in with_new_prices(pages()).items()
    }
    proposal = repaired(TEAS, pages(), today, SAVED)
    assert (proposal.diff, proposal.failures) == ("", [])
    assert {one.field for one in proposal.differences} == {"name", "price"}


def one_page(filters, before, today, **others):
    rule = rule_of(f'<page name="list">{filters}</page>')
    now = {"/": today, **{f"/{path}": pair[1] for path, pair in others.items()}}
    proposal = repaired(
        rule, {"/": before, **{f"/{path}": pair[0] for path, pair in others.items()}}, now, {"/": "list"}
    )
    return proposal, crawled(proposal.source, now)


def rows(template, *values):
    return "".join(template.format(*one) for one in values)


PRICE = '<record name="r"><field name="t" css="h1"/><field name="price" css=".price" type="decimal"/></record>'
SHOP = '<h1>Kettle</h1><p class="price">£14.50</p><p class="note">Ships in a week</p><p>Delivery: <b>£3.00</b></p>'
ITEMS = '<record name="r" css="li.item"><field name="t" css=".t"/><field name="d" css=".d"/></record>'
OLD, NEW = (
    [("Rain in the hills", "2026-01-02"), ("A quiet market", "2026-01-01")],
    [("Frost warning", "2026-03-02"), ("New bridge opens", "2026-03-01")],
)
LIST = '<li class="item"><a class="t" href="/n/{1}.html">{0}</a><span class="d">{1}</span></li>'
CARDS = '<div class="x9f"><h3><a href="/n/{1}.html">{0}</a></h3><em>{1}</em></div>'
MENU = '<nav><ul><li><a href="/">Home</a></li><li><a href="/about">About us</a></li></ul></nav>'


@pytest.mark.parametrize(
    ("filters", "before", "today", "expected"),
    [
        (PRICE, SHOP, SHOP.replace('<p class="price">£14.50</p>', '<del>£14.50</del><p class="now">£12.00</p>'), [{"t": "Kettle", "price": 12}]),
        (PRICE, SHOP, '<div><span class="price">£30.00</span> and up ships free</div>' + SHOP.replace('"price"', '"amount"'), [{"t": "Kettle", "price": 14.5}]),
        (ITEMS, MENU + rows(LIST, *OLD), MENU + rows(CARDS, *NEW), [{"t": t, "d": d} for t, d in NEW]),
        (ITEMS, MENU + rows(LIST, *OLD), MENU + rows(CARDS, NEW[0], OLD[0]), [{"t": t, "d": d} for t, d in (NEW[0], OLD[0])]),
        ('<record name="r" css="tr"><field name="a" css="td:nth-child(1)"/><field name="b" css="td:nth-child(2)"/></record>', "<table>" + rows("<tr><td>{0}<td>{1}", *OLD), "<table>" + rows("<tr><td>{1}<td>{0}", *OLD), [{"a": a, "b": b} for a, b in OLD[::-1]]),
        ('<record name="r"><field name="n" cell="编号"/></record>', "<table><tr><th>编号<td>A-1027<tr><th>产地<td>杭州</table>", "<ul><li>产地：杭州<li>货号：A-1027</ul>", [{"n": "A-1027"}]),
        ('<record name="r"><field name="n" xpath="//p[@id=\'k\']/@data-id"/></record>', '<p id="k" data-id="a1027x">Kettle</p>', '<p id="m" data-sku="a1027x">Kettle</p>', [{"n": "a1027x"}]),
        ('<record name="r"><field name="n" like="&lt;b>By&lt;/b>(*)&lt;/p>"/></record>', "<h1>T</h1><p><b>By</b>The news desk</p>", '<h1>T</h1><p><i>By</i><span class="who">The news desk</span></p>', [{"n": "The news desk"}]),
        ('<record name="r"><field name="tags" css=".tag" all="true"/></record>', MENU + '<a class="tag">green</a><a class="tag">spring</a>', MENU + '<p class="topics"><a>green</a><a>spring</a><a>loose</a></p>', [{"tags": ["green", "spring", "loose"]}]),
        ('<record name="r"><field name="m" css=".m"><remove css=".sig"/></field></record>', '<div class="m"><p>It keeps for a year.</p><p class="sig">Sent from my kettle</p></div>', '<div class="post"><p>It keeps for a year.</p><p class="foot">Sent from my kettle</p></div>', [{"m": "It keeps for a year."}]),
        ('<record name="r" css="li"><field name="p" css=".sale"><or css=".price"/></field></record>', '<li>Pot <b class="sale">£9.10</b><li>Cup <i class="price">£4.20</i>', '<li>Pot <b class="offer">£9.10</b><li>Cup <i class="cost">£4.20</i>', [{"p": "£4.20"}, {"p": "£9.10"}]),
        ('<record name="r" css="h3" until="h3"><field name="t" css=".t"/><field name="d" css=".d"/></record>', rows('<h3><b class="t">{0}</b></h3><p class="d">{1}</p>', *OLD), rows('<h4><b class="u">{0}</b></h4><p class="e">{1}</p>', *OLD), [{"t": t, "d": d} for t, d in OLD[::-1]]),
        ('<record name="r"><field name="n" css=".stars" attr="class" like="stars (*)" type="integer"><map from="Two" to="2"/><map from="Four" to="4"/></field></record>', '<h1>T</h1><p class="stars Four"></p>', '<h1>T</h1><p class="stars_v2 Four"></p>', [{"n": 4}]),
    ],
    ids=["sale", "decoy", "all rotated", "some rotated", "columns", "label", "xpath", "source", "all", "remove", "or", "until", "map"],
)  # fmt: skip
def test_it_finds_what_was_meant(filters, before, today, expected):
    proposal, found = one_page(filters, before, today)
    assert (proposal.failures, found) == ([], expected)


@pytest.mark.parametrize(
    "today",
    [
        SHOP.replace('<p class="price">£14.50</p>', ""),
        SHOP.replace('<p class="price">£14.50</p>', '<p class="a">£12.00</p><p class="b">£13.00</p>'),
    ],
    ids=["gone", "two alike"],
)
def test_it_does_not_guess(today):
    proposal, _ = one_page(PRICE, SHOP, today)
    assert (proposal.diff, [one.what for one in proposal.failures], proposal.refreshed) == (
        "",
        ['the field "price"'],
        [],
    )


def test_the_links_of_open_and_more_are_mended_with_the_fields_behind_them():
    filters = '<record name="r"><field name="p" css=".p" all="true"/><more css="a.next"/><open css="a.who"><field name="bio" css=".bio"/></open></record>'
    before = {"/": '<p class="p">First part</p><a class="who" href="/u">Profile</a><a class="next" href="/2">Next</a>', "/2": '<p class="p">Second part</p>', "/u": '<h1>Desk</h1><p class="bio">Writes on tea</p>'}  # fmt: skip
    today = {path: re.sub(r'class="(\w+)', r'class="new-\1', text) for path, text in before.items()}
    proposal, found = one_page(
        filters, before["/"], today["/"], **{one: (before[f"/{one}"], today[f"/{one}"]) for one in "2u"}
    )
    assert (proposal.failures, found) == ([], [{"p": ["First part", "Second part"], "bio": "Writes on tea"}])


def test_a_next_link_that_has_lost_its_name_is_found_by_auto():
    record = '<record name="r"><field name="p" css=".p"/></record>'
    page = '<p class="p">First part</p><div><b>1</b> <a {} href="?page=2">2</a> <a href="?page=3">3</a></div>'
    before, today = page.format('class="on"'), page.format("")
    proposal, _ = one_page(f'{record}<follow css="a.on" page="list"/>', before, today)
    assert '<follow auto="next" page="list"/>' in proposal.diff
    proposal, _ = one_page(f'{record}<follow auto="next" page="list"/>', before, today)
    assert (proposal.diff, proposal.failures) == ("", [])


def test_a_value_that_json_has_lost_is_named():
    proposal, _ = one_page(
        '<record name="r"><field name="a"/><field name="b"/></record>', '{"a": 1, "b": 2}', '{"a": 1}'
    )
    assert [one.what for one in proposal.failures] == ['the field "b"']


def test_two_prices_that_change_places_are_each_found_again():
    flats = [(name, 500 + n, 900 + n) for n, name in enumerate(["Old mill", "Sea view", "Top floor", "Garden flat"])]
    fields = '<field name="t" css=".n"/><field name="rent" css=".a" type="decimal"/><field name="deposit" css=".b" type="decimal"/>'
    before = rows('<tr class="f"><td class="n"><a href="/{1}">{0}</a><td class="a">${1}<td class="b">${2}', *flats)
    flats.append(("New loft", 640, 1200))
    today = rows('<div class="c"><h3><a href="/{1}">{0}</a></h3><p><b>${2}</b><b>${1}</b></p></div>', *flats)
    _, records = one_page(f'<record name="r" css=".f">{fields}</record>', f"<table>{before}</table>", today)
    assert sorted(tuple(one.values()) for one in records) == sorted(flats)
