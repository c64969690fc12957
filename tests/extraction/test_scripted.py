import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import URL, records
from webant.extraction.documents import Document
from webant.extraction.scripted import script_hint

DATA = {"items": [{"name": '茶 }; "x"', "price": 3}], "total": 1}
TEXT = json.dumps(DATA)
PROSE = "<p>" + "Words that a reader sees. " * 20 + "</p>"


def hint(body):
    return script_hint(Document(URL, body.encode(), "text/html; charset=utf-8"))


def read_with(embedded, body):
    filters = f'{embedded.field}<record name="r"><field name="v" from="_data" json="{{all: @}}" type="json"/></record>'
    return records(filters, body)[0]["v"]["all"]


@pytest.mark.parametrize(
    "script",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{TEXT}</script>',
        f'<script type="application/ld+json">{TEXT}</script>',
        f'<script type="application/ld+json">{{"a": 1}}</script><script type="application/ld+json">{TEXT}</script>',
        f"<script>go()</script><script>window.__INITIAL_STATE__ = {TEXT};</script>",
        f"<script>var metadata = {{}}; var data={TEXT}\nfunction go() {{ return {{}}; }}</script>",
        f"<script>window['state'] = {TEXT}</script>",
        f"<script>window.$S = JSON.parse({json.dumps(TEXT)}); go({{}})</script>",
    ],
)
def test_the_field_that_it_proposes_reads_the_json(script):
    found = hint(PROSE + script)
    assert found.sign is None
    assert read_with(found.embedded[0], PROSE + script) == DATA
    assert found.embedded[0].field in found.message


@given(st.lists(st.text(' {}[]";\\a=', max_size=8), min_size=1), st.sampled_from(["", ";", "; f({a: [1]});", "\nx={}"]))
def test_no_text_in_the_json_misleads_the_pattern(texts, after):
    data = {"a long enough name": texts}
    body = f"<script>var state = {json.dumps(data)}{after}</script>"
    assert read_with(hint(body).embedded[0], body) == data


@pytest.mark.parametrize(
    ("body", "sign"),
    [
        (f'{PROSE}<div id="app">加载中...</div><script src="/app.js"></script>', "#app is empty"),
        ('<h1>Shop</h1><script>fetch("/items")</script>', "hardly any text"),
        (f'{PROSE}<li v-for="one in all">{{{{ one }}}}</li><script src="vue.js"></script>', "templates"),
        (f'{PROSE}<ul id="list"></ul><script>$.get("/a", rows => $("#list").html(rows))</script>', "#list is empty"),
        (f'{PROSE}<table><tbody> </tbody></table><script src="grid.js"></script>', "<tbody> is empty"),
    ],
)
def test_a_shell_points_to_render(body, sign):
    assert sign in hint(body).sign
    assert 'render="true"' in hint(body).message


@pytest.mark.parametrize(
    "body",
    [
        "<p>Nothing found.</p>",
        '<p>Nothing found.</p><script src="https://hm.baidu.com/hm.js?1"></script>',
        f'<div id="app">{PROSE}</div><div id="modal"></div><script src="/site.js"></script>',
        TEXT,
    ],
)
def test_an_ordinary_page_gets_no_hint(body):
    assert hint(body) is None
