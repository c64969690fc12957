"""Drafts for pages that are built as well-known kinds of site are."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.authoring.test_suggest import SITE, STORY, TEAS, draft, each, framed
from tests.authoring.test_suggest_command import run_as_printed

LATER = ["Keemun", "Lapsang", "Matcha", "Nilgiri", "Oolong"]
LINK = '<a href="/{n}">{tea}</a>'
SECOND = {"title": "Ceylon Gold", "url": SITE + "2"}
DATED = f"<li>{LINK}<span>2026-03-0{{n}}</span>"


def split_table(cell):
    head = "<tr><@ rowspan=2>Region<@ rowspan=2>Tea<@ colspan=2>Spring<@ colspan=2>Autumn<tr><@>Low<@>High<@>Low<@>High"
    rows = [f"<td>{tea}<td>{n - 2}<td>1{n}<td>2{n}<td>3{n}" for n, tea in enumerate(TEAS)]
    body = "<tr><td rowspan=3>India{}<tr>{}<tr>{}<tr><td rowspan=2>China{}<tr>{}".format(*rows)
    return f"<table>{head.replace('@', cell)}{body}</table>"


@pytest.mark.parametrize("cell", ["th", "td"])
def test_a_table_with_spans_and_a_header_of_two_rows(cell):
    page = framed(split_table(cell))
    records = draft(page).records
    assert [one["region"] for one in records] == ["India"] * 3 + ["China"] * 2
    assert records[1] == {"region": "India", "tea": "Ceylon Gold", "spring_low": -1, "spring_high": 11, "autumn_low": 21, "autumn_high": 31}  # fmt: skip
    assert [one["x"] for one in draft(page, tea="Assam", x="20").records] == [20, 21, 22, 23, 24]


ROWS = {
    "labels in small print": (
        '<li>[<a href="/c{n}">K{n}</a>] <a class="title" href="/{n}">{tea}</a><span class="info"><small>日期：</small>2026-03-0{n} <small>点击：</small>{n}7</span>',
        SECOND | {"category": "K2", "date": date(2026, 3, 2), "views": 27},
    ),
    "icons before the title": (
        '<li><a href="/{n}"><img src="/i.gif"></a><a href="javascript:;" onclick="menu()"></a><em>[<a href="/c{n}" onclick="a()">K{n}</a>]</em> <a href="/{n}" onclick="a()">{tea} is here</a>',
        SECOND | {"title": "Ceylon Gold is here", "category": "K2"},
    ),
    "a rank in the title's class": (
        f'<li><span class="title"><span class="rank">{{n}}.</span></span><span class="title">{LINK}</span><span class="age" title="2026-03-0{{n}}T10:00:00">{{n}} hours ago</span>',
        SECOND | {"rank": 2, "date": datetime.fromisoformat("2026-03-02T10:00:00")},
    ),
    "counts with their units": (
        f"<li><h3>{LINK}</h3><div><b>{{n}}</b> <i>votes</i></div><div><b>{{n}}0</b> <i>answers</i></div>",
        SECOND | {"votes": 2, "answers": 20},
    ),
    "read more": (
        f'<li><h2>{LINK}</h2><p class="summary">About {{tea}}. <a class="more-link" href="/{{n}}">Read on</a></p>',
        SECOND | {"summary": "About Ceylon Gold."},
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", ROWS)
def test_the_values_of_a_row(kind):
    row, second = ROWS[kind]
    found = draft(framed(f'<ul class="news">{each(row)}</ul>'))
    assert found.records[1] == second, found.text


def test_a_footnote_is_neither_a_value_nor_the_rows_link():
    rows = each('<tr><td>{tea}<sup><a href="#note{n}">[{n}]</a></sup><td>{n}')
    assert draft(f"<table><tr><th>Name<th>Stock{rows}</table>").records[0] == {"name": "Assam", "stock": 1}


def test_a_price_that_is_struck_out_is_not_the_price():
    row = f'<li class="tea"><h2>{LINK}</h2><span class="price">@</span>'
    plain, sale = "<bdi>£{n}.50</bdi>", "<del><bdi>£9.00</bdi></del> <ins><bdi>£{n}.50</bdi></ins>"
    page = "".join(row.replace("@", sale if n == 2 else plain).format(n=n, tea=tea) for n, tea in enumerate(TEAS, 1))
    assert draft(page).records[1] == SECOND | {"price": Decimal("2.50"), "former_price": 9}
    assert draft(page, price="1.50").records[1]["price"] == Decimal("2.50")


def test_values_behind_icons_stay_apart_where_one_is_left_out():
    place, pay, hours = (f'<li><i class="fa fa-{icon}"></i> {text}' for icon, text in (("map-marker", "Town {n}"), ("money", "€{n}0"), ("clock", "Shift {tea}")))  # fmt: skip
    rows = (f'<div class="job"><h3>{LINK}</h3><ul>{place}{pay * (n % 2)}{hours}</ul></div>'.format(n=n, tea=tea) for n, tea in enumerate(TEAS, 1))  # fmt: skip
    page = "".join(rows)
    assert draft(page).records[1] == SECOND | {"location": "Town 2", "price": None, "clock": "Shift Ceylon Gold"}
    assert [one["pay"] for one in draft(page, pay="€10").records] == ["€10", None, "€30", None, "€50"]


def test_a_small_number_is_found_beside_its_name():
    page = each('<div class="flat"><a href="/{n}">{tea}</a><small>{n} beds</small><b>2,000 €</b></div>')
    assert [one["beds"] for one in draft(page, beds="2").records] == [1, 2, 3, 4, 5]


def test_adverts_between_the_rows_are_left_out_with_a_note():
    row = f'<div class="result"><h2>{LINK}</h2><p>All about {{tea}}</p></div>'
    advert = row.replace('"result"', '"result result--ad"').format(n=9, tea="Buy now")
    found = draft(framed(advert + each(row)))
    assert [one["title"] for one in found.records] == TEAS
    assert "result--ad" in found.notes[0]
    assert len(draft(framed(each(row.replace('"result"', '"ad"')))).records) == 5


def test_cards_are_selected_by_their_own_class_and_not_by_the_grid():
    cards = each(f'<div class="col-4"><div class="card"><h3>{LINK}</h3><p>${{n}}</p></div></div>')
    assert draft(framed(f'<div class="row">{cards}</div>')).proposal.rows.css == ".card"


def test_a_longer_list_in_a_column_without_a_name_is_passed_over():
    side = "".join(f'<li><a href="/old/{n}">Something that was written long ago, part {n}</a>' for n in range(40))

    def page(heading, teas):
        rows = each(f'<div class="news"><h4>{LINK}</h4><small>By Ann {{n}}</small></div>', teas)
        return f'<div><ul class="a">{side}</ul></div><div>{heading}{rows}<a href="/page/2">Next</a></div>'

    assert len(draft(page("<h1>News</h1>", TEAS)).records) == 5
    assert len(draft(page("", TEAS), others={"page/2": page("", LATER)}).records) == 5


def test_a_pager_that_createpagehtml_draws_is_followed(job, serve):
    def page(number, teas):
        rows = each(DATED.replace("/{n}", f"/{number}-{{n}}.pdf"), teas)
        script = f'function createPageHTML(count, current) {{}} createPageHTML(2, {number}, "index", "htm");'
        return f'<ul class="news">{rows}</ul><script>{script}</script>'

    site = serve({"/": page(0, TEAS), "/index_1.htm": page(1, LATER)})
    job.command("suggest", site.url)
    assert [one["title"] for one in run_as_printed(job)] == TEAS + LATER
    assert "/index_2.htm" not in site.paths


@pytest.mark.parametrize(("pager", "notes"), [('<a href="javascript:go(2)">下一页</a>', 1), ("<button>Load more</button>", 1), ("<a>下一页</a>", 0)])  # fmt: skip
def test_a_pager_that_cannot_be_followed_gets_a_note(pager, notes):
    assert ["this page only" in one for one in draft(f"<ul>{each(DATED)}</ul>{pager}").notes] == [True] * notes


def test_an_article_goes_on_to_its_next_part_and_not_to_the_next_article():
    def follows(pager):
        return '<follow auto="next" page="item"/>' in draft(f"<h1>Tea</h1><article>{STORY}</article>{pager}").text

    assert follows('<p><b>1</b> <a href="?page=2">2</a>')
    assert follows('<p><a href="/coffee">Next</a> <a href="/water">Last</a>')
    assert not follows('<a rel="next" href="/coffee">Next</a>')


def test_a_feed_names_its_next_page():
    entries = each("<entry><title>{tea}</title><id>{n}</id></entry>")
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/2"/>{entries}</feed>'
    assert '<follow auto="next" page="list"/>' in draft(feed, type="application/atom+xml").text


def test_a_single_link_called_more_is_the_next_page():
    assert draft(f'<ul>{each(DATED)}</ul><a class="morelink" href="?p=2">More</a>').proposal.next.auto == "next"


@pytest.mark.parametrize(
    "body",
    [
        f'<table><tr><td><a href="/a">首页</a><td>|<td><a href="/b">新闻</a><td>|</table><div>{STORY}</div>',
        f'<div class="text">{STORY.replace("p>", "div>")}</div><ul>{each("<li>" + LINK, LATER * 3)}</ul>',
        f"<div>{STORY[:300]}</p><ul>{each('<li>You will taste a great deal of {tea}, day after day.', TEAS * 3)}</ul></div>",
    ],
    ids=["a menu in a table", "paragraphs as div", "points"],
)
def test_the_text_of_each_rows_page_is_read_and_nothing_of_its_frame(body):
    others = {str(n): f"<title>{n}</title>{body.replace('leaves', f'leaves {n}')}" for n in range(1, 6)}
    assert list(draft(f'<ul class="news">{each(DATED)}</ul>', others=others).proposal.opened) == ["text"]
