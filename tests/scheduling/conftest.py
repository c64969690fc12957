import os
import signal
import threading
from contextlib import suppress

import pytest

from tests.conftest import wait_until
from webant.scheduling.launches import History
from webant.scheduling.queue import Queue
from webant.scheduling.workspace import Workspace


@pytest.fixture
def workspace(job, monkeypatch):
    """The folder of `job`, as the current one. No launch outlives the test."""
    monkeypatch.chdir(job.folder)
    for name in os.environ.keys() - job.environment.keys():
        monkeypatch.delenv(name)
    made = Workspace(job.folder)
    made.rules.mkdir()
    yield made
    with suppress(Exception):
        for launch in reversed(History(made).open()):
            if launch.state == "queued":
                Queue(made).cancel(launch.id)
            else:
                wait_until(lambda launch=launch: History(made).launch(launch.id).pid)
                os.killpg(History(made).launch(launch.id).pid, signal.SIGKILL)


@pytest.fixture
def gate():
    """For a page that waits until the test lets it go."""
    event = threading.Event()
    yield event
    event.set()
