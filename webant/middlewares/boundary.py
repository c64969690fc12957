from scrapy import Request

from webant.middlewares.base import SiteMiddleware
from webant.values import urls
from webant.visiting import ASK, ERRAND, IS_DOWNLOAD, IS_START, Skipped


class BoundaryMiddleware(SiteMiddleware):
    """Refuses each hop of a rule's request that leaves the boundary. The visit reports it as skipped.

    A start URL itself passes, and so do robots.txt, the login, downloads and requests that the rule did not make.
    Links never get this far: they meet the same boundary before a Request exists.
    """

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if ASK not in meta or ERRAND in meta or IS_DOWNLOAD in meta or request.url.startswith(urls.SOURCE):
            return
        if meta.get(IS_START):
            if request.url == meta[ASK].url:
                return
            self.site.boundary.start_redirects(meta[ASK].url, request.url)
        if not self.site.boundary.contains(request.url):
            raise Skipped(self.site.outside, request.url)
