"""Weighs what a selector gives today against what the rule read from the saved pages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.authoring.repair.looks import Look, Outline, identity, likeness, share
from webant.authoring.repair.probes import Hit, How, LinkProbe, Probe
from webant.authoring.selectors.names import affinity
from webant.authoring.selectors.picks import Scope, spread
from webant.extraction.fields import Sheet
from webant.language.model import Selector

DOUBTFUL, CONVINCING = 3.0, 4.5
"""A hit with fewer points than the first is something else. A proposal needs the second on average."""
_FULL = 6.0
_LEAST_PLACED = 3


class Sight(NamedTuple):
    """One page or row as it was saved and as it is today. Either may be lacking."""

    old: Sheet | None
    new: Sheet | None


class Outlines:
    def __init__(self) -> None:
        self._known: dict[int, Outline] = {}

    def of(self, sheet: Sheet) -> Outline:
        if sheet.scope.mem_id not in self._known:
            self._known[sheet.scope.mem_id] = Outline(Scope(sheet.scope, sheet.document))
        return self._known[sheet.scope.mem_id]

    def look(self, node: LexborNode, sheet: Sheet) -> Look:
        is_run = node.mem_id in sheet.document.trees.runs
        return self.of(sheet._replace(scope=node) if is_run else sheet).look(node)


class Mark(NamedTuple):
    points: float
    is_equal: bool
    """Whether it has a saved value."""
    is_named: bool
    """Whether its label or names say that it is the same thing."""
    is_foreign: bool
    """Whether it is more like something on the saved page that the rule did not read."""
    look: Look


@dataclass
class Weighed:
    """What some selectors give today. The keys are the number of the sight, and the value or the row."""

    selectors: tuple[Selector, ...]
    cost: float
    hits: list[list[Hit]] = field(default_factory=list)
    marks: dict[tuple[int, object], Mark] = field(default_factory=dict)

    @property
    def total(self) -> float:
        return sum(one.points - DOUBTFUL for one in self.marks.values())

    @cached_property
    def outcome(self) -> frozenset[object]:
        """Equal for selectors that give the same values, or rows with the same text."""
        return frozenset(
            key if isinstance(key[1], str) else (key[0], one.look.start, one.look.squeezed)
            for key, one in self.marks.items()
        )

    @property
    def strays(self) -> int:
        return sum(one.points < DOUBTFUL for one in self.marks.values())

    @property
    def equal(self) -> set[tuple[int, object]]:
        return {key for key, one in self.marks.items() if one.is_equal}


class Case:
    """One filter's selectors, and what they gave."""

    def __init__(self, probe: Probe, selectors: Sequence[Selector], sights: list[Sight], outlines: Outlines) -> None:
        self.probe, self.sights, self.outlines = probe, sights, outlines
        self.old = [probe.hits(selectors, one.old) if one.old else [] for one in sights]
        self.looks = [
            [outlines.look(hit.node, sight.old) for hit in hits] if sight.old else []
            for sight, hits in zip(sights, self.old, strict=True)
        ]
        every = [look for looks in self.looks for look in looks]
        self._samples = spread(list({one.signature: one for one in every}.values()), 3) + spread(every, 4)
        self._signatures = {one.signature for one in every}
        self._read = {one.node.mem_id for one in every}
        self._around = {number for one in every for number in one.line}
        self._has_nested_rows = any(len(one.line & self._read) > 1 for one in every)
        self._values = {hit.value for hits in self.old for hit in hits}
        self.counts = [len({hit.value or hit.node.mem_id for hit in hits}) for hits in self.old]
        """How many different values or rows each sight gave."""
        self.is_series = any(count > 1 for count in self.counts)
        self._by_content = [self._index(hits, looks) for hits, looks in zip(self.old, self.looks, strict=True)]
        self._marks: dict[tuple[int, int, str, bool], Mark] = {}

    def _index(self, hits: list[Hit], looks: list[Look]) -> dict[str, list[Look]]:
        found = defaultdict(list)
        for hit, look in zip(hits, looks, strict=True):
            for key in look.content if self.probe.is_rows else (hit.value, f" {look.squeezed}"):
                found[key].append(look)
        return found

    def like(self, number: int) -> list[Look]:
        """The saved elements that a hit in this sight is compared with."""
        return spread(self.looks[number], 4) or list(dict.fromkeys(self._samples))

    def former(self, number: int, hit: Hit, look: Look) -> tuple[float, Look | None]:
        """The saved element of the same sight that has this hit's value, and the points that this is worth."""
        index = self._by_content[number]
        if self.probe.is_rows:
            near = {
                one: None for key in sorted(look.content) if len(index.get(key, ())) < 4 for one in index.get(key, ())
            }
            overlaps = [(_overlap(one.content, look.content), one) for one in near]
            overlap, best = max(overlaps, key=lambda one: one[0], default=(0.0, None))
            return _FULL * overlap**2, best if overlap >= 0.5 else None
        if same := index.get(hit.value):
            return _worth(hit.value), same[0]
        # The same words with other markup inside, or a link that has moved.
        if look.squeezed and (same := index.get(f" {look.squeezed}")):
            if self.probe.goes_by_text:
                return _worth(look.squeezed) - 1, same[0]
            # The text is as it was, so more or less of it is being read.
            if any(one.value in hit.value or hit.value in one.value for one in self.old[number]):
                return -_FULL, None
        if len(look.text) > 80 and len(olds := self.looks[number]) == 1:
            return _FULL * share(*(frozenset(one.text.split()) for one in (olds[0], look))) ** 2, None
        return 1.5 * (hit.value in self._values and len(hit.value) > 3), None

    def mark(self, number: int, hit: Hit, *, is_present: bool = False) -> Mark:
        """The rule's present selector gets the benefit of markup that has not changed."""
        key = (number, hit.node.mem_id, hit.value, is_present)
        if key not in self._marks:
            self._marks[key] = self._mark(number, hit, is_present)
        return self._marks[key]

    def _mark(self, number: int, hit: Hit, is_present: bool) -> Mark:
        before, sheet = self.sights[number]
        assert sheet is not None
        look = self.outlines.look(hit.node, sheet)
        worth, same = self.former(number, hit, look)
        olds = [same] if same else self.like(number)
        alike, old = max(((likeness(one, look), one) for one in olds), key=itemgetter(0))
        if same and worth >= CONVINCING and identity(old, look) > -1 and look.is_former == old.is_former:
            # A value that is cut out of a longer text has another form, and is the same value.
            alike = max(alike, 0.5)
        named = 2.0 * bool(
            self.probe.name and not old.words & look.words and affinity(self.probe.name, look.node, look.outline.scope)
        )
        if isinstance(self.probe, LinkProbe) and not same and not self.is_series:
            named += 3.0 * bool(look.squeezed and look.squeezed == old.squeezed)
        # Only one of the rule's own words gives such a field a value.
        named += 2.0 * bool(self.probe.words and not look.text)
        points = alike + worth + named - 2.0 * (before is not None and not self.looks[number])
        is_intact = is_present and look.signature in self._signatures and look.is_former == old.is_former
        if is_intact and (self.probe.is_many or len(look.outline.twins.get(look.signature, ())) <= 1):
            return Mark(max(points, alike + _FULL, CONVINCING), bool(same), True, False, look)
        is_foreign = not (same and (is_present or self.probe.is_many)) and self._is_foreign(
            look, old, alike + named + worth / 2
        )
        if is_foreign:
            points = min(points, DOUBTFUL) - 2
        elif is_intact or (is_present and same and not look.is_former):
            points = max(points + 2, CONVINCING)
        is_named = identity(old, look) + named >= 1.5 or (self.probe.is_rows and len(old.pieces) > 1)
        return Mark(points, bool(same), is_named, is_foreign, look)

    def _is_foreign(self, look: Look, old: Look, points: float) -> bool:
        def is_read(other: Look) -> bool:
            return other.node.mem_id in self._around or not other.line.isdisjoint(self._read)

        def has_moved(other: Look) -> bool:
            """Both values are still there, as where two prices have changed places."""
            return other.squeezed != look.squeezed == old.squeezed and other.text in look.outline.texts

        return any(
            likeness(other, look) + _worth(look.squeezed) * (other.squeezed == look.squeezed) / 1.5 > points + 0.5
            for other in old.outline.akin(look)
            if not (is_read(other) or has_moved(other))
        )

    def weigh(self, selectors: tuple[Selector, ...], cost: float = 0.0, *, is_present: bool = False) -> Weighed:
        weighed = Weighed(selectors, cost)
        for number, (_, sheet) in enumerate(self.sights):
            weighed.hits.append(hits := self.probe.hits(selectors, sheet) if sheet else [])
            rows = {hit.node.mem_id for hit in hits} if self.probe.is_rows else set()
            for hit in hits:
                key: tuple[int, object] = (number, hit.value or hit.node.mem_id)
                mark = self.mark(number, hit, is_present=is_present)
                if len(mark.look.line & rows) > 1 and not self._has_nested_rows:
                    mark = mark._replace(points=-_FULL, is_equal=False, is_foreign=True)
                if key not in weighed.marks or weighed.marks[key].points < mark.points:
                    weighed.marks[key] = mark
        # A new value in the very markup that has saved values elsewhere is one of them.
        proven = {one.look.signature for one in weighed.marks.values() if one.is_equal and one.points >= DOUBTFUL}
        # Twins, such as two prices, that have changed places each look like the other. Their place tells them apart.
        places = Counter(one.look.place for one in weighed.marks.values() if one.is_equal and one.points >= CONVINCING)
        for key, mark in weighed.marks.items() if self.is_series or not self.probe.is_many else ():
            is_alike = not mark.is_foreign and mark.points >= (-1 if mark.look.classes else 1)
            is_placed = not self.probe.is_many and mark.points > 0 and places[mark.look.place] >= _LEAST_PLACED
            if mark.look.signature in proven and (is_alike or is_placed):
                weighed.marks[key] = mark._replace(points=max(mark.points, CONVINCING))
        return weighed

    def leaves_out(self, weighed: Weighed) -> bool:
        """Whether it takes only some of a series: others in the same markup are left, and are not known to be wrong."""
        for number, ((_, sheet), hits) in enumerate(zip(self.sights, weighed.hits, strict=True)):
            if self.is_series and sheet and hits:
                taken, values = {hit.node.mem_id for hit in hits}, {hit.value for hit in hits} - {""}
                looks = self.outlines.of(sheet).looks
                kinds = {looks[one].signature for one in taken if one in looks}
                left = [one.node for one in looks.values() if one.signature in kinds and one.node.mem_id not in taken]
                others = (hit for node in spread(left, 6) for hit in self.probe.read(node, How(), sheet))
                marks = (self.mark(number, hit) for hit in others if hit.value not in values)
                if any(not one.is_foreign and one.points >= DOUBTFUL / 2 for one in marks):
                    return True
        return False

    def has_all(self, weighed: Weighed) -> bool:
        """Whether it gives every saved value of the pages and rows that are still there."""
        wanted = (count for count, sight in zip(self.counts, self.sights, strict=True) if sight.new)
        return len(weighed.equal) >= sum(wanted)


def _worth(value: str) -> float:
    """A short value may be equal by chance."""
    return 0.0 if not value else 2.5 if len(value) < 3 else 4.5 if len(value) < 8 else _FULL


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    def size(texts: Iterable[str]) -> int:
        return sum(min(len(text), 30) for text in texts)

    return 2 * size(one & other) / (size(one) + size(other) or 1)
