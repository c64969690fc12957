import re
import tracemalloc
from decimal import Decimal
from urllib.parse import parse_qsl

import pytest
from ada_url import join_url
from hypothesis import given
from hypothesis import strategies as st

from webant.errors import Unreadable
from webant.values import urls
from webant.values.codec import from_json, pack, to_json, unpack
from webant.values.types import read_json

BASE = "http://a.example/x/y?z"


@pytest.mark.parametrize(
    ("href", "encoding", "url"),
    [
        ("\n ../b#top ", "utf-8", "http://a.example/b"),
        ("/中?q=中", "gbk", "http://a.example/%E4%B8%AD?q=%D6%D0"),
        ("?q=😀", "cp1252", "http://a.example/x/y?q=%26%23128512%3B"),
        ("\\b\\c", "utf-8", "http://a.example/b/c"),
        ("HTTP://B.Example:80", "utf-8", "http://b.example/"),
        ("//user:pass@b.example/a@b", "utf-8", "http://b.example/a@b"),
        ("http://[oops/", "utf-8", None),
        ("file:///etc/passwd", "utf-8", None),
        ("mailto:a@b.example", "utf-8", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, encoding, url):
    assert urls.fetchable(urls.resolve(BASE, href, encoding)) == url


def test_a_query_is_changed_in_place():
    changes = [("b", "x y"), ("c", None), ("d", "1"), ("d", "2")]
    assert urls.with_query("http://a/?/p&b=1&c=2&b=3&e", changes, "utf-8") == "http://a/?/p&b=x+y&e&d=1&d=2"


def test_comparing_ignores_order_spelling_and_named_parameters():
    ignored = re.compile("sid|jsessionid")
    assert urls.comparable("http://a/%7ep%e4;jsessionid=9?b=2&sid=1&a=1", ignored) == "http://a/~p%E4?a=1&b=2"
    assert urls.comparable("http://a/?t=2&t=1", None) != urls.comparable("http://a/?t=1&t=2", None)


@given(st.text(min_size=1), st.text())
def test_any_text_stays_one_query_value(name, text):
    query = urls.with_query("http://a/", [(name, text)], "utf-8").partition("?")[2]
    assert parse_qsl(query, keep_blank_values=True) == [(name, text)]


SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**62), 2**62)
    | st.text()
    | st.dates()
    | st.datetimes().map(lambda moment: moment.replace(fold=0))
)
VALUES = st.recursive(
    SCALARS | st.decimals(-(10**9), 10**9, places=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["date", "object", "a"]), inner),
)


@given(VALUES)
def test_packed_values_keep_their_types(value):
    assert repr(unpack(pack(value))) == repr(value)


def test_numbers_stay_exact():
    text = b"[0.10,123456789012345678901234567890]"
    assert from_json(text)[0] == Decimal("0.10")
    assert to_json(from_json(text)) == text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('callback_1({"a": 1});', {"a": 1}),
        (')]}\'\n{"a": NaN}', {"a": None}),
        (r'["\ud83d\ude00", "\ud83d", "\\ud83d"]', ["😀", "\ufffd", "\\ud83d"]),
        ('["line\nbreak"]', ["line\nbreak"]),
    ],
)
def test_json_as_sites_send_it(text, value):
    assert read_json(text) == value


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(Unreadable, match="nested"):
        read_json("[" * depth + "]" * depth)


@given(st.text("ab./?#%:", max_size=8), st.text("ab./?#%2e:\\ ", max_size=8))
def test_a_remembered_folder_resolves_as_the_page_would(path, href):
    base = join_url("http://a.example/", f"/x{path}")
    try:
        expected = join_url(base, href)
    except ValueError:
        expected = None
    assert urls.resolve(base, href) == expected


@pytest.mark.parametrize("write", [pack, to_json])
def test_short_json_takes_little_memory(write):
    tracemalloc.start()
    try:
        kept = [write({"id": number}) for number in range(1000)]
        assert tracemalloc.get_traced_memory()[0] < 200 * len(kept)
    finally:
        tracemalloc.stop()
