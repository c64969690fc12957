"""Decides whether a filter's selectors still work, and which of the others that were found may be proposed."""

from typing import NamedTuple

from webant.authoring.repair.candidates import options_for
from webant.authoring.repair.evidence import CONVINCING, DOUBTFUL, Case, Weighed
from webant.errors import quoted
from webant.language.model import Selector
from webant.reasons import Reason

_MARGIN = 1.2
"""The points, for each value that they disagree on, by which a proposal must beat any other."""


class Verdict(NamedTuple):
    """With neither `proposals` nor `why`, the selectors work."""

    present: Weighed
    proposals: list[Weighed]
    """The best first. The others are other nodes around the same rows."""
    why: Reason | None = None


def judge(case: Case, selectors: tuple[Selector, ...]) -> Verdict:
    if not (any(case.old) and any(sight.new for sight in case.sights)):
        hits = [case.probe.hits(selectors, sight.new) if sight.new else [] for sight in case.sights]
        return Verdict(Weighed(selectors, 0.0, hits), [])
    present = case.weigh(selectors, is_present=True)
    if present.marks and case.has_all(present) and not present.strays:
        return Verdict(present, [])
    best, options = present, list[Weighed]()
    # Each <or> that the saved pages used is mended in turn, with the others as they stand.
    ways = sorted({hit.way for hits in case.old for hit in hits})
    for way in ways:
        found = [one for one in options_for(case, best.selectors, way) if _is_fit(case, one, is_whole=way == ways[-1])]
        found = _ranked(found)
        if found and _is_better(case, found[0], best):
            best, options = found[0], found
    if best is present or not _is_fit(case, best):
        return Verdict(present, [], None if present.marks and not _is_astray(present) else _why(present))
    total = max(one.total for one in options if one.outcome == best.outcome)
    for rival in options:
        disputed = _disputed(case, best, rival)
        if disputed and total - rival.total < _MARGIN * len(disputed):
            one, other = (quoted(_changed(selectors, one).query) for one in (best, rival))
            return Verdict(present, [], Reason("repair.ambiguous", one=one, other=other))
    distinct = {frozenset(best.marks): best}
    for option in options if case.probe.is_rows else ():
        if len(option.marks) == len(best.marks) and not _disputed(case, best, option):
            distinct.setdefault(frozenset(option.marks), option)
    return Verdict(present, list(distinct.values())[:4])


def _ranked(options: list[Weighed]) -> list[Weighed]:
    """Of those that give the same, whichever element they read it from, the one likeliest to last comes first."""
    bests: dict[object, float] = {}
    for one in options:
        bests[one.outcome] = max(one.total, bests.get(one.outcome, one.total))
    return sorted(options, key=lambda one: (0.15 * one.cost * len(one.marks) ** 0.5 - bests[one.outcome], one.cost))


def _changed(selectors: tuple[Selector, ...], option: Weighed) -> Selector:
    return next((one for one in option.selectors if one not in selectors), selectors[0])


def _is_astray(present: Weighed) -> bool:
    return 3 * present.strays > len(present.marks)


def _why(present: Weighed) -> Reason:
    strays = [mark.look.text or str(key[1]) for key, mark in present.marks.items() if mark.points < DOUBTFUL]
    gives = Reason("repair.reads_other", strays=quoted(strays[0])) if strays else Reason("repair.finds_nothing")
    return Reason("repair.nothing_sure", gives=gives)


def _is_fit(case: Case, option: Weighed, *, is_whole: bool = True) -> bool:
    """Whether it may be proposed: nothing that it gives is in doubt, and something shows that it is the same thing."""
    marks = option.marks.values()
    if not marks or (option.strays and is_whole) or sum(one.points for one in marks) < CONVINCING * len(marks):
        return False
    is_sole = case.probe.turns_pages and not case.is_series
    if is_sole and any(len({hit.value for hit in hits}) > 1 for hits in option.hits):
        return False
    varied = len({hits[0].value for hits in case.old if hits}) > 1 and not case.probe.is_many
    if varied and len(marks) > 1 and len({value for _, value in option.marks}) == 1 and len(option.equal) < len(marks):
        return False
    return any(one.is_equal or one.is_named for one in marks) and not case.leaves_out(option)


def _is_better(case: Case, option: Weighed, present: Weighed) -> bool:
    """Selectors that give something sound are replaced only for what they have lost or picked up."""
    gained, dropped = option.marks.keys() - present.marks.keys(), present.marks.keys() - option.marks.keys()
    if (
        not present.marks
        or _is_astray(present)
        or (present.strays and not option.strays and present.equal <= option.equal)
    ):
        return bool(gained or dropped)
    emptied = {number for number, hits in enumerate(present.hits) if case.old[number] and not hits}
    if case.probe.is_rows and not present.strays and len(option.equal) <= len(present.equal):
        return any(number in emptied for number, _ in gained)
    has_cause = present.strays or option.equal - present.equal or any(number in emptied for number, _ in gained)
    return bool(has_cause) and option.total - present.total >= 2 * max(len(gained), len(dropped) / 2, 0.5)


def _disputed(case: Case, best: Weighed, rival: Weighed) -> set[tuple[int, object]]:
    """What the best gives where the rival gives something else. More or less of the same is no dispute."""
    own, other = best.marks.keys() - rival.marks.keys(), rival.marks.keys() - best.marks.keys()
    if case.probe.is_rows:
        return set() if _holds(best, rival) or _holds(rival, best) else own
    contested = {number for number, _ in other}
    return {key for key in own if key[0] in contested}


def _holds(outer: Weighed, inner: Weighed) -> bool:
    rows = {one.look.node.mem_id for one in outer.marks.values()}
    return any(not rows.isdisjoint(one.look.line) for one in inner.marks.values())
