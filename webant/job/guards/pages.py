"""Finds the pages that a run should doubt, by holding each against its last good reading."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from webant.extraction.plan import Plan
from webant.extraction.profiles import TEXT, Ending, Profile, marks_of
from webant.job.guards.evidence import CUT, SAMPLE, SMALL_PART, Judge, Norm, Reading, are_alike
from webant.job.guards.losses import FEW, may_be_none
from webant.store.doubts import Doubt, DoubtStore, Given, Page, Target
from webant.store.visits import Recalled, keys_as_bytes, keys_in
from webant.values import urls
from webant.values.codec import from_json, text_of

_NOTHING = Given(0, b"", b"", None, None)


@dataclass(slots=True)
class Findings:
    doubts: list[Doubt] = field(default_factory=list)
    behind: list[int] = field(default_factory=list)
    """The keys of the stored links that are to be followed."""
    vanished: list[int] = field(default_factory=list)
    """Those of the paging links that are to be tried."""
    unsure_lists: dict[str, str] = field(default_factory=dict)
    """By the rule's page: the URL of a list in doubt, to which any record that seems gone may have moved."""


def counted_marks(plan: Plan) -> set[str]:
    """Those of the rule as it is now, but for the fields that an <expect> allows to be empty."""
    optional = {f"{one.record}.{one.field}" for one in plan.rule.expects if one.filled == 0}
    return {f"{name}.{member}" for name, kind in plan.kinds.items() for member in kind.members} - optional | {TEXT}


