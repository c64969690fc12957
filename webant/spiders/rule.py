"""The one spider: it does what a rule says."""

import asyncio
import gc
import logging
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, DropItem
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from webant import components
from webant.errors import Mistake, Trouble, Unreadable
from webant.extraction.asking import submit_on
from webant.extraction.documents import Document
from webant.extraction.extract import Need
from webant.extraction.results import Extracted, Problem
from webant.items import Duplicate, Passage, Record, passage
from webant.job.discovery import repeats_predecessor
from webant.job.identity import digests
from webant.job.loading import load_rule
from webant.job.run import Run
from webant.store.visits import Outcome, Visit
from webant.values.codec import from_json
from webant.visiting import IS_START, Reader, Unread, request_for, unread

logger = logging.getLogger(__name__)


class RuleSpider(Spider):
    """`-a rule=` names the rule, and the other arguments are its params. Its requests come from the scheduler."""

    name = "rule"

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.site = run.site
        self.pace = run.pace
        self._halting: asyncio.Future[None] | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.install_fetching(settings)
        components.install_running(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **arguments: Any) -> Self:  # type: ignore[override]
        arguments = dict(arguments.get("_arguments", arguments))
        if not arguments.get("rule"):
            raise Mistake("no rule is named; add -a rule=site.xml")
        rule = load_rule(arguments.pop("rule"), needs_publish=not crawler.settings.getdict("FEEDS"))
        declared = {param.name for param in rule.params}
        # scrapyd's own arguments begin with _.
        given = {name: str(value) for name, value in arguments.items() if name in declared or not name.startswith("_")}
        spider = cls(Run(rule, given, components.options_of(crawler.settings)))
        components.apply_pace(crawler.settings, spider.pace)
        spider._set_crawler(crawler)
        crawler.signals.connect(spider._opened, signals.spider_opened)
        crawler.signals.connect(spider._item_dropped, signals.item_dropped)
        crawler.signals.connect(spider._item_failed, signals.item_error)
        crawler.signals.connect(spider.run.close, signals.engine_stopped)
        return spider

    def _opened(self) -> None:
        # What has been loaded stays for good, and the collector need not keep walking it.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)

    def request_of(self, visit: Visit) -> Request:
        request = request_for(
            visit.ask, visit.referrer, depth=visit.depth, **{IS_START: bool(visit.start)}, **self._tries(visit)
        )
        request.callback, request.errback = self.parse, self._not_fetched
        request.cb_kwargs["visit"] = visit
        return request

    def _tries(self, visit: Visit) -> dict[str, bool]:
        return {"dont_retry": True} if visit.has_failed else {}

    async def parse(self, response: Response, visit: Visit) -> None:
        outcome, extracted = Outcome(), None
        try:
            plan = self.run.plan.pages[visit.page]
            reader = Reader(self.crawler, outcome, **self._tries(visit))
            document = await self._submitted(visit, reader.document(response, plan.encoding, plan.page.type), reader)
            extracted = await reader.read(plan, document, self.run.plan.names | visit.values, visit.depth)
            if repeats_predecessor(visit, extracted):
                outcome.reason = "it repeats the page before it, which ends the chain"
            else:
                outcome.problems = extracted.problems
                await self._pipe(extracted, response, document.url, outcome)
        except Unread as error:
            outcome, extracted = error.outcome, None
        except Exception as error:
            if not isinstance(error, Unreadable):
                logger.exception("%s could not be read", response.url)
            outcome, extracted = Outcome("failed", str(error) if isinstance(error, Unreadable) else repr(error)), None
        self._finish(visit, outcome, extracted)

    async def _submitted(self, visit: Visit, document: Document, reader: Reader) -> Document:
        """The answer to a start's form, if it has one."""
        start = self.run.rule.starts[visit.start.start] if visit.start else None
        if start is None or start.form is None or visit.start is None:
            return document
        ask = submit_on(document, start.form, start.sending, self.run.plan.names | self.run.starts.values(visit.start))
        plan = self.run.plan.pages[visit.page]
        return await reader.fetch(Need(ask, document.url, plan.encoding, plan.page.type))

    async def _pipe(self, extracted: Extracted, response: Response, url: str, outcome: Outcome) -> None:
        """Send the records through the pipelines one by one, so that the visit is committed only after all of them."""
        scraper = self.crawler.engine.scraper
        for record, (digest, data) in zip(extracted.records, digests(extracted.records), strict=True):
            current = Passage(record, digest)
            passage.set(current)
            await scraper.start_itemproc_async(Record(record.fields, record.name, url), response=response)
            if current.version:
                outcome.versions.append(current.version)
            if current.version or isinstance(current.fault, Duplicate):
                outcome.sightings.append(digest)
            elif isinstance(current.fault, DropItem):
                outcome.problems.append(Problem("dropped", url, 0, f"by a pipeline: {current.fault}", record.name))
            else:
                reason = f"a pipeline failed: {current.fault!r}"
                outcome.problems.append(Problem("rejected", url, 0, reason, record.name, from_json(data)))
                if outcome.state != "failed":
                    outcome.state, outcome.reason = "failed", reason
                    outcome.problems.append(Problem("failed", url, 0, reason))
        passage.set(None)

    def _item_dropped(self, exception: BaseException) -> None:
        if current := passage.get():
            current.fault = exception

    def _item_failed(self, failure: Failure) -> None:
        if current := passage.get():
            current.fault = failure.value

    def _not_fetched(self, failure: Any) -> None:
        if not failure.check(DownloadCancelledError, asyncio.CancelledError):
            self._finish(failure.request.cb_kwargs["visit"], unread(failure.value, failure.request).outcome, None)

    def _finish(self, visit: Visit, outcome: Outcome, extracted: Extracted | None) -> None:
        """A visit that failed while the run was being stopped is left unfinished, to be made again on resuming."""
        if self.run.trouble or (outcome.may_pass and not self.crawler.engine.running):
            return
        try:
            with self.run.explained():
                self.run.frontier.finish(visit, outcome, extracted)
        except Trouble as trouble:
            self.halt(trouble)

    def halt(self, trouble: Trouble) -> None:
        """End the run early. What is committed stays, and the same command continues from there."""
        if self.run.trouble is None:
            self.run.trouble = str(trouble)
            self._halting = asyncio.ensure_future(
                self.crawler.engine.close_spider_async(reason="trouble", mode="fast", error=True)
            )
