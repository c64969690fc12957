import sys
from typing import TYPE_CHECKING, Annotated

import typer

from webant.cli.arguments import (
    AsJson,
    Pairs,
    RuleName,
    named,
    print_json,
    with_options,
)
from webant.job.inputs.options import Options
from webant.reasons import Reason, coded, for_terminal, word

if TYPE_CHECKING:
    from webant.scrapyd.results import Result
    from webant.scrapyd.sender import Job


@with_options(
    out="The job folder, on the nodes.",
    params_file="A .env file of params, on the nodes.",
    store="The PostgreSQL store that nodes share, without its password.",
)
def send(
    rule: RuleName,
    params: Pairs = None,
    node: Annotated[
        list[str] | None,
        typer.Option(metavar="URL_OR_TARGET", help="A scrapyd server; repeat it.  [default: [deploy] of scrapy.cfg]"),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every deploy target of scrapy.cfg.")] = False,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="The project on the nodes.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the end, and exit with the run's code.")] = False,
    *,
    options: Options,
    as_json: AsJson = False,
) -> None:
    """Schedule a rule on one scrapyd server, or on several that share a store."""
    from webant.scrapyd import follower, sender, targets

    nodes = targets.find_nodes(node or (), every=every, project=project)
    jobs = sender.send(rule, named(params), options.settings(), nodes)
    sent = [job for job in jobs if job.state != "unsent"]
    code, result = int(len(sent) < len(jobs)), None
    if not as_json:
        _tell(jobs)
    if wait and sent:
        try:
            follower.wait(sent)
        except KeyboardInterrupt:
            print(for_terminal(Reason("scrapyd.stopped_waiting")), file=sys.stderr)
            raise typer.Exit(1) from None
        result = follower.verdict(sent)
        code = result.exit_code if result else 1
        if not as_json:
            _tell([job for job in sent if len(sent) > 1 or not job.result])
            _summarise(sent, result)
    if as_json:
        told = {"summary": result and result.summary, "report": result and result.report}
        print_json({"jobid": jobs[0].id, "exit_code": code, "nodes": list(map(_described, jobs)), **told})
    raise typer.Exit(code)


def _described(job: "Job") -> dict[str, object]:
    return {
        "url": job.node.url,
        "project": job.node.project,
        "state": job.state,
        "fault": job.fault,
        **coded(job.fault or (job.result.summary if job.result else None)),
        "log": None if job.state == "unsent" else job.node.url + job.node.log_path(job.id),
        "exit_code": job.result and job.result.exit_code,
        "summary": job.result and job.result.summary,
    }


def _tell(jobs: "list[Job]") -> None:
    from webant.values.terminal import printable

    for job in jobs:
        if job.fault:
            state = Reason("scrapyd.not_scheduled") if job.state == "unsent" else word(job.state)
            print(
                printable(f"{job.node.name}: {for_terminal(Reason('common.at', place=state, reason=job.fault))}"),
                file=sys.stderr,
            )
        else:
            print(printable(f"{job.node.name}: {job.state}; its log is {_described(job)['log']}"), flush=True)


def _summarise(jobs: "list[Job]", result: "Result | None") -> None:
    """The run's summary, after those of the nodes that have dropped out of it."""
    from webant.values.terminal import printable

    if result is None:
        return
    for job in jobs:
        if job.result and not job.result.tells_the_end and job.result.summary != result.summary:
            said = Reason("scrapyd.summary_on", node=job.node.name, summary=job.result.summary)
            print(printable(for_terminal(said)), file=sys.stderr)
    print(printable(for_terminal(result.summary)), file=sys.stdout if result.report else sys.stderr)
