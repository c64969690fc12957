"""Makes a visit: its request, and what its answer gives."""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from hashlib import md5
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response

from webant.crawl import components
from webant.crawl.downloads import FileDownloads
from webant.crawl.exceptions import FetchFailed, HandBack, unread
from webant.crawl.fetcher import Fetcher, fetched_of
from webant.crawl.memory import tune_memory
from webant.crawl.meta import HOPS, IS_LAST_TRY, IS_RECENT, IS_START, KNOWN, PENDING, PLACE, TAKES
from webant.crawl.mirror_assets import MirrorAssets
from webant.crawl.requests import request_for
from webant.crawl.responses import FileResponse, check_status, header_of
from webant.errors import Trouble, Unreadable
from webant.extraction.link_finder import submit_on
from webant.extraction.needs import Need
from webant.extraction.profiles import Profile, page_profile
from webant.extraction.results import Extracted
from webant.items import Record
from webant.job.context import RunContext
from webant.job.frontier.chains import Turn
from webant.job.frontier.limits import limit_reason
from webant.job.frontier.url_lists import LARGEST_LIST, read_listing
from webant.language.model import Noting, Start, Takes
from webant.media.reader import MediaReader
from webant.middlewares.records import Pending, RecordsMiddleware
from webant.middlewares.retry import Retries
from webant.reasons import Reason
from webant.store.visits import Memory, Outcome, Visit
from webant.values.codec import pack

logger = logging.getLogger(__name__)


