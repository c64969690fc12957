"""How `webant schedule` shows schedules and their runs."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from webant.cli.arguments import AsJson, print_json
from webant.cli.safe_text import plain, print_entries

if TYPE_CHECKING:
    from webant.scheduling.launches import Launch
    from webant.scheduling.schedules import Schedule
    from webant.scheduling.workspace import Workspace

Name = Annotated[str, typer.Argument(metavar="SCHEDULE", help="A schedule's name.")]
_IDLE = "nothing is running to fire the schedules; start webant serve, or webant schedule serve, in this folder"


def here() -> "Workspace":
    from webant.scheduling.workspace import Workspace

    return Workspace(Path.cwd())


def list_(as_json: AsJson = False) -> None:
    """List the schedules, with their next and last runs."""
    from webant.scheduling.launches import History
    from webant.scheduling.queue import Queue
    from webant.scheduling.scheduler import is_scheduling
    from webant.scheduling.schedules import Schedules
    from webant.scheduling.trust import obstacle

    workspace = here()
    Queue(workspace).close_deserted()
    rows = [
        (one, next(iter(History(workspace).of_schedule(one.id, 1)), None), obstacle(workspace, one.order))
        for one in Schedules(workspace).all()
    ]
    if as_json:
        listed = [
            {"name": one.name, "order": one.order, "timing": one.timing, "webhook": one.webhook}
            | {"paused": not one.due, "next": one.due, "last": last, "fault": fault and str(fault)}
            | {"held_up": bool(last and one.is_held_up_by(last))}
            for one, last, fault in rows
        ]
        print_json({"schedules": listed, "cap": Queue(workspace).cap(), "scheduling": is_scheduling(workspace)})
        return
    for one, last, fault in rows:
        print(_line(one))
        job = f"{one.order.job}, of the rule {one.order.rule}" + f", on the node {one.order.node}" * bool(
            one.order.node
        )
        faults = str(fault or "").splitlines()
        if last and one.is_held_up_by(last):
            faults.append("it passes its turns until this run is over; if a run hangs, end it with webant stop")
        print_entries({"job": [job], "last": _told(last) if last else ["none yet"], "fault": faults})
    if not rows:
        print("there is no schedule in this folder; add one with: webant schedule add RULE --daily 03:00")
    elif any(one.due for one, _, _ in rows):
        _warn_if_idle()


def history(
    name: Name,
    most: Annotated[int, typer.Option("--limit", metavar="N", min=1, max=500, help="How many runs.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List a schedule's runs, the newest first."""
    from webant.scheduling.launches import History
    from webant.scheduling.queue import Queue
    from webant.scheduling.schedules import Schedules

    Queue(here()).close_deserted()
    launches = History(here()).of_schedule(Schedules(here()).named(name).id, most)
    if as_json:
        print_json({"launches": launches})
        return
    for launch in launches:
        print_launch(launch)
    if not launches:
        print(f"{name} has not run yet")


def print_launch(launch: "Launch") -> None:
    print("\n  ".join(map(plain, _told(launch))))


def tell(schedule: "Schedule") -> None:
    print(_line(schedule), flush=True)
    if schedule.due:
        _warn_if_idle()


def _warn_if_idle() -> None:
    from webant.scheduling.scheduler import is_scheduling

    sys.stdout.flush()
    if not is_scheduling(here()):
        print(_IDLE, file=sys.stderr)


def _line(schedule: "Schedule") -> str:
    return f"{schedule.name}: {schedule.timing}; {f'next at {_local(schedule.due)}' if schedule.due else 'paused'}"


def _told(launch: "Launch") -> list[str]:
    head = f"{_local(launch.started or launch.queued)}  {launch.state}"
    lines = [f"{head}: {launch.figures}" if launch.figures else head, *(launch.cause or "").splitlines()]
    lines += filter(None, [launch.advice])
    return lines + [f"its webhook was not told: {launch.webhook_fault}"] * bool(launch.webhook_fault)


def _local(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"
