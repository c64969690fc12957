"""Fetches what a rendered page asks for through the crawl's own middlewares, and judges what a lack of it means."""

import asyncio
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress

from scrapy.crawler import Crawler
from scrapy.http import Response

from webant.crawl.exceptions import FetchFailed, Skipped, unread
from webant.crawl.internals import Slots
from webant.crawl.meta import PAGE_PART, TAKES, PagePart
from webant.crawl.protocols import visitor_of
from webant.crawl.requests import request_for
from webant.crawl.responses import check_status
from webant.errors import Trouble
from webant.extraction.results import Ask
from webant.language.model import Takes
from webant.reasons import Reason
from webant.store.visits import status_of
from webant.values import urls

REMEDY = Reason("render.stop_it")
_KEPT_BYTES = 64_000_000
_MOST_REQUESTS = 10_000
_MOST_NOTED = 20
_ELSEWHERE = {"retry_times": 2, "download_timeout": 10}
"""Another site's counter or advertisement is worth one more try, and not a long wait."""


def about(url: str, reason: Reason | None) -> Reason:
    """Without the query, so that a request which many pages make is one line of the summary."""
    return Reason("render.asked_for", url=url.partition("?")[0][:200], reason=reason)


class Assets:
    """The scripts and styles of a crawl, which most of a site's pages have in common."""

    def __init__(self) -> None:
        self.kept: OrderedDict[Ask, Response] = OrderedDict()
        self.under_way: dict[Ask, asyncio.Future[Response]] = {}
        self._size = 0

    def keep(self, ask: Ask, response: Response) -> None:
        is_lasting = b"no-store" not in (response.headers.get(b"Cache-Control") or b"")
        if response.status == 200 and is_lasting and ask not in self.kept:
            self.kept[ask] = response
            self._size += len(response.body)
        while self._size > _KEPT_BYTES:
            self._size -= len(self.kept.popitem(last=False)[1].body)


class Parts:
    """Those of one page. `meta` goes on each request."""

    def __init__(self, crawler: Crawler, meta: Mapping[str, object], assets: Assets) -> None:
        self._crawler, self._meta, self._assets = crawler, meta, assets
        self.site = visitor_of(crawler).site
        self._under_way: set[PagePart] = set()
        self._count = 0
        self.size = 0
        self.faults: dict[tuple[str, Reason], None] = {}
        """The kind and the message of each problem, once."""
        self.failure: Exception | None = None
        """What leaves the page without something that it needs."""

    @property
    def are_queued(self) -> bool:
        """Whether all that are under way only wait for their turn, as under a delay or a pause."""
        slots = Slots(self._crawler)
        sent = (request.meta.get(PAGE_PART) for name in slots.names() for request in slots.in_flight(name))
        return bool(self._under_way) and self._under_way.isdisjoint(sent)

    def note(self, kind: str, message: Reason) -> None:
        if sum(other == kind for other, _ in self.faults) < _MOST_NOTED:
            self.faults[kind, message] = None

    async def fetch(self, ask: Ask, referrer: str | None, part: PagePart) -> Response | None:
        """None if there is no answer. That, and an answer that is an error, has been noted."""
        response = None
        self._under_way.add(part)
        try:
            is_shared = part.kind in ("script", "style") and ask.method == "GET"
            response = await (self._shared if is_shared else self._download)(ask, referrer, part)
            if response.status >= 400:
                check_status(response)
        except FetchFailed as error:
            self._lacks(ask.url, part.kind, error)
        except Trouble as trouble:
            self.failure = trouble
        finally:
            self._under_way.discard(part)
        return response

    async def _shared(self, ask: Ask, referrer: str | None, part: PagePart) -> Response:
        assets = self._assets
        if other := assets.under_way.get(ask):
            await asyncio.wait([other])
        if ask in assets.kept:
            assets.kept.move_to_end(ask)
            return assets.kept[ask]
        task = assets.under_way[ask] = asyncio.ensure_future(self._download(ask, referrer, part))
        try:
            assets.keep(ask, await task)
            return task.result()
        finally:
            with suppress(KeyError):
                del assets.under_way[ask]

    async def _download(self, ask: Ask, referrer: str | None, part: PagePart) -> Response:
        self._count += 1
        if self._count > _MOST_REQUESTS:
            raise FetchFailed("failed", Reason("render.too_many_requests", most=_MOST_REQUESTS))
        meta = {**self._meta, PAGE_PART: part, TAKES: Takes.BYTES}
        request = request_for(ask, referrer, meta if self.site.boundary.names(ask.url) else meta | _ELSEWHERE)
        try:
            response = await self._crawler.engine.download_async(request)
        except Trouble:
            raise
        except Skipped as skipped:
            raise FetchFailed("skipped", skipped.skip.reason, self._chosen_by(skipped)) from skipped
        except Exception as error:
            raise unread(error, request) from error
        self.size += len(response.body)
        return response

    def _chosen_by(self, skipped: Skipped) -> int | None:
        """The line, if the rule itself has no use for the URL. The boundary may have refused it first."""
        skip = self.site.stopped(skipped.url) or self.site.acts(skipped.url)
        return skip.line if skip else None

    def _lacks(self, url: str, kind: str, error: FetchFailed) -> None:
        lack, is_own = error.outcome, self.site.boundary.names(url)
        message = about(url, lack.reason)
        # Many pages ask who is signed in, to no effect.
        is_harmless = lack.state == "dead" or (status_of(lack.reason) == 401 and not self.site.sign_in)
        if lack.decided_by or is_harmless or kind in ("style", "frame"):
            self.note("skipped", message)
        elif is_own and lack.state == "failed":
            self.failure = self.failure or FetchFailed(
                "failed", Reason.joined([message, REMEDY], "; "), may_pass=lack.may_pass
            )
        elif is_own or kind == "page" or lack.state != "skipped" or self._is_related(url):
            self.note("partial", Reason.joined([message, REMEDY], "; "))
        else:
            self.note("skipped", message)

    def _is_related(self, url: str) -> bool:
        """Whether it is of the site's domain, as api.a.example is, and so more likely data than a counter."""
        return urls.domain(urls.origin(url)) in {urls.domain(urls.origin(one)) for one in self.site.boundary.origins}