class BaseSpider(Spider):
    """What the rule spider and its workers have in common."""

    def __init__(self, crawler: Crawler, run: RunContext) -> None:
        super().__init__()
        self.run, self.site, self.pace = run, run.site, run.pace
        self.parts, self.media = run.folder.parts, MediaReader()
        self._downloads, self._assets = FileDownloads(run), MirrorAssets(run)
        self._has_notes = any(isinstance(item, Noting) for item in run.rule.filters())
        self.has_last_round = Retries.of(crawler.settings).has_last_round
        components.apply_pace(crawler.settings, run.pace)
        self._set_crawler(crawler)
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self.media.close, signals.engine_stopped)

    def _opened(self) -> None:
        tune_memory()
        components.quieten(self.settings)
        self._has_spider_middlewares = self.crawler.get_spider_middleware(RecordsMiddleware) is not None

    async def deliver(
        self, visit: Visit, outcome: Outcome, extracted: Extracted | None, response: Response | None
    ) -> None:
        """Take what a visit gave. Its records have yet to pass the pipelines."""
        raise NotImplementedError

    def give_back(self, visit: Visit, why: HandBack) -> None:
        raise NotImplementedError

    def halt(self, trouble: Trouble) -> None:
        raise NotImplementedError

    def resting(self, url: str) -> AbstractContextManager[None]:
        return nullcontext()

    def keep_to_itself(self, origin: str) -> None:
        pass

    def limit_reached(self, outcome: Outcome) -> str | None:
        return None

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
        # An FTP folder that no longer lists a file is no reason to think that it is there.
        is_unlisted = visit.recalled and visit.ask.url.startswith("ftp")
        request = request_for(visit.ask, None if is_unlisted else visit.referrer, meta)
        request.callback, request.errback = self.parse, self._not_fetched
        request.cb_kwargs["visit"] = visit
        return request

    @staticmethod
    def _meta(visit: Visit) -> dict[str, object]:
        return {"depth": visit.depth, IS_LAST_TRY: visit.has_failed or bool(visit.again)}

    def _own_meta(self, visit: Visit) -> dict[str, object]:
        """For the request of the visit's own document."""
        meta: dict[str, object] = {IS_START: bool(visit.start)}
        if start := self.run.plan.listings.get(visit.page):
            return meta | {TAKES: Takes.BYTES, "download_maxsize": LARGEST_LIST, PLACE: start.driver and visit.start}
        return meta | {TAKES: self.run.plan.pages[visit.page].format.takes}

    async def parse(self, response: Response, visit: Visit) -> Iterable[Record] | None:
        fetcher = Fetcher(self.crawler, Outcome(url=response.url), self._meta(visit), self._downloads)
        fetcher.is_last_try |= not self.has_last_round
        outcome, extracted = fetcher.outcome, None
        outcome.detours += ((url, None) for url in response.meta.get(HOPS, ()))
        try:
            if response.status == 304 and visit.memory and (KNOWN in response.meta or IS_RECENT in response.meta):
                extracted = await self._replay(visit, visit.memory, fetcher, is_recent=IS_RECENT in response.meta)
                if extracted is None:
                    outcome.detours.clear()
                    response = await fetcher.download(visit.ask, visit.referrer, None, **self._own_meta(visit))
            if extracted is None:
                start = self.run.plan.listings.get(visit.page)
                extracted = (
                    self._list(start, visit, response, outcome) if start else await self._read(visit, response, fetcher)
                )
            if Turn.of(visit, extracted).repeats:
                outcome.reason, outcome.repeats = Reason("page.repeats"), True
                extracted.records = []
            else:
                outcome.problems = list(extracted.problems)
                await self._assets.fetch_assets(visit, extracted, fetcher, may_ask=IS_RECENT not in response.meta)
        except Trouble as trouble:
            self.halt(trouble)
            return None
        except HandBack as why:
            self.give_back(visit, why)
            return None
        except Exception as error:
            if not isinstance(error, FetchFailed | Unreadable):
                logger.exception("%s could not be read", response.url)
            failure = (
                error.outcome
                if isinstance(error, FetchFailed)
                else Outcome("failed", Reason.of(error if str(error) else repr(error)))
            )
            failure.detours, outcome, extracted = outcome.detours, failure, None
        outcome.downloads = {one.saved[2]: one.ask.url for one in fetcher.saved if one.saved}
        if extracted and self._has_spider_middlewares:
            response.meta[PENDING] = pending = Pending(visit, outcome, extracted, outcome.url or response.url)
            return iter(pending)
        await self.deliver(visit, outcome, extracted, response)
        return None

    async def _replay(self, visit: Visit, memory: Memory, fetcher: Fetcher, *, is_recent: bool) -> Extracted | None:
        """The visit's stored results, unless a document of its `open` or `more` has changed."""
        if not self._assets.has_original(visit):
            return None
        own, *others = memory.documents
        outcome = fetcher.outcome
        if is_recent:
            outcome.detours += ((one.url, one.line) for one in memory.documents if one.url != visit.ask.url)
            if visit.start:
                self.site.boundary.start_redirects(visit.ask.url, own.url)
        for first in range(0, len(others), self.pace.concurrency):
            some = others[first : first + self.pace.concurrency]
            if not all(
                await asyncio.gather(*(fetcher.is_unchanged(one, own.url, may_ask=not is_recent) for one in some))
            ):
                outcome.state, outcome.reason, outcome.may_pass = "read", None, False
                fetcher.saved.clear()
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
        outcome.profile = Profile(links=len(extracted.links)).packed()
        fetched = fetched_of(visit.ask, response, None)
        if fetched.etag or fetched.modified:
            outcome.memory, outcome.results = self.run.memory_of(visit, [fetched], extracted), extracted.packed()
        return extracted

    async def _read(self, visit: Visit, response: Response, fetcher: Fetcher) -> Extracted:
        run, outcome = self.run, fetcher.outcome
        plan = run.plan.pages[visit.page]
        need = Need(visit.ask, "", plan.format, 0)
        start = run.rule.starts[visit.start.start] if visit.start else None
        # It is the answer to a start's form that is rendered and tested.
        first = need._replace(format=replace(plan.format, rendering=None, ok=None)) if start and start.form else need
        document = await fetcher.document(response, first, or_text=plan.takes_any_text)
        if visit.start and start and start.form:
            ask = submit_on(document, start.form, start.sending, run.plan.names | run.starts.values(visit.start))
            response = await fetcher.download(ask, document.url, start.line, **{TAKES: plan.format.takes})
            document = await fetcher.document(response, need._replace(ask=ask, line=start.line))
        outcome.url = document.url
        extracted = await fetcher.read(
            plan,
            document,
            run.plan.names | visit.values,
            visit.depth,
            lambda: bool(self.limit_reached(outcome)),
        )
        if extracted.is_cut and outcome.state == "read":
            run.stored.progress.limit = limit = self.limit_reached(outcome)
            outcome.state, outcome.reason = "skipped", limit_reason(str(limit))
        outcome.profile = page_profile(document, extracted, plan.read).packed()
        if self._has_notes:
            if plan.format.rendering and not isinstance(response, FileResponse):
                response = response.replace(url=document.url, body=document.body)
            await self._assets.keep_page(response, extracted)
            packed = {kind: pack(note) for kind, note in extracted.notes.items()}
            outcome.notes = {kind: (md5(data).digest(), data) for kind, data in packed.items()}
        can_ask = plan.is_replayable and fetcher.is_settled
        can_ask = can_ask and all(one.ask.method == "GET" and (one.etag or one.modified) for one in fetcher.fetched)
        if outcome.state == "read" and (can_ask or plan.page.revisit):
            documents = (
                fetcher.fetched if can_ask else [one._replace(etag=None, modified=None) for one in fetcher.fetched]
            )
            outcome.memory, outcome.results = (
                run.memory_of(visit, documents + fetcher.saved, extracted),
                extracted.packed(),
            )
        return extracted

    async def _not_fetched(self, failure: Any) -> None:
        request = failure.request
        if failure.check(Trouble):
            self.halt(failure.value)
        elif failure.check(HandBack):
            self.give_back(request.cb_kwargs["visit"], failure.value)
        elif not failure.check(DownloadCancelledError, asyncio.CancelledError):
            outcome = unread(failure.value, request).outcome
            outcome.detours = [(url, None) for url in request.meta.get(HOPS, ())]
            await self.deliver(request.cb_kwargs["visit"], outcome, None, None)
