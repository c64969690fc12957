"""Mends a page's filters from the outside in, on the saved documents and on today's side by side."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.authoring.repair.evidence import Case, Outlines, Sight, Weighed
from webant.authoring.repair.probes import FieldProbe, Hit, LinkProbe, Probe, RowProbe
from webant.authoring.repair.verdict import judge
from webant.authoring.selectors.picks import spread
from webant.errors import Unreadable
from webant.extraction.documents import Document, PageFacts
from webant.extraction.fields import FieldReader, Setting, Sheet
from webant.extraction.link_finder import LinkFinder
from webant.extraction.needs import Need
from webant.extraction.plan import PagePlan
from webant.job.policy.read_limits import Fetch
from webant.language.model import Each, Field, Filter, Follow, Linking, More, Open, Page, Selector
from webant.language.scopes import Scope
from webant.language.templates import PAGE
from webant.reasons import Reason
from webant.values.codec import Names

_MOST_ROWS, _MOST_OPENED = 24, 6
FETCH = "__fetch"
"""Among a sheet's names: what fetches the documents that are opened from it."""


class Mend(NamedTuple):
    """A filter as it should be. `kept` of the `saved` values are found again, and `sample` is one of today's."""

    filter: Filter
    kept: int
    saved: int
    sample: str


@dataclass(slots=True)
class Findings:
    """Both are by the filter as the rule has it."""

    mends: dict[Filter, Mend] = field(default_factory=dict)
    failures: dict[Filter, Reason] = field(default_factory=dict)

    def add(self, other: "Findings") -> None:
        self.mends |= other.mends
        self.failures |= other.failures

    def now(self, item: Filter) -> Filter:
        return self.mends[item].filter if item in self.mends else item


class Descent:
    def __init__(self, plan: PagePlan, setting: Setting) -> None:
        self._plan, self._setting, self._outlines = plan, setting, Outlines()

    async def scope(self, owner: Page | Each, sights: list[Sight]) -> Findings:
        findings, scope = Findings(), Scope(owner)
        sights = [Sight(*(one and one._replace(names=dict(one.names)) for one in sight)) for sight in sights]
        places: dict[Open | None, list[Sight]] = {None: sights}
        zipped = scope.zipped() if isinstance(owner, Each) and owner.zip else set()
        items: list[Filter] = [*scope.order(), *scope.children]
        for item in items:
            seen = _only(places[scope.opened_by[item]], partial(_runs, item))
            if isinstance(item, Field):
                self._field(item, seen, findings, is_zipped=item in zipped)
                self._name(item, findings.now(item), places[scope.opened_by[item]])
            elif isinstance(item, Each):
                findings.add(await self._rows(item, seen))
            else:
                turns = isinstance(item, More) or (isinstance(item, Follow) and item.page == self._plan.name)
                is_many, renders = not isinstance(item, Open), self._plan.renders
                self._mend(item, LinkProbe(item, is_many=is_many, turns_pages=turns, renders=renders), seen, findings)
                if isinstance(item, Open):
                    places[item] = [
                        await self._opened(item, findings.now(item), one) for one in spread(seen, _MOST_OPENED)
                    ]
        return findings

    def _case(self, item: Filter, probe: Probe, sights: list[Sight]) -> Case | None:
        """None for a filter that selects nothing in HTML, whose results are left to the final check."""
        if (
            any(one.source or one.kind in ("value", "auto", "json") for one in item.selectors)
            or item.selectors[0].is_scope
        ):
            return None
        in_html = _only(sights, lambda sheet: isinstance(sheet.scope, LexborNode))
        return Case(probe, item.selectors, in_html, self._outlines)

    def _mend(self, item: Filter, probe: Probe, sights: list[Sight], findings: Findings) -> tuple[Case, Weighed] | None:
        if (case := self._case(item, probe, sights)) is None:
            return None
        present, proposals, why = judge(case, item.selectors)
        if why:
            findings.failures[item] = why
            return None
        if proposals:
            findings.mends[item] = _mend_of(replace(item, selectors=proposals[0].selectors), case, proposals[0])
        return case, proposals[0] if proposals else present

    def _field(self, item: Field, sights: list[Sight], findings: Findings, *, is_zipped: bool) -> None:
        found = self._mend(item, FieldProbe(item, self._setting, is_zipped=is_zipped), sights, findings)
        if not (found and item.removes):
            return
        within, removes = _inside(*found), list(item.removes)
        for number, css in enumerate(item.removes):
            selectors = (Selector(item.line, kind="css", query=css),)
            case = Case(Probe(), selectors, within, self._outlines)
            # What is no longer there needs no removing, so only a proposal matters.
            for proposal in judge(case, selectors).proposals:
                removes[number] = proposal.selectors[0].query
                now = findings.now(item)
                assert isinstance(now, Field)
                findings.mends[item] = _mend_of(replace(now, removes=tuple(removes)), *found)

    def _name(self, old: Field, new: Filter, sights: list[Sight]) -> None:
        """Later filters may use the field's value."""
        assert isinstance(new, Field)
        for side, reader in enumerate(FieldReader(one, self._setting) for one in (old, new)):
            for sheet in filter(None, (sight[side] for sight in sights)):
                assert isinstance(sheet.names, dict)
                sheet.names[old.name] = reader.value([sheet], lambda *_: None)

    async def _rows(self, each: Each, sights: list[Sight]) -> Findings:
        if len(each.selectors) == 1 and each.selectors[0].is_scope:
            return await self.scope(each, sights)
        labels = [one.query for item in Scope(each).fields.values() for one in item.selectors if one.kind == "cell"]
        probe = RowProbe(each, labels)
        if any(one.has_pattern or one.attribute for one in each.selectors) or not (
            case := self._case(each, probe, sights)
        ):
            return Findings()
        present, proposals, why = judge(case, each.selectors)
        if why:
            return Findings(failures={each: why})
        best = None if proposals else await self.scope(each, _inside(case, present))
        # Of the elements around the same rows, one may lack a field that another holds.
        for proposal in proposals:
            findings = await self.scope(each, _inside(case, proposal))
            mended = replace(each, selectors=proposal.selectors, until=probe.until(proposal.selectors[0]))
            findings.mends[each] = _mend_of(mended, case, proposal)
            best = findings if best is None or len(findings.failures) < len(best.failures) else best
            if not best.failures:
                break
        assert best is not None
        if best.failures and each in best.mends and not best.mends[each].kept:
            return Findings(failures={each: Reason("repair.rows_lack_fields")})
        return best

    async def _opened(self, old: Open, new: Filter, sight: Sight) -> Sight:
        async def opened(linking: Filter, sheet: Sheet | None) -> Sheet | None:
            assert isinstance(linking, Linking)
            with suppress(Unreadable):
                finder = LinkFinder(linking, is_rendered=bool(old.format.rendering))
                for _, ask in finder.asks(sheet, first=True)[:1] if sheet else ():
                    assert sheet is not None
                    fetch: Fetch = sheet.names[FETCH]
                    (answer,) = await fetch([Need(ask, sheet.document.url, self._plan.formats[old], old.line)])
                    if isinstance(answer, Document):
                        return sheet_of(answer, self._plan, sheet.names, fetch)
            return None

        return Sight(await opened(old, sight.old), await opened(new, sight.new))


