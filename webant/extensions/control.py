import asyncio
import sqlite3
from contextlib import suppress
from typing import Literal

from scrapy import signals
from scrapy.crawler import Crawler

from webant.crawl.protocols import Component, runner_of
from webant.errors import Trouble
from webant.middlewares.pace import PaceMiddleware

_EVERY_SECONDS = 0.25
_GRACE_SECONDS = 1.0


class Control(Component):
    """Obeys `webant pause`, `resume` and `stop`.

    After a stop or Ctrl-C, requests in flight get a second to finish. The rest are dropped, and made again on resuming.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._run = runner_of(crawler).run
        self._tasks: list[asyncio.Future[None]] = []
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        asyncio.get_running_loop().call_later(_EVERY_SECONDS, self._look)

    def _look(self) -> None:
        if self._run.report is not None:
            return
        engine, loop = self._crawler.engine, asyncio.get_running_loop()
        if not engine.running:
            loop.call_later(_GRACE_SECONDS, self._close, "fast")
            return
        loop.call_later(_EVERY_SECONDS, self._look)
        # A store in trouble is for the scheduler to report.
        with suppress(sqlite3.Error, Trouble):
            wish = self._run.wish()
            self._run.frontier.pause(wish == "pause")
            if wish == "pause" and (pace := self._crawler.get_downloader_middleware(PaceMiddleware)):
                pace.hold(2 * _EVERY_SECONDS)
            if wish == "stop":
                self._close("graceful")

    def _close(self, mode: Literal["graceful", "fast"]) -> None:
        if self._run.report is None:
            self._tasks.append(
                asyncio.ensure_future(self._crawler.engine.close_spider_async(reason="stopped", mode=mode))
            )
