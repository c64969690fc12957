"""How a node comes to a shared run, and how it leaves."""

import time
from collections.abc import Callable

import orjson

from webant.errors import Mistake, Trouble, quoted
from webant.job.cluster.frontier import NodeFrontier
from webant.job.folder import JobFolder
from webant.job.inputs.options import Options
from webant.job.report.report import Report
from webant.reasons import Reason
from webant.store.nodes import Node, living
from webant.store.runs import RunStore, StoredRun
from webant.values.codec import to_json

_WAIT_SECONDS = 0.1


def take_part(
    node: Node, folder: JobFolder, digests: tuple[str, str], options: Options, begin: Callable[[bool], StoredRun]
) -> None:
    """Join the run that is under way or that the token names, or else `begin` one. Raises Mistake and Trouble.

    `digests` are those of the rule and the params. `begin` is told whether it must continue the last run.
    """
    with node.db.alone():
        known = node.sitting_of(options.token) if options.token else None
        if known and (known.rule, known.params) != digests:
            raise Mistake(Reason("cluster.token_taken", token=quoted(options.token)))
        sitting = known if known and known.report else node.sitting_under_way()
        run = RunStore(node.db).last()
        if known and run and known.run != run.id and not known.report:
            raise Trouble(Reason("cluster.given_up", token=quoted(options.token)))
        if sitting is None or run is None:
            run = begin(known is not None)
            node.join(node.open_sitting(run), run, options.token)
            return
        is_other = (sitting.rule, sitting.params) != digests
        if is_other or (not known and (options.retry or (options.fresh and not run.progress.is_fresh))):
            what = Reason("cluster.other_rule") if is_other else Reason("cluster.other_run")
            server = node.db.server.label
            raise Trouble(Reason("cluster.busy", what=what, server=server, db=living(node.db), path=folder.path))
        node.join(sitting.id, run, options.token)


def wait_to_conclude(node: Node, frontier: NodeFrontier, *, reached_end: bool) -> bool:
    """True once it is this node's to conclude the run. False if another has, or others go on with it."""
    frontier.retire()
    while node.report is None:
        if node.is_out:
            node.enter()
            continue
        if reached_end:
            node.muster()
            if node.leads and not frontier.has_unfinished():
                return True
        if node.retire(may_leave=not reached_end):
            return False
        if node.leads and not node.loads:
            return True
        time.sleep(_WAIT_SECONDS)
    return False


def posted(node: Node, report: Report) -> bool:
    """Whether the other nodes have been given the report."""
    return node.post(to_json({"by": node.name, "report": report and report.as_data()}))


def report_of_other(data: bytes) -> Report:
    """From what its node has `posted`. Raises Trouble if there was none."""
    if not data:
        raise Trouble(Reason("cluster.taken_for_dead"))
    sent = orjson.loads(data)
    report = Report.from_saved(sent["report"])
    report.notes.append(Reason("cluster.published_elsewhere", node=sent["by"], job=report.job))
    return report
