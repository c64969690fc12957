from scrapy import Request

from webant.crawl.exceptions import Skipped
from webant.crawl.meta import ASK, ERRAND, IS_DOWNLOAD, IS_START, PAGE_PART
from webant.middlewares.base import SiteMiddleware
from webant.reasons import Reason
from webant.store.visits import Skip
from webant.values import urls

_ONLY_READ = ("GET", "HEAD", "OPTIONS")


class BoundaryMiddleware(SiteMiddleware):
    """Refuses each hop of a rule's request that leaves the boundary. The visit reports it as skipped.

    A start URL itself passes, and so do robots.txt, the login, downloads and requests that the rule did not make.
    Links never get this far: they meet the same boundary before a Request exists. A rendered page navigates
    only inside. Its scripts, styles and data may come from elsewhere on the site's origins, and be read from any other.
    """

    def process_request(self, request: Request) -> None:
        meta = request.meta
        if ASK not in meta or ERRAND in meta or IS_DOWNLOAD in meta or request.url.startswith(urls.SOURCE):
            return
        if (part := meta.get(PAGE_PART)) and not part.is_navigation:
            if request.method in _ONLY_READ or self.site.boundary.names(request.url):
                return
            raise Skipped(Skip(Reason("skip.sends_elsewhere", method=request.method)), request.url)
        if meta.get(IS_START):
            if request.url == meta[ASK].url:
                return
            self.site.boundary.start_redirects(meta[ASK].url, request.url)
        if not self.site.boundary.contains(request.url):
            raise Skipped(self.site.outside, request.url)
