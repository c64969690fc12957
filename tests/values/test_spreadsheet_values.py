from datetime import UTC, datetime

import pytest

from webant.errors import Unreadable
from webant.values.locales import Conventions
from webant.values.types import READERS


@pytest.mark.parametrize(
    ("kind", "cell", "reason"),
    [("decimal", "#DIV/0!", "error"), ("integer", "Err:502", "error"), ("integer", "3.30106E+17", "lost digits")],
)
def test_what_a_spreadsheet_has_spoiled_is_no_number(kind, cell, reason):
    with pytest.raises(Unreadable, match=reason):
        READERS[kind](cell, Conventions(now=datetime(2024, 5, 1, tzinfo=UTC)))
