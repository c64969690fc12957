from typing import Annotated

import typer

from webant.cli.arguments import AsJson, JobName, Store, print_json


def why(
    job: JobName, url: Annotated[str, typer.Argument(metavar="URL")], store: Store = None, as_json: AsJson = False
) -> None:
    """Say what became of a URL, which line of the rule decided, and how it was reached."""
    from webant.job.folder import open_job
    from webant.job.results import why as asking
    from webant.values.terminal import printable

    with open_job(job, store) as opened:
        url, fates = asking.why(opened, url)
    file = opened.invocation.file
    if as_json:
        print_json({"url": url, "status": fates[0].status, "rule": file, "visits": fates})
        return
    lines = []
    for fate in fates:
        earlier = (
            f" in run {fate.run}, and never seen in the last (run {opened.run.id})"
            if fate.run not in (None, opened.run.id)
            else ""
        )
        lines.append(f"{url}: {fate.status}{earlier}" + f": {fate.reason}" * bool(fate.reason))
        lines += [f"  Decided by  {file}:{fate.line}"] * bool(fate.line)
        lines += [f"  Records     {fate.records}"] * (fate.records is not None)
        lines += [f"  Problem     {problem}" for problem in fate.problems]
        for number, step in enumerate(fate.chain):
            lines.append(
                f'  {"" if number else "Reached by":<12}{step.url}  (page "{step.page}", from line {step.line})'
            )
        lines += [f"  {'':<12}{hop}  (by a redirect)" for hop in fate.redirects]
    print(printable("\n".join(lines)))