class PageGuard:
    """For one look at the store.

    `last_sound` is the last run that was taken whole, and `other_rules` are the runs that read by another rule.
    A run that `is_stopped` has not seen all that would tell, so one sign is enough to keep a page as it was.
    """

    def __init__(
        self, plan: Plan, store: DoubtStore, last_sound: int, other_rules: set[int], *, is_stopped: bool
    ) -> None:
        self._plan, self._store, self._is_stopped = plan, store, is_stopped
        self._last_sound, self._other_rules = last_sound, other_rules
        self.judge = Judge(self._norm_of, counted_marks(plan))
        self.found = Findings()
        self._norms: dict[Hashable, Norm] = {}

    def _samples(self, *, good: bool) -> dict[Hashable, list[Profile]]:
        samples = defaultdict[Hashable, list[Profile]](list)
        for origin, page, profile in self._store.samples(SAMPLE, good=good):
            samples[origin, page].append(Profile.unpacked(profile))
        return samples

    @cached_property
    def _good_samples(self) -> dict[Hashable, list[Profile]]:
        return self._samples(good=True)

    @cached_property
    def _own_samples(self) -> dict[Hashable, list[Profile]]:
        return self._samples(good=False)

    def _norm_of(self, kind: Hashable) -> Norm:
        if kind not in self._norms:
            good = self._good_samples[kind]
            self._norms[kind] = Norm(good or self._own_samples[kind], is_known=bool(good))
        return self._norms[kind]

    def _before(self, page: Page) -> Profile | None:
        if page.before is None:
            return None
        if page.before.profile:
            return Profile.unpacked(page.before.profile)
        # A store that was migrated has only the records.
        stored, plan = self._store.stored(page.source), self._plan.pages.get(page.name)
        marks = {}
        for name, data in stored[:1] if plan else ():
            marks = marks_of(name, from_json(data), plan.read.get(name, {}), page.url) if plan else {}
        links = len(keys_in(page.before.down + page.before.across))
        return Profile(ending=Ending.OPEN, records=len(stored), links=links, marks=marks)

    def _readings(self, pages: Iterator[Page]) -> Iterator[tuple[Page, Reading]]:
        """A source's bundles of rows and its further lists end where they happen to, so they are no pages."""
        for page in pages:
            if page.now and page.now.profile and not (page.url.startswith(urls.SOURCE) and "?" in page.url):
                yield page, Reading((page.origin, page.name), self._before(page), Profile.unpacked(page.now.profile))

    def look_at_read(self) -> None:
        judge = self.judge
        for _, reading in self._readings(self._store.changed()):
            judge.study(reading)
        for page, reading in self._readings(self._store.changed()):
            if page.recalled == Recalled.PROBE and not self._gives_any(page, reading.now):
                continue
            is_cut = self._is_cut(page, reading)
            if reason := self._not_the_page(page, reading) or CUT * is_cut:
                judge.remember_suspect(reading)
                self._doubt(page, "suspect", reason, is_withheld=is_cut or not self._is_only_short(page, reading))
            elif self._goes_on_unlinked(page):
                self._doubt(page, "suspect", "its link to the next page has vanished, though that page is still there")
            elif self._has_ended(page, reading):
                self._doubt(page, "unread", "it is empty")
            elif self._is_stopped and judge.has_any_sign(reading):
                self._doubt(page, "unread", "the run was stopped", is_withheld=True)
        odd = []
        for page, reading in self._readings(self._store.new()):
            plan = self._plan.pages.get(page.name)
            is_past_the_end = plan and plan.is_guessed and not reading.now.records and page.now and not page.now.down
            if plan and not (is_past_the_end or page.repeats) and judge.may_stand_out(reading):
                judge.study(reading)
                odd.append((page, reading))
        for page, reading in odd:
            is_suspect, reason = judge.about_new(reading) or (False, "")
            if is_suspect:
                self._doubt(page, "suspect", reason, is_withheld=True)
            elif self._is_stopped and judge.has_any_sign(reading):
                self._doubt(page, "unread", "the run was stopped", is_withheld=True)
            elif reason:
                self.found.doubts.append(Doubt(page.id, "odd", page.url, page.line, reason))

    def look_at_unread(self, *, is_trusted: bool) -> None:
        """The records of a page that failed or was refused stand. So, for one run, do those of one that is dead."""
        doubted = {doubt.visit for doubt in self.found.doubts if doubt.source}
        for page in self._store.unread():
            if page.id in doubted:
                continue
            if page.now or page.state in ("failed", "refused", "suspect"):
                is_past_the_end = page.recalled == Recalled.PROBE and page.state != "failed"
                if not is_past_the_end:
                    self._doubt(page, "unread", page.state, is_followed=page.state == "suspect" and not is_trusted)
            elif page.before and not is_trusted and (self._goes_on_unlinked(page) or self._is_unconfirmed(page)):
                self._doubt(page, "unread", "it is dead")

    def _doubt(
        self, page: Page, kind: str, reason: str, *, is_withheld: bool = False, is_followed: bool = True
    ) -> None:
        stored = (page.before if is_followed else None) or _NOTHING
        now = page.now or _NOTHING
        down = keys_as_bytes(dict.fromkeys([*keys_in(stored.down), *keys_in(now.down)]))
        across = keys_as_bytes(dict.fromkeys([*stored.sideways, *now.sideways]))
        found = self.found
        found.doubts.append(Doubt(page.id, kind, page.url, page.line, reason, page.source, is_withheld, down, across))
        found.behind += [*keys_in(stored.down), *stored.sideways]
        if self._may_list(page, is_followed=is_followed):
            found.unsure_lists.setdefault(page.name, page.url)

    def _may_list(self, page: Page, *, is_followed: bool) -> bool:
        plan, before = self._plan.pages.get(page.name), self._before(page)
        if plan is None or (plan.is_paged and (before is None or before.records + before.links > 1)):
            return True
        if before is None or page.before is None:
            return plan.leads_on or self._norm_of((page.origin, page.name)).is_list
        return before.records > 1 or bool(page.before.down) or (bool(before.links) and not is_followed)

    def _is_lenient(self, page: Page) -> bool:
        """Whether the rule itself may be why it gives less."""
        return self._plan.uses_last_run or (page.before is not None and page.before.run in self._other_rules)

    def _not_the_page(self, page: Page, reading: Reading) -> str | None:
        judge, before, now = self.judge, reading.before, reading.now
        assert before
        is_single = before.records <= 1 and now.records <= 1
        if (reason := judge.shared_value(reading)) and (is_single or _most(*self._store.lost(page.source))):
            return reason
        is_foreign = judge.is_foreign(reading)
        if not is_foreign and (now.is_filtered or page.repeats or self._is_lenient(page)):
            return None
        if is_single and now.records == before.records and (reason := judge.lost_values(reading)):
            return reason
        return self._lost_results(page, reading, is_foreign=is_foreign)

    def _is_only_short(self, page: Page, reading: Reading) -> bool:
        """Whether what it still gives can be taken: it is a list that has some of its stored records."""
        lost, known = self._store.lost(page.source)
        return reading.now.records > 1 and lost < known and not self.judge.is_foreign(reading)

    @staticmethod
    def _gives_any(page: Page, now: Profile) -> bool:
        return bool(now.records or (page.now and page.now.down)) and not page.repeats

    def _is_cut(self, page: Page, reading: Reading) -> bool:
        _, before, now = reading
        assert before
        # A text has no end but that of its last line, which an editor may leave out.
        is_shorter = now.ending == Ending.OPEN and now.size < before.size
        if not (is_shorter or now.ending < before.ending == Ending.CLOSED):
            return False
        last, stored = self._store.last_record(page.id), [data for _, data in self._store.stored(page.source)]
        if before.ending == Ending.CLOSED:
            differs = last not in stored if last and stored else before.marks != now.marks
            is_less = now.records < before.records or now.links < before.links
            return is_less or (differs and (now.ending == Ending.OPEN or are_alike(before.frame, now.frame)))
        if last is None or last in stored:
            return not stored and before.ending == Ending.LINE
        if before.ending == Ending.LINE and (now.records < before.records or now.records == 1):
            return True
        begun = from_json(last)
        return now.records > 1 and any(
            all(text_of(whole.get(name)).startswith(text_of(value)) for name, value in begun.items())
            for whole in map(from_json, stored)
        )

    def _results(self, page: Page, reading: Reading) -> Iterator[tuple[str, int, int, bytes | None]]:
        """What it had, how many of them it had and has, and the keys of those that are links."""
        before, now = page.before or _NOTHING, page.now or _NOTHING
        assert reading.before
        plan = self._plan.pages.get(page.name)
        may_empty = plan and all(may_be_none(self._plan.rule, name) for name in plan.read)
        if reading.before.records and (not may_empty or self.judge.is_foreign(reading)):
            yield "records", reading.before.records, reading.now.records, None
        if before.down:
            yield "links", len(keys_in(before.down)), len(keys_in(now.down)), before.down
        elif before.across and not reading.before.records:
            yield "links", len(keys_in(before.across)), len(keys_in(now.across)), before.across

    def _lost(self, page: Page, links: bytes | None) -> tuple[int, int]:
        """How many of its records or links have turned up nowhere, though nothing says that they are dead."""
        if links is None:
            return self._store.lost(page.source)
        targets = list(filter(None, map(self._store.target, keys_in(links))))
        return sum(not one.is_met or bool(one.recalled and one.state != "dead") for one in targets), len(targets)

    def _lost_results(self, page: Page, reading: Reading, *, is_foreign: bool) -> str | None:
        plan = self._plan.pages.get(page.name)
        is_guessed = bool(plan and plan.is_guessed)
        for what, had, has, links in self._results(page, reading):
            if has >= had or (has > had * SMALL_PART and not is_foreign):
                continue
            if links is not None and self.judge.is_itself(reading):
                continue
            lost, known = self._lost(page, links)
            if has:
                is_suspect = _most(lost, known) and (lost == known or lost > FEW)
            elif is_foreign:
                is_suspect = bool(lost) or (bool(plan and plan.is_chained) and not is_guessed)
            else:
                is_suspect = not is_guessed and _most(lost, known) and (links is None or lost > 1 or plan is None)
            if is_suspect or (not has and self._goes_on(page)):
                return f"it gives {has:,} {what}, where it gave {had:,}"
        return None

    def _has_ended(self, page: Page, reading: Reading) -> bool:
        """Whether a list's last page is empty for the first time, so that records may be lost or have shifted to it."""
        plan = self._plan.pages.get(page.name)
        if not (plan and plan.is_chained) or self._gives_any(page, reading.now) or reading.now.is_filtered:
            return False
        return not (page.repeats or self._is_lenient(page)) and self._is_unconfirmed(page)

    def _is_unconfirmed(self, page: Page) -> bool:
        """For a page that is dead or empty. A link to it says otherwise, so that takes a second run to be believed."""
        before, plan = self._before(page), self._plan.pages.get(page.name)
        if not (before and page.before):
            return False
        if (
            page.recalled
            or page.before.run < self._last_sound
            or not (before.records or page.before.down or (before.links and not page.now))
        ):
            return False
        if plan and (plan.is_guessed or page.is_start):
            lost = [self._lost(page, links) for links in (None, page.before.down)]
            return any(_most(some, known) and known > 1 for some, known in lost)
        return True

    def _next_pages(self, keys: list[int]) -> Iterator[tuple[int, Target]]:
        for key in keys:
            target = self._store.target(key)
            plan = self._plan.pages.get(target.page) if target else None
            if target and plan and plan.is_chained:
                yield key, target

    def _goes_on(self, page: Page) -> bool:
        """Whether a later page of its list has results. A pager's links to earlier pages have lower numbers."""
        links = [*(page.before or _NOTHING).sideways, *(page.now or _NOTHING).sideways]
        return any(
            one.has_results and not one.recalled and (len(one.url), one.url) > (len(page.url), page.url)
            for _, one in self._next_pages(links)
        )

    def _goes_on_unlinked(self, page: Page) -> bool:
        """Whether a paging link that it has lost still leads to results which the run would lack. Each is tried."""
        before, had, has = self._before(page), (page.before or _NOTHING).sideways, (page.now or _NOTHING).sideways
        if not before or max(before.records, before.links - 1) <= 1 or self._is_lenient(page):
            return False
        lost = list(set(had) - set(has))
        # A page that has gained a way on, such as a new cursor, has not lost it.
        if lost and any(one.is_new for _, one in self._next_pages(list(set(has) - set(had)))):
            return False
        for key, target in self._next_pages(lost):
            if not target.is_met:
                self.found.vanished.append(key)
            elif target.recalled and target.has_results and self._brings_known(target):
                return True
        return False

    def _brings_known(self, target: Target) -> bool:
        ahead = filter(None, map(self._store.target, keys_in(target.links)))
        return self._store.has_unseen(target.id) or any(
            one.recalled and one.state == "read" and not one.is_new and one.page != target.page for one in ahead
        )


def _most(lost: int, known: int) -> bool:
    return 2 * lost > known
