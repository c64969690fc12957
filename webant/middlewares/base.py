"""What webant's middlewares have in common."""

from typing import Self

from scrapy.crawler import Crawler

from webant.visiting import visitor_of


class SiteMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.visitor = visitor_of(crawler)
        self.site = self.visitor.site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
