"""What the publishing layer does for a driver that it knows nothing of."""

import pytest

from tests.support.publications import Desk
from webant.errors import Trouble
from webant.job.publish import destinations
from webant.reasons import Reason
from webant.targets import driver

A, B = ({"id": key, "title": key.upper()} for key in "ab")
OWN = 'driver="own"'


@pytest.fixture
def plug_in(monkeypatch):
    class Own:
        live, compares, location = True, False, "somewhere"
        fault = None

        def __init__(self, destination):
            Own.sent, Own.removed = [], []

        def write(self, rows):
            if self.fault:
                raise self.fault
            Own.sent += [row.key["id"] for row in rows]
            return []

        def remove(self, keys):
            Own.removed += keys

        def finish(self):
            pass

        def close(self):
            raise RuntimeError("even here")

    for module in (destinations, driver):
        monkeypatch.setattr(module, "load_driver", lambda *_: Own)
    return Own


@pytest.fixture
def desk(tmp_path, plug_in, monkeypatch):
    monkeypatch.setattr("tests.support.publications.check_targets", lambda *_: None)
    return Desk(tmp_path, "mysql://me:hush@host/shop")


def test_a_target_that_cannot_compare_is_sent_only_news(desk, plug_in):
    desk.publish([A, B], OWN)
    edited = B | {"title": "New"}
    for options, sent in (({"dry": True}, []), ({}, ["b"]), ({}, []), ({"fresh": True}, ["a", "b"])):
        desk.publish([A, edited], OWN, **options)
        assert plug_in.sent == sent
    desk.publish([A], OWN)
    assert (plug_in.sent, plug_in.removed) == ([], [{"id": "b"}])


def test_a_crash_of_a_plug_in_is_trouble_and_loses_nothing(desk, plug_in):
    plug_in.fault = KeyError(desk.url)
    with pytest.raises(Trouble, match='"own" failed: KeyError') as caught:
        desk.publish([A], OWN)
    assert "hush" not in str(caught.value)
    plug_in.fault = None
    desk.publish([A], OWN)
    assert plug_in.sent == ["a"]


def test_the_plain_text_of_a_plug_in_becomes_a_reason_without_secrets(desk, plug_in):
    plug_in.fault = Trouble(f"{desk.url} is down")
    with pytest.raises(Trouble) as caught:
        desk.publish([A], OWN)
    assert "mysql://me@host/shop is down" in Reason.of(caught.value).text("zh")
    assert "hush" not in Reason.of(caught.value).stored()
