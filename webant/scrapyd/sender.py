"""Schedules one run of a rule on nodes."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from uuid import uuid4

from webant.errors import Mistake, Trouble, quoted, suggestion
from webant.job.inputs.params import refuse_missing, typed_params
from webant.job.inputs.rule_loader import is_url, load_rule, name_of
from webant.language.markup import decode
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
    fault: str | None = None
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
        raise Mistake(
            f"{len(nodes)} nodes would each crawl everything; give them one store with --store POSTGRESQL_URL"
        )
    arguments = _arguments(given, params, chosen)
    with ThreadPoolExecutor(len(nodes)) as threads:
        return list(threads.map(lambda node: _schedule(node, jobid, arguments), nodes))


def _arguments(given: str, params: Mapping[str, str], settings: Mapping[str, object]) -> list[tuple[str, str]]:
    if has_password(given):
        raise Mistake("the rule's URL holds a password, which scrapyd would log; deploy the rule instead")
    # Whether records have a way out is for the node to say, which may have an items_dir.
    rule, name = load_rule(given, needs_publish=False), name_of(given)
    typed = typed_params(rule, params, None)
    file = settings.get("WEBANT_PARAMS") or (name and f"params/PROJECT/{name}.env")
    place = f"{file} on each node" if file else "a file on each node, and name that with --params"
    if lines := exposures(rule, typed, settings, place):
        raise Mistake("\n".join([*lines, "nothing was sent, since scrapyd would write that to its log"]))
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
        remedy = "put it in rules/ and deploy it, or give its URL" if largest == "rule" else f"put it in {place}"
        what = "the rule" if largest == "rule" else quoted(largest.removeprefix(PREFIX))
        raise Mistake(f"{what} has {sizes[largest]:,} bytes, too many for an argument of scrapyd; {remedy}")
    return arguments


def _schedule(node: Node, jobid: str, arguments: Sequence[tuple[str, str]]) -> Job:
    try:
        projects = node.projects()
        if not projects:
            raise Trouble("it has no project; run scrapyd-deploy")
        if node.project is None and len(projects) > 1:
            raise Trouble(f"it has several projects; add --project with one of: {', '.join(sorted(projects))}")
        node = replace(node, project=node.project or projects[0])
        if node.project not in projects:
            remedy = suggestion(str(node.project), projects, "run scrapyd-deploy, or name another with --project")
            raise Trouble(f"it has no project {quoted(node.project)}; {remedy}")
        node.schedule(jobid, arguments)
    except Trouble as trouble:
        return Job(node, jobid, "unsent", str(trouble))
    return Job(node, jobid)
