from base64 import b64encode
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webant.extraction.contexts import context_note, mentions_in
from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.language.model import Category
from webant.sitewide.catalogue import learned_words
from webant.sitewide.catalogue.pages import Page, carried
from webant.sitewide.catalogue.sorter import Sorter

SITE, URL = "https://site.example/", "https://x.example/"


def category(name, words="", *children):
    return Category(0, name, words, children)


TREE = (
    category("Science", "research, laboratory, species", category("Physics", "quantum, particles, theory, 物理"), category("Computer science", "algorithms, theory")),
    category("Music", "The art of songs and of the orchestra."),
    category("Sport", "football, Fußball, футбол, 足球 篮球"),
    category("Drinks", "茶, café, Kaffee, ice-tea, beer"),
)  # fmt: skip


def link(text="X", url=URL):
    return f'<a href="{url}">{text}</a>'


def pages_of(site, weights=None):
    pages = {}
    for path, text in site.items():
        document = Document(SITE + path, text.encode(), "text/html; charset=utf-8")
        pages[document.url] = Page(document.url, mentions_in(context_note(Sheet(document.root, document, {}), None)))
    for page in pages.values():
        for one in page.mentions:
            if one.url in pages:
                page.leads_to.setdefault(pages[one.url], []).append(one)
    pages[SITE].start_weights = weights or {}
    return list(pages.values())


def entries(pages):
    return {one.url: one for one in Sorter(TREE, pages, lambda url: url.startswith(SITE)).entries()}


def chosen(site, weights=None):
    return entries(pages_of({"": site} if isinstance(site, str) else site, weights))[URL].category


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a particle accelerator", "Science/Physics"),
        ("research laboratories", "Science"),
        ("research on quantum dots", "Science/Physics"),
        ("science", "Science"),
        ("theory", "Science"),
        ("one SONG a day", "Music"),
        ("FootballWeekly", "Sport"),
        ("Frauenfussball", "Sport"),
        ("новости футбола", "Sport"),
        ("中国足球协会", "Sport"),
        ("高能物理研究所", "Science/Physics"),
        ("西湖龙井茶叶", "Drinks"),
        ("ＣＡＦＥ", "Drinks"),
        ("the one and the other", None),
        ("public transport", None),
        ("specifically", None),
        ("musicians", "Music"),
        ("全球动物", None),
        ("foot ball", "Sport"),
        ("foot-ball", "Sport"),
        ("icetea", "Drinks"),
        ("to be er, not", None),
        ("(football) songs", "Music"),
        ("（足球）物理", "Science/Physics"),
        ("(football)", "Sport"),
        ("", None),
    ],
)
def test_words_find_their_category(text, expected):
    assert chosen(link(text)) == expected


def test_nearer_context_weighs_more():
    def site(anchor="X", item="", label="Ours", heading="", title="", way="on"):
        return {"": link(way, "/p"), "p": f"<title>{title}</title><h2>{heading}</h2><ul><li>{label}<ul><li>{link(anchor)} {item}"}  # fmt: skip

    levels = ["anchor", "item", "label", "heading", "title", "way"]
    for place, near in enumerate(levels):
        assert chosen(site(**{near: "football"})) == "Sport"
        for far in levels[place + 1 :]:
            assert chosen(site(**{near: "football", far: "quantum"})) == "Sport"
            assert chosen(site(**{near: "quantum", far: "football"})) == "Science/Physics"


def test_a_parents_evidence_decides_between_others():
    assert chosen(f"<h2>Science</h2>{link('football quantum')}") == "Science/Physics"


def test_several_links_add_up():
    site = {"": link("football"), "a": link("quantum"), "b": link("particles")}
    assert chosen(site) == "Science/Physics"


def test_history_passes_cycles_and_pagers():
    site = {"": link("Music", "/1") + link("Sport", "/s"), "s": link("home", "/"), "9": link() + link("Sport", "/s")}
    site |= {str(n): link("next", f"/{n + 1}") + link("Football home", "/") for n in range(1, 9)}
    assert chosen(site) == "Music"


def test_a_starts_weight_is_history():
    assert chosen({"": link("on", "/a"), "a": link()}, {"Music": 0.5}) == "Music"
    assert chosen(link("football"), {"Music": 0.5}) == "Sport"
    assert chosen(link("football"), {"Sport": -5}) is None


