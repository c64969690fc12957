from typing import Annotated

import typer

from webant.cli.arguments import AsJson, JobName, Store, open_job, print_json, print_lines
from webant.reasons import Reason, word


def why(
    job: JobName, url: Annotated[str, typer.Argument(metavar="URL")], store: Store = None, as_json: AsJson = False
) -> None:
    """Say what became of a URL, which line of the rule decided, and how it was reached."""
    from webant.job.results import why as asking

    with open_job(job, store) as opened:
        url, fates = asking.why(opened, url)
    file = opened.invocation.file
    if as_json:
        print_json({"url": url, "status": fates[0].status, "rule": file, "visits": [one.as_data() for one in fates]})
        return
    lines = []
    for fate in fates:
        head = Reason("why.fate", url=url, status=word(fate.status))
        if fate.run not in (None, opened.run.id):
            head = Reason("why.earlier_fate", url=url, status=word(fate.status), run=fate.run, last=opened.run.id)
        lines.append(Reason("common.at", place=head, reason=fate.reason) if fate.reason else head)
        lines += [Reason("why.decided_by", file=file, line=fate.line)] * bool(fate.line)
        lines += [Reason("why.records", count=fate.records)] * (fate.records is not None)
        lines += [Reason("why.problem_row", problem=problem) for problem in fate.problems]
        steps = [Reason("why.step", url=step.url, page=step.page, line=step.line) for step in fate.chain]
        steps += [Reason("why.redirect", url=hop) for hop in fate.redirects]
        lines += [Reason("why.next_step" if n else "why.reached_by", step=step) for n, step in enumerate(steps)]
    print_lines(Reason.joined(lines))
