from typing import Any, Self

from scrapy.crawler import Crawler

from webant.items import Duplicate, passage
from webant.job.run import Run
from webant.visiting import runner_of


class DuplicatesPipeline:
    """Drops a record whose MD5 the run has seen, before any other pipeline sees it. The report counts it."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(runner_of(crawler).run)

    def process_item(self, item: Any) -> Any:
        current = passage.get()
        if current and self._run.is_duplicate(current.digest):
            raise Duplicate
        return item
