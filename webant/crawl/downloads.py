"""Downloads the files that fields ask for, each once in a run."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from scrapy.http import Response

from webant.crawl.exceptions import FetchFailed
from webant.crawl.meta import ASK, IS_DOWNLOAD, KNOWN, TAKES
from webant.crawl.responses import FileResponse, check_status, header_of
from webant.extraction.needs import DownloadPlace, Need, Saved
from webant.job.context import RunContext
from webant.job.files.body import Body, Part
from webant.job.files.redaction import HoldsSecret, sealed_file
from webant.language.model import Takes
from webant.media.kinds import extension_of, is_image
from webant.reasons import Reason
from webant.store.downloads import Download
from webant.store.visits import Fetched
from webant.values import urls

A_PAGE_INSTEAD = Reason("page.page_for_file")
_REMEMBERED = 2000
_OF_A_PAGE = re.compile(r"(?:\.[sx]?html?|/)$", re.IGNORECASE)
Downloader = Callable[..., Awaitable[Response]]


class FileDownloads:
    """A copy from an earlier run stands in for a file that cannot be had."""

    takes = Takes.UNPARSED

    def __init__(self, run: RunContext) -> None:
        self._run, self._storage = run, run.storage
        self._recent: OrderedDict[tuple[str, DownloadPlace, bool], asyncio.Future[Download]] = OrderedDict()

    async def save(self, need: Need, download: Downloader, *, is_last_try: bool, may_ask: bool = True) -> Saved:
        """Raises FetchFailed and Trouble. Without `may_ask`, a copy is taken as it is."""
        assert need.place
        return _suited((await self.get(need, download, is_last_try=is_last_try, may_ask=may_ask)).name, need.place)

    async def get(self, need: Need, download: Downloader, *, is_last_try: bool, may_ask: bool) -> Download:
        assert need.place
        kept = self._storage.kept(need.ask.url, need.place.folder)
        if kept and (kept.run == self._run.stored.id or not may_ask):
            return kept
        key = (need.ask.url, need.place, is_last_try)
        if key not in self._recent:
            self._recent[key] = asyncio.ensure_future(self._save(need, need.place, kept, download))
            if len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return await asyncio.shield(self._recent[key])

    async def _save(self, need: Need, place: DownloadPlace, kept: Download | None, download: Downloader) -> Download:
        meta: dict[str, object] = {IS_DOWNLOAD: True, TAKES: self.takes}
        is_own = kept and kept.run >= self._run.own_since and not self._run.stored.progress.is_fresh
        if kept and is_own and (kept.etag or kept.modified):
            meta[KNOWN] = Fetched(need.ask, "", need.line, kept.etag, kept.modified)
        try:
            response = await download(need.ask, need.referrer, need.line, **meta)
            if not (kept and response.status == 304):
                check_status(response)
                name, detail = await asyncio.to_thread(self._keep, response, need, place)
                kept = Download(name, 0, header_of(response, b"ETag"), header_of(response, b"Last-Modified"), detail)
        except HoldsSecret as error:
            raise FetchFailed("refused", Reason.of(error)) from error
        except FetchFailed as unread:
            if kept is None or unread.outcome.state == "skipped":
                raise
        assert kept
        with self._run.folder.explained():
            self._storage.store.put(need.ask.url, place.folder, kept._replace(run=self._run.stored.id))
        return kept

    def _on_disk(self, data: bytes) -> Body:
        with self._run.folder.explained():
            part = Part(self._run.folder.parts)
            part.write(data)
            part.end()
        return part

    def _sealed(self, response: FileResponse) -> Body:
        """Raises HoldsSecret."""
        with self._run.folder.explained():
            return sealed_file(response.file, self._run.folder.parts)

    def _keep(self, response: Response, need: Need, place: DownloadPlace) -> tuple[str, bytes | None]:
        """Its name in the storage, and what else is to be stored about it."""
        path = unquote(urls.split(response.url)[1])
        body: Body
        if isinstance(response, FileResponse):
            body = self._sealed(response)
        elif _OF_A_PAGE.search(path) and response.url == response.meta[ASK].url:
            body = self._on_disk(response.body)
        else:
            raise FetchFailed("refused", A_PAGE_INSTEAD)
        if not body.size:
            raise FetchFailed("refused", Reason("page.empty"))
        offered = re.search(
            r"filename\*?=.*?(\.\w{1,8})\"?\s*(?:;|$)", header_of(response, b"Content-Disposition") or ""
        )
        name = body.md5() + extension_of(body.path, f"a{offered[1]}" if offered else path.rpartition("/")[2])
        _suited(name, place)
        self._storage.keep(body, name, place.folder)
        return name, None


def _suited(name: str, place: DownloadPlace) -> Saved:
    if place.is_for_images and not is_image(name[name.index(".") :]):
        raise FetchFailed("refused", Reason("page.no_image"))
    return Saved(name)
