"""The one spider: it does what a rule says."""

import asyncio
import gc
import logging
import time
from contextlib import AbstractContextManager
from hashlib import md5
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webant import components
from webant.checking import Checker
from webant.copying import Copier
from webant.errors import Mistake, Trouble, Unreadable
from webant.extraction.asking import submit_on
from webant.extraction.needs import Need
from webant.extraction.results import Extracted
from webant.items import Conveyor
from webant.job.chains import Turn
from webant.job.listing import LARGEST_LIST, read_listing
from webant.job.loading import load_rule
from webant.job.run import Run
from webant.language.model import Rule, Start, Takes
from webant.media.reading import MediaReader
from webant.reader import Reader, fetched_of
from webant.saving import Saver
from webant.store.visits import Memory, Outcome, Visit
from webant.values.codec import pack
from webant.visiting import (
    HOPS,
    IS_LAST_TRY,
    IS_RECENT,
    IS_START,
    KNOWN,
    PLACE,
    TAKES,
    Unread,
    check_status,
    header_of,
    request_for,
    unread,
)

logger = logging.getLogger(__name__)


class RuleSpider(Spider):
    """`-a rule=` names the rule, and the other arguments are its params. Its requests come from the scheduler."""

    name = "rule"

    def __init__(self, run: Run, crawler: Crawler) -> None:
        super().__init__()
        self.run, self.site, self.pace = run, run.site, run.pace
        self.parts, self.media = run.folder.parts, MediaReader()
        self._conveyor, self._saver = Conveyor(crawler), Saver(run)
        self._copier, self._checker = Copier(run), Checker(crawler, run)
        self._halting: asyncio.Future[None] | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.install_fetching(settings)
        components.install_running(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **arguments: Any) -> Self:  # type: ignore[override]
        arguments = dict(arguments.get("_arguments", arguments))
        rule = arguments.pop("rule", None)
        if not rule:
            raise Mistake("no rule is named; add -a rule=site.xml")
        if not isinstance(rule, Rule):
            rule = load_rule(rule, needs_publish=not crawler.settings.getdict("FEEDS"))
        declared = {param.name for param in rule.params}
        # scrapyd's own arguments begin with _.
        given = {name: str(value) for name, value in arguments.items() if name in declared or not name.startswith("_")}
        spider = cls(Run(rule, given, components.options_of(crawler.settings)), crawler)
        components.apply_pace(crawler.settings, spider.pace)
        spider._set_crawler(crawler)
        crawler.signals.connect(spider._opened, signals.spider_opened)
        crawler.signals.connect(spider._checker.idle, signals.spider_idle)
        crawler.signals.connect(spider.media.close, signals.engine_stopped)
        crawler.signals.connect(spider.run.close, signals.engine_stopped)
        return spider

    def _opened(self) -> None:
        # What has been loaded stays for good, and the collector need not keep walking it.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)

    def resting(self, url: str) -> AbstractContextManager[None]:
        return self.run.frontier.resting(url)

    def request_of(self, visit: Visit) -> Request:
        meta = self._meta(visit) | self._own_meta(visit)
        if memory := self.run.usable_memory(visit):
            plan = self.run.plan.pages.get(visit.page)
            if plan and time.time() - memory.checked < plan.page.revisit:
                meta[IS_RECENT] = True
            elif (plan is None or plan.is_replayable) and all(
                one.etag or one.modified or one.saved for one in memory.documents
            ):
                meta[KNOWN] = memory.documents[0]
        request = request_for(visit.ask, visit.referrer, meta)
        request.callback, request.errback = self.parse, self._not_fetched
        request.cb_kwargs["visit"] = visit
        return request

    @staticmethod
    def _meta(visit: Visit) -> dict[str, object]:
        return {"depth": visit.depth, IS_LAST_TRY: visit.has_failed}

    def _own_meta(self, visit: Visit) -> dict[str, object]:
        """For the request of the visit's own document."""
        meta: dict[str, object] = {IS_START: bool(visit.start)}
        if start := self.run.plan.listings.get(visit.page):
            return meta | {TAKES: Takes.BYTES, "download_maxsize": LARGEST_LIST, PLACE: start.driver and visit.start}
        return meta | {TAKES: self.run.plan.pages[visit.page].format.takes}

    async def parse(self, response: Response, visit: Visit) -> None:
        reader = Reader(self.crawler, Outcome(url=response.url), self._meta(visit), self._saver)
        outcome, extracted = reader.outcome, None
        outcome.detours += ((url, None) for url in response.meta.get(HOPS, ()))
        try:
            if response.status == 304 and visit.memory and (KNOWN in response.meta or IS_RECENT in response.meta):
                extracted = await self._replay(visit, visit.memory, reader, is_recent=IS_RECENT in response.meta)
                if extracted is None:
                    outcome.detours.clear()
                    response = await reader.download(visit.ask, visit.referrer, None, **self._own_meta(visit))
            if extracted is None:
                start = self.run.plan.listings.get(visit.page)
                extracted = (
                    self._list(start, visit, response, outcome) if start else await self._read(visit, response, reader)
                )
            if Turn.of(visit, extracted).repeats:
                outcome.reason, outcome.is_filtered = "it repeats the page before it, which ends the chain", True
            else:
                outcome.problems, outcome.is_filtered = list(extracted.problems), extracted.is_filtered
                await self._copier.fetch_assets(visit, extracted, reader, may_ask=IS_RECENT not in response.meta)
                await self._conveyor.carry(extracted, response, outcome)
        except Trouble as trouble:
            self.halt(trouble)
        except Exception as error:
            if not isinstance(error, Unread | Unreadable):
                logger.exception("%s could not be read", response.url)
            failure = error.outcome if isinstance(error, Unread) else Outcome("failed", str(error) or repr(error))
            failure.detours, outcome, extracted = outcome.detours, failure, None
        self._finish(visit, outcome, extracted)

    async def _replay(self, visit: Visit, memory: Memory, reader: Reader, *, is_recent: bool) -> Extracted | None:
        """The visit's stored results, unless a document of its `open` or `more` has changed."""
        if not self._copier.has_original(visit):
            return None
        own, *others = memory.documents
        outcome = reader.outcome
        if is_recent:
            outcome.detours += ((one.url, one.line) for one in memory.documents if one.url != visit.ask.url)
            if visit.start:
                self.site.boundary.start_redirects(visit.ask.url, own.url)
        for first in range(0, len(others), self.pace.concurrency):
            some = others[first : first + self.pace.concurrency]
            if not all(
                await asyncio.gather(*(reader.is_unchanged(one, own.url, may_ask=not is_recent) for one in some))
            ):
                outcome.state, outcome.reason, outcome.may_pass = "read", None, False
                reader.saved.clear()
                return None
        outcome.url, outcome.is_replayed = own.url, True
        outcome.documents = sum(not one.saved for one in memory.documents)
        extracted = self.run.remembered(visit)
        outcome.memory = memory if is_recent else self.run.memory_of(visit, memory.documents, extracted)
        return extracted

    def _list(self, start: Start, visit: Visit, response: Response, outcome: Outcome) -> Extracted:
        check_status(response)
        content_type = header_of(response, b"Content-Type") or ""
        extracted = read_listing(start, visit, response.url, response.body, content_type, self.run.rule.encoding)
        outcome.url, outcome.documents, outcome.size = response.url, 1, len(response.body)
        fetched = fetched_of(visit.ask, response, None)
        if fetched.etag or fetched.modified:
            outcome.memory, outcome.results = self.run.memory_of(visit, [fetched], extracted), extracted.packed()
        return extracted

    async def _read(self, visit: Visit, response: Response, reader: Reader) -> Extracted:
        run, outcome = self.run, reader.outcome
        plan = run.plan.pages[visit.page]
        need = Need(visit.ask, "", plan.format, 0)
        document = await reader.document(response, need, or_text=plan.takes_any_text)
        if visit.start and (start := run.rule.starts[visit.start.start]).form:
            ask = submit_on(document, start.form, start.sending, run.plan.names | run.starts.values(visit.start))
            response = await reader.download(ask, document.url, start.line, **{TAKES: plan.format.takes})
            document = await reader.document(response, need._replace(ask=ask, line=start.line))
        outcome.url = document.url
        extracted = await reader.read(
            plan,
            document,
            run.plan.names | visit.values,
            visit.depth,
            lambda: bool(run.frontier.limit_reached(outcome)),
        )
        if extracted.is_cut and outcome.state == "read":
            run.stored.progress.limit = run.frontier.limit_reached(outcome)
            outcome.state, outcome.reason = "skipped", f"{run.stored.progress.limit} limit"
        if run.conclusion.annexes:
            await self._copier.keep_page(response, extracted)
            packed = {kind: pack(note) for kind, note in extracted.notes.items()}
            outcome.notes = {kind: (md5(data).digest(), data) for kind, data in packed.items()}
        can_ask = plan.is_replayable and reader.is_settled
        can_ask = can_ask and all(one.ask.method == "GET" and (one.etag or one.modified) for one in reader.fetched)
        if outcome.state == "read" and (can_ask or plan.page.revisit):
            documents = (
                reader.fetched if can_ask else [one._replace(etag=None, modified=None) for one in reader.fetched]
            )
            outcome.memory, outcome.results = (
                run.memory_of(visit, documents + reader.saved, extracted),
                extracted.packed(),
            )
        return extracted

    def _not_fetched(self, failure: Any) -> None:
        if failure.check(Trouble):
            self.halt(failure.value)
        elif not failure.check(DownloadCancelledError, asyncio.CancelledError):
            request = failure.request
            outcome = unread(failure.value, request).outcome
            outcome.detours = [(url, None) for url in request.meta.get(HOPS, ())]
            self._finish(request.cb_kwargs["visit"], outcome, None)

    def _finish(self, visit: Visit, outcome: Outcome, extracted: Extracted | None) -> None:
        """A visit that failed while the run was being stopped is left unfinished, to be made again on resuming."""
        if self.run.trouble or (outcome.may_pass and not self.crawler.engine.running):
            return
        if self.run.rule.secrets:
            redact = self.site.secrets.redact
            outcome.reason = outcome.reason and redact(outcome.reason)
            outcome.problems = [one._replace(message=redact(one.message)) for one in outcome.problems]
        try:
            with self.run.folder.explained():
                self.run.frontier.finish(visit, outcome, extracted)
        except Trouble as trouble:
            self.halt(trouble)

    def halt(self, trouble: Trouble) -> None:
        """What is committed stays, and the same command continues from there."""
        if self.run.trouble is None:
            self.run.trouble = str(trouble)
            closing = self.crawler.engine.close_spider_async(reason="trouble", mode="fast", error=True)
            self._halting = asyncio.ensure_future(closing)
