"""Fires the schedules of a workspace and moves its queue on. Any number of these may work on one folder."""

import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from webant.errors import Mistake, Trouble
from webant.reasons import Reason, for_terminal
from webant.scheduling.alerts import send_alerts
from webant.scheduling.ledger import now
from webant.scheduling.queue import Queue
from webant.scheduling.schedules import Schedules
from webant.scheduling.workspace import Workspace, is_locked

_PAUSE = 1.0


def is_scheduling(workspace: Workspace) -> bool:
    """Whether some process fires this workspace's schedules."""
    return workspace.private(only_looks=True).exists() and is_locked(_sign(workspace))


def _sign(workspace: Workspace) -> FileLock:
    return FileLock(workspace.private() / "scheduler.lock", thread_local=False)


@contextmanager
def scheduling(workspace: Workspace) -> Iterator[None]:
    """In threads, for as long as the block lasts. The runs that have begun go on after it."""
    sign, is_over, queue = _sign(workspace), threading.Event(), Queue(workspace)

    def tick() -> None:
        if not sign.is_locked:
            with suppress(Timeout):
                sign.acquire(timeout=0)
        # First, so that a run which died with the machine does not cost its schedule the missed turn.
        queue.advance()
        if Schedules(workspace).fire(now()):
            queue.advance()

    # A webhook that does not answer must hold up neither a schedule nor the end.
    threading.Thread(target=_repeat, args=(lambda: send_alerts(workspace), is_over), daemon=True).start()
    ticking = threading.Thread(target=_repeat, args=(tick, is_over), daemon=True)
    ticking.start()
    try:
        yield
    finally:
        is_over.set()
        ticking.join()
        sign.release(force=True)


def _repeat(step: Callable[[], None], is_over: threading.Event) -> None:
    """A fault, such as a full disk, may pass. It is told once."""
    told = None
    while not is_over.is_set():
        try:
            step()
            told = None
        except Exception as error:
            said = Reason.of(error) if isinstance(error, Mistake | Trouble | OSError) else traceback.format_exc()
            if said != told:
                told = said
                print(for_terminal(Reason("schedule.held_up", cause=said)), file=sys.stderr, flush=True)
        is_over.wait(_PAUSE)
