"""One visit as Scrapy requests and responses: what is sent, what an answer means, and reading it."""

import asyncio
from collections import OrderedDict
from typing import Protocol, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webant.errors import Trouble, Unreadable
from webant.extraction.documents import Document, NotADocument
from webant.extraction.extract import Lack, Need, extract
from webant.extraction.plan import PagePlan
from webant.extraction.results import Ask, Extracted
from webant.job.options import Pace
from webant.job.run import Run
from webant.job.site import Site
from webant.store.visits import Outcome, Skip, Visit
from webant.values import urls
from webant.values.codec import Names

ASK = "webant_ask"
"""The meta key of the rule's own description of a request. It stays the same through redirects."""
IS_START = "webant_start"
IS_ROBOTS = "webant_robots"
LEFT_ORIGIN = "webant_left_origin"
NOT_A_DOCUMENT = "not HTML, XML or JSON"
PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
_REMEMBERED_DOCUMENTS = 16


class Visitor(Protocol):
    """What the middlewares need of a spider."""

    site: Site
    pace: Pace


def visitor_of(crawler: Crawler) -> Visitor:
    return cast(Visitor, crawler.spider)


class Runner(Visitor, Protocol):
    """What the scheduler, the pipelines and the extensions need of the rule spider."""

    run: Run

    def request_of(self, visit: Visit) -> Request: ...

    def halt(self, trouble: Trouble) -> None: ...


def runner_of(crawler: Crawler) -> Runner:
    return cast(Runner, crawler.spider)


class Skipped(IgnoreRequest):
    """The request is not to be made."""

    def __init__(self, skip: Skip, url: str) -> None:
        super().__init__(skip.reason)
        self.skip = skip
        self.url = url


class Lasting(Exception):
    """A fault that another try would meet again."""


class Unread(Exception):
    """A request gave no document. The arguments are those of its Outcome."""

    def __init__(self, state: str, reason: str, decided_by: int | None = None, may_pass: bool = False) -> None:
        super().__init__(reason)
        self.outcome = Outcome(state, reason, decided_by, may_pass)


def request_for(ask: Ask, referrer: str | None, **meta: object) -> Request:
    """The headers of `ask` are added by HeadersMiddleware, hop by hop."""
    sent = referrer and referrer_for(referrer, ask.url)
    headers = {"Referer": sent} if sent else None
    return Request(
        ask.url,
        method=ask.method,
        body=ask.body,
        headers=headers,
        meta={ASK: ask, "verbatim_url": True, **meta},
        dont_filter=True,
    )


def referrer_for(source: str, target: str) -> str | None:
    """As a browser sends it: only the origin to another origin, and nothing from https to http."""
    origin = urls.origin(source)
    if origin == urls.origin(target):
        return source
    return None if source.startswith("https") and not target.startswith("https") else f"{origin}/"


def unread(error: BaseException, request: Request) -> Unread:
    if isinstance(error, Unread):
        return error
    if isinstance(error, Skipped):
        asked: Ask = request.meta.get(ASK) or Ask(request.url)
        if error.url != asked.url and request.meta.get(IS_START):
            return Unread("skipped", f"it redirects to {error.url}: {error.skip.reason}", error.skip.line)
        return Unread("skipped", *error.skip)
    if isinstance(error, IgnoreRequest):
        too_large = "DOWNLOAD_MAXSIZE" in str(error) or "COMPRESSION_MAX_ENCODINGS" in str(error)
        if too_large:
            return Unread("failed", "the body unpacks to more than DOWNLOAD_MAXSIZE, or is packed several times")
        return Unread("skipped", "ignored by a middleware")
    return Unread("failed", str(error) or type(error).__name__, may_pass=not isinstance(error, Lasting))


def document_of(response: Response, encoding: str | None, type: str | None) -> Document:
    """The parsed document, or Unread."""
    status = response.status
    if not 200 <= status < 300:
        passing = status in PASSING_STATUSES
        state = "dead" if status in (404, 410) else "refused" if 400 <= status < 500 and not passing else "failed"
        raise Unread(state, f"HTTP {status}", may_pass=passing)
    headers = response.headers

    def by_name() -> dict[str, str]:
        return {
            name.decode("latin-1").lower(): b", ".join(values).decode(errors="replace")
            for name, values in headers.items()
        }

    content_type = (headers.get(b"Content-Type") or b"").decode("latin-1")
    try:
        document = Document(response.url, response.body, content_type, status, by_name, encoding=encoding, type=type)
        document.root  # noqa: B018
    except NotADocument as error:
        raise Unread("skipped", NOT_A_DOCUMENT) from error
    except Unreadable as error:
        raise Unread("failed", str(error)) from error
    return document


class Reader:
    """Reads one visit's document, fetching what its `open` and `more` filters need. It counts into `outcome`."""

    def __init__(self, crawler: Crawler, outcome: Outcome, **meta: object) -> None:
        self._crawler = crawler
        self._meta = meta
        self.outcome = outcome
        self._fetches: OrderedDict[tuple[object, ...], asyncio.Future[Document | Lack]] = OrderedDict()

    def document(self, response: Response, encoding: str | None, type: str | None) -> Document:
        document = document_of(response, encoding, type)
        self.outcome.documents += 1
        self.outcome.bytes += len(response.body)
        return document

    async def fetch(self, need: Need, **meta: object) -> Document:
        """Raises Unread."""
        request = request_for(need.ask, need.referrer, **self._meta, **meta)
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:
            raise unread(error, request) from error
        return self.document(response, need.encoding, need.type)

    async def read(self, plan: PagePlan, document: Document, names: Names, depth: int) -> Extracted:
        reading = extract(plan, document, names, depth)
        try:
            needs = next(reading)
            while True:
                needs = reading.send(await asyncio.gather(*map(self._shared_fetch, needs)))
        except StopIteration as done:
            extracted: Extracted = done.value
            return extracted

    def _shared_fetch(self, need: Need) -> "asyncio.Future[Document | Lack]":
        """Records of one page often open the same link."""
        key = (need.ask, need.encoding, need.type)
        if key not in self._fetches:
            self._fetches[key] = asyncio.ensure_future(self._answer(need))
            if len(self._fetches) > _REMEMBERED_DOCUMENTS:
                self._fetches.popitem(last=False)
        return self._fetches[key]

    async def _answer(self, need: Need) -> Document | Lack:
        try:
            return await self.fetch(need)
        except Unread as error:
            lack = error.outcome
            if lack.state in ("failed", "refused"):
                self.outcome.state, self.outcome.reason = "failed", f"{need.ask.url}: {lack.reason}"
                self.outcome.may_pass |= lack.may_pass
            return Lack(lack.state, str(error))