def test_the_sites_name_counts_for_little():
    site = {path: f"<title>{path} - Science</title>{link('Y', f'https://y.example/{path}')}" for path in "abc"}
    site |= {"": f"<title>Science</title>{link('songs', '/d')}", "d": f"<title>Science</title>{link()}"}
    assert chosen(site) == "Music"


@pytest.mark.parametrize(
    "frame",
    [f"<footer>{link()}</footer>", f"<p>Hosted by {link()}</p>", link("Share", f"{URL}?u={quote(SITE, safe='')}PATH")],
)
def test_the_sites_frame_is_not_sorted_by_its_place(frame):
    found = entries(pages_of({path: f"<h1>Music</h1>{link(path, f'https://y.example/{path}')}{frame.replace('PATH', path)}" for path in ("", "a", "b")}))  # fmt: skip
    assert {one.category for url, one in found.items() if url.startswith(URL)} == {None}
    assert found["https://y.example/a"].category == "Music"


def test_a_footer_does_not_outvote_an_entry():
    site = {str(n): f"<h1>Music</h1><footer>{link('songs')}</footer>" for n in range(9)} | {"": link("football")}
    assert chosen(site) == "Sport"


def test_what_follows_the_subject_weighs_less():
    def weight(text):
        return entries(pages_of({"": link(text)}))[URL].weights["Sport"]

    assert weight("news of football") > weight("news with football") > weight("news (football)")


def listed(text, count):
    return "".join(f"<li>{link(text, f'https://y.example/{text}{n}')}" for n in range(count))


def test_words_are_learned_from_learned_words():
    site = listed("football league", 6) + listed("league referee", 6) + listed("songs", 20)
    assert chosen(f"{site}<li>{link('referee')}") == "Sport"
    assert chosen(f"{site}<li>{link('gardening')}") is None


def test_names_of_one_family_go_together():
    site = "".join(listed(f"fifa{name} football", 1) for name in ("cup", "news", "shop", "fans")) + listed("songs", 9)
    assert chosen(f"{site}<li>{link('fifaworld')}") == "Sport"


def test_a_large_site_learns_from_a_sample_in_any_order(monkeypatch):
    monkeypatch.setattr(learned_words, "_MOST_VOTERS", 30)
    pages = pages_of({"": listed("football league", 30), "a": listed("songs", 30), "b": listed("league", 9)})
    found = entries(pages)
    assert {found[f"https://y.example/league{n}"].category for n in range(9)} == {"Sport"}
    assert entries(pages[::-1]) == found


def test_words_are_learned_only_where_several_links_agree():
    others = listed("songs online", 9) + f"<li>{link('league online')}"
    assert chosen(listed("football league online", 4) + others) == "Sport"
    assert chosen(listed("football league online", 1) + others) is None


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"go?url={URL}", URL),
        (f"go?id=1&to={quote(URL + '?a=1&b=2', safe='')}&from=x", f"{URL}?a=1&b=2"),
        (f"go?{URL}?a=1&b=2", f"{URL}?a=1&b=2"),
        (f"out/{URL}", URL),
        (f"go/?url={b64encode(URL.encode()).decode()}", URL),
        ("go?url=aHR0c", None),
        ("go?url=javascript:alert(1)", None),
        ("search?q=http", None),
    ],
)
def test_a_redirector_stands_for_its_target(path, expected):
    assert carried(SITE + path) == expected
    assert list(entries(pages_of({"": link("X", SITE + path)}))) == [expected] * bool(expected)


WORDS = st.sampled_from(["quantum", "football", "songs", "research", "next"])
LINKS = st.lists(st.builds(link, WORDS, st.sampled_from(["/", "/a", "/b", "/c", URL, f"{URL}2"])), max_size=5)


@settings(max_examples=80)
@given(st.fixed_dictionaries(dict.fromkeys(("", "a", "b", "c"), LINKS.map("<br>".join))), st.randoms())
def test_the_order_of_the_pages_does_not_matter(site, chance):
    pages = pages_of(site)
    before = {url: one.weights for url, one in entries(pages).items()}
    chance.shuffle(pages)
    assert {url: one.weights for url, one in entries(pages).items()} == before
