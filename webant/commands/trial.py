"""Fetches the one page that `webant try` reads, through the same middlewares as a run."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings

from webant import components
from webant.commands.crawl import complete
from webant.errors import Trouble
from webant.extraction.results import Ask
from webant.job.trial import Trial, Tried
from webant.store.visits import Outcome
from webant.visiting import IS_START, Reader, Unread, request_for, unread


class _OnePage(Spider):
    name = "try"

    def __init__(self, trial: Trial) -> None:
        super().__init__()
        self.trial, self.site, self.pace = trial, trial.site, trial.pace
        self.result: Tried | Unread | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        components.install_fetching(settings)
        settings.set("ITEM_PIPELINES", {}, priority="cmdline")

    async def start(self) -> AsyncIterator[Any]:
        request = request_for(Ask(self.trial.url or ""), None, dont_retry=True, **{IS_START: True})
        reader = Reader(self.crawler, Outcome(), dont_retry=True)
        try:
            response = await self.crawler.engine.download_async(request)
            content_type = (response.headers.get(b"Content-Type") or b"").decode("latin-1")
            plan = self.trial.choose_page(response.body, content_type, response.url)
            document = reader.document(response, plan.encoding, plan.page.type)
            self.result = self.trial.tried(
                document.url, plan, await reader.read(plan, document, self.trial.plan.names, 0)
            )
        except Exception as error:
            self.result = unread(error, request)
        async for start in super().start():
            yield start


def try_url(trial: Trial, settings: Settings) -> Tried:
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_OnePage)
    complete(process, crawler, {"trial": trial})
    result = crawler.spider.result if isinstance(crawler.spider, _OnePage) else None
    if not isinstance(result, Tried):
        raise Trouble(f"{trial.url} could not be read: {result or 'stopped'}")
    return result
