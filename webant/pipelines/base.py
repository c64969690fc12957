"""What webant's pipelines have in common."""

from scrapy.crawler import Crawler

from webant.crawl.protocols import Component, runner_of


class RunPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        self._run = runner_of(crawler).run
