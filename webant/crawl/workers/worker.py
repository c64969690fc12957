"""A worker: a crawler of its own that fetches and reads the visits that it is sent, and stores nothing."""

import asyncio
import logging
import os
import socket
from collections import Counter, deque
from collections.abc import AsyncIterator
from typing import Any, Self, cast

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import DontCloseSpider, DownloadTimeoutError
from scrapy.extensions.corestats import CoreStats
from scrapy.http import Response
from scrapy.settings import BaseSettings, Settings

from webant.crawl import components
from webant.crawl.base_spider import BaseSpider
from webant.crawl.downloader.http import HttpHandler
from webant.crawl.exceptions import HandBack
from webant.crawl.responses import PASSING_STATUSES
from webant.crawl.workers.channel import Brief, Channel, Counts, Fault, Grant, Inside, Made, Returned
from webant.errors import Trouble
from webant.extraction.results import Extracted, Found
from webant.job.context import RunContext
from webant.job.identity import versions_of
from webant.language.reader import read_rule
from webant.middlewares.base import SiteMiddleware
from webant.middlewares.pace import SLOW_DOWN, PaceMiddleware, retry_after
from webant.middlewares.retry import PASSING_ERRORS
from webant.middlewares.robots import RobotsMiddleware
from webant.store.visits import Outcome, Visit
from webant.values import urls

_REPORT_SECONDS = 0.5


class Worker(BaseSpider):
    """What takes one view of a host, such as cookies, retries or a request to slow down, goes back to the run."""

    name = "worker"

    def __init__(self, crawler: Crawler, context: RunContext, connection: socket.socket, needs_fields: bool) -> None:
        super().__init__(crawler, context)
        self._connection, self._needs_fields = connection, needs_fields
        self._channel = Channel(self._received, lambda: os._exit(0))
        self.granted: dict[str, int] = {}
        self.waiting: deque[Visit] = deque()
        self.under_way = 0
        self._reported: Counter[str] = Counter()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        components.install_fetching(settings)
        settings["DOWNLOADER_MIDDLEWARES_BASE"][GrantMiddleware] = 90
        settings["DOWNLOADER_MIDDLEWARES_BASE"][LearningMiddleware] = 810
        settings["DOWNLOAD_HANDLERS_BASE"].update(dict.fromkeys(("http", "https"), GrantedHandler), "spider")
        own = {"SCHEDULER": SentScheduler, "JOBDIR": None}
        own_extensions = {CoreStats: 0} if settings.getbool("DOWNLOADER_STATS") else {}
        settings.setdict(own | {"ITEM_PIPELINES": {}, "EXTENSIONS": {}, "EXTENSIONS_BASE": own_extensions}, "cmdline")

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, connection: socket.socket, brief: Brief) -> Self:
        rule = read_rule(brief.source, brief.file, needs_publish=False)
        context = RunContext(rule, brief.typed, brief.options, brief.folder, brief.folder.connect(), brief.run)
        worker = cls(crawler, context, connection, brief.needs_fields)
        crawler.signals.connect(worker._stay, signals.spider_idle)
        return worker

    async def start(self) -> AsyncIterator[Any]:
        await self._channel.open(self._connection)
        logging.disable(logging.NOTSET)
        self._keep_reporting()
        async for start in super().start():
            yield start

    def _stay(self) -> None:
        raise DontCloseSpider

    def _received(self, messages: list[Visit | Grant | Inside]) -> None:
        for message in messages:
            if isinstance(message, Visit):
                self.waiting.append(message)
            elif isinstance(message, Inside):
                self.site.boundary.origins |= message.origins
            elif message.concurrency is None:
                self.granted.pop(message.origin, None)
            else:
                self._take(message, message.concurrency)
        if request := self.next_request():
            self.crawler.engine.crawl(request)

    def _take(self, grant: Grant, concurrency: int) -> None:
        self.granted[grant.origin] = concurrency
        if pace := self.crawler.get_downloader_middleware(PaceMiddleware):
            pace.keep_to(grant.origin, concurrency)
        if robots := self.crawler.get_downloader_middleware(RobotsMiddleware):
            robots.learn(grant.origin, grant.robots)

    def check_grant(self, request: Request) -> None:
        """Raises HandBack for a request to an origin of which the worker has no part."""
        if urls.origin(request.url) not in self.granted:
            raise HandBack

    def next_request(self) -> Request | None:
        """Visits wait here rather than in the downloader, where they could not be given back."""
        while self.waiting:
            if urls.origin(self.waiting[0].ask.url) not in self.granted:
                self._channel.send(Returned(self.waiting.popleft().id))
            elif self.under_way < 2 * sum(self.granted.values()):
                self.under_way += 1
                return self.request_of(self.waiting.popleft())
            else:
                break
        return None

    async def deliver(
        self, visit: Visit, outcome: Outcome, extracted: Extracted | None, response: Response | None
    ) -> None:
        versions = versions_of(extracted) if extracted else []
        if extracted:
            extracted.notes = {}
            if not self._needs_fields:
                extracted.records = [Found(record.name, {}, None) for record in extracted.records]
        self._done(Made(visit.id, outcome, extracted, versions))

    def give_back(self, visit: Visit, why: HandBack) -> None:
        self._done(Returned(visit.id, *why.args))

    def halt(self, trouble: Trouble) -> None:
        """The run meets the same trouble, or does the work without this worker."""
        os._exit(1)

    def _done(self, message: Made | Returned) -> None:
        self.under_way -= 1
        if not self.under_way:
            self._report()
        self._channel.send(message)

    def _keep_reporting(self) -> None:
        self._report()
        asyncio.get_running_loop().call_later(_REPORT_SECONDS, self._keep_reporting)

    def _report(self) -> None:
        counts = Counter({name: n for name, n in self.crawler.stats.get_stats().items() if type(n) is int})
        self._channel.send(Counts(counts - self._reported))
        self._reported = counts


class SentScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self) -> None:
        self._requests: deque[Request] = deque()

    def open(self, spider: Any) -> None:
        self._worker: Worker = spider

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else self._worker.next_request()

    def has_pending_requests(self) -> bool:
        if self._worker.under_way and not self._requests:
            # A middleware took a request and gave no answer for it, which the run knows how to report.
            self._worker.halt(Trouble())
        return bool(self._requests)


class GrantMiddleware(SiteMiddleware):
    """Comes before robots.txt would be asked for."""

    visitor: Worker

    def process_request(self, request: Request) -> None:
        self.visitor.check_grant(request)


class GrantedHandler(HttpHandler):
    """A grant may be taken back while a request waits in the downloader."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = cast(Worker, crawler.spider)

    async def download_request(self, request: Request) -> Response:
        self._worker.check_grant(request)
        return await super().download_request(request)


class LearningMiddleware(SiteMiddleware):
    """Hands a visit back at a cookie or a fault that may pass, so that only the run retries and probes."""

    visitor: Worker

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status in PASSING_STATUSES:
            raise self._fault(request, response.status, retry_after(response))
        if b"Set-Cookie" in response.headers and self.crawler.settings.getbool("COOKIES_ENABLED"):
            self.visitor.granted.pop(urls.origin(request.url), None)
            raise HandBack(True)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, PASSING_ERRORS):
            raise self._fault(request, 503 if isinstance(exception, DownloadTimeoutError) else 500, 0)

    def _fault(self, request: Request, status: int, wait: float) -> HandBack:
        origin = urls.origin(request.url)
        if status in SLOW_DOWN:
            self.visitor.granted.pop(origin, None)
        return HandBack(False, Fault(origin, status, wait, "visit" in request.cb_kwargs))


def work(settings: Settings, connection: socket.socket, brief: Brief) -> None:
    settings = settings.copy()
    settings.setdict({"DOWNLOADER_STATS": brief.has_stats, "FEEDS": {}}, "cmdline")
    # Until it is at work: the run has logged its own start, and the same warnings.
    logging.disable(logging.WARNING)
    process = AsyncCrawlerProcess(settings)
    process.crawl(Worker, connection, brief)
    process.start(install_signal_handlers=False)
