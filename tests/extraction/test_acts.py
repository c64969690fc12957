"""Which links act, by their addresses and by their markup."""

from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import MARKS, faults, read, rule
from webant.extraction.acts import Act, act_of
from webant.extraction.results import Extracted
from webant.extraction.verbs import DESTROYING, DOUBTFUL, SURE
from webant.values import urls

COOKIE = '<header name="Cookie" value="id=1"/>'
MISJUDGED = {
    "/index.php?title=Special:UserLogout&returnto=Tea",
    "/wiki/Special:MovePage/Tea",
    "/flag/flag/bookmark/14?destination=node/14&token=Zk3vQ0c1n8XyJ2mB7rT5wL9aH4sD6fG",
    "/job/site/build?delay=0sec",
    "/cart/change?line=1&quantity=0",
    "/sql.php?db=shop&table=t&sql_query=DROP+TABLE+t&token=5d41402abc4b2a76b9719d911017c592",
    "/admin.php?p=/Content/mod/id/5/field/status/value/0",
    "/help/account/sign-out",
    "/api/rest/v1/users/delete.html",
}
verbs, numbers = st.sampled_from(sorted(SURE | DOUBTFUL)), st.integers(1, 10**9)


def act(path, **options):
    return act_of(urls.absolute(f"https://a.example{path}"), **options)


def test_the_addresses_of_real_applications():
    lines = Path(__file__).with_name("acts.txt").read_text(encoding="utf-8").splitlines()
    labelled = [line.split() for line in lines if not line.startswith("#")]
    assert {path for label, _, path in labelled if bool(act(path)) != (label == "acts")} == MISJUDGED


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((path, Act.SIGNS_OUT) for path in ("/Sign-Out/", "/logoff.jsf", "/?logout", "/a?x=1;do=log_out", "/退出")),
        *((path, Act.NAMES_AN_ACTION) for path in ("/blog/5/delete", "/files/delete/a.pdf", "/a?editwidget=text")),
        *((path, Act.HAS_A_TOKEN) for path in ("/a?_wpnonce=9f2c41", "/a?do=frob&token=9f2c41ab")),
        *((path, None) for path in ("/a?sectok=", "/block?nonce=12", "/a?annonce=tea-pot", "/a?modify_date=2026")),
        *((path, None) for path in ("/2026/03/edit/", "/admin/vote/list", "/pin/7", "/a?action=list&token=9f2c41ab")),
    ],
)
def test_the_evidence(path, expected):
    assert act(path) is expected


def test_only_the_web_acts():
    assert [act_of(f"{start}/7/delete") for start in ("ftp://a.example", "file://")] == [None, None]


@given(st.sampled_from(sorted(DESTROYING)), numbers, st.sampled_from([str.lower, str.upper, str.title]))
def test_a_verb_that_destroys_acts_however_it_is_spelt(verb, number, case):
    for word in (case(verb), "".join(f"%{byte:02x}" for byte in verb.encode()), quote(verb, encoding="gbk")):
        shapes = (f"/tea/{number}/{word}", f"/tea/{word}/{number}", f"/tea_{word}.asp?id={number}", f"/?act={word}")
        assert [act(path) for path in shapes] == [Act.NAMES_AN_ACTION] * 4


@given(verbs, numbers)
def test_a_verb_in_a_title_a_search_or_a_file_name_is_read(verb, number):
    shapes = (f"/how-to-{verb}-a-file", f"/wiki/{verb}", f"/?q={verb}&id={number}", f"/admin/{number}/{verb}.png")
    assert [act(path) for path in shapes] == [None] * 4


@given(st.text("/?&=;.%-_aeltd1删", max_size=40))
def test_a_nonce_marks_any_address_unless_tokens_do_not_count(rest):
    path = f"/tea.php?x={quote(rest)}"
    assert act(f"{path}&_wpnonce=9f2c41ab")
    assert act(f"{path}&_wpnonce=9f2c41ab", with_tokens=False) is act(path, with_tokens=False)


def marked(body, filters='<follow page="p"/>', more=COOKIE):
    return [link.ask.url.rpartition("/")[2] for link in read(filters, body, more=more).links if link.ask.is_marked]


@pytest.mark.parametrize(
    "link",
    [
        '<a href="7" data-method="delete">x</a>',
        '<a href="7" data-turbo-method="post">x</a>',
        '<a href="7" data-confirm="Sure?">x</a>',
        '<a href="7" class="ajax-get confirm">x</a>',
        """<a href="7" onclick="return window.confirm('Sure?')">x</a>""",
        """<a href="javascript:if(confirm('Sure?'))location='7'">x</a>""",
        """<button onclick="showConfirm('Sure?') && (location.href='7')">x</button>""",
        '<a href="7">[删除]</a>',
        '<a href="7"><img src="bin.png" alt="Delete"></a>',
    ],
)
def test_markup_marks_a_link_of_a_rule_that_is_signed_in(link):
    body = f'{link}<a href="8" data-method="get">How to delete</a><a href="/wiki/Delete">Delete</a>'
    assert marked(body) == ["7"]
    assert marked(body, more="") == []


@given(
    st.permutations(
        [
            '<a href="7">x</a>',
            '<a href="./7" data-confirm>x</a>',
            '<a href="8">x</a>',
            '<a href="8" data-method="put" data-confirm>x</a>',
        ]
    )
)
def test_a_question_marks_the_url_and_a_method_only_its_own_link(links):
    assert marked("".join(links)) == marked("".join(links), '<follow css="a::attr(href)" page="p"/>') == ["7"]


def test_markup_inside_json():
    filters = '<field name="rows"/><follow from="rows" css="a" page="p"/>'
    assert marked('{"rows": "<a href=7 data-confirm>x</a><a href=8>x</a>"}', filters) == ["7"]


def test_forms_that_delete():
    body = """<form method=post action=7><input type=hidden name=_method value=DELETE></form>
        <form method=post action=8 onsubmit="return confirm('Sure?')"><input></form><form method=post action=9><input></form>"""
    assert marked(body, '<follow form="form" page="p"/>') == ["7", "8"]


def test_acts_on_a_field_needs_a_download():
    (fault,) = faults(rule(MARKS.replace('name="text"', 'name="text" acts="true"')))
    assert "acts is for downloads" in fault


def test_marks_and_leave_are_stored_with_the_results():
    body = '<a href="7" data-confirm>x</a><a href="8">x</a>'
    links = (extracted := read('<follow page="p" acts="true"/>', body, more=COOKIE)).links
    assert [(link.ask.may_act, link.ask.is_marked) for link in links] == [(True, True), (True, False)]
    assert Extracted.unpacked(extracted.packed()).links == links
