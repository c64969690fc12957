from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response

from webant.crawl.downloader.handlers import Kind
from webant.crawl.downloader.intake import Room, taken
from webant.crawl.exceptions import PermanentError
from webant.crawl.meta import ASK, ERRAND, IS_CHECK, TAKES
from webant.job.files.kinds import is_labelled_media
from webant.middlewares.base import OtherHandlerMiddleware
from webant.reasons import Reason

LARGEST_IN_MEMORY = 256_000_000


class FilesMiddleware(OtherHandlerMiddleware):
    """Unpacks an answer, makes a file of a PDF or a download, and refuses a body that no filter can use.

    The handler has held the whole body in memory, so a file may be no larger than LARGEST_IN_MEMORY.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        room = Room.of(crawler)
        self._room = room._replace(file=min(room.file or LARGEST_IN_MEMORY, LARGEST_IN_MEMORY))
        self._own_limits: WeakKeyDictionary[Request, int] = WeakKeyDictionary()
        crawler.signals.connect(self._has_headers, signals.headers_received)

    def _has_headers(self, request: Request, headers: Headers) -> None:
        meta, content_type = request.meta, (headers.get(b"Content-Type") or b"").decode("latin-1").lower()
        is_page = ASK in meta and ERRAND not in meta and not meta.get(TAKES)
        if IS_CHECK in meta or (is_page and is_labelled_media(content_type)):
            raise StopDownload(fail=False)

    def process_request(self, request: Request) -> None:
        if self.handlers.kind_for(request) is not Kind.OWN:
            own = self._own_limits[request] = request.meta.get("download_maxsize", self._room.document)
            if own and request.meta.get(TAKES):
                request.meta["download_maxsize"] = max(own, self._room.file)

    def process_response(self, request: Request, response: Response) -> Response:
        if request not in self._own_limits:
            return response
        request.meta["download_maxsize"] = self._own_limits.pop(request)
        return taken(request, response, self._room)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if request in self._own_limits:
            largest = request.meta.get("download_maxsize", self._room.document)
            request.meta["download_maxsize"] = self._own_limits.pop(request)
            # That is how Scrapy's handlers refuse a body for its size.
            if isinstance(exception, DownloadCancelledError) and self.crawler.engine.running:
                raise PermanentError(Reason("fetch.too_large_for_handler", largest=largest))
