from scrapy import Request
from scrapy.exceptions import DecompressionError, DownloadFailedError, DownloadTimeoutError
from scrapy.http import Response

from webant.middlewares.base import SiteMiddleware
from webant.visiting import PASSING_STATUSES

WAITS = (1.0, 2.0, 4.0)


class RetryMiddleware(SiteMiddleware):
    """Tries a request that met a passing fault three more times, after 1, 2 and 4 seconds."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        return (response.status in PASSING_STATUSES and self._again(request)) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        passing = isinstance(exception, DownloadFailedError | DownloadTimeoutError | DecompressionError)
        return self._again(request) if passing else None

    def _again(self, request: Request) -> Request | None:
        tries = request.meta.get("retry_times", 0)
        if tries >= len(WAITS) or request.meta.get("dont_retry"):
            return None
        again = request.copy()
        again.meta.update(retry_times=tries + 1, delay=WAITS[tries])
        return again
