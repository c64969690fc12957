import os
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares import cookies


class CookiesMiddleware:
    """Scrapy's cookie jar, loaded when the first cookie is met, and kept from downloading the public suffix list."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._jar: cookies.CookiesMiddleware | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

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
            self._loaded().process_response(request, response)
        return response
