from scrapy import Request

from webant.middlewares.base import SiteMiddleware
from webant.visiting import IS_ROBOTS, Skipped


class StopListMiddleware(SiteMiddleware):
    """Refuses any request, and any hop of one, that is on the rule's stop-list. Only robots.txt passes."""

    def process_request(self, request: Request) -> None:
        if not request.meta.get(IS_ROBOTS) and (skip := self.site.stopped(request.url)):
            raise Skipped(skip, request.url)
