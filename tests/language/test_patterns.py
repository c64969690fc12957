import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webant.errors import Unreadable
from webant.language import patterns
from webant.language.patterns import Like, Regex


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("((*) available)", "In stock (22 available)", ["22"]),
        ("<li*>(*)</li>", "<li a>1</li>\n<li>2\n3</li>", ["1", "2\n3"]),
        ("Price : (*)", "Price:12 EUR", ["12 EUR"]),
        ("(*) left", "3 left", ["3"]),
        ("a.*[c]", "xa.b[c]", ["a.b[c]"]),
        ("a(*)b(*)c", "a1b2c", ["1"]),
        ("a(*)z", "abc", []),
    ],
)
def test_like(pattern, text, found):
    assert list(Like(pattern).find(text)) == found


@given(st.lists(st.text("ab.", min_size=1, max_size=2), min_size=3, max_size=3), st.text("ab.\n", max_size=30))
def test_like_finds_what_its_regex_would(pieces, text):
    first, second, third = pieces
    regex = f"{re.escape(first)}.*?{re.escape(second)}(.*?){re.escape(third)}"
    expected = [found.strip() for found in re.findall(regex, text, re.DOTALL)]
    assert list(Like(f"{first}*{second}(*){third}").find(text)) == expected


def test_like_does_not_backtrack():
    assert not list(Like("a*" * 30 + "b").find("a" * 1_000_000))


def test_a_runaway_regex_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "REGEX_SECONDS", 0.05)
    with pytest.raises(Unreadable, match="ran for over"):
        list(Regex(r"(a|aa)+\1$").find("a" * 200 + "b"))
