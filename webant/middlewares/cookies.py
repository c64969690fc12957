import os
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from webant.values import urls
from webant.visiting import visitor_of

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares import cookies


class CookiesMiddleware:
    """Scrapy's cookie jar, loaded when the first cookie is met, and kept from downloading the public suffix list."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._domains: set[str] = set()
        self._jar: cookies.CookiesMiddleware | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def has_any_for(self, origin: str) -> bool:
        """Whether this host has set a cookie, or another of its domain may have for it."""
        return bool(self._domains) and urls.domain(origin) in self._domains

    def _loaded(self) -> "cookies.CookiesMiddleware":
        if self._jar is None:
            os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
            from scrapy.downloadermiddlewares import cookies

            self._jar = cookies.CookiesMiddleware.from_crawler(self._crawler)
        return self._jar

    def process_request(self, request: Request) -> None:
        if self._jar or request.cookies:
            self._loaded().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            origin = urls.origin(request.url)
            self._domains.add(urls.domain(origin))
            visitor_of(self._crawler).keep_to_itself(origin)
            self._loaded().process_response(request, response)
        return response
