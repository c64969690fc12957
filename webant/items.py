"""The item that pipelines see, and its way through them."""

import logging
from contextvars import ContextVar
from dataclasses import dataclass

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from twisted.python.failure import Failure

from webant.extraction.results import Extracted, Found, Problem
from webant.job.identity import digests
from webant.store.visits import Outcome, Version
from webant.values.codec import Value, from_json


class Record(dict[str, Value]):
    """A record's fields. `name` is the record's name in the rule, and `url` that of its page."""

    __slots__ = ("name", "url")

    def __init__(self, fields: dict[str, Value], name: str = "", url: str = "") -> None:
        super().__init__(fields)
        self.name = name
        self.url = url


class Duplicate(DropItem):
    def __init__(self) -> None:
        super().__init__("the run has this record already", log_level="DEBUG")


@dataclass(slots=True)
class Passage:
    """One record's way through the pipelines, which may swap its item for another object."""

    record: Found
    digest: bytes
    version: Version | None = None
    fault: BaseException | None = None


passage: ContextVar[Passage | None] = ContextVar("passage", default=None)
"""None for an item that the rule did not make."""


def is_watched(crawler: Crawler, *sent: object) -> bool:
    """Whether anything but webant and Scrapy's own counters listens to one of these signals."""
    receivers = (one for signal in sent for one in liveReceivers(getAllReceivers(crawler, signal)))
    return any(
        not getattr(one, "__module__", "").startswith(("webant.", "scrapy.extensions.corestats")) for one in receivers
    )


class Conveyor:
    """Sends a visit's records through the pipelines one by one, so that it is committed only after all of them."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    def is_needed(self) -> bool:
        """False when no pipeline, extension or log would see an item, which spares each record a costly way."""
        crawler = self._crawler
        is_own = all(type(one).__module__.startswith("webant.") for one in crawler.engine.scraper.itemproc.middlewares)
        is_logged = logging.getLogger("scrapy.core.scraper").isEnabledFor(logging.DEBUG)
        return (
            not is_own
            or is_logged
            # An extension may read the counts of scraped and dropped items, or begin to listen later.
            or any(map(crawler.settings.getdict, ("EXTENSIONS", "ADDONS")))
            or is_watched(crawler, signals.item_scraped, signals.item_dropped, signals.item_error)
        )

    async def carry(self, extracted: Extracted, response: Response, outcome: Outcome) -> None:
        scraper, url = self._crawler.engine.scraper, outcome.url or response.url
        found = digests(extracted)
        for record, (digest, data) in zip(extracted.records, found, strict=True):
            current = Passage(record, digest)
            passage.set(current)
            await scraper.start_itemproc_async(Record(record.fields, record.name, url), response=response)
            if current.version:
                outcome.versions.append(current.version)
            if current.version or isinstance(current.fault, Duplicate):
                outcome.sightings.append(digest)
            elif isinstance(current.fault, DropItem):
                outcome.problems.append(Problem("dropped", url, 0, f"by a pipeline: {current.fault}", record.name))
            else:
                reason = f"a pipeline failed: {current.fault!r}"
                outcome.problems.append(Problem("rejected", url, 0, reason, record.name, from_json(data)))
                if outcome.state != "failed":
                    outcome.state, outcome.reason = "failed", reason
                    outcome.problems.append(Problem("failed", url, 0, reason))
        passage.set(None)

    def _dropped(self, exception: BaseException) -> None:
        if current := passage.get():
            current.fault = exception

    def _failed(self, failure: Failure) -> None:
        if current := passage.get():
            current.fault = failure.value
