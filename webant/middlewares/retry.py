import asyncio
import time
from typing import NamedTuple, Self

from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from webant.crawl.exceptions import PermanentError
from webant.crawl.meta import ERRAND, IS_LAST_TRY
from webant.crawl.responses import PASSING_STATUSES
from webant.middlewares.base import SiteMiddleware
from webant.middlewares.pace import LONGEST_RETRY_AFTER, retry_after
from webant.reasons import Reason

WAITS = (1.0, 2.0, 4.0)
"""Before each retry. The last holds for any further ones."""
PASSING_ERRORS = (
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.DecompressionError,
    exceptions.CannotResolveHostError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.ResponseDataLossError,
    OSError,
)


class Retries(NamedTuple):
    """RETRY_TIMES counts both those made at once and the one at the end of the run, which is the first to go."""

    at_once: int
    has_last_round: bool

    @classmethod
    def of(cls, settings: BaseSettings) -> Self:
        times = settings.getint("RETRY_TIMES") if settings.getpriority("RETRY_TIMES") else len(WAITS) + 1
        times *= settings.getbool("RETRY_ENABLED")
        return cls(times - (times > len(WAITS)), times > len(WAITS))


def too_long(status: int, asked: float) -> Reason | None:
    """Why an answer with this Retry-After gets no further try."""
    if asked > LONGEST_RETRY_AFTER:
        return Reason("fetch.long_retry_after", status=status, asked=asked, longest=LONGEST_RETRY_AFTER)
    return None


class RetryMiddleware(SiteMiddleware):
    """Tries a request that met a passing fault three more times, after 1, 2 and 4 seconds or what Retry-After asks.

    One whose Retry-After is over the cap fails at once. RETRY_ENABLED, RETRY_TIMES and RETRY_HTTP_CODES are obeyed.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._times = Retries.of(settings).at_once
        has_own = settings.getpriority("RETRY_HTTP_CODES")
        self._statuses = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES"))) if has_own else PASSING_STATUSES

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        # Some sites answer a wrong password with 500.
        is_verdict = response.status == 500 and request.meta.get(ERRAND) == "login" and request.method != "GET"
        if response.status not in self._statuses or is_verdict:
            return response
        asked = retry_after(response)
        if reason := too_long(response.status, asked):
            raise PermanentError(reason)
        return await self._again(request, asked) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return await self._again(request, 0) if isinstance(exception, PASSING_ERRORS) else None

    async def _again(self, request: Request, asked: float) -> Request | None:
        tries = request.meta.get("retry_times", 0)
        most = min(self._times, request.meta.get("max_retry_times", self._times))
        if tries >= most or request.meta.get("dont_retry") or request.meta.get(IS_LAST_TRY):
            return None
        until = time.monotonic() + max(WAITS[min(tries, len(WAITS) - 1)], asked)
        with self.visitor.resting(request.url):
            while (left := until - time.monotonic()) > 0:
                if not self.crawler.engine.running:
                    raise exceptions.DownloadCancelledError(Reason("run.being_stopped"))
                await asyncio.sleep(min(left, 0.25))
        again = request.copy()
        again.meta["retry_times"] = tries + 1
        return again
