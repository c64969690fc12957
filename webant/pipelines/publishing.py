from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from webant.items import passage
from webant.job.identity import version_of
from webant.job.run import Run
from webant.visiting import runner_of


class PublishingPipeline:
    """The last pipeline. It takes each record as the others left it, to be committed with its visit.

    Tables are fed from those commits. When the spider closes, files are written and tables are brought up to date.
    """

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(runner_of(crawler).run)

    def process_item(self, item: Any) -> Any:
        if current := passage.get():
            if item is None:
                raise TypeError("a pipeline's process_item returned nothing; end it with: return item")
            fields = item if isinstance(item, dict) else ItemAdapter(item).asdict()
            current.version = version_of(current.record, current.digest, fields)
            self._run.keep(current.version)
        return item

    def close_spider(self) -> None:
        self._run.conclude()