def sheet_of(document: Document, plan: PagePlan, names: Names, fetch: Fetch) -> Sheet:
    document.trees.cell_labels |= plan.cell_labels
    return Sheet(document.root, document, {**names, PAGE: PageFacts(document, 0), FETCH: fetch})


def _only(sights: list[Sight], is_kept: Callable[[Sheet], bool]) -> list[Sight]:
    return [Sight(*(one if one and is_kept(one) else None for one in sight)) for sight in sights]


def _runs(item: Filter, sheet: Sheet) -> bool:
    with suppress(Unreadable):
        return item.condition is None or bool(item.condition.value(sheet.names))
    return False


def _mend_of(item: Filter, case: Case, weighed: Weighed) -> Mend:
    saved = sum(case.counts)
    samples = (key[1] if isinstance(key[1], str) else mark.look.text for key, mark in weighed.marks.items())
    return Mend(item, min(saved, len(weighed.equal)), saved, next(samples, ""))


def _inside(case: Case, weighed: Weighed) -> list[Sight]:
    """The saved matches and today's as scopes, side by side where they are the same."""
    both: list[Sight] = []
    gone: list[Sight] = []
    fresh: list[Sight] = []
    for number, (before, now) in enumerate(case.sights):

        def within(sheet: Sheet | None, hit: Hit) -> Sheet | None:
            return sheet and sheet._replace(scope=hit.node)

        olds = {id(look): hit for look, hit in zip(case.looks[number], case.old[number], strict=True)}
        is_single = len(olds) == len(weighed.hits[number]) == 1
        for hit in weighed.hits[number]:
            assert now is not None
            same = case.former(number, hit, case.outlines.look(hit.node, now))[1] if olds else None
            if old := olds.pop(next(iter(olds)) if is_single else id(same), None):
                both.append(Sight(within(before, old), within(now, hit)))
            else:
                fresh.append(Sight(None, within(now, hit)))
        gone += (Sight(within(before, hit), None) for hit in olds.values())
    return [one for sights in (both, gone, fresh) for one in _varied(sights)]


def _varied(sights: list[Sight]) -> list[Sight]:
    """A sample that has each kind of markup, since a field may be in a few rows only."""

    def markup(sight: Sight) -> tuple[object, ...]:
        nodes = (node for sheet in sight if sheet for node in sheet.scope.traverse() if node.is_element_node)
        return tuple(dict.fromkeys((node.tag, node.attrs.get("class")) for node in nodes))

    if len(sights) <= _MOST_ROWS:
        return sights
    kinds = spread(list({markup(one): one for one in sights}.values()), _MOST_ROWS)
    return list({id(one): one for one in (*spread(sights, _MOST_ROWS // 2), *kinds)}.values())
