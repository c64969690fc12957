"""Drafts from pages in memory. Every draft has been read as a rule and run on its page."""

import asyncio
import json
from datetime import date, datetime
from decimal import Decimal
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import rules
from webant.authoring.suggesting.pages import Pages
from webant.authoring.suggesting.proposal import Example
from webant.authoring.suggesting.suggestion import suggest
from webant.errors import Trouble
from webant.extraction.documents import Document
from webant.extraction.needs import Lack

SITE = "https://site.example/"
TEAS = ["Assam", "Ceylon Gold", "Darjeeling", "Earl Grey", "Genmaicha"]
MENU = "".join(f'<li><a href="/menu/{n}">A part of the site, number {n}</a></li>' for n in range(25))
STORY = "".join(
    f"<p>Paragraph {n} tells, at some length, how the leaves are picked, dried, rolled and packed.</p>"
    for n in range(9)
)


def framed(main):
    return f'<title>Shop</title><nav><ul>{MENU}</ul></nav><div>{main}</div><div class="sidebar"><ul>{MENU}</ul></div><footer><ul>{MENU}</ul></footer>'


def each(row, teas=TEAS):
    return "".join(row.format(n=n, tea=tea) for n, tea in enumerate(teas, 1))


def draft(body, *pairs, others=None, type="text/html", **examples):
    def document(url, text):
        return Document(url, text if isinstance(text, bytes) else text.encode(), type)

    async def fetch(needs):
        urls = [need.ask.url for need in needs]
        return [
            document(url, text) if (text := others.get(url.removeprefix(SITE))) else Lack("dead", "404") for url in urls
        ]

    given = [Example(*pair) for pair in (*pairs, *examples.items())]
    return asyncio.run(suggest(Pages(document(SITE, body), fetch if others else None), given, SITE, None))


def elsewhere(found, body):
    """The records that the draft's page gives for another document."""
    filters = found.text.partition("<page ")[2].partition(">")[2].partition("</page>")[0]
    return rules.records(filters.replace('page="list"', 'page="p"'), body)


