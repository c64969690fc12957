"""The download handler for file: URLs. It opens nothing outside the folders that the rule's starts were granted."""

import asyncio
import os
import stat
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webant.crawl.downloader.entries import file_headers, is_unchanged
from webant.crawl.downloader.intake import Intake, Room
from webant.crawl.exceptions import FetchFailed, Skipped
from webant.crawl.meta import ASK
from webant.crawl.protocols import Component, visitor_of
from webant.job.policy.site import OUTSIDE_FOLDER
from webant.reasons import Reason
from webant.store.visits import Skip

_AT_ONCE = 2**20
_SMALL = 2**18
"""Up to this size, handing a file to a thread costs more than reading it."""


class LocalHandler(Component):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._boundary, self._room = visitor_of(crawler).site.boundary, Room.of(crawler)

    async def download_request(self, request: Request) -> Response:
        path = self._boundary.local_file(request.url) if ASK in request.meta else None
        if path is None:
            raise Skipped(Skip(OUTSIDE_FOLDER), request.url)
        try:
            facts = path.stat()
            if facts.st_size <= _SMALL:
                return self._read(request, path, facts)
            return await asyncio.to_thread(self._read, request, path, facts)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise FetchFailed("dead", Reason("fetch.no_such_file")) from error
        except OSError as error:
            raise FetchFailed("failed", Reason("fetch.unreadable_file", error=error.strerror)) from error

    def _read(self, request: Request, path: Path, facts: os.stat_result) -> Response:
        if stat.S_ISDIR(facts.st_mode):
            os.scandir(path).close()
        if not stat.S_ISREG(facts.st_mode):
            raise Skipped(Skip(Reason("skip.not_a_file")), request.url)
        headers = file_headers(request.url, f"{facts.st_size}-{facts.st_mtime_ns}-{facts.st_ctime_ns}")
        if is_unchanged(request, headers):
            return Response(request.url, status=304)
        intake = Intake(request, 200, headers, facts.st_size, self._room, path)
        with path.open("rb") as file:
            while (chunk := file.read(_AT_ONCE)) and intake.feed(chunk):
                pass
        return intake.response()

    async def close(self) -> None:
        pass
