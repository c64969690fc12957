"""Scrapy's -O and -o, fed from the store."""

from datetime import date
from decimal import Decimal
from typing import Any

from scrapy import Spider
from scrapy.exporters import CsvItemExporter
from scrapy.extensions.feedexport import FeedExporter

from webant.crawl.protocols import runner_of
from webant.items import Record
from webant.language.file_escapes import spreadsheet_cell
from webant.reasons import Reason
from webant.values.codec import Value


class StoredFeeds(FeedExporter):
    """Exports the run's records when it ends: in the site's order, once each, those from before a resume too.

    A run that found nothing or is held leaves them alone. So does an unfinished one for -o, which appends.
    """

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        pass

    async def close_spider(self, spider: Spider) -> None:
        run = runner_of(self.crawler).run
        self.slots = [slot for slot in self.slots if run.is_finished or slot.feed_options["mode"] == "overwrite"]
        if run.report is None or run.is_dry or run.stored.is_void or not run.conclusion.found_something:
            return
        for slot in self.slots:
            if slot.format == "csv" and not slot.feed_options["fields"]:
                slot.feed_options["fields"] = list(
                    dict.fromkeys(name for row in run.conclusion.rows() for name in row.fields)
                )
        try:
            for row in run.conclusion.rows():
                await super().item_scraped(Record(_plain(row.fields), row.kind.name), spider)
            await super().close_spider(spider)
        except OSError as error:
            run.fail(Reason("run.feed_unwritable", filename=error.filename or "", error=error.strerror))
        if any(
            name.startswith(("feedexport/failed", "feedexport/conflicts")) for name in self.crawler.stats.get_stats()
        ):
            run.fail(Reason("run.feed_failed"))
        if run.report.exit_code and self.crawler.stats.get_value("finish_reason") == "finished":
            self.crawler.stats.set_value("finish_reason", run.report.status)


def _plain(value: Value) -> Value:
    """Scrapy's exporters would write a decimal as text, and a time without its zone."""
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_plain(member) for member in value]
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return value.isoformat() if isinstance(value, date) else value


class CsvExporter(CsvItemExporter):
    """Cells as in webant's own CSV: a list is JSON, and text is never a formula."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return spreadsheet_cell(value)
