"""A job's history: the runs in its store, and the launches that led to none there."""

from dataclasses import dataclass
from datetime import datetime

from webant.console.jobs.state import figures_of, state_of_launch
from webant.job.folder import OpenJob
from webant.job.report.history import Figures, remembered
from webant.scheduling.launches import FAILURES, Launch

SHOWN = 30


@dataclass(frozen=True, slots=True)
class Past:
    run: int | None
    started: datetime
    state: str
    figures: Figures | None
    launch: Launch | None
    """The last that worked on it."""


def history_of(job: OpenJob | None, last: Past | None, launches: list[Launch]) -> list[Past]:
    """The newest first. `last` is the store's last run as it stands now."""
    past = []
    if job and last:
        known = remembered(job.folder.path)
        local = [one for one in launches if one.started and not one.order.node]
        for run in job.runs.latest(SHOWN):
            # A run's start is cut to whole seconds, and a folder that was deleted counts its runs anew.
            own = (one for one in local if not one.ended or one.ended >= run.started)
            launch = next((one for one in own if _run_of(one, last) == run.id), None)
            state, figures = run.state(is_busy=False), known.get((run.id, run.started.isoformat()))
            if run.id == last.run:
                state, figures = last.state, last.figures
            past.append(Past(run.id, run.started, state, figures, launch))
    for one in launches:
        started = one.started or one.queued
        if one.order.node and one.state not in ("queued", "cancelled"):
            state = state_of_launch(one)
            past.append(Past(one.figures.run if one.figures else None, started, state, figures_of(one), one))
        elif one.state in FAILURES and not one.figures and all(one is not other.launch for other in past):
            past.append(Past(None, started, "interrupted" if one.state == "killed" else "unstarted", None, one))
    return sorted(past, key=lambda one: one.started, reverse=True)[:SHOWN]


def _run_of(launch: Launch, last: Past) -> int | None:
    if launch.figures:
        return launch.figures.run
    is_since = launch.started is not None and last.started >= launch.started.replace(microsecond=0)
    is_open = last.state not in ("complete", "held", "failed")
    return last.run if launch.state in ("running", "killed") and (is_open or is_since) else None
