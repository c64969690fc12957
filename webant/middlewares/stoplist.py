from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webant.middlewares.base import SiteMiddleware
from webant.visiting import ERRAND, Skipped


class StopListMiddleware(SiteMiddleware):
    """Refuses any request, and any hop of one, that is on the rule's stop-list. robots.txt and the login pass."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.site.has_stops:
            raise NotConfigured

    def process_request(self, request: Request) -> None:
        if ERRAND not in request.meta and (skip := self.site.stopped(request.url)):
            raise Skipped(skip, request.url)
