"""What has become of the records and links that a page gives no more, and whether its list goes on behind it."""

from collections.abc import Iterable, Iterator

from webant.extraction.plan import Plan
from webant.extraction.profiles import Profile
from webant.job.guards.evidence import SMALL_PART
from webant.job.guards.losses import FEW, may_be_none
from webant.reasons import Reason
from webant.store.doubts import DoubtStore, Given, Page, Target
from webant.store.visits import keys_in

NOTHING = Given(0, b"", b"", None, None)


def is_most(lost: int, known: int) -> bool:
    return 2 * lost > known


class Lists:
    """`last_sound` is the last run that was taken whole."""

    def __init__(self, plan: Plan, store: DoubtStore, last_sound: int) -> None:
        self._plan, self._store, self._last_sound = plan, store, last_sound
        self.vanished: list[int] = []
        """The keys of the paging links that are to be tried."""

    def _targets(self, links: bytes) -> list[Target]:
        return list(filter(None, map(self._store.target, keys_in(links))))

    def _lost(self, page: Page, links: bytes | None) -> tuple[int, int]:
        """How many of its records, or of these links, have turned up nowhere though nothing says that they are dead."""
        if links is None:
            return self._store.lost(page.source)
        targets = self._targets(links)
        return sum(not one.is_met or bool(one.recalled and one.state != "dead") for one in targets), len(targets)

    def lost_results(
        self, page: Page, before: Profile, now: Profile, *, is_foreign: bool, is_itself: bool
    ) -> Reason | None:
        """Why it is suspect, if it gives few or none. A page that `is_itself` may lose its links."""
        old, new, plan = page.before or NOTHING, page.now or NOTHING, self._plan.pages.get(page.name)
        is_guessed, is_chained = bool(plan and plan.is_guessed), bool(plan and plan.is_chained)
        results: list[tuple[str, int, int, bytes | None]] = []
        if is_foreign or not (plan and all(may_be_none(self._plan.rule, name) for name in plan.read)):
            results.append(("suspect.fewer_records", before.records, now.records, None))
        if not is_itself and (old.down or not before.records):
            had_links, has_links = (old.down, new.down) if old.down else (old.across, new.across)
            results.append(("suspect.fewer_links", len(keys_in(had_links)), len(keys_in(has_links)), had_links))
        for code, had, has, links in results:
            if has >= had or (has > had * SMALL_PART and not is_foreign):
                continue
            lost, known = self._lost(page, links)
            if has:
                is_suspect = is_most(lost, known) and (lost == known or lost > FEW)
            elif is_foreign:
                is_suspect = bool(lost) or (is_chained and not is_guessed)
            else:
                is_suspect = not is_guessed and is_most(lost, known) and (links is None or lost > 1 or plan is None)
            if is_suspect or (not has and self._goes_on(page)):
                return Reason(code, count=has, had=had)
        return None

    def has_just_ended(self, page: Page, before: Profile) -> bool:
        """For a page that is empty: whether it may be the last of a list, whose records are lost or have shifted to it.

        It is not if all that it linked to is dead.
        """
        plan = self._plan.pages.get(page.name)
        if not (plan and plan.is_chained and page.before):
            return False
        targets = self._targets(page.before.down)
        is_sold_out = bool(targets) and all(one.is_met and one.state == "dead" for one in targets)
        return not is_sold_out and self.is_unconfirmed(page, before)

    def is_unconfirmed(self, page: Page, before: Profile) -> bool:
        """For a page that is dead or empty. A link to it says otherwise, so that takes a second run to be believed."""
        old, plan = page.before or NOTHING, self._plan.pages.get(page.name)
        had_results = before.records or old.down or (before.links and not page.now)
        if page.recalled or old.run < self._last_sound or not had_results:
            return False
        if plan and (plan.is_guessed or page.is_start):
            return any(
                is_most(lost, known) and known > 1
                for lost, known in (self._lost(page, one) for one in (None, old.down))
            )
        return True

    def _next_pages(self, keys: Iterable[int]) -> Iterator[tuple[int, Target]]:
        for key in keys:
            target = self._store.target(key)
            plan = self._plan.pages.get(target.page) if target else None
            if target and plan and plan.is_chained:
                yield key, target

    def _goes_on(self, page: Page) -> bool:
        """Whether a later page of its list has results. A pager's links to earlier pages have lower numbers."""
        links = [*(page.before or NOTHING).sideways, *(page.now or NOTHING).sideways]
        return any(
            one.has_results and not one.recalled and (len(one.url), one.url) > (len(page.url), page.url)
            for _, one in self._next_pages(links)
        )

    def goes_on_unlinked(self, page: Page, before: Profile) -> bool:
        """Whether a paging link that it has lost still leads to results which the run would lack. Each is tried."""
        had, has = (set(one.sideways) if one else set[int]() for one in (page.before, page.now))
        is_list = max(before.records, before.links - 1) > 1
        # A page that has gained a way on, such as a new cursor, has not lost it.
        if not (is_list and had - has) or any(one.is_new for _, one in self._next_pages(has - had)):
            return False
        for key, target in self._next_pages(had - has):
            if not target.is_met:
                self.vanished.append(key)
            elif target.recalled and target.has_results and self._brings_known(target):
                return True
        return False

    def _brings_known(self, target: Target) -> bool:
        return self._store.has_unseen(target.id) or any(
            one.recalled and one.state == "read" and not one.is_new and one.page != target.page
            for one in self._targets(target.links)
        )
