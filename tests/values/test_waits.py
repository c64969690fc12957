import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rules import NOW
from webant.values.waits import seconds_asked


@pytest.mark.parametrize(
    ("asked", "date", "seconds"),
    [
        (" 3 ", None, 3),
        ("1.5", None, 1.5),
        ("-4", None, 0),
        (None, None, 0),
        ("Mon, 15 Jun 2026 12:00:30 GMT", None, 30),
        ("Mon, 15 Jun 2026 12:00:30 GMT", "Mon, 15 Jun 2026 12:00:20 GMT", 10),
        ("Mon, 15 Jun 2026 11:00:00 GMT", None, 0),
    ],
)
def test_seconds_or_a_time(asked, date, seconds):
    assert seconds_asked(asked, date, NOW) == seconds


@given(st.text(), st.none() | st.text())
def test_any_header_gives_a_wait(asked, date):
    assert seconds_asked(asked, date, NOW) >= 0
