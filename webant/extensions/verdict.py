import logging

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES

from webant.crawl.internals import before_finishing
from webant.crawl.protocols import Component, runner_of
from webant.job.report.summary import summary
from webant.reasons import for_terminal

logger = logging.getLogger(__name__)
IS_SUMMARY_SHOWN = "WEBANT_SUMMARY_SHOWN"
"""The setting by which a command says that it prints the summary itself."""


class Verdict(Component):
    """Tells Scrapy how the run ended. Only a complete run has the finish reason "finished"; others are errors.

    The summary goes to the log, unless one of webant's commands shows it.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._run = crawler, runner_of(crawler).run
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._stopped, signals.engine_stopped)

    def _opened(self) -> None:
        before_finishing(self._crawler, self._conclude)

    def _conclude(self) -> str:
        try:
            self._run.conclude()
        except Exception:
            logger.exception("the run could not be concluded")
            return "failed"
        assert self._run.report
        return self._run.report.status if self._run.report.exit_code else "finished"

    def _stopped(self) -> None:
        """A stop, or a feed that fails, comes after the finish reason."""
        report, stats = self._run.report, self._crawler.stats
        if report is None or report.exit_code:
            stats.set_value("finish_reason_error", True)
        if report and not self._crawler.settings.getbool(IS_SUMMARY_SHOWN):
            is_level_chosen = (self._crawler.settings.getpriority("LOG_LEVEL") or 0) >= SETTINGS_PRIORITIES["project"]
            usual = logging.INFO if is_level_chosen else logging.WARNING
            logger.log(logging.ERROR if report.exit_code else usual, "%s", for_terminal(summary(report)))
