"""The commands that work on a job folder."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from webant.cli.arguments import AsJson, Database, FromStdin, JobName, Pairs, ParamsFile, Store, named, print_json
from webant.cli.run import crawl, show
from webant.reasons import Reason, for_terminal

if TYPE_CHECKING:
    from webant.job.folder import OpenJob
    from webant.job.report.report import Report


def status(job: JobName, store: Store = None, as_json: AsJson = False) -> None:
    """Show how a job's last run stands."""
    from webant.job.control import status_of
    from webant.job.folder import open_job
    from webant.values.terminal import printable

    with open_job(job, store) as opened:
        found = status_of(opened)
    if as_json:
        print_json(found)
        return
    print(printable(f"{found.job}: {found.status} (run {found.run} of {found.rule}, begun {found.started})"))
    print(f"  Visits   {', '.join(f'{count:,} {state}' for state, count in found.visits.items()) or 'none yet'}")
    print(f"  Records  {found.records:,}")
    if found.nodes:
        print(printable(f"  Nodes    {', '.join(found.nodes)}"))
    if found.status == "interrupted":
        print(for_terminal(Reason("cli.continue_it", job=found.job)))
    elif found.is_undone:
        print(for_terminal(Reason("cli.undone", job=found.job)))
    elif found.status == "held":
        print(for_terminal(Reason("cli.see_changes", job=found.job)))


def pause(job: JobName, store: Store = None) -> None:
    """Have a running job begin no more visits until it is resumed."""
    _ask(job, store, "pause", "paused")


def stop(job: JobName, store: Store = None) -> None:
    """Have a running job publish what it has and end. It can be resumed."""
    _ask(job, store, "stop", "stopped")


def _ask(job: str, store: str | None, wish: str | None, done: str) -> None:
    from webant.job.control import ask
    from webant.job.folder import open_job

    with open_job(job, store) as opened:
        ask(opened, wish)
    print(f"{opened.folder.path}: {done}")


def resume(
    job: JobName,
    params: Pairs = None,
    params_file: ParamsFile = None,
    db: Database = None,
    store: Store = None,
    as_json: AsJson = False,
    from_stdin: FromStdin = False,
) -> None:
    """Let a paused job go on, or continue an interrupted run."""
    from webant.job.folder import open_job

    with open_job(job, store) as opened:
        if opened.is_busy():
            _ask(job, store, None, "running")
        elif opened.run.finished:
            print(for_terminal(Reason("cli.run_finished", path=opened.folder.path)))
        else:
            _run_again(opened, params, params_file, db, store, as_json, from_stdin, retry=False)


def retry(
    job: JobName,
    params: Pairs = None,
    params_file: ParamsFile = None,
    db: Database = None,
    store: Store = None,
    as_json: AsJson = False,
    from_stdin: FromStdin = False,
) -> None:
    """Fetch the pages that failed, were refused or are suspect in a job's last run, and what they lead to."""
    from webant.job.folder import open_job

    with open_job(job, store) as opened:
        _run_again(opened, params, params_file, db, store, as_json, from_stdin, retry=True)


def _run_again(
    job: "OpenJob",
    pairs: list[str] | None,
    params_file: str | None,
    db: str | None,
    store: str | None,
    as_json: bool,
    from_stdin: bool,
    *,
    retry: bool,
) -> None:
    """With the rule, params and options of the last run. Its secrets come from its params file, or are given again."""
    from webant.job.inputs.params import typed_params, with_unstored
    from webant.scheduling.handover import Handover

    handed = Handover.read(from_stdin)
    rule, options = handed.same(job.rule()), job.options().with_database(handed.database or db)
    given = named(pairs) | handed.params
    params = with_unstored(rule, job.invocation.params, given, params_file or options.params_file)
    file = params_file or options.params_file if params.keys() - job.invocation.params.keys() - given.keys() else None
    # A param that the file has gained since then keeps the default that it had.
    in_file = typed_params(rule, {}, file)
    params = {one.name: one.default for one in rule.params if one.name in in_file and one.default is not None} | params
    job.db.close()
    options = replace(options, params_file=file, store=store, retry=retry, dry_run=False)
    report = crawl(rule, params, **options.settings())
    show(report, as_json)
    raise typer.Exit(report.exit_code)


def export(
    job: JobName,
    params: Pairs = None,
    rule: Annotated[
        str | None, typer.Option(metavar="RULE", help="The job's rule with other <publish> elements.")
    ] = None,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help='Put back the deleted row with this key, or "all" of them. Repeat it.'),
    ] = None,
    params_file: ParamsFile = None,
    db: Database = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Publish a job's records again, without crawling."""
    from webant.job import republish
    from webant.job.folder import open_job
    from webant.job.inputs.rule_loader import load_rule

    with open_job(job, store) as opened:
        given = republish.Given(db, named(params), params_file)
        report = republish.export(opened, load_rule(rule) if rule else None, given, restore or ())
    show_published(report, as_json)


def show_published(report: "Report", as_json: bool) -> None:
    from webant.job.report.summary import outputs_of
    from webant.values.terminal import printable

    if as_json:
        data = report.as_data()
        print_json({key: data[key] for key in ("outputs", "notes", "failures", "note_codes", "failure_codes")})
    else:
        lines = [*outputs_of(report), *report.notes, *report.failures]
        print(printable(for_terminal(Reason.joined(lines) or Reason("cli.nothing_to_publish"))))
    raise typer.Exit(report.exit_code)
