"""Gives a request that has waited since another session the form tokens of the present one."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from scrapy.http import Response

from webant.crawl.exceptions import FetchFailed
from webant.crawl.responses import document_of
from webant.extraction.results import Ask
from webant.extraction.tokens import Offer, renewable, with_pairs
from webant.language.model import Format

_REMEMBERED_PAGES = 200
Fetch = Callable[[str], Awaitable[Response | None]]


class Renewal:
    """That of one session. A token that the site has given in it is sent as it is, which costs no request."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._given: set[int] = set()
        self._without_tokens: set[int] = set()
        """The pages that it would be of no use to read again, such as those whose script makes the form."""
        self._pages: OrderedDict[str, asyncio.Future[Offer | None]] = OrderedDict()

    async def note(self, response: Response) -> Offer | None:
        """Take in the tokens of an answer."""
        offer = None
        if b"<form" in response.body.lower():
            with suppress(FetchFailed):
                offer = Offer(await document_of(response, self._format))
        if offer and offer.tokens:
            self._given.update(map(hash, offer.tokens))
        elif response.status == 200:
            self._without_tokens.add(hash(response.url))
        return offer

    async def renewed(self, ask: Ask, fetch: Fetch, *, was_refused: bool) -> Ask:
        """A token that its page no longer has stays."""
        tokens = renewable(ask, was_refused=was_refused)
        if hash(ask.token_page) in self._without_tokens or all(hash(token) in self._given for token in tokens):
            return ask
        offer = await self.read(ask.token_page, fetch)
        return with_pairs(ask, offer.renewals(ask, tokens)) if offer else ask

    async def read(self, url: str, fetch: Fetch, *, anew: bool = False) -> Offer | None:
        """All the forms of a page share one request for it. With `anew`, only one that is still under way."""
        if url not in self._pages or (anew and self._pages[url].done()):
            self._pages[url] = asyncio.ensure_future(self._read(url, fetch))
            if len(self._pages) > _REMEMBERED_PAGES:
                self._pages.popitem(last=False)
        return await asyncio.shield(self._pages[url])

    async def _read(self, url: str, fetch: Fetch) -> Offer | None:
        response = await fetch(url)
        return await self.note(response) if response else None
