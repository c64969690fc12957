"""Reads the documents of one visit."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webant.errors import Unreadable
from webant.extraction.documents import Document, TooMuch
from webant.extraction.extract import Lack, Need
from webant.extraction.plan import PagePlan
from webant.extraction.results import Ask, Extracted
from webant.job.reading import read_page
from webant.job.site import OUTSIDE
from webant.store.visits import Fetched, Outcome
from webant.values.codec import Names
from webant.visiting import HOPS, KNOWN, Unread, document_of, header_of, request_for, unread

_REMEMBERED_DOCUMENTS = 16


class Reader:
    """Fetches what `open` and `more` need, and counts into `outcome`. `meta` goes on each request."""

    def __init__(self, crawler: Crawler, outcome: Outcome, meta: dict[str, object]) -> None:
        self._crawler, self._meta, self.outcome = crawler, meta, outcome
        self.fetched: list[Fetched] = []
        """Every document read, the visit's own first."""
        self.is_settled = True
        """Whether the same documents would give the same results on another day."""
        self._relative_dates: set[str] = set()
        self._fetches: OrderedDict[tuple[object, ...], asyncio.Future[Document | Lack]] = OrderedDict()

    async def download(self, ask: Ask, referrer: str | None, line: int | None, **meta: object) -> Response:
        """Raises Unread."""
        request = request_for(ask, referrer, self._meta | meta)
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            raise unread(error, request) from error
        finally:
            self.note_hops(request, line)

    def note_hops(self, request: Request, line: int | None) -> None:
        self.outcome.detours += ((url, line) for url in ([request.url] if line else []) + request.meta[HOPS])

    async def document(self, response: Response, need: Need) -> Document:
        """Raises Unread."""
        document = await document_of(response, need.format)
        document.relative_dates = self._relative_dates
        self.outcome.documents += 1
        self.outcome.size += len(response.body)
        validators = (header_of(response, b"ETag"), header_of(response, b"Last-Modified"))
        self.fetched.append(Fetched(need.ask, response.url, need.line or None, *validators))
        return document

    async def fetch(self, need: Need) -> Document:
        """Raises Unread."""
        return await self.document(await self.download(need.ask, need.referrer, need.line), need)

    async def is_unchanged(self, known: Fetched, referrer: str) -> bool:
        try:
            return (await self.download(known.ask, referrer, known.line, **{KNOWN: known})).status == 304
        except Unread:
            return False

    async def read(
        self, plan: PagePlan, document: Document, names: Names, depth: int, has_enough: Callable[[], bool] = bool
    ) -> Extracted:
        """Raises Unread."""

        async def fetch_all(needs: list[Need]) -> list[Document | Lack]:
            return await asyncio.gather(*map(self._shared_fetch, needs))

        try:
            extracted = await read_page(plan, document, names, depth, fetch_all, has_enough)
        except (TooMuch, Unreadable) as error:
            raise Unread("failed", str(error)) from error
        self.is_settled &= not self._relative_dates
        return extracted

    def _shared_fetch(self, need: Need) -> "asyncio.Future[Document | Lack]":
        """Records of one page often open the same link."""
        key = (need.ask, need.format)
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
            # Only what the rule itself has ruled out is sure to be lacking next time too.
            self.is_settled &= lack.decided_by is not None or lack.reason == OUTSIDE
            if lack.state in ("failed", "refused"):
                self.outcome.state, self.outcome.reason = "failed", f"{need.ask.url}: {lack.reason}"
                self.outcome.may_pass |= lack.may_pass
            return Lack(lack.state, str(error))
