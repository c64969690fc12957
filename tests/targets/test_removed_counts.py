"""A real run says how many rows each file has lost."""

import pytest

from tests.support.publications import Desk
from webant.job.publish import counts

A, B, C, D = ({"id": key, "title": key.upper()} for key in "abcd")
LOOP = "<template>{% for one in records %}{{ one.id }}{% endfor %}</template>"
EACH = 'file="{{ title }}.txt"', "<template>{{ id }}</template>"


@pytest.mark.parametrize("publish", [('file="r.csv"', ""), ('file="r.txt"', LOOP), EACH])
def test_removed_rows_are_counted_whatever_is_added_changed_or_moved(tmp_path, monkeypatch, publish):
    monkeypatch.setattr(counts, "_KEYS_AT_ONCE", 2)
    desk = Desk(tmp_path, "")
    assert desk.publish([A, B, C], *publish).output.rows == {"deleted": 0}
    desk.publish([A], *publish, dry=True)
    later = [D, B | {"title": "New"}]
    assert [desk.publish(later, *publish).output.rows for _ in range(2)] == [{"deleted": 2}, {"deleted": 0}]


@pytest.mark.parametrize(("publish", "file"), [(('file="r.csv"', ""), "r.csv"), (EACH, "B.txt")])
def test_a_file_that_was_gone_already_loses_nothing(tmp_path, publish, file):
    desk = Desk(tmp_path, "")
    desk.publish([A, B], *publish)
    (tmp_path / file).unlink()
    assert desk.publish([A], *publish).output.rows == {"deleted": 0}
