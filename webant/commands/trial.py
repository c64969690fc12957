"""Fetches the one page that `webant try` reads, through the same middlewares as a run."""

from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings

from webant import components
from webant.commands.crawl import complete
from webant.errors import Trouble
from webant.extraction.needs import Need
from webant.extraction.results import Ask
from webant.job.trial import Trial, Tried
from webant.media.reading import MediaReader
from webant.reader import Reader
from webant.store.visits import Outcome
from webant.visiting import ASK, IS_LAST_TRY, IS_START, TAKES, FileResponse, header_of, request_for, unread


class _OnePage(Spider):
    name = "try"

    def __init__(self, trial: Trial, parts: Path) -> None:
        super().__init__()
        self.parts, self.media = parts, MediaReader()
        self.trial, self.site, self.pace = trial, trial.site, trial.pace
        self.result: Tried | Exception | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        components.install_fetching(settings)
        settings.set("ITEM_PIPELINES", {}, priority="cmdline")

    def halt(self, trouble: Trouble) -> None:
        self.result = trouble

    def resting(self, url: str) -> AbstractContextManager[None]:
        return nullcontext()

    def keep_to_itself(self, origin: str) -> None:
        pass

    async def start(self) -> AsyncIterator[Any]:
        request = request_for(
            Ask(self.trial.url or ""), None, {IS_LAST_TRY: True, IS_START: True, TAKES: self.trial.takes}
        )
        reader = Reader(self.crawler, Outcome(), {IS_LAST_TRY: True})
        try:
            response = await self.crawler.engine.download_async(request)
            if isinstance(response, FileResponse):
                plan = self.trial.page_for_file(response.kind)
            else:
                plan = await self.trial.choose_page(
                    response.body, header_of(response, b"Content-Type") or "", response.url
                )
            document = await reader.document(response, Need(request.meta[ASK], "", plan.format, 0))
            self.result = self.trial.tried(
                document.url, plan, await reader.read(plan, document, self.trial.plan.names, 0)
            )
        except Exception as error:
            self.result = self.result or unread(error, request)
        self.media.close()
        async for start in super().start():
            yield start


def try_url(trial: Trial, settings: Settings) -> Tried:
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_OnePage)
    with TemporaryDirectory(prefix="webant-") as parts:
        complete(process, crawler, {"trial": trial, "parts": Path(parts)})
    result = crawler.spider.result if isinstance(crawler.spider, _OnePage) else None
    if not isinstance(result, Tried):
        raise Trouble(f"{trial.url} could not be read: {result or 'stopped'}")
    return result
