import json
from base64 import b64encode
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.authoring.redesigns import rule_of, saved
from tests.support.site import reply
from webant.authoring.saved_pages.differences import differences
from webant.authoring.saved_pages.replay import accept, replay
from webant.authoring.saved_pages.scrubber import Scrubber, mask
from webant.errors import Mistake
from webant.job.inputs.saved_folder import _line_ends, _with_line_ends, write_page
from webant.job.inputs.saved_page import Results
from webant.language.reader import read_rule

RULE = rule_of(
    '<page name="list"><record name="r" css="li" key="id"><field name="id" attr="id"/><field name="t" css="b"/></record></page>'
)
PAGE = '<li id="a"><b>One</b><i>1</i>\n<li id="b"><b>Two</b><i>2</i>'


@pytest.fixture
def file(tmp_path):
    return write_page(tmp_path / "r.pages", saved(RULE, {"/": PAGE}, {"/": "list"})[0])


def test_a_signed_in_page_is_saved_without_its_secrets(job, serve):
    password, cookie, token = "p@ss wörd/77", "c00kie5ess10n9911", "f0rmT0ken8842aa"
    told = [password, quote(password), b64encode(f"me:{password}".encode()).decode(), password.encode().hex()]
    page = f'<h1>{" ".join(told)}</h1><form method="post" action="/more?k={cookie}"><input name="csrf_token" value="{token}"></form>'
    site = serve({"/": reply(page, Set_Cookie=f"s={cookie}"), "*": "<p>Behind the form</p>"})
    rule = """<rule version="1" name="r"><param name="site"/><param name="password" type="secret"/>
      <login type="basic" user="me" password="{{ password }}"/><start url="{{ site }}" page="p"/><page name="p">
      <record name="r"><field name="t" css="h1"/><open form="form"><field name="u" css="p"/></open></record></page></rule>"""
    (job.folder / "r.xml").write_text(rule)
    for _ in range(2):
        job.command("try", "r.xml", site.url, f"site={site.url}", f"password={password}", "--save")
    files = list((job.folder / "r.pages").iterdir())
    stored = "".join(one.read_text() for one in files)
    assert len(files) == 3
    assert [one for one in (*told, cookie, token, str(job.folder)) if one in stored] == []
    assert '"u": "Behind the form"' in stored
    site.hits.clear()
    assert "1 of 1" in job.command("test", "r.xml")
    assert site.hits == []


def test_the_command_shows_each_field_and_accepts(job, file):
    (job.folder / "r.xml").write_text(RULE.replace('css="b"', 'css="i"'))
    assert 'r b: t: expected "Two", found "2"' in job.command("test", "r.xml", code=1)
    job.command("test", "r.xml", "--accept")
    job.command("test", "r.xml", "--json")
    assert json.loads(job.stdout)["passed"]
    (job.folder / "bare.xml").write_text(RULE)
    assert "has no saved pages" in job.command("test", "bare.xml", code=2)


def test_a_page_that_gives_nothing_is_not_accepted(file):
    before = file.read_bytes()
    assert not accept(read_rule(RULE.replace('"li"', '"dd"'), needs_publish=False), file.parent)[0].passed
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1,', '"format": 1', "line 3, column 3: this is not JSON"),
        ('"format": 1', '"format": 2', "format 2"),
        ('"file": "', '"file": "../', "not the plain name"),
        ('"file": "', '"file": "x', "is missing"),
        ('"One"', "1e999999999", "no number"),
        ('"One"', "[" * 5000 + "]" * 5000, "nested"),
        ('"records": [', '"records": [3,', "where an object"),
        ('"read_at": "', '"read_at": "x', "not a time"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_named(file, old, new, message):
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(Mistake, match=message):
        replay(read_rule(RULE, needs_publish=False), file.parent)


def test_a_link_out_of_the_folder_is_not_followed(file, tmp_path):
    body = next(file.parent.glob("*.html"))
    body.symlink_to(body.rename(tmp_path / "outside.html"))
    with pytest.raises(Mistake, match="symbolic link"):
        replay(read_rule(RULE, needs_publish=False), file.parent)


@given(st.lists(st.sampled_from([b"a", b"\n", b"\r\n"])).map(b"".join), st.sampled_from([b"\n", b"\r\n"]))
def test_line_ends_come_back_as_they_were(body, end):
    assert _with_line_ends(body.replace(b"\r\n", b"\n").replace(b"\n", end), _line_ends(body)) == body


@given(st.lists(st.integers(0, 10**6), min_size=1, unique=True), st.data(), st.booleans())
def test_one_missing_row_is_one_difference(numbers, data, has_key):
    rows = [{"record": "r", "fields": {"n": n, "same": 1}, **({"key": {"n": n}} if has_key else {})} for n in numbers]
    lost = data.draw(st.sampled_from(rows))
    found = differences(Results(rows), Results([one for one in rows if one is not lost]))
    assert [(one.kind, one.expected) for one in found] == [("missing", lost["fields"])]


def test_a_page_built_by_script_is_explained_and_not_saved(job):
    data = json.dumps({"teas": [{"name": f"Tea number {n}", "price": n} for n in range(20)]})
    (job.folder / "app.html").write_text(
        f'<div id="app"></div><script src="app.js"></script><script>window.state = {data};</script>'
    )
    (job.folder / "r.xml").write_text(RULE)
    assert "embedded JSON" in job.command("try", "r.xml", "app.html", "--save", code=1)
    assert not (job.folder / "r.pages").exists()
    job.command("try", "r.xml", "app.html", "--json")
    assert json.loads(job.stdout)["script"]["embedded"]


@pytest.mark.parametrize("written", [r"hunt\u0065r-42x", r"\u0068unter\u002D\u00342x", "hu&#110;ter-42%78"])
def test_a_secret_is_hidden_with_any_of_its_letters_escaped(written):
    scrubber = Scrubber({"password": "hunter-42x"}, {}, is_signed_in=True)
    assert scrubber.scrub(f'{{"echo": "{written}"}}') == f'{{"echo": "{mask("password")}"}}'
