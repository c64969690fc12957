"""Takes a body part by part: a document into memory, a file onto the disk, and nothing that no filter can use."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from webant.crawl.downloader.decompression import unpacked
from webant.crawl.exceptions import PermanentError, Skipped
from webant.crawl.meta import ASK, ERRAND, IS_CHECK, TAKES
from webant.crawl.protocols import visitor_of
from webant.crawl.responses import FileResponse
from webant.errors import Trouble
from webant.job.files.body import Body, Part
from webant.job.files.kinds import NOT_A_DOCUMENT, TELLING, is_labelled_media, is_no_text, kind_for
from webant.language.model import Takes
from webant.reasons import Reason
from webant.store.visits import Skip

_LARGEST_UNREAD = 100_000
"""The body of a redirect or an error is taken up to this size, which keeps the connection for the next request."""


class Room(NamedTuple):
    document: int
    file: int
    parts: Path
    """The folder for files under way."""
    has_secrets: bool

    @classmethod
    def of(cls, crawler: Crawler) -> "Room":
        document, file = map(crawler.settings.getint, ("DOWNLOAD_MAXSIZE", "WEBANT_FILE_MAXSIZE"))
        visitor = visitor_of(crawler)
        return cls(document, file, visitor.parts, bool(visitor.site.secrets.names))


class Intake:
    """`feed` and `response` raise Skipped or PermanentError, or Trouble for a full disk. A `local` file stays put."""

    def __init__(
        self, request: Request, status: int, headers: Headers, length: int | None, room: Room, local: Path | None = None
    ) -> None:
        self._request, self._status, self._headers, self._room, self._local = request, status, headers, room, local
        self._length = length or 0
        self._type = (headers.get(b"Content-Type") or b"").decode("latin-1").lower()
        meta = request.meta
        self._is_unread = ASK in meta and (IS_CHECK in meta or not 200 <= status < 300)
        self._largest = _LARGEST_UNREAD if self._is_unread else meta.get("download_maxsize", room.document)
        self._takes: Takes = meta.get(TAKES, Takes.DOCUMENT)
        self._is_judged = (
            ASK not in meta or self._is_unread or meta.get(ERRAND) == "robots" or Takes.BYTES in self._takes
        )
        if is_labelled_media(self._type) and not (self._is_judged or self._takes):
            raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
        self._is_packed = b"Content-Encoding" in headers
        self._chunks: list[bytes] = []
        self.size = 0
        self.file: Body | None = None
        self._kind = "other"

    def feed(self, chunk: bytes) -> bool:
        """Whether more is wanted."""
        if IS_CHECK in self._request.meta:
            return False
        self.size += len(chunk)
        if isinstance(self.file, Part):
            self._write(self.file, chunk)
        else:
            self._chunks.append(chunk)
        if not (self._is_judged or self._is_packed) and (not self._takes or self.size >= TELLING):
            self._judge()
        if self.file and self._local:
            return False
        largest, setting = (
            (self._room.file, "WEBANT_FILE_MAXSIZE") if self.file else (self._largest, "DOWNLOAD_MAXSIZE")
        )
        is_known = self._is_judged or self._is_packed
        if largest and max(self.size, self._length * is_known) > largest:
            if not self._is_unread:
                raise PermanentError(Reason("fetch.too_large", largest=largest, setting=setting))
            self._chunks.clear()
            return False
        return True

    def response(self) -> Response:
        url, headers = self._request.url, self._headers
        if self._is_packed:
            try:
                self._chunks = [unpacked(b"".join(self._chunks), headers, self._largest)]
            except PermanentError:
                if not self._is_unread:
                    raise
                self._chunks = []
            self._is_packed = b"Content-Encoding" in headers
        if not (self._is_judged or self._is_packed) and self._takes:
            self._judge()
        if self.file:
            if isinstance(self.file, Part):
                self.file.end()
            return FileResponse(url, status=self._status, headers=headers, file=self.file, kind=self._kind)
        body = b"".join(self._chunks)
        if self._room.has_secrets and Takes.BYTES in self._takes and body.startswith(b"\x1f\x8b"):
            # Such as sitemap.xml.gz, whose secrets must show before it is read. Its reader reports a damaged one.
            with suppress(DownloadFailedError):
                body = unpacked(body, Headers({"Content-Encoding": "gzip"}), self._largest)
        is_html = self._type.startswith("text/html") and not self._is_packed
        kind = HtmlResponse if is_html else responsetypes.from_args(headers=headers, url=url, body=body)
        response = kind(url, status=self._status, body=body, protocol="HTTP/1.1")
        # Handed to the constructor, they would be copied one by one.
        response.headers = headers
        return response

    def _judge(self) -> None:
        self._is_judged = True
        start = b"".join(self._chunks)
        kind = kind_for(start[:TELLING], self._type, self._request.url, self._takes) if self._takes else None
        if kind is None:
            if is_no_text(start, self._type):
                raise Skipped(Skip(NOT_A_DOCUMENT), self._request.url)
            return
        self._kind, self._chunks = kind, []
        if self._local:
            self.file = Body(self._local)
        else:
            self._write(None, start)

    def _write(self, part: Part | None, data: bytes) -> None:
        try:
            self.file = part = part or Part(self._room.parts)
            part.write(data)
        except OSError as error:
            raise Trouble(Reason("common.disk", place=self._room.parts, error=error.strerror)) from error


def taken(request: Request, whole: Response, room: Room) -> Response:
    """For an answer that has come in one piece, from another handler or the cache. Raises as Intake does."""
    intake = Intake(request, whole.status, whole.headers, len(whole.body), room)
    if whole.body:
        intake.feed(whole.body)
    response = intake.response()
    response.flags, response.protocol = whole.flags, whole.protocol
    return response
