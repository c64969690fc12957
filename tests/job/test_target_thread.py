import threading

from tests.conftest import wait_until
from webant.job.publish import target_thread
from webant.job.publish.target_thread import TargetThread
from webant.targets.driver import Row


def test_the_rows_on_their_way_are_bounded_distinct_and_leave_in_full_batches(monkeypatch):
    monkeypatch.setattr(target_thread, "MOST_BYTES", 251 * 2000)
    gate, batches, trips = threading.Event(), [], []
    carrier = TargetThread(lambda rows: batches.append(len(rows)) or (gate.wait(60) and []), lambda: False)
    rows = [Row(None, str(number), b"x" * 1000) for number in range(1000)]
    for row in rows:
        carrier.send(carrier.with_room([row]))
        assert carrier.with_room([row]) == []
        wait_until(lambda: batches)
    gate.set()
    wait_until(lambda: trips.extend(carrier.ended()) or sum(len(trip.taken) for trip in trips) == 251)
    assert [size for size in batches if size] == [1, 100, 100, 50]
    assert carrier.with_room(rows) == rows[:251]
    carrier.close(lambda: None)
