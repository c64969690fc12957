"""Proposes selectors for a rule whose site has been redesigned, from its saved pages and today's."""

from contextlib import suppress

from webant.authoring.repair.descent import Descent, Findings, sheet_of
from webant.authoring.repair.evidence import Sight
from webant.authoring.repair.proposal import Change, Failure, Proposal, described, mended_source
from webant.authoring.repair.today import Sample, moved, samples_of
from webant.authoring.repair.verification import emptied
from webant.authoring.saved_pages.differences import differences
from webant.authoring.saved_pages.recorder import Recorder
from webant.authoring.saved_pages.replay import Replayer
from webant.authoring.selectors.picks import spread
from webant.authoring.trial import Trial
from webant.errors import Mistake, Trouble, Unreadable
from webant.extraction.documents import Document, TooMuch
from webant.extraction.needs import Answer, Lack, Need
from webant.extraction.plan import Plan
from webant.extraction.results import Ask, Link
from webant.job.inputs.saved_page import SavedPage
from webant.job.policy.read_limits import Fetch, read_page
from webant.language.model import Field, Page, Rule, walk
from webant.language.reader import read_rule
from webant.reasons import Reason

_MORE_SAMPLES = 3


async def repair(trial: Trial, pages: list[SavedPage], fetch: Fetch, recorder: Recorder) -> Proposal:
    """Nothing is written. Raises Trouble if no saved page can be fetched, and Mistake if one does not fit the rule."""
    rule = trial.plan.rule
    with Replayer(rule) as replayer:
        for page in pages:
            try:
                # Under the limits of a run, which the search that follows does not have.
                await replayer.read(page)
            except (Unreadable, TooMuch) as error:
                raise Mistake(Reason("repair.in_saved_page", name=page.name, error=error)) from error
        repairing = _Repair(trial, _remembering(fetch), recorder, replayer)
        samples = await samples_of([moved(page, trial.typed) for page in pages], trial, repairing.fetch)
        lacks = [(one.asked, one.lack) for one in samples if one.lack and one.lack.kind != "dead"]
        if lacks and not any(one.document for one in samples):
            raise Trouble(Reason("trial.not_read", place=lacks[0][0], error=lacks[0][1].reason))
        try:
            return await repairing.run(samples, {page.name: page for page in pages})
        except (Unreadable, TooMuch) as error:
            raise Trouble(Reason("repair.page_unreadable", file=rule.file, error=error)) from error


def _remembering(fetch: Fetch) -> Fetch:
    """The site is asked once for each document, however many selectors are tried."""
    known: dict[tuple[object, ...], Answer] = {}

    async def answers(needs: list[Need]) -> list[Answer]:
        keys = [
            (need.ask, need.format.encoding, need.format.type, need.format.takes, not need.format.rendering, need.place)
            for need in needs
        ]
        new = {key: need for key, need in zip(keys, needs, strict=True) if key not in known}
        known.update(zip(new, await fetch(list(new.values())), strict=True))
        return [known[key] for key in keys]

    return answers


