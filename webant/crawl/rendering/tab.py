"""One tab, spoken to through Chromium's DevTools protocol.

Playwright's own routing is not used: it lets the later hops of a redirect pass unseen, and waives CORS.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from webant.crawl.exceptions import FetchFailed
from webant.crawl.rendering.agent import AGENT, NAME
from webant.reasons import Reason

_BLANK = "/.webant-blank"
_FORGET = "sessionStorage.clear(); name = 'blank'; name = ''"
"""The browser can hold a name that the document has not heard of, and learns only of a change."""
_NAVIGATED = ("navigated", "context was destroyed", "Cannot find", "Promise was collected")


class Tab:
    def __init__(self, page: Page, session: CDPSession, frame: str) -> None:
        self._page, self.session, self.frame = page, session, frame
        self.origins: set[str] = set()
        """Those of the documents that it has loaded."""
        self.context, self.uses, self.has_crashed = page.context, 0, False
        self.on_request: Callable[[dict[str, Any]], Awaitable[None]] = self._answer_blankly
        """Given each request, which the browser holds until it is answered."""
        self._answering: set[asyncio.Future[None]] = set()
        session.on("Fetch.requestPaused", self._paused)
        page.on("crash", self._crashed)
        page.on("close", self._crashed)

    @classmethod
    async def opened(cls, context: BrowserContext) -> "Tab":
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        answers = await asyncio.gather(
            session.send("Page.getFrameTree"),
            session.send("Page.enable"),
            session.send("Page.addScriptToEvaluateOnNewDocument", {"source": AGENT}),
            session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}),
            session.send("Fetch.enable"),
        )
        return cls(page, session, answers[0]["frameTree"]["frame"]["id"])

    def _crashed(self, _: Page) -> None:
        self.has_crashed = True

    def _paused(self, event: dict[str, Any]) -> None:
        task = asyncio.ensure_future(self.on_request(event))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    def drop_requests(self) -> None:
        self.on_request = self._answer_blankly
        for task in self._answering:
            task.cancel()

    async def go(self, url: str) -> None:
        """Raises FetchFailed."""
        answer = await self.session.send("Page.navigate", {"url": url})
        if fault := answer.get("errorText"):
            raise FetchFailed("failed", Reason("render.not_loaded", fault=fault))

    async def call(self, function: str, *arguments: object) -> object:
        """What a function of the agent gives, or None while the tab is between documents.

        The page can tamper with the agent, so a result proves nothing.
        """
        expression = f"window.{NAME}.{function}(...{json.dumps(arguments)})"
        try:
            answer = await self.session.send(
                "Runtime.evaluate", {"expression": expression, "returnByValue": True, "awaitPromise": True}
            )
        except PlaywrightError as error:
            if not any(words in error.message for words in _NAVIGATED):
                raise
            return None
        return None if "exceptionDetails" in answer else answer["result"].get("value")

    async def wipe(self) -> None:
        """Leave it as a new one is, which takes a fraction of the time that opening one does."""
        self.uses += 1
        for origin in self.origins:
            # Only a document of the origin can clear its sessionStorage, and the page's own could fill it again.
            await self._page.goto(f"{origin}{_BLANK}", wait_until="commit")
            await self.session.send("Runtime.evaluate", {"expression": _FORGET})
            await self.session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        self.origins.clear()
        await asyncio.gather(
            self.session.send("Network.clearBrowserCookies"),
            self.session.send("Page.resetNavigationHistory"),
            *(page.close() for page in self.context.pages if page is not self._page),
        )

    async def _answer_blankly(self, event: dict[str, Any]) -> None:
        headers = [{"name": "Content-Type", "value": "text/html"}]
        answer = {"requestId": event["requestId"], "responseCode": 200, "responseHeaders": headers, "body": ""}
        with suppress(PlaywrightError):
            await self.session.send("Fetch.fulfillRequest", answer)
