from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webant.crawl.exceptions import Skipped
from webant.crawl.meta import ASK, ERRAND, FROM, IS_START, PAGE_PART
from webant.extraction.results import Ask
from webant.middlewares.base import SiteMiddleware
from webant.store.visits import Skip


class StopListMiddleware(SiteMiddleware):
    """Refuses any request, and any hop of one, that is on the rule's stop-list or would act for a signed-in rule.

    robots.txt and the login pass. A request may act if its filter says so, or if a start names an address that does,
    and then so may the scripts of its rendered page. Those of any page may send its form tokens.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not (self.site.has_stops or self.site.is_signed_in):
            raise NotConfigured
        self._acting_pages: set[str] = set()

    def process_request(self, request: Request) -> None:
        if ERRAND not in request.meta and (skip := self.site.stopped(request.url) or self._act(request)):
            raise Skipped(skip, request.url)

    def _act(self, request: Request) -> Skip | None:
        meta = request.meta
        ask: Ask | None = meta.get(ASK)
        if ask is None or not self.site.is_signed_in:
            return None
        if part := meta.get(PAGE_PART):
            if meta[FROM] in self._acting_pages:
                return None
            ask = ask if part.is_navigation else ask._replace(token_page=meta[FROM] or ask.url)
        elif ask.may_act or (meta.get(IS_START) and self.site.acts(ask.url)):
            if self.site.renders:
                self._acting_pages.add(request.url)
            return None
        return self.site.acts(request.url, ask)
