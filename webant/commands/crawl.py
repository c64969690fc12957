"""`scrapy crawl`, with webant's exit codes, its summary, and no traceback for a user's mistake."""

import argparse
import asyncio
import sys
from collections.abc import Mapping
from functools import partial
from typing import cast

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from webant.crawl.workers.fork import Fork, end_workers, fork_workers
from webant.errors import Mistake, Trouble
from webant.job.report.report import Report
from webant.job.report.summary import printable, summary
from webant.scrapyd.hosted_run import hosted
from webant.spiders.rule import RuleSpider


def complete(process: AsyncCrawlerProcess, crawler: Crawler, arguments: Mapping[str, object]) -> None:
    """Run one crawler to its end, and raise what stopped it from starting."""
    task: asyncio.Task[None] = process.crawl(crawler, **arguments)
    process.start()
    if task.done() and not task.cancelled():
        task.result()


def run_rule(process: AsyncCrawlerProcess, arguments: Mapping[str, object], forks: list[Fork]) -> Report:
    """Raises Mistake or Trouble if the run cannot begin."""
    crawler = process.create_crawler(RuleSpider)
    # In one argument, since a param may have the name of any of Scrapy's own.
    try:
        complete(process, crawler, {"_arguments": arguments, "_forks": forks})
    finally:
        end_workers(forks)
    report = crawler.spider.run.report if isinstance(crawler.spider, RuleSpider) else None
    if report is None:
        raise Trouble("the run was cut off; the same command continues it")
    return report


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """This is the last moment before Scrapy makes its event loop."""
        super().process_options(args, opts)
        assert self.settings is not None
        self._forks = fork_workers(self.settings) if args == [RuleSpider.name] else []

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [RuleSpider.name]:
            super().run(args, opts)
            return
        assert self.settings is not None
        try:
            run = partial(run_rule, cast(AsyncCrawlerProcess, self.crawler_process), forks=self._forks)
            report = hosted(run, self.settings, opts.spargs)
        except (Mistake, Trouble) as error:
            print(printable(str(error)), file=sys.stderr)
            self.exitcode = error.exit_code
        else:
            print(summary(report), file=sys.stderr if "stdout:" in self.settings.getdict("FEEDS") else sys.stdout)
            self.exitcode = report.exit_code
