"""Follows the jobs of a run to their end."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from webant.errors import Trouble
from webant.reasons import Reason
from webant.scrapyd.nodes import Unreachable
from webant.scrapyd.results import Result
from webant.scrapyd.sender import Job

PATIENCE = 120.0
"""How many seconds to wait while no node that has a job open answers."""
_OPEN = ("scheduled", "pending", "running", "unreachable")


def wait(jobs: Sequence[Job], patience: float = PATIENCE) -> None:
    """Update the jobs until they have ended. Once one has ended the run, only those still running are waited for."""
    heard, pause = time.monotonic(), 0.1
    with ThreadPoolExecutor(len(jobs)) as threads:
        while waiting := [job for job in jobs if job.state in _OPEN]:
            time.sleep(pause)
            pause = min(1.2 * pause, 2)
            list(threads.map(look, waiting))
            states = {job.state for job in jobs}
            has_ended = any(job.result and job.result.tells_the_end for job in jobs)
            if "running" in states or ("pending" in states and not has_ended):
                heard = time.monotonic()
            elif has_ended or time.monotonic() - heard > patience:
                return


def look(job: Job) -> None:
    """Ask the job's node what has become of it."""
    try:
        state = job.node.state(job.id)
        if state in _OPEN:
            job.state, job.fault = state, None
        elif result := job.node.result(job.id):
            job.state, job.fault, job.result = result.status, None, result
        else:
            cause = Reason("scrapyd.killed") if state else Reason("scrapyd.restarted")
            job.state, job.fault = "lost", Reason("scrapyd.no_result", cause=cause)
    except Trouble as trouble:
        job.state, job.fault = "unreachable" if isinstance(trouble, Unreachable) else "lost", Reason.of(trouble)


def verdict(jobs: Sequence[Job]) -> Result | None:
    """The result that speaks for the run: of those that tell its end, the worst, with the note on who published."""

    def weight(result: Result) -> tuple[int, ...]:
        notes = (result.report or {}).get("notes", ())
        return result.tells_the_end, result.report is not None, result.exit_code, len(notes)

    return max((job.result for job in jobs if job.result), key=weight, default=None)
