import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webant.crawl.downloader.intake import Room, taken
from webant.crawl.downloader.resolver import GuardedResolver, Private
from webant.crawl.meta import IS_CHECK
from webant.crawl.responses import FileResponse
from webant.middlewares.base import SiteMiddleware
from webant.values import urls

logger = logging.getLogger(__name__)


class CacheMiddleware(SiteMiddleware):
    """Scrapy's HTTP cache, for web pages and for files up to DOWNLOAD_MAXSIZE.

    It keeps no 304, and no error but 404 and 410. It gives no page of a private address that the rule may not reach.
    It is off for a rule with a login or a secret, whose answers it would write to disk as they came.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getbool("HTTPCACHE_ENABLED"):
            raise NotConfigured
        if self.site.secrets.names or self.site.sign_in:
            logger.warning("the HTTP cache is not used, since the rule has a login or a secret")
            raise NotConfigured
        self._gone = {404, 410} - set(map(int, crawler.settings.getlist("RETRY_HTTP_CODES")))
        self._cache, self._room = HttpCacheMiddleware.from_crawler(crawler), Room.of(crawler)

    async def process_request(self, request: Request) -> Request | Response | None:
        if IS_CHECK in request.meta or not request.url.startswith(urls.WEB):
            request.meta["dont_cache"] = True
            return None
        try:
            await GuardedResolver(self.site.guard).judge(*urls.host_and_port(urls.origin(request.url)))
        except Private as private:
            raise private.skipped(request.url) from None
        return await self._cache.process_request(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        plain = response
        is_large = isinstance(response, FileResponse) and 0 < self._room.document < response.file.size
        is_revalidated = response.status == 304 and "cached_response" in request.meta
        is_fault = response.status >= 400 and response.status not in self._gone
        if is_large or is_fault or (response.status == 304 and not is_revalidated):
            # Scrapy stores nothing that bears this flag.
            plain = response.replace(flags=["cached"])
        elif isinstance(response, FileResponse):
            body = response.file.path.read_bytes()
            plain = Response(response.url, status=response.status, headers=response.headers, body=body)
        answer = self._cache.process_response(request, plain)
        if isinstance(answer, Response) and (answer is not plain or "cached" in response.flags):
            return taken(request, answer, self._room)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        return self._cache.process_exception(request, exception)
