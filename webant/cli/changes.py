"""The commands about what a run did to the records: showing it, accepting it and taking it back."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from webant.cli.arguments import AsJson, Database, JobName, Pairs, ParamsFile, Store, named
from webant.cli.jobs import show_published
from webant.cli.run import show
from webant.errors import quoted
from webant.reasons import Reason, for_terminal

if TYPE_CHECKING:
    from webant.job.results.changes import Change


def changes(
    job: JobName,
    run: Annotated[int | None, typer.Option(metavar="N", help="The number of a run.  [default: the last]")] = None,
    key: Annotated[
        str | None, typer.Option(metavar="VALUE", help="Only the record with this key, in all runs.")
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Show the records that were new, changed or gone."""
    from webant.job.folder import open_job
    from webant.job.results.changes import changes_of, remarks_on
    from webant.values.codec import to_json
    from webant.values.terminal import printable

    with open_job(job, store) as opened:
        found = changes_of(opened, run, key)
        is_of_last = run == opened.run.id or (run is None and key is None)
        if as_json:
            first = next(found, None)
            write = sys.stdout.buffer.write
            write(b"[" + (b"\n  " + to_json(first) if first else b""))
            for change in found:
                write(b",\n  " + to_json(change))
            write(b"\n]\n" if first else b"]\n")
        else:
            counts, shown_run = Counter[str](), None
            for change in found:
                if change.run != shown_run:
                    print(f"Run {(shown_run := change.run)}, begun {change.changed_at}")
                counts[change.change] += 1
                print(printable(_line(change)))
            if counts or key is None:
                print(", ".join(f"{counts[kind]:,} {kind}" for kind in ("new", "changed", "gone")))
            else:
                print(printable(for_terminal(Reason("results.no_change_kept", key=quoted(key)))))
        for remark in remarks_on(opened) if is_of_last else ():
            print(printable(for_terminal(remark)), file=sys.stderr if as_json else sys.stdout)


def _line(change: "Change") -> str:
    from webant.job.report.report import Sample
    from webant.job.report.summary import described

    old, new = change.old or {}, change.new or {}
    if change.change == "changed":
        before, after = ({name: side.get(name) for name in change.changed} for side in (old, new))
        sample = Sample(f"changed {change.record}", change.key, before, after)
        return f"  {described(sample, len(after))}"
    sample = Sample(f"{change.change:<7} {change.record}", change.key, {}, new or old)
    return f"  {described(sample)}" + f" (last seen {change.last_seen})" * (change.change == "gone")


def accept(
    job: JobName,
    params: Pairs = None,
    params_file: ParamsFile = None,
    db: Database = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Take a job's last run as it was, suspect pages included, and publish it."""
    from webant.job import republish
    from webant.job.folder import open_job

    with open_job(job, store) as opened:
        report = republish.accept(opened, republish.Given(db, named(params), params_file))
    show(report, as_json)
    raise typer.Exit(report.exit_code)


def undo(
    job: JobName,
    params: Pairs = None,
    params_file: ParamsFile = None,
    db: Database = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Put a job's records back as they were before its last run, and publish that."""
    from webant.job import republish
    from webant.job.folder import open_job

    with open_job(job, store) as opened:
        report = republish.undo(opened, republish.Given(db, named(params), params_file))
    show_published(report, as_json)
