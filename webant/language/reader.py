"""Reads a rule and finds all its faults at once."""

import re
from collections.abc import Callable, Iterable

from webant.errors import nearest
from webant.language import checks
from webant.language.builder import build_rule
from webant.language.destinations import check_destinations
from webant.language.faults import Fault, FaultyRule
from webant.language.markup import read_markup
from webant.language.model import Follow, Rule, Start
from webant.language.names import NameFlow
from webant.language.records import record_kinds
from webant.language.render import check_rendering
from webant.language.secrecy import check_login, check_secrets
from webant.language.sitewide import check_sitewide
from webant.language.sources import check_sources
from webant.language.structure import check_structure
from webant.reasons import Reason

MOST_ELEMENTS = 2000


def read_rule(
    source: bytes | str,
    file: str = "rule",
    *,
    needs_publish: bool = True,
    also: Callable[[Rule], Iterable[Fault]] = lambda _: (),
) -> Rule:
    """The rule, or FaultyRule. `needs_publish` is off where records have another way out, such as Scrapy's -O.

    `also` finds faults that the rule alone does not show.
    """
    faults: list[Fault] = []
    root = read_markup(source, faults)
    if root and root.tag != "rule":
        faults.append(Fault(root.line, Reason("rule.wrong_root", tag=root.tag)))
    elif root and sum(1 for _ in root.walk()) > MOST_ELEMENTS:
        faults.append(Fault(root.line, Reason("rule.too_many_elements", most=MOST_ELEMENTS)))
    elif root:
        check_structure(root, faults)
        # The mark outranks any encoding that a rule given as text declares.
        rule = build_rule(root, file, source if isinstance(source, bytes) else source.encode("utf-8-sig", "replace"))
        damaged = {element.line: " ".join(element.lost) for element in root.walk() if element.lost}
        faults += _check_meaning(rule, damaged, needs_publish)
        others = (*check_sources(rule), *check_sitewide(rule), *check_rendering(root.walk()), *also(rule))
        faults += (fault for fault in others if fault.line not in damaged)
        if not faults:
            return rule
    raise FaultyRule(file, faults)


def _check_meaning(rule: Rule, damaged: dict[int, str], needs_publish: bool) -> list[Fault]:
    """`damaged` has what elements lost to earlier faults, by line. What may follow from that is left out."""
    faults: list[Fault] = []
    kinds = record_kinds(rule, faults)
    flow = NameFlow(rule)
    faults += (fault for fault in check_destinations(rule, kinds, flow) if fault.line not in damaged)
    faults += flow.faults
    faults += checks.check_references(rule, kinds)
    faults += checks.check_requests(rule)
    faults += (fault for fault in check_login(rule) if fault.line not in damaged)
    faults += check_secrets(rule)
    for scope in flow.scopes:
        faults += (fault for fault in checks.check_scope(scope, rule) if fault.line not in damaged)

    # A name in a part that was lost, or one that a misspelt name was meant for, may well have been in use.
    pages = [page.name for page in rule.pages]
    led_to = [link.page for link in (*rule.starts, *rule.filters()) if isinstance(link, Start | Follow)]
    misspelt = [name for name in led_to if name not in pages]
    maybe_used = set(re.findall(r"[\w-]+", " ".join(damaged.values())))
    maybe_used |= {nearest(name, pages) or "" for name in misspelt}
    maybe_used |= {
        nearest(one.record.partition(".")[0], kinds) or "" for one in rule.publishes if one.record not in kinds
    }
    remedies = (fault.message.arguments["remedy"] for fault in flow.faults if fault.message.code == "rule.unknown_name")
    maybe_used |= {remedy.arguments["word"] for remedy in remedies if remedy.code == "common.did_you_mean"}
    if rule.starts and "" not in misspelt:
        faults += checks.check_reached(rule, checks.page_ranks(rule, also=maybe_used))
    if needs_publish and all(publish.record for publish in rule.publishes):
        faults += checks.check_published(rule, kinds, also={"", *maybe_used})
    if not misspelt:
        faults += (
            Fault(field.line, Reason("rule.unused_field", name=field.name, remedy=_use_for(field.name)))
            for field in flow.unused()
            if field.name and field.name not in maybe_used
        )
    return faults


def _use_for(name: str) -> Reason:
    if name.startswith("_"):
        return Reason("rule.use_or_publish")
    return Reason("rule.put_in_record", name=name)
