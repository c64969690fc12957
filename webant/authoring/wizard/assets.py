"""The images, fonts and style sheets of the pages that are shown."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from hashlib import md5
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from webant.authoring.wizard.inert_page import shown_address
from webant.extraction.styles import swap_in_style
from webant.values import urls

LARGEST = 10_000_000
_KEPT_BYTES = 50_000_000
_MOST = 20_000
_IMAGE = re.compile(r"image/[\w.-]+|image/svg\+xml")


class Asset(NamedTuple):
    url: str
    body: bytes
    content_type: str


class Assets:
    """Only what a shown page or its style sheets name can be asked for."""

    def __init__(self, fetch: Callable[[str], Awaitable[Asset | None]]) -> None:
        self._fetch = fetch
        self._known: dict[str, tuple[str, bool]] = {}
        self._fetches: dict[str, asyncio.Future[Asset | None]] = {}
        self._sizes: OrderedDict[str, int] = OrderedDict()

    def address(self, url: str, is_style: bool) -> str:
        """Relative to the shown page, and to a style sheet."""
        key = md5(f"{is_style} {url}".encode(errors="replace")).hexdigest()
        if len(self._known) < _MOST:
            self._known[key] = url, is_style
        return f"asset?which={key}"

    async def get(self, key: str) -> Asset | None:
        """Its type is CSS, an image's or none in particular, whatever the site says."""
        if key not in self._known:
            return None
        if key not in self._fetches:
            self._fetches[key] = asyncio.ensure_future(self._load(key))
        return await self._fetches[key]

    async def _load(self, key: str) -> Asset | None:
        url, is_style = self._known[key]
        asset = await self._fetch(url)
        if asset is None:
            return None
        self._sizes[key] = len(asset.body)
        while sum(self._sizes.values()) > _KEPT_BYTES:
            del self._fetches[self._sizes.popitem(last=False)[0]]
        if not is_style:
            kind = asset.content_type.partition(";")[0].strip().lower()
            return asset._replace(content_type=kind if _IMAGE.fullmatch(kind) else "application/octet-stream")

        def swap(address: str, role: str) -> str:
            return shown_address(address, role, lambda one: urls.fetchable(urls.resolve(asset.url, one)), self.address)

        text = swap_in_style(html_to_unicode(asset.content_type, asset.body)[1], swap)
        return Asset(asset.url, text.encode(errors="replace"), "text/css; charset=utf-8")
