"""When a crawl has no visit left: which pages to doubt, and what to ask for again before anything counts as gone."""

from functools import cached_property

from webant.extraction.plan import Plan
from webant.job.guards.pages import Findings, PageGuard
from webant.job.guards.parts import PartGuard
from webant.job.guards.source import Account
from webant.language.model import More, Open
from webant.store.assembled import AssembledStore
from webant.store.connection import Connection, transaction
from webant.store.doubts import DoubtStore
from webant.store.repeats import reopen_repeats
from webant.store.runs import RunStore, StoredRun
from webant.store.visits import Recalled, Version


class Review:
    """Its verdicts depend on what the store holds, and not on the order of the answers or on who made the visits."""

    def __init__(self, plan: Plan, db: Connection, run: StoredRun, account: Account) -> None:
        self._plan, self._db, self._run, self._account = plan, db, run, account
        self._store, self._runs = DoubtStore(db, run), RunStore(db)
        self.found = Findings()
        self.mended: dict[bytes, Version | None] = {}
        self.is_current = False
        """Whether no visit has been made since the last verdicts."""

    @cached_property
    def _other_rules(self) -> set[int]:
        own = self._plan.rule.reading_digest
        return {run.id for run in self._runs.latest(self._run.id) if run.progress.reading not in ("", own)}

    def ask_again(self) -> bool:
        """Queue the visits that the doubts call for, a step at a time. False once there are none."""
        db, store, plan = self._db, self._store, self._plan
        with transaction(db):
            if reopen_repeats(db, self._run.id):
                return True
            if self._run.id == 1 or self._run.is_trusted:
                return False
            self.judge(is_stopped=False)
            pages = {*plan.pages, *plan.listings}
            self.is_current = not (
                store.try_suspects_again()
                or store.recall(self.found.behind, pages, Recalled.BEHIND)
                or store.recall(self.found.vanished, pages, Recalled.PROBE)
                or store.recall(self._account.pages_to_ask(), pages, Recalled.PROBE)
                or self._reread_lists()
            )
        return not self.is_current

    def _reread_lists(self) -> bool:
        """Records shift from page to page while a list is read, so one may have slipped through."""
        progress = self._run.progress
        if self.found.unsure_lists or self._plan.uses_last_run or progress.limit or progress.has_reread:
            return False
        places = list(self._store.places_of_unseen())
        paged = {name for name, _ in places if name in self._plan.pages and self._plan.pages[name].is_paged}
        progress.has_reread = self._store.look_again([id for name, id in places if id and name not in paged], paged)
        self._runs.save_progress(self._run)
        return progress.has_reread

    def judge(self, *, is_stopped: bool) -> None:
        """Store the doubts. Of a run that the operator trusts, only the pages that gave nothing are in doubt."""
        run, plan = self._run, self._plan
        last_sound, _ = self._runs.last_sound(run)
        self._store.begin()
        pages = PageGuard(plan, self._store, last_sound, self._other_rules, is_stopped=is_stopped)
        if not run.is_trusted:
            pages.look_at_changed()
            pages.look_at_new()
        pages.look_at_unread(is_trusted=run.is_trusted)
        self.found, self.mended = pages.found, {}
        if not run.is_trusted and any(isinstance(item, Open | More) for item in plan.rule.filters()):
            store = AssembledStore(self._db, run.id)
            parts = PartGuard(plan, store, is_stopped=is_stopped, is_lenient=last_sound in self._other_rules)
            parts.look()
            self.found.doubts += parts.doubts
            self.mended = parts.mended
        self._store.save(self.found.doubts)

    def conclude(self, *, is_stopped: bool) -> None:
        """The last verdicts."""
        if not self.is_current:
            with transaction(self._db):
                self.judge(is_stopped=is_stopped)
            self.is_current = not is_stopped
