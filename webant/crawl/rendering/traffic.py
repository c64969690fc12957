"""Answers every request of one tab, and knows when none is left to wait for."""

import re
import time
from base64 import b64decode, b64encode
from collections import Counter
from contextlib import suppress
from typing import Any

from playwright.async_api import Error as PlaywrightError
from scrapy.http import Response

from webant.crawl.meta import CRUMBS, Crumb, PagePart
from webant.crawl.rendering.parts import Parts, about
from webant.crawl.rendering.tab import Tab
from webant.crawl.responses import header_of
from webant.extraction.results import Ask
from webant.reasons import Reason
from webant.values import urls

_KINDS = {"Script": "script", "Stylesheet": "style", "Document": "frame"} | dict.fromkeys(
    ("XHR", "Fetch", "Preflight", "Other"), "data"
)
_NOT_SENT = re.compile(
    "host|cookie|referer|user-agent|accept-encoding|content-length|connection|if-.*|range|sec-.*|proxy-.*|upgrade.*"
)
_NOT_HANDED_ON = re.compile(
    "content-(?:length|encoding|disposition)|transfer-encoding|set-cookie|link|alt-svc|nel|report.*|www-authenticate"
)
_CACHE_BUSTER = re.compile(r"(?<=[?&])(?:_|t|ts|r|rand|random|rnd|timestamp)=[\d.]{10,}|0\.\d{10,}")
_DOT = Response(
    "data:,",
    headers={"Content-Type": "image/svg+xml", "Access-Control-Allow-Origin": "*"},
    body=b'<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100"/>',
)
"""Stands in for every image, since scripts wait for them to load."""
_STAY = Response("data:,", status=204)
_IN_TRANSIT_SECONDS = 2.0


