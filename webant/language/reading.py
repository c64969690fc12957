"""Reads a rule and finds all its faults at once."""

from collections.abc import Iterator

from webant.errors import nearest
from webant.language import checks
from webant.language.building import build_rule
from webant.language.faults import Fault, FaultyRule
from webant.language.markup import Element, read_markup
from webant.language.model import Follow, Page, Rule, walk
from webant.language.names import NameFlow
from webant.language.records import record_kinds
from webant.language.structure import UNREADABLE, check_structure

MOST_ELEMENTS = 2000


def read_rule(source: bytes | str, file: str = "rule", *, needs_publish: bool = True) -> Rule:
    """The rule, or FaultyRule. `needs_publish` is off where records have another way out, such as Scrapy's -O."""
    faults: list[Fault] = []
    root = read_markup(source, faults)
    if root and root.tag != "rule":
        faults.append(
            Fault(root.line, f'the file begins with <{root.tag}>; begin it with <rule version="1" name="...">')
        )
    elif root and sum(1 for _ in _elements(root)) > MOST_ELEMENTS:
        faults.append(Fault(root.line, f"a rule may have {MOST_ELEMENTS:,} elements at most; split it, or use <range>"))
    elif root:
        check_structure(root, faults)
        rule = build_rule(root, file)
        damaged = {element.line for element in _elements(root) if UNREADABLE in element.attributes}
        faults += _check_meaning(rule, damaged, needs_publish)
        if not faults:
            return rule
    raise FaultyRule(file, faults)


def _elements(element: Element) -> Iterator[Element]:
    yield element
    for child in element.children:
        yield from _elements(child)


def _check_meaning(rule: Rule, damaged: set[int], needs_publish: bool) -> list[Fault]:
    """`damaged` has the lines of elements that lost a part to an earlier fault. What may follow from that is left out."""
    faults: list[Fault] = []
    kinds = record_kinds(rule, faults)
    flow = NameFlow(rule)
    for publish in rule.publishes:
        if kind := kinds.get(publish.record):
            flow.check_known(publish.line, publish.condition, (*kind.members, *kind.key))
    faults += flow.faults
    faults += checks.check_references(rule, kinds)
    faults += checks.check_requests(rule)
    faults += checks.check_destinations(rule, kinds)
    for scope in flow.scopes:
        faults += (fault for fault in checks.check_scope(scope, rule) if fault.line not in damaged)

    follows = [item for item in rule.filters() if isinstance(item, Follow)]
    pages = [page.name for page in rule.pages]
    lost = [name for name in [start.page for start in rule.starts] + [one.page for one in follows] if name not in pages]
    lost_pages = {nearest(name, pages) for name in lost}
    if rule.starts and "" not in lost:
        reached = checks.page_ranks(rule, also=[name for name in lost_pages if name])
        faults += (fault for fault in checks.check_reached(rule, reached) if fault.line not in damaged)
    lost_records = {nearest(one.record, kinds) for one in rule.publishes if one.record not in kinds}
    if needs_publish and all(publish.record for publish in rule.publishes):
        faults += checks.check_published(rule, kinds, also={"", *filter(None, lost_records)})
    if not lost:
        unsure = {item for page in rule.pages if _is_damaged(page, damaged) for item in walk(page.filters)}
        faults += (
            Fault(field.line, f'nothing uses the field "{field.name}"; {_use_for(field.name)}')
            for field in flow.unused()
            if field not in unsure and f'did you mean "{field.name}"' not in "".join(one.message for one in flow.faults)
        )
    return faults


def _is_damaged(page: Page, damaged: set[int]) -> bool:
    return page.line in damaged or any(item.line in damaged for item in walk(page.filters))


def _use_for(name: str) -> str:
    if name.startswith("_"):
        return "use it in another filter, or drop the _ to publish it"
    return f'put it directly in a <record>, or read it there with <field name="{name}" from="{name}"/>'
