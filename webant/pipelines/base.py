"""What webant's pipelines have in common."""

from typing import Self

from scrapy.crawler import Crawler

from webant.crawl.protocols import runner_of
from webant.job.run import Run


class RunPipeline:
    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(runner_of(crawler).run)
