from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response

from webant.crawl.exceptions import PermanentError, Skipped
from webant.crawl.internals import forget_proxy
from webant.crawl.meta import HOPS, LEFT_ORIGIN
from webant.crawl.requests import referrer_for
from webant.job.policy.boundary import is_downgrade, is_same_site, is_upgrade
from webant.job.policy.site import trap
from webant.middlewares.base import SiteMiddleware
from webant.reasons import Reason
from webant.store.visits import Skip
from webant.values import urls

_PRINTABLE = bytes(range(0x20, 0x7F))


class RedirectMiddleware(SiteMiddleware):
    """Follows redirects as a browser does, but carries no header and no body to another site.

    Each hop goes through every middleware again, and so meets the boundary, the stop-list and robots.txt.
    """

    def process_response(self, request: Request, response: Response) -> Request | Response:
        location = response.headers.get(b"Location") if response.status in (301, 302, 303, 307, 308) else None
        if location is None or request.meta.get("dont_redirect"):
            return response
        # The header's bytes go back to the server as they came, whatever their encoding.
        resolved = urls.resolve(request.url, quote(location, safe=_PRINTABLE))
        if resolved is None:
            raise PermanentError(Reason("fetch.bad_redirect"))
        url = urls.fetchable(resolved)
        if url is None or url.startswith(urls.WEB) != request.url.startswith(urls.WEB):
            raise Skipped(Skip(Reason("skip.redirects_off_web")), request.url)
        hops = [*request.meta.get("redirect_urls", ()), request.url]
        request.meta.get(HOPS, []).append(url)
        if skip := trap(url, request.url):
            raise Skipped(skip, url)
        if len(hops) > (most := self.crawler.settings.getint("REDIRECT_MAX_TIMES")):
            raise PermanentError(Reason("fetch.too_many_redirects", most=most))
        hop = request.replace(url=url, cookies=None)
        hop.meta["redirect_urls"] = hops
        hop.meta.pop("retry_times", None)
        for name in ("Cookie", "Proxy-Authorization"):
            hop.headers.pop(name, None)
        forget_proxy(hop)
        if response.status not in (307, 308) and request.method not in ("GET", "HEAD"):
            hop = hop.replace(method="GET", body=b"")
            hop.headers.pop("Content-Type", None)
        source, target = urls.origin(request.url), urls.origin(url)
        if source != target and not is_upgrade(source, target):
            if hop.body and (is_downgrade(source, target) or not is_same_site(source, target)):
                raise Skipped(Skip(Reason("skip.redirects_body")), url)
            self._strip(hop)
        else:
            for name, _ in self.site.headers(request.url):
                hop.headers.pop(name, None)
        return hop

    @staticmethod
    def _strip(hop: Request) -> None:
        referrer, content_type = hop.headers.get(b"Referer"), hop.headers.get(b"Content-Type")
        hop.headers.clear()
        hop.meta[LEFT_ORIGIN] = True
        if referrer and (sent := referrer_for(referrer.decode(errors="replace"), hop.url)):
            hop.headers["Referer"] = sent
        if hop.body and content_type:
            hop.headers["Content-Type"] = content_type
