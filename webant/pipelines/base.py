"""What webant's pipelines have in common."""

from typing import Self

from scrapy.crawler import Crawler

from webant.job.run import Run
from webant.visiting import runner_of


class RunPipeline:
    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(runner_of(crawler).run)
