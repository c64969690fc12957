"""Schedules one run of a rule on nodes."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from uuid import uuid4

from webant.errors import Mistake, Trouble, quoted, suggestion
from webant.job.inputs.params import refuse_missing, typed_params
from webant.job.inputs.rule_loader import is_url, load_rule, name_of
from webant.language.markup import decode
from webant.reasons import Reason
from webant.scrapyd.arguments import DIGEST, PREFIX, exposures, has_password
from webant.scrapyd.nodes import Node
from webant.scrapyd.results import Result

LARGEST_ARGUMENT = 128_000
"""In bytes. Linux starts no process with an argument of 128 KiB, and scrapyd then loses the slot for good."""
_ALL_ARGUMENTS = 250_000


@dataclass(slots=True)
class Job:
    """One node's part in a run."""

    node: Node
    id: str
    state: str = "scheduled"
    """unsent, scheduled, pending, running, unreachable, lost, cancelled, or the status of its result."""
    fault: Reason | None = None
    result: Result | None = None


def send(given: str, params: Mapping[str, str], settings: Mapping[str, object], nodes: Sequence[Node]) -> list[Job]:
    """Check the rule, and schedule it. A Mistake is raised before any node is asked.

    A rule that has a name goes by that, one with a URL by that, and any other as its text. A node that does not take
    the job keeps no other from it. Settings that are None are left out.
    """
    jobid = uuid4().hex
    chosen = {name: value for name, value in settings.items() if value is not None}
    if chosen.get("WEBANT_STORE"):
        chosen["WEBANT_RUN"] = jobid
    elif len(nodes) > 1:
        raise Mistake(Reason("scrapyd.needs_store", count=len(nodes)))
    arguments = _arguments(given, params, chosen)
    with ThreadPoolExecutor(len(nodes)) as threads:
        return list(threads.map(lambda node: _schedule(node, jobid, arguments), nodes))


def _arguments(given: str, params: Mapping[str, str], settings: Mapping[str, object]) -> list[tuple[str, str]]:
    if has_password(given):
        raise Mistake(Reason("scrapyd.rule_url_password"))
    # Whether records have a way out is for the node to say, which may have an items_dir.
    rule, name = load_rule(given, needs_publish=False), name_of(given)
    typed = typed_params(rule, params, None)
    file = settings.get("WEBANT_PARAMS") or (name and f"params/PROJECT/{name}.env")
    place = Reason("scrapyd.on_each_node", file=file) if file else Reason("scrapyd.a_file_on_each_node")
    if lines := exposures(rule, typed, settings, place):
        raise Mistake(Reason.joined([*lines, Reason("scrapyd.nothing_sent")]))
    if not file:
        refuse_missing(rule, typed)
    arguments = [
        ("rule", name or (given if is_url(given) else decode(rule.source, []))),
        *((PREFIX + key, value) for key, value in typed.items()),
        *(("setting", f"{key}={value}") for key, value in {**settings, DIGEST: rule.digest}.items()),
    ]
    sizes = {key: len(value.encode(errors="replace")) for key, value in arguments}
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] > LARGEST_ARGUMENT or sum(sizes.values()) > _ALL_ARGUMENTS:
        remedy = Reason("scrapyd.deploy_rule") if largest == "rule" else Reason("scrapyd.put_it", place=place)
        what = Reason("scrapyd.the_rule") if largest == "rule" else quoted(largest.removeprefix(PREFIX))
        raise Mistake(Reason("scrapyd.too_large", what=what, size=sizes[largest], remedy=remedy))
    return arguments


def _schedule(node: Node, jobid: str, arguments: Sequence[tuple[str, str]]) -> Job:
    try:
        projects = node.projects()
        if not projects:
            raise Trouble(Reason("scrapyd.no_project"))
        if node.project is None and len(projects) > 1:
            raise Trouble(Reason("scrapyd.several_projects", projects=sorted(projects)))
        node = replace(node, project=node.project or projects[0])
        if node.project not in projects:
            remedy = suggestion(str(node.project), projects, Reason("scrapyd.deploy_project"))
            raise Trouble(Reason("scrapyd.unknown_project", project=quoted(node.project), remedy=remedy))
        node.schedule(jobid, arguments)
    except Trouble as trouble:
        return Job(node, jobid, "unsent", Reason.of(trouble))
    return Job(node, jobid)
