"""The few further pages that a draft looks at, each fetched once."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.needs import Answer, Lack, Need, Saved
from webant.extraction.results import Ask
from webant.job.policy.read_limits import Fetch
from webant.language.model import Format
from webant.reasons import Reason
from webant.values import urls

UNSEEN_PAGE = Reason("suggest.unseen")


class Pages:
    """Without a `fetch`, as for a saved page, there are none."""

    def __init__(
        self, first: Document, fetch: Fetch | None = None, encoding: str | None = None, *, renders: bool = False
    ) -> None:
        """With a `fetch` that `renders`, pages are also told apart by their routes."""
        self._renders = renders
        self.first, self.can_fetch = first, fetch is not None
        self.lists = [first]
        """Those that have the draft's rows."""
        self._fetch, self._format = fetch, Format(encoding=encoding)
        self._answers: dict[str, Answer] = {}

    def address(self, href: str) -> str | None:
        """Where a link of the first page leads, if that is another page."""
        url = self.first.link(href)
        url = url and url + urls.route_of(href) * self._renders
        return None if url in (self.first.url, self.first.url + self.first.route) else url

    async def html(self, addresses: Sequence[str]) -> list[Document]:
        """Those of the addresses that give HTML pages, in order."""
        wanted = list(dict.fromkeys(filter(None, map(self.address, addresses))))
        new = [url for url in wanted if url not in self._answers]
        if self._fetch and new:
            needs = [Need(Ask(url.partition("#")[0]).routed(url), self.first.url, self._format, 0) for url in new]
            self._answers |= zip(new, await self._fetch(needs), strict=True)
        found = (self._answers.get(url) for url in wanted)
        return [one for one in found if isinstance(one, Document) and isinstance(one.root, LexborNode)]

    async def again(self, needs: list[Need]) -> list[Answer]:
        """A `Fetch` that gives what has been fetched already."""
        unseen = Lack("skipped", UNSEEN_PAGE)
        return [Saved(None) if one.place else self._answers.get(one.ask.url + one.ask.route, unseen) for one in needs]

    def seen(self, url: str) -> Answer | None:
        return self._answers.get(url)

    def forget_tables(self) -> None:
        """How a table is read depends on the headers that are asked for, and a draft has asked for many."""
        for one in (self.first, *self._answers.values()):
            if isinstance(one, Document):
                one.trees.grids = {key: grid for key, grid in one.trees.grids.items() if grid.plain_heading is None}
