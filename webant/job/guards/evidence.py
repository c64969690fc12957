"""Whether a document is the page that it stands for, judged by its values and its frame. No phrase is looked for."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import NamedTuple

from webant.extraction.profiles import TEXT, TITLE, Ending, Mark, Profile, shape_of
from webant.reasons import Reason

SAMPLE = 100
"""So many pages show what their kind is like."""
SMALL_PART = 0.25
SEVERAL = 3
CUT = Reason("suspect.cut")
_LONG = 80
"""A text of so many bytes is more than a label such as "sold out"."""
_BY_CHANCE = 16
"""Pages may come to share a value by chance, while its size times their number less one is below this."""
_LINKS = "(links)"
_MOST_FRAMES = 50


class Reading(NamedTuple):
    """`before` is the document's last good profile, if it has had one."""

    kind: Hashable
    before: Profile | None
    now: Profile


def are_alike(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Over half of the smaller frame is in the larger. One that is not known is like any."""
    return not (one and other) or 2 * len(set(one).intersection(other)) > min(len(one), len(other))


def looks_blocked(before: bytes | None, now: bytes | None) -> bool:
    """While the run goes: whether a page gives less than it did, in another frame."""
    if not (before and now) or before == now:
        return False
    old, new = Profile.unpacked(before), Profile.unpacked(now)
    return not are_alike(old.frame, new.frame) and (new.records < old.records or _given(new) < _given(old))


def _given(profile: Profile) -> set[str]:
    return (profile.marks.keys() - {TITLE}) | ({_LINKS} if profile.links else set())


def _size(marks: Iterable[Mark]) -> int:
    return sum(mark[0] for mark in marks)


class Norm:
    """What the pages of one kind are like. `is_known` says that the sample is of good readings from earlier runs.

    `ends` are pages past the end of a list, of which only the frames count.
    """

    def __init__(self, sample: Collection[Profile], ends: Collection[Profile] = (), *, is_known: bool) -> None:
        self.is_known, self._count = is_known, len(sample)
        self._frames = Counter(one.frame for one in (*sample, *ends))
        values = Counter((name, mark[1]) for one in sample for name, mark in one.marks.items())
        self.commonplace = {value for value, count in values.items() if count >= SEVERAL}
        """Two pages with one value may well be one page under two URLs."""
        given = Counter(name for one in sample for name in _given(one))
        self._usual = {name for name, count in given.items() if count > len(sample) * (0.9 if is_known else 0.5)}
        self.is_list = any(one.records > 1 for one in sample)
        self._is_closed = is_known and len(sample) >= SEVERAL and all(one.ending == Ending.CLOSED for one in sample)
        self._alike: dict[tuple[int, ...], int] = {}

    def count_alike(self, frame: tuple[int, ...]) -> int:
        if frame not in self._alike:
            self._alike[frame] = sum(count for other, count in self._frames.items() if are_alike(frame, other))
        return self._alike[frame]

    def is_foreign(self, profile: Profile) -> bool:
        return self._count >= SEVERAL and self.count_alike(profile.frame) <= (0 if self.is_known else self._count / 2)

    def is_cut(self, profile: Profile) -> bool:
        """Whether it lacks the end that all of its kind have, unless it is of another make."""
        return (
            self._is_closed
            and profile.ending < Ending.CLOSED
            and (profile.ending == Ending.OPEN or not self.is_foreign(profile))
        )

    def is_thin(self, profile: Profile) -> bool:
        """Whether it lacks half of what its kind usually gives."""
        is_telling = self._count >= SEVERAL and bool(self._usual) and not profile.is_filtered
        return is_telling and 2 * len(self._usual - _given(profile)) >= len(self._usual)


class _Values(NamedTuple):
    """A document's values beside those of its last good reading."""

    before: dict[str, Mark]
    gone: list[str]
    replaced: list[str]
    """Words that were the page's own, and are others now."""
    is_itself: bool
    """Whether something that no other page has is as it was."""
    size: int


class Judge:
    """`study` every changed document, then ask about those that have a past, and last about the new ones.

    `counted` are the marks whose loss matters.
    """

    def __init__(self, norm_of: Callable[[Hashable], Norm], counted: Collection[str]) -> None:
        self._norm_of, self._counted = norm_of, counted
        self._first: dict[int, int] = {}
        self._shared: defaultdict[int, set[int]] = defaultdict(set)
        """For each value that several pages have come to have: the values that they had."""
        self._frames: defaultdict[Hashable, dict[tuple[int, ...], set[int]]] = defaultdict(dict)
        """For each new frame: the contents of up to two sound pages that have it."""
        self._new_twins: Counter[int] = Counter()
        self._notices: set[int] = set()

    def _values(self, reading: Reading) -> _Values:
        assert reading.before
        common, marks, now = self._norm_of(reading.kind).commonplace, reading.before.marks, reading.now.marks
        before = {name: mark for name, mark in marks.items() if name in self._counted}
        own = [name for name, mark in before.items() if (name, mark[1]) not in common]
        replaced = [name for name in own if name in now and now[name][2] and now[name][1] != before[name][1]]
        is_itself = any(name in now and now[name][1] == before[name][1] for name in own or before)
        if TITLE in marks and TITLE in now and (TITLE, marks[TITLE][1]) not in common:
            if marks[TITLE][1] != now[TITLE][1]:
                replaced += [TITLE] * bool(now[TITLE][2])
            elif not replaced or TEXT in before:
                is_itself = True
        gone = [name for name in before if name not in now]
        return _Values(before, gone, replaced, is_itself, _size(now[name] for name in before if name in now))

    def study(self, reading: Reading) -> None:
        kind, before, now = reading
        if before is None:
            self._new_twins[_content(now)] += 1
            return
        values = self._values(reading)
        for name in values.replaced:
            for way in (1, 2):
                value, had = hash((way, now.marks[name][way])), before.marks[name][way]
                if (first := self._first.setdefault(value, had)) != had:
                    self._shared[value].update((first, had))
        is_whole = not values.gone and 2 * values.size >= _size(values.before.values())
        gives_as_much = 2 * now.records >= before.records and 2 * now.links >= before.links
        frames = self._frames[kind]
        if is_whole and gives_as_much and (now.frame in frames or len(frames) < _MOST_FRAMES):
            contents = frames.setdefault(now.frame, set())
            if len(contents) < 2:
                contents.update((0, 1) if values.is_itself and values.before else [_content(now)])

    def is_foreign(self, reading: Reading) -> bool:
        """Whether its frame is unlike its own last one, and unlike that of the sound pages of its kind."""
        kind, before, now = reading
        if before is None:
            is_known = not self._norm_of(kind).is_foreign(now)
        else:
            norm = self._norm_of(kind)
            is_known = are_alike(before.frame, now.frame) or (norm.is_known and norm.count_alike(now.frame) > 0)
        sound = (one for frame, some in self._frames[kind].items() if are_alike(frame, now.frame) for one in some)
        return not is_known and len(set(sound)) < 2

    def is_itself(self, reading: Reading) -> bool:
        """Whether it still has a value that is its own, in its usual frame."""
        values = self._values(reading)
        return bool(values.before) and values.is_itself and not self.is_foreign(reading)

    def has_any_sign(self, reading: Reading) -> bool:
        """For a run that has been stopped, and may not have met the other pages that would tell."""
        if reading.before is None:
            return self._norm_of(reading.kind).is_known and self.is_foreign(reading)
        values = self._values(reading)
        is_other = bool(values.before) and not values.is_itself and reading.before.records <= 1
        return is_other or bool(values.gone and reading.before.records <= 1) or self.is_foreign(reading)

    def shared_value(self, reading: Reading) -> Reason | None:
        """Why it is suspect, if most of what was its own is now what other pages give too."""
        values, now = self._values(reading), reading.now.marks
        shared = [
            name
            for name in values.replaced
            if any(
                (len(self._shared.get(hash((way, now[name][way])), ())) - 1) * now[name][0] >= _BY_CHANCE
                for way in (1, 2)
            )
        ]
        lost = _size(mark for name, mark in values.before.items() if name in (*shared, *values.gone))
        is_bulk = lost >= _LONG and 2 * lost > _size(values.before.values())
        if shared and (is_bulk or not values.is_itself):
            return Reason("suspect.same_as_others", shared=_named(shared[0]))
        return None

    def lost_values(self, reading: Reading) -> Reason | None:
        """Why it is suspect, for a document that gives one record, or is taken as a whole."""
        values, is_foreign = self._values(reading), self.is_foreign(reading)
        had = _size(values.before.values())
        if not values.before:
            return None
        if values.is_itself:
            is_stub = is_foreign and had >= _LONG and values.size <= had * SMALL_PART
            return Reason("suspect.stub") if is_stub else None
        if 2 * len(values.gone) >= len(values.before):
            return Reason("suspect.values_gone", gone=_named(values.gone[0]))
        if is_foreign:
            return Reason("suspect.other_structure")
        if had >= 2 * _LONG and 2 * values.size < had and len(values.replaced) > 1:
            return Reason("suspect.little_text")
        return None

    def remember_suspect(self, reading: Reading) -> None:
        """A new page that gives the same is suspect too."""
        if reading.before:
            marks = reading.now.marks
            telling = (name for name in self._values(reading).replaced if 2 * marks[name][0] >= _BY_CHANCE)
            self._notices.update(hash((name, marks[name][2])) for name in telling)

    def _as_on_a_suspect(self, reading: Reading) -> str | None:
        common, marks = self._norm_of(reading.kind).commonplace, reading.now.marks if self._notices else {}
        same = (name for name, mark in marks.items() if hash((name, mark[2])) in self._notices)
        return next((name for name in same if (name, marks[name][1]) not in common), None)

    def worth_a_look(self, documents: Iterable[tuple[int, Hashable, bytes]]) -> list[int]:
        """Study many without a past, each with its number, kind and packed profile. `about_new` has no word on those
        whose numbers are not given back."""
        usual: dict[tuple[Hashable, bytes], bool] = {}
        numbers, contents, chosen = array("q"), array("q"), set()
        for number, kind, packed in documents:
            if (is_usual := usual.get(shape := (kind, shape_of(packed)))) and not self._notices:
                continue
            norm, now = self._norm_of(kind), Profile.unpacked(packed)
            is_less = norm.is_thin(now) or norm.is_cut(now)
            if is_usual is None:
                usual[shape] = not (is_less or norm.is_foreign(now))
            numbers.append(number)
            contents.append(_content(now))
            if is_less or self._as_on_a_suspect(Reading(kind, None, now)):
                chosen.add(number)
        self._new_twins.update(contents)
        twins = self._new_twins
        return [
            one for one, content in zip(numbers, contents, strict=True) if one in chosen or twins[content] >= SEVERAL
        ]

    def about_new(self, reading: Reading) -> tuple[bool, Reason] | None:
        """For a document without a past: whether it is suspect or only stands out, and why."""
        norm, now = self._norm_of(reading.kind), reading.now
        if name := self._as_on_a_suspect(reading):
            return True, Reason("suspect.like_a_suspect", name=_named(name))
        if norm.is_cut(now) and now.records:
            return True, CUT
        is_thin = norm.is_thin(now)
        is_twin = bool(now.marks) and self._new_twins[_content(now)] >= SEVERAL
        # A thin page with links of its own is a list among pages that give records.
        if not (is_twin or (is_thin and not now.links)):
            return None
        is_foreign = self.is_foreign(reading)
        signs = [Reason("suspect.sign_structure")] * is_foreign + [Reason("suspect.sign_less")] * is_thin
        reason = Reason("suspect.stands_out", signs=signs)
        reason = Reason("suspect.stands_out_with_twins", reason=reason) if is_twin else reason
        if norm.is_known and is_foreign and (is_thin or (is_twin and now.records)):
            return True, reason
        return (False, reason) if is_foreign + is_thin + is_twin >= 2 else None


def _content(profile: Profile) -> int:
    """Equal for documents that give nearly the same."""
    values = ((name, near or exact) for name, (_, exact, near) in profile.marks.items())
    return hash((profile.frame, profile.links, *values))


def _named(mark: str) -> str:
    return mark.strip("()") if mark in (TITLE, TEXT) else f'"{mark}"'
