"""What the tests of rendering share."""

import os

import pytest
from scrapy.settings import Settings

from tests.support.rules import rule
from webant.crawl.rendering.options import RenderOptions
from webant.errors import Mistake

ROWS = '<record name="r" css="#list > .x"><field name="text"/></record>'
_HELPERS = """const go = document.querySelector(".go");
const some = (name, first, count) => Array.from({length: count}, (_, n) => `${name} ${first + n}`);
const add = texts => texts.forEach(text => list.insertAdjacentHTML("beforeend", `<li class="x">${text}</li>`));
"""


@pytest.fixture
def chromium():
    try:
        return RenderOptions.of(Settings()).chromium
    except Mistake as mistake:
        if os.environ.get("WEBANT_TEST_NO_SKIP"):
            raise
        pytest.skip(str(mistake))


def rows(first, count, name="row"):
    return [f"{name} {number}" for number in range(first, first + count)]


def shell(script, body='<ul id="list"></ul>'):
    """A page whose script can `add` rows to its list."""
    return f"<!doctype html><style>li {{ height: 40px }}</style>{body}<script>{_HELPERS}{script}</script>"


def rendering(attributes, filters=ROWS, more="", **options):
    """A rule whose page `p` has these attributes, and is rendered if it has any."""
    attributes += ' render="true"' * (bool(attributes) and "render" not in attributes)
    return rule(filters, more, **options).replace('<page name="p"', f'<page name="p" {attributes}')