class Traffic:
    """`shell` is the page as it has been fetched, and answers the tab's first request."""

    def __init__(self, tab: Tab, parts: Parts, shell: Response) -> None:
        self._tab, self._parts = tab, parts
        self._shell: Response | None = shell
        self._led_to: dict[str, Response] = {}
        """The answers at the end of redirects, until the browser has followed."""
        self._given: set[Crumb] = set()
        self.awaited: dict[str, str] = {}
        """The URLs of the requests that hold the page up, by id."""
        self._in_transit: dict[str, float] = {}
        """Those between the page and here, each with the time after which it is no longer expected."""
        self._answered: Counter[tuple[str, bytes]] = Counter()
        self._given_up: set[str] = set()
        self.events = 0
        self.landed = shell.url
        """The URL of the tab's document."""
        self._listeners = {
            "Network.requestWillBeSent": self._leaves,
            "Network.loadingFinished": self._arrived,
            "Network.loadingFailed": self._arrived,
            "Network.webSocketCreated": self._socket,
        }
        for event, listener in self._listeners.items():
            tab.session.on(event, listener)
        tab.on_request = self._answer

    @property
    def is_idle(self) -> bool:
        now = time.monotonic()
        self._in_transit = {id: until for id, until in self._in_transit.items() if until > now or id in self.awaited}
        return not (self.awaited or self._in_transit)

    def begin_step(self) -> None:
        self._answered.clear()

    def give_up(self) -> None:
        """Wait no longer for what is under way, nor for later requests to the same places."""
        self._given_up |= {url.partition("?")[0] for url in self.awaited.values()}
        self.awaited.clear()

    def end(self) -> None:
        self._tab.drop_requests()
        for event, listener in self._listeners.items():
            self._tab.session.remove_listener(event, listener)

    def _is_poll(self, url: str, body: bytes) -> bool:
        return self._answered[_CACHE_BUSTER.sub("", url), body] >= 2 or url.partition("?")[0] in self._given_up

    def _leaves(self, event: dict[str, Any]) -> None:
        request = event["request"]
        is_awaited = event.get("type") in ("Script", "Stylesheet", "Document", "XHR", "Fetch")
        if is_awaited and request["url"].startswith(urls.WEB) and not self._is_poll(request["url"], _body(request)):
            self._in_transit[event["requestId"]] = time.monotonic() + _IN_TRANSIT_SECONDS
            self.events += 1

    def _arrived(self, event: dict[str, Any]) -> None:
        self._in_transit.pop(event["requestId"], None)
        self.awaited.pop(event["requestId"], None)

    def _socket(self, event: dict[str, Any]) -> None:
        self._parts.note("skipped", about(event["url"], Reason("render.websocket")))

    async def _answer(self, event: dict[str, Any]) -> None:
        request, id = event["request"], event.get("networkId") or event["requestId"]
        url, body = urls.absolute(request["url"]) or "", _body(request)
        headers = {name.lower(): value for name, value in request["headers"].items()}
        kind = _KINDS.get(event["resourceType"])
        if kind == "frame" and event["frameId"] == self._tab.frame:
            kind = "page"
        response = None
        if event["resourceType"] == "Image" or (kind == "data" and headers.get("accept", "").startswith("image/")):
            response = _DOT
        elif kind and url.startswith(urls.WEB) and not _is_needless(headers):
            if not self._is_poll(url, body):
                self.awaited[id] = url
                self.events += 1
            response = await self._response(Ask(url, request["method"], body), headers, kind)
            self._answered[_CACHE_BUSTER.sub("", url), body] += 1
        # The page may have withdrawn the request, or be gone.
        with suppress(PlaywrightError):
            await self._send(event["requestId"], response)
        if self.awaited.pop(id, None):
            self.events += 1
            if id in self._in_transit:
                self._in_transit[id] = time.monotonic() + _IN_TRANSIT_SECONDS

    async def _response(self, ask: Ask, headers: dict[str, str], kind: str) -> Response | None:
        response = self._led_to.pop(ask.url, None)
        if kind == "page" and self._shell:
            response, self._shell = self._shell, None
        elif response is None:
            response = await self._fetch(ask, headers, kind)
            if response and response.url != ask.url and (kind != "page" or _is_page(response)):
                # The browser must know where it has ended up, to resolve links and to keep origins apart.
                self._led_to[response.url] = response
                return Response(ask.url, status=303, headers={"Location": response.url} | _open_to(headers))
        if kind in ("page", "frame"):
            if not (response and _is_page(response)):
                return _STAY
            self._tab.origins.add(urls.origin(response.url))
            self.landed = response.url if kind == "page" else self.landed
        if response and self._parts.site.boundary.names(response.url) and kind not in ("script", "style"):
            await self._hand_over_cookies(response)
        return response

    async def _fetch(self, ask: Ask, headers: dict[str, str], kind: str) -> Response | None:
        of_rule = {name.lower() for name, _ in self._parts.site.headers(ask.url)}
        sent = tuple(
            sorted(pair for pair in headers.items() if not (pair[0] in of_rule or _NOT_SENT.fullmatch(pair[0])))
        )
        given = {f"{crumb.name}={crumb.value}" for crumb in self._given}
        own = "; ".join(pair for pair in headers.get("cookie", "").split("; ") if pair not in given)
        return await self._parts.fetch(ask._replace(headers=sent), headers.get("referer"), PagePart(kind, own))

    async def _hand_over_cookies(self, response: Response) -> None:
        origin, seal = urls.origin(response.url), self._parts.site.secrets.seal
        for crumb in response.meta[CRUMBS](response) if CRUMBS in response.meta else ():
            sealed = crumb._replace(value=seal(crumb.value.encode(), origin).decode())
            if sealed not in self._given:
                self._given.add(sealed)
                with suppress(PlaywrightError):
                    await self._tab.session.send("Network.setCookie", {"url": origin, **sealed._asdict()})

    async def _send(self, id: str, response: Response | None) -> None:
        session = self._tab.session
        if response is not None:
            headers = [
                {"name": name, "value": value.decode(errors="replace")}
                for raw, values in response.headers.items()
                if not _NOT_HANDED_ON.fullmatch(name := raw.decode("latin-1").lower()) and re.fullmatch(r"[\w-]+", name)
                for value in values
            ]
            answer = {"responseCode": response.status, "responsePhrase": "OK", "responseHeaders": headers}
            with suppress(PlaywrightError):
                await session.send(
                    "Fetch.fulfillRequest", {"requestId": id, "body": b64encode(response.body).decode(), **answer}
                )
                return
        await session.send("Fetch.failRequest", {"requestId": id, "errorReason": "Failed"})


def _body(request: dict[str, Any]) -> bytes:
    return b"".join(b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ()))


def _is_needless(headers: dict[str, str]) -> bool:
    return "sec-purpose" in headers or "purpose" in headers or headers.get("accept") == "text/event-stream"


def _open_to(headers: dict[str, str]) -> dict[str, str]:
    """Lets a request from another origin follow a redirect. Whether it may read the answer is for that to say."""
    origin = headers.get("origin")
    return {"Access-Control-Allow-Origin": origin, "Access-Control-Allow-Credentials": "true"} if origin else {}


def _is_page(response: Response) -> bool:
    """Anything else would be a download, or an error in the place of the rows."""
    return response.status < 300 and "html" in (header_of(response, b"Content-Type") or "html").lower()