SECOND = {"title": "Ceylon Gold", "url": SITE + "2"}
DAY = date(2026, 3, 2)
LISTS = {
    "cards": (
        each('<div class="card post-{n}00 css-1x{n}y3z"><a href="/{n}"><img src="/{n}.jpg"></a><h2><a href="/{n}">{tea}</a></h2><span class="price">£{n}.50</span><p class="stars Two"></p><button>Add</button><a href="/{n}">More</a></div>'),
        SECOND | {"image": SITE + "2.jpg", "price": Decimal("2.50"), "rating": 2},
    ),
    "grid": (
        "".join(f'<div class="row">{part}</div>' for part in (each('<div class="col-4"><a href="/{n}"><h3>{tea}</h3><p>${n}</p></a></div>').replace("</div><div", "</div>|<div").replace("|", "", 2).split("|", 1))).replace("|", ""),
        SECOND | {"price": 2},
    ),
    "headed table": (
        "<table><tr><th>Name<th>Picked on<th>Stock" + each('<tr class="row{n}"><td><a href="/{n}">{tea}</a><td>2 March 2026<td>{n}') + "</table>",
        {"name": "Ceylon Gold", "picked_on": DAY, "stock": 2, "url": SITE + "2"},
    ),
    "table headed by td": (
        "<table><tr><td>序号<td>标题<td>发布时间<td>产地" + each('<tr><td>{n}<td><a href="/{n}">{tea}</a><td>2026/03/0{n}<td>山{n}') + "<tr><td colspan=4>共 5 条</table>",
        SECOND | {"number": 2, "date": DAY, "产地": "山2"},
    ),
    "table without headers": (
        "<table>" + each('<tr><td>·<td><a href="/{n}">{tea}</a><td>[2026-03-0{n}]</tr><tr><td colspan=3><hr></tr>') + "</table>",
        SECOND | {"date": DAY},
    ),
    "two table rows each": (
        "<table>" + each('<tr class="thing"><td>{n}.<td class="title"><a href="/{n}">{tea}</a></tr><tr><td><td><span class="score">{n}0 points</span> by <a class="user" href="/u{n}">u{n}</a></tr><tr class="spacer"></tr>') + "</table>",
        SECOND | {"number": 2, "score": 20, "author": "u2"},
    ),
    "date after a link": ("<ul>" + each('<li><a href="/{n}">{tea}</a> (2026年3月{n}日)</li>') + "</ul>", SECOND | {"date": DAY}),
    "cut short": ("<ul>" + each('<li><span>2026-03-0{n}</span><a href="/{n}" title="{tea}">{tea:.5}...</a></li>') + "</ul>", SECOND | {"date": DAY}),
    "labels in one line": (
        each('<div class="item"><h3><a href="/{n}">{tea}</a></h3><p>作者：张{n} 来源：报{n} 点击：{n}0</p></div>'),
        SECOND | {"author": "张2", "source": "报2", "views": 20},
    ),
    "definitions": ("<dl>" + each('<dt><a href="/{n}">{tea}</a><dd>About {tea}') + "</dl>", SECOND | {"text": "About Ceylon Gold"}),
    "flat run": (
        each('<h3><a href="/{n}">{tea}</a></h3><p class="date">2026-03-0{n}</p><p>All about {tea}</p>'),
        SECOND | {"date": DAY, "text": "All about Ceylon Gold"},
    ),
    "lines": (each('<a href="/{n}">{tea}</a> - about {tea}<br>'), SECOND | {"text": "about Ceylon Gold"}),
    "folder": (
        '<pre><a href="?C=N">Name</a> <a href="?C=S">Size</a><hr><a href="../">../</a>\n' + each('<a href="/{n}">{tea}</a>   02-Mar-2026 10:0{n}   {n}00\n') + "</pre>",
        SECOND | {"modified": datetime(2026, 3, 2, 10, 2), "size": 200},
    ),
    "contents": (
        '<ul><li><a href="/1">Assam</a><ul><li><a href="/2">Ceylon Gold</a><li><a href="/3">C</a></ul><li><a href="/4">D</a><ul><li><a href="/5">E</a></ul></ul>',
        SECOND,
    ),
    "contents in two sections": (
        '<div class="toc"><ul>' + each('<li><a href="/{n}">{tea}</a>', TEAS[:3]) + '</ul></div><section><h2>More</h2><div class="toc"><ul><li><a href="/4">D</a><li><a href="/5">E</a></ul></div></section>',
        SECOND,
    ),
    "tags": (
        "".join(f'<div class="quote"><span class="text">Words about {tea}</span><span>by <small class="author">A{n}</small></span><div class="tags">Tags: ' + "".join(f'<a class="tag" href="/t{k}">t{k}</a>' for k in range(n)) + "</div></div>" for n, tea in enumerate(TEAS, 1)),
        {"text": "Words about Ceylon Gold", "author": "A2", "tags": ["t0", "t1"]},
    ),
    "beside a menu of the same build": (
        f'<table><tr><td><ul class="list">{MENU}</ul><td><ul class="list">' + each('<li><a href="/{n}">{tea}</a><span>2026-03-0{n}</span>') + "</ul></table>",
        SECOND | {"date": DAY},
    ),
    "posts": (
        each('<div class="post"><a class="author" href="/u{n}">U{n}</a><div class="by">2026-3-{n}</div><div class="body"><p>' + "Long words. " * 8 + "</p><p>{tea}</p></div></div>"),
        {"author": "U2", "date": DAY, "body": ("Long words. " * 8).strip() + "\nCeylon Gold"},
    ),
    "hashed classes": (
        each('<div class="Card_card__a1B2c"><a class="Card_title__9xYz1" href="/{n}">{tea}</a><span class="Card_price__Qq7_k">{n},50 €</span></div>'),
        SECOND | {"price": Decimal("2.50")},
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", LISTS)
def test_the_main_list_is_found_without_hints(kind):
    main, second = LISTS[kind]
    found = draft(framed(main))
    assert (len(found.records), found.records[1:2]) == (5, [second]), found.text
    assert "css-1x" not in found.text
    assert "a1B2c" not in found.text


def test_a_table_with_one_row_is_a_list():
    found = draft(framed("<table><thead><tr><th>User<th>Mail<tbody><tr><td>ann<td>a@site.example</table>"))
    assert elsewhere(found, "<table><thead><tr><th>User<th>Mail<tbody><tr><td>b<td>c<tr><td>d<td>e</table>") == [
        {"user": "b", "mail": "c"},
        {"user": "d", "mail": "e"},
    ]


def test_contents_have_all_their_levels_even_where_most_entries_are_on_one():
    parts = each('<li><a href="/s{n}">All that there is to say about {tea}</a>')
    chapters = "".join(f'<li><a href="/{n}">{n}</a><ul>{parts}</ul>' for n in range(3))
    assert len(draft(f"<ul>{chapters}</ul>").records) == 18


@pytest.mark.parametrize(("mark", "count"), [("/", 5), ("#", 1)])
def test_contents_beside_much_prose_are_the_list_if_they_lead_to_other_pages(mark, count):
    entries = each(f'<li><a href="{mark}{{n}}">{{tea}}</a>')
    assert len(draft(f'<h1>Tea</h1>{STORY}<ul class="toc">{entries}</ul>').records) == count


def test_a_row_without_its_link_keeps_its_title():
    found = draft("<ul>" + each('<li><a href="/{n}">{tea}</a>') + "<li><s>Sold out</s></ul>")
    assert found.records[-1] == {"title": "Sold out", "url": None}


def test_a_link_within_a_sentence_stays_in_it():
    found = draft("<dl>" + each('<dt>{tea}<dd>It is grown on the hills of <a href="/{n}">estate {n}</a>, and dried there for a long time.') + "</dl>")  # fmt: skip
    assert found.records[0] == {
        "title": "Assam",
        "text": "It is grown on the hills of estate 1, and dried there for a long time.",
    }


def test_a_column_with_a_header_is_kept_although_it_is_empty_here():
    assert draft("<table><tr><th>Name<th>Remark" + each("<tr><td>{tea}<td>")).records[0] == {
        "name": "Assam",
        "remark": None,
    }


def test_a_page_in_gbk():
    rows = each('<li><a href="/{n}">{tea}</a><span>2026-03-0{n}</span>', ["龙井茶上市", "普洱茶涨价", "铁观音丰收"])
    found = draft(f'<meta charset="gb2312"><ul>{rows}</ul><a href="/index_2.html">下一页</a>'.encode("gbk"))
    assert found.records[1] == {"title": "普洱茶涨价", "date": DAY, "url": SITE + "2"}
    assert '<follow auto="next" page="list"/>' in found.text


def test_a_type_that_one_row_outside_the_sample_breaks_is_dropped():
    cells = [f"<tr><td>t{n}<td>{'soon' if n == 298 else n}" for n in range(300)]
    found = draft("<table><tr><th>Name<th>Count" + "".join(cells))
    assert [record["count"] for record in found.records[297:299]] == ["297", "soon"]


def test_an_article_is_one_record_whatever_lists_it_has():
    (record,) = draft(framed(f"<article><h1>Picking tea</h1>{STORY}<ul><li>one<li>two<li>three</ul></article>")).records
    assert record["title"] == "Picking tea"
    assert record["text"].endswith("and packed.\none\ntwo\nthree")


@pytest.mark.parametrize(("body", "words"), [("", "--example"), ("<div id=app></div><script src=app.js></script>", "script"), ("<input type=password>", "login")])  # fmt: skip
def test_a_page_with_nothing_gets_a_message(body, words):
    with pytest.raises(Trouble, match=f"(?s)has no list, table or article.*{words}"):
        draft(body)


def test_the_next_chapter_of_a_manual_is_not_the_next_page():
    body = LISTS["definitions"][0] + '<a rel="next" href="/glossary">Next</a>'
    assert draft(body).proposal.next is None
    assert draft(body, others={"glossary": "<title>Other</title>" + body}).proposal.next is None
    assert draft(body, others={"glossary": body}).proposal.next.auto == "next"


def product(title, price, stock, category, stars, code, about="A fine tea from the hills, picked by hand.", seen=TEAS):
    others = each('<li><div class="pod"><p class="stars Three"></p><h3><a href="/{n}" title="{tea}">{tea}</a></h3><p class="price">£{n}.00</p><p class="instock">In stock</p></div></li>', seen)  # fmt: skip
    return (
        f'<title>{title} | Shop</title><ul class="breadcrumb"><li><a href="/">Home</a><li><a href="/c">{category}</a><li class="active">{title}</ul>'
        f'<article><div class="main"><h1>{title}</h1><p class="price">£{price}</p><p class="instock">In stock ({stock} available)</p><p class="stars {stars}"></p></div>'
        + (f'<div id="about"><h2>About</h2></div><p>{about}</p>' if about else "")
        + f"<table><tr><th>UPC<td>{code}<tr><th>Tax<td>£0.00<tr><th>Reviews<td>{stock % 3}</table><h2>Viewed</h2><ul>{others}</ul></article>"
    )


# Its title, price and rating are also those of a row below it, and its stock is also its rating.
FIRST = product("Darjeeling", "3.00", 3, "Black", "Three", "1234")
OTHER = product("Sencha No 5", "12.75", 19, "Green", "Five", "00a7", about="", seen=[])
VALUES = {
    "title": ("Darjeeling", "Sencha No 5"),
    "price": ("3", Decimal("12.75")),
    "cost": ("£3.00", "£12.75"),
    "stock": ("3", 19),
    "availability": ("In stock", "In stock"),
    "category": ("Black", "Green"),
    "rating": ("Three", "Five"),
    "stars": ("3", 5),
    "upc": ("1234", "00a7"),
    "reviews": ("0", 1),
    "description": ("A fine tea from the hills", None),
}


@pytest.mark.parametrize("one", VALUES)
def test_any_two_values_of_one_page_are_read_on_another(one):
    for other in VALUES.keys() - {one}:
        found = draft(FIRST, (one, VALUES[one][0]), (other, VALUES[other][0]))
        assert elsewhere(found, OTHER) == [{one: VALUES[one][1], other: VALUES[other][1], "url": rules.URL}], found.text


def test_a_single_related_product_is_not_taken_for_the_pages_own():
    page = product("Assam", "1.00", 2, "Black", "One", "u1", seen=["Ceylon"]).replace("Viewed", "Recently viewed")
    assert elsewhere(draft(page, state="In stock"), OTHER)[0]["state"] == "In stock"


def test_a_paragraph_is_not_selected_by_its_own_first_words():
    about = "Trade review: a fine tea from the hills, picked by hand and dried in the sun."
    found = draft(f'<h1>Tea</h1><div class="page"><h2>About</h2><p>{about}</p></div><p>x</p>', about=about)
    assert "Trade" not in found.text


def test_dated_rows_come_before_a_longer_menu_that_has_no_name():
    menu = "".join(f'<li><a href="/c{n}">栏目名称{n}</a>' for n in range(12))
    assert len(draft(f"<div><ul>{menu}</ul></div>{LISTS['date after a link'][0]}").records) == 5


def test_examples_in_a_row_give_all_rows_and_the_whole_title():
    found = draft(
        framed("<h1>Black teas</h1>" + LISTS["cut short"][0]), name="Assam", day="2026-03-01", kind="Black teas"
    )
    assert found.records[1] == {"name": "Ceylon Gold", "day": DAY, "kind": "Black teas", "url": SITE + "2"}


def test_an_example_in_the_loose_text_of_a_folder_listing():
    assert draft(LISTS["folder"][0], size="100").records[1] == {"size": 200, "url": SITE + "2"}


def test_the_first_words_of_a_text_stand_for_all_its_paragraphs():
    (record,) = draft(
        framed(f'<h1>Tea</h1><div class="story">{STORY}</div>'), text="Paragraph 0 tells, at some"
    ).records
    assert record["text"].count("Paragraph") == 9


def test_two_cards_come_before_long_menus():
    assert len(draft(framed(each('<div class="card"><h2><a href="/{n}">{tea}</a></h2><p>All that there is to say about {tea}, in a sentence of some length.</p></div>', TEAS[:2]))).records) == 2  # fmt: skip


def test_examples_choose_a_list_that_is_not_the_main_one():
    found = draft(LISTS["cards"][0] + "<aside><ul><li>Cups<li>Pots<li>Tins</ul></aside>", kind="Pots")
    assert found.records == [{"kind": "Cups"}, {"kind": "Pots"}, {"kind": "Tins"}]


def test_examples_in_a_fact_sheet_make_one_record():
    found = draft(
        "<ul><li><b>Colour</b> <i>red</i><li><b>Size</b> <i>big</i><li><b>Age</b> <i>old</i></ul>",
        colour="red",
        size="big",
    )
    assert found.records == [{"colour": "red", "size": "big", "url": SITE}]


def test_a_name_given_twice_in_one_record_is_a_list():
    found = draft(
        '<h1>Tea</h1><p><a class="tag">hot</a> <a class="tag">black</a> <a class="tag">dry</a>',
        ("t", "Tea"),
        ("tags", "black"),
        ("tags", "dry"),
    )
    assert found.records[0]["tags"] == ["hot", "black", "dry"]


DETAILS = {str(n): product(tea, f"{n}.50", n + 10, "Black", "One", f"u{n}") for n, tea in enumerate(TEAS, 1)}


@pytest.mark.parametrize("examples", [{"title": "Genmaicha", "upc": "u5"}, {"upc": "u5"}])
def test_an_example_may_be_on_a_rows_own_page(examples):
    found = draft(framed(LISTS["cards"][0]), others=DETAILS, **examples)
    assert [found.records[n]["upc"] for n in (0, 4)] == ["u1", "u5"]


def test_articles_behind_a_list_are_opened_without_hints():
    stories = {
        str(n): framed(f"<h1>{tea}</h1><div>{STORY}<p>The end of {tea}.</p></div>") for n, tea in enumerate(TEAS, 1)
    }
    found = draft(framed(LISTS["date after a link"][0]), others=stories)
    assert found.records[1]["text"].endswith("The end of Ceylon Gold.")


def test_an_example_that_is_not_there_is_named():
    found = draft(FIRST, title="DARJEELING", kind="Blakc", colour="purple")
    assert found.records[0]["title"] == "Darjeeling"
    assert 'kind="Blakc" was not found; did you mean "Black"?' in found.faults[0]
    assert 'colour="purple" was not found' in found.faults[1]


def test_json_csv_and_xml():
    rows = [
        {"id": n, "full name": tea, "maker": {"city": "Ely"}, "tags": ["a"], "at": f"2026-03-0{n}"}
        for n, tea in enumerate(TEAS, 1)
    ]
    body = json.dumps({"filters": [{"a": 1}], "data": {"rows": rows}, "links": {"next": "/?page=2"}})
    found = draft(body, type="application/json")
    assert found.records[1] == {"id": 2, "full_name": "Ceylon Gold", "maker_city": "Ely", "tags": ["a"], "at": DAY}
    assert '<follow json="links.next" page="list"/>' in found.text
    assert draft(body, type="application/json", tea="Assam").records[1] == {"tea": "Ceylon Gold"}
    assert draft("[1, 2]", type="application/json").records == [{"value": 1}, {"value": 2}]
    assert draft("Tea name,Price\nAssam,1.50\nCeylon,2\n", type="text/csv").records[1] == {
        "tea_name": "Ceylon",
        "price": 2,
    }
    feed = (
        "<rss><channel><title>x</title>"
        + each("<item><title>{tea}</title><link>/{n}</link></item>")
        + "</channel></rss>"
    )
    assert draft(feed, type="text/xml").records[1] == {"title": "Ceylon Gold", "link": SITE + "2"}


ODD = st.text(st.sampled_from("a中 {}%#'\"\\*()<&:：.,-1\x1b\u202e"), min_size=1, max_size=8)


@settings(max_examples=80)
@given(st.lists(ODD, min_size=4, max_size=4))
def test_whatever_a_page_says_the_rule_is_sound_and_safe_to_print(texts):
    header, name, label, value = map(escape, texts)
    rows = "".join(f'<tr class="{name}"><td><a href="/{n}">{value}x{n}</a><td>{label}: {n}' for n in range(3))
    found = draft(f"<table><tr><th>{header}<th>{label}{rows}</table>", type="text/html; charset=utf-8")
    assert len(found.records) == 3
    assert found.text.replace("\n", "").isprintable()
