"""What webant's pipelines have in common."""

from typing import Self

from scrapy.crawler import Crawler

from webant.crawl.protocols import runner_of


class RunPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._run = runner_of(crawler).run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
