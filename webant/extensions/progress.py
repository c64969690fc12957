import asyncio
import sys

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webant.crawl.protocols import Component, runner_of

_EVERY_SECONDS = 0.5


class LiveProgress(Component):
    """One line on the terminal that counts pages and records while the run goes."""

    def __init__(self, crawler: Crawler) -> None:
        if not sys.stderr.isatty():
            raise NotConfigured
        from rich.console import Console
        from rich.status import Status

        self._run = runner_of(crawler).run
        self._stats = crawler.stats
        self._status = Status("starting", console=Console(stderr=True, highlight=False))
        self._pages_before, self._seconds_before = self._run.frontier.pages, self._run.frontier.seconds
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._status.stop, signals.spider_closed)

    def _start(self) -> None:
        self._status.start()
        self._show()

    def _show(self) -> None:
        if self._run.report is not None or self._run.trouble:
            return
        frontier = self._run.frontier
        rate = (frontier.pages - self._pages_before) / max(frontier.seconds - self._seconds_before, 1)
        self._status.update(
            f"{self._run.rule.name}: {frontier.pages:,} pages ({rate:,.1f}/s), {frontier.count_waiting():,} waiting, "
            f"{self._stats.get_value('item_scraped_count', 0):,} records, {frontier.errors:,} errors"
        )
        asyncio.get_running_loop().call_later(_EVERY_SECONDS, self._show)
