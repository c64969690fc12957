"""From a fetched page to the document that its scripts make of it."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from webant.crawl.exceptions import FetchFailed
from webant.crawl.rendering.actions import Driver, too_large
from webant.crawl.rendering.browser import Browser
from webant.crawl.rendering.options import RenderOptions
from webant.crawl.rendering.parts import Assets, Parts
from webant.crawl.rendering.tab import Tab
from webant.crawl.rendering.traffic import Traffic
from webant.crawl.responses import document_of
from webant.errors import Trouble, Unreadable
from webant.extraction.documents import Document, TooMuch
from webant.extraction.page_states import Change, PageStates
from webant.job.policy.read_limits import parse, within_limits
from webant.language.model import Format
from webant.reasons import Reason
from webant.values import urls

_TICK_SECONDS = 0.05
_renderers: WeakKeyDictionary[Crawler, "Renderer"] = WeakKeyDictionary()


class Rendered(NamedTuple):
    document: Document
    size: int
    """The bytes that were downloaded for it, beyond the page itself."""


class _Crashed(Exception):
    pass


def renderer_of(crawler: Crawler) -> "Renderer":
    if crawler not in _renderers:
        _renderers[crawler] = Renderer(crawler)
    return _renderers[crawler]


class Renderer:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._options = crawler, RenderOptions.of(crawler.settings)
        self._browser, self._assets = Browser(self._options, crawler.settings["USER_AGENT"]), Assets()
        self._turns = asyncio.Semaphore(self._options.tabs)
        crawler.signals.connect(self._browser.close, signals.spider_closed)

    async def render(self, response: Response, shell: Document, format: Format, meta: Mapping[str, object]) -> Rendered:
        """`shell` is the response, parsed. Raises FetchFailed, and Trouble if there is no browser."""
        async with self._turns:
            return await self._render(_labelled(response, shell, format), shell, format, meta)

    async def _render(
        self, response: Response, shell: Document, format: Format, meta: Mapping[str, object]
    ) -> Rendered:
        # One page's crash can take the whole browser, and so the pages beside it.
        for _ in range(2):
            self._check_running()
            parts, states = Parts(self._crawler, meta, self._assets), _States(shell, format, self._options.size)
            try:
                async with self._browser.tab() as tab:
                    await self._load(tab, Traffic(tab, parts, response), parts, states)
            except (FetchFailed, Trouble):
                raise
            except (TooMuch, Unreadable) as error:
                raise FetchFailed("failed", Reason.of(error)) from error
            except Exception as error:
                # Playwright has no one type for the loss of its browser or its driver.
                detail = str(error).partition("\n")[0] or Reason("fetch.no_answer")
                crash = "" if isinstance(error, _Crashed) else Reason("fetch.crash_detail", detail=detail)
            else:
                return Rendered(await states.document(response, parts), parts.size)
        raise FetchFailed("failed", Reason("render.crashed", crash=crash))

    def _check_running(self) -> None:
        if not self._crawler.engine.running:
            raise FetchFailed("failed", Reason("run.being_stopped"), may_pass=True)

    async def _load(self, tab: Tab, traffic: Traffic, parts: Parts, states: "_States") -> None:
        assert states.format.rendering

        async def look(markup: str, url: str) -> Change:
            return await states.add(markup, url, traffic.landed)

        driver = Driver(tab, traffic, parts, states.format.rendering, self._options, look)
        driving = asyncio.ensure_future(driver.drive(states.shell.route))
        try:
            while not driving.done():
                self._check_running()
                await asyncio.wait([driving], timeout=_TICK_SECONDS)
                driver.tick()
                if parts.failure:
                    raise parts.failure
                if tab.has_crashed:
                    raise _Crashed
            driving.result()
        finally:
            driving.cancel()
            driving.add_done_callback(lambda task: task.cancelled() or task.exception())
            traffic.end()


class _States:
    """What one page has shown so far."""

    def __init__(self, shell: Document, format: Format, largest: int) -> None:
        self.shell, self.format, self._largest = shell, format, largest
        self._gathering = PageStates(format.filters)
        self._url = self._markup = ""

    async def add(self, markup: str, shown_url: str, landed: str) -> Change:
        rendering = self.format.rendering
        if markup == self._markup:
            return Change.NONE
        if self._gathering.size + len(markup) > self._largest:
            raise too_large(self._largest)
        self._url, self._markup = self._url or landed, markup
        if not (rendering and (rendering.click or rendering.scroll)):
            return Change.ROWS
        # A script can give the page another address on its origin, against which its links then resolve.
        url = shown_url if urls.origin(shown_url) == urls.origin(landed) else landed
        state = Document(url, markup.encode(errors="replace"), "text/html; charset=utf-8", format=Format(type="html"))
        await parse(state)
        return await within_limits(lambda: self._gathering.add(state, self._url), state, self._gathering.weight)

    async def document(self, response: Response, parts: Parts) -> Document:
        """In the page's own encoding, which its forms and queries are sent in."""
        markup, lost = self._gathering.whole() or (self._markup, 0)
        if lost:
            parts.note("partial", Reason("render.rows_lost", lost=lost))
        encoding = self.shell.encoding
        body = parts.site.secrets.seal(markup.encode(encoding, "xmlcharrefreplace"), urls.origin(self._url))
        response = response.replace(url=self._url, body=body)
        response.headers["Content-Type"] = f"text/html; charset={encoding}"
        document = await document_of(response, replace(self.format, type="html"))
        document.route = self.shell.route
        document.faults += parts.faults
        return document


def _labelled(response: Response, shell: Document, format: Format) -> Response:
    """So that the browser reads it as webant does."""
    labelled = response.replace()
    stated = (response.headers.get(b"Content-Type") or b"").decode("latin-1").partition(";")[2]
    charset = "utf-8" if shell.encoding == "utf-8" else format.encoding
    labelled.headers["Content-Type"] = f"text/html; charset={charset}" if charset else f"text/html;{stated}"
    return labelled
