"""Watching and steering a job from another process."""

import time
from dataclasses import dataclass

from webant.errors import Trouble
from webant.job.folder import OpenJob
from webant.reasons import Reason
from webant.store.runs import StoredRun
from webant.store.tally import Tally

_STOP_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Status:
    job: str
    rule: str
    run: int
    status: str
    """running, paused, stopping, interrupted, complete, held or failed."""
    started: str
    finished: str | None
    exit_code: int | None
    visits: dict[str, int]
    records: int
    nodes: list[str]
    """Those at work on a store on a server."""
    is_undone: bool


def state_of(job: OpenJob) -> tuple[StoredRun, str]:
    """The last run as it is now, and its `Status.status`."""
    was_busy = job.is_busy()
    run = job.runs.last() or job.run
    return run, run.state(is_busy=was_busy or job.is_busy())


def status_of(job: OpenJob) -> Status:
    run, status = state_of(job)
    tally = Tally(job.db, run.id)
    head = (
        str(job.folder.path),
        job.invocation.file,
        run.id,
        status,
        run.started.isoformat(),
        run.finished,
        run.exit_code,
    )
    return Status(*head, tally.states(), tally.records(), job.nodes(), run.progress.fate == "undone")


def ask(job: OpenJob, wish: str | None, *, waits: bool = True) -> None:
    """Have the running job pause, go on (None) or stop. With `waits`, a stop is waited for."""
    if not job.is_busy():
        raise Trouble(Reason("job.not_running", path=job.folder.path))
    job.runs.set_wish(job.run, wish)
    deadline = time.monotonic() + _STOP_SECONDS
    while waits and wish == "stop" and job.is_busy():
        if time.monotonic() > deadline:
            raise Trouble(Reason("job.still_running", path=job.folder.path))
        time.sleep(0.05)