class _Repair:
    def __init__(self, trial: Trial, fetch: Fetch, recorder: Recorder, replayer: Replayer) -> None:
        self._trial, self.fetch, self._recorder, self._replayer = trial, fetch, recorder, replayer
        self._rule, self._findings = trial.plan.rule, Findings()
        self._proposal = Proposal(self._rule, self._rule.source)
        start = trial.start
        is_plain = start and not (start.is_list or start.form or start.ranges or start.sending.pairs)
        self._links = [Link(Ask(trial.url), start.page, {}, 0)] if trial.url and start and is_plain else []
        """Those of today's pages, which lead to more samples."""

    async def run(self, samples: list[Sample], stored: dict[str, SavedPage]) -> Proposal:
        pages = sorted(self._rule.pages, key=lambda page: self._trial.plan.ranks.get(page.name, 0))
        by_page = {page: [one for one in samples if one.saved and one.saved.page == page.name] for page in pages}
        for page, own in by_page.items():
            await self._mend(page, own)
        proposal, findings = self._proposal, self._findings
        proposal.source = mended_source(self._rule, findings.mends)
        plan = self._plan(findings)
        with Replayer(plan.rule) as replayer:
            for page, own in by_page.items():
                await self._check(page, own, replayer, plan, stored)
        proposal.changes = sorted(Change(old.line, described(old), *mend[1:]) for old, mend in findings.mends.items())
        proposal.failures += (Failure(item.line, described(item), why) for item, why in findings.failures.items())
        proposal.failures.sort()
        return proposal

    def _plan(self, findings: Findings) -> Plan:
        """Read from the very text that would be written."""
        mended: Rule = read_rule(mended_source(self._rule, findings.mends), self._rule.file, needs_publish=False)
        return Plan(mended, self._trial.plan.names, self._trial.plan.setting.now)

    async def _mend(self, page: Page, samples: list[Sample]) -> None:
        """Where something is amiss, pages that were not saved show whether a selector holds for more than the saved."""
        has_saved = bool(samples)
        if not any(one.document for one in samples):
            await self._add_samples(page, samples, _MORE_SAMPLES if has_saved else 1)
        findings = await self._descend(page, samples)
        await self._note_links(page, samples, findings)
        if (findings.mends or findings.failures) and await self._add_samples(page, samples, _MORE_SAMPLES):
            findings = await self._descend(page, samples)
            await self._note_links(page, samples, findings)
        self._findings.add(findings)

    async def _add_samples(self, page: Page, samples: list[Sample], most: int) -> bool:
        known, site, count = {one.asked for one in samples}, self._trial.site, len(samples)
        links = {
            one.ask.address: one
            for one in self._links
            if one.page == page.name
            and one.ask == Ask(one.ask.url).routed(one.ask.route)
            and one.ask.address not in known
            and not site.refusal(one.ask.url, one.ask.url)
        }
        # A next page shows whether the link to it is found on later pages too.
        chosen = [one for one in links.values() if one.turns_page][:1]
        chosen += spread([one for one in links.values() if one not in chosen], most - len(chosen))
        answers = await self.fetch([Need(one.ask, "", self._trial.plan.pages[page.name].format, 0) for one in chosen])
        for link, answer in zip(chosen, answers, strict=True):
            if isinstance(answer, Document):
                samples.append(Sample(None, link.ask.address, answer, {**self._trial.plan.names, **link.values}))
        return len(samples) > count

    async def _descend(self, page: Page, samples: list[Sample]) -> Findings:
        plan, sights = self._trial.plan.pages[page.name], []
        for sample in samples:
            old = new = None
            if saved := sample.saved:
                document = await self._replayer.document(saved.document, plan.format)
                old = sheet_of(document, plan, self._replayer.plan(saved)[1], self._replayer.fetch(saved))
            if sample.document and sample.names is not None:
                new = sheet_of(sample.document, plan, sample.names, self.fetch)
            sights.append(Sight(old, new))
        return await Descent(plan, self._trial.plan.setting).scope(page, sights)

    async def _note_links(self, page: Page, samples: list[Sample], findings: Findings) -> None:
        plan = self._plan(findings).pages[page.name]
        for one in samples:
            if one.document and one.names is not None:
                with suppress(Unreadable, TooMuch):
                    self._links += (await read_page(plan, one.document, one.names, 0, self.fetch)).links

    async def _today(self, sample: Sample, page: Page, plan: Plan) -> SavedPage | None:
        """Read by the real extraction, with the mended rule."""
        if sample.document is None or sample.names is None:
            return None
        own = plan.pages[page.name]
        try:
            await read_page(own, sample.document, sample.names, 0, self._recorder.through(self.fetch))
        except (Unreadable, TooMuch) as error:
            sample.lack = Lack("failed", Reason.of(error))
            return None
        return await self._recorder.saved(own, sample.document, sample.asked, sample.names, plan.rule)

    async def _check(
        self, page: Page, samples: list[Sample], replayer: Replayer, plan: Plan, stored: dict[str, SavedPage]
    ) -> None:
        proposal, failures, what = self._proposal, self._findings.failures, Reason("repair.the_page", name=page.name)
        read = [(one, await self._today(one, page, plan)) for one in samples]
        saved = [(one, one.saved, today) for one, today in read if one.saved]
        found, count = [today.expected for _, today in read if today], len(proposal.failures)

        def fail(reason: Reason) -> None:
            proposal.failures.append(Failure(page.line, what, reason))

        if not saved:
            if found and not any(found):
                fail(Reason("repair.gives_nothing", asked=samples[0].asked))
            else:
                proposal.notes.append(Reason("repair.not_checked", what=what))
            return
        for sample, old, today in saved:
            if sample.lack and sample.lack.kind != "dead":
                fail(Reason("trial.not_read", place=old.url, error=sample.lack.reason))
            elif sample.lack:
                proposal.notes.append(Reason("repair.gone", url=old.url, reason=sample.lack.reason))
            elif today:
                proposal.differences += differences(old.expected, today.expected)
        if not found and len(proposal.failures) == count:
            fail(Reason("repair.all_gone"))
        has_failed = any(item in failures for item in walk(page.filters))
        for item in emptied(page, (old.expected for _, old, _ in saved), found) if found else ():
            # One failure may empty what depends on it, such as a record that lacks its key.
            if not (has_failed and not isinstance(item, Field)) and item not in failures:
                self._findings.failures[item] = Reason("repair.no_selector")
        if len(proposal.failures) > count or any(item in failures for item in walk(page.filters)):
            return
        spare = [today for one, today in read if today and today.expected and not one.saved]
        for _, old, today in saved:
            if not (await replayer.test(stored[old.name])).passed:
                proposal.outdated.append(old.name)
                proposal.refreshed += [today] if today and today.expected else [spare.pop(0)] if spare else []
