"""The ways in which a request can give no document."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from webant.crawl.meta import ASK, IS_START
from webant.store.visits import Outcome, Skip


class Skipped(IgnoreRequest):
    """The request is not to be made."""

    def __init__(self, skip: Skip, url: str) -> None:
        super().__init__(skip.reason)
        self.skip = skip
        self.url = url


class HandBack(Exception):
    """A worker leaves the visit to the run."""


class PermanentError(Exception):
    """A fault that another try would meet again."""


class FetchFailed(Exception):
    """A request gave no document. The arguments are those of its Outcome."""

    def __init__(self, state: str, reason: str, decided_by: int | None = None, may_pass: bool = False) -> None:
        super().__init__(reason)
        self.outcome = Outcome(state, reason, decided_by, may_pass)


def unread(error: BaseException, request: Request) -> FetchFailed:
    if isinstance(error, FetchFailed):
        return error
    if isinstance(error, Skipped):
        if request.meta.get(IS_START) and error.url != request.meta[ASK].url:
            return FetchFailed("skipped", f"it redirects to {error.url}: {error.skip.reason}", error.skip.line)
        return FetchFailed("skipped", error.skip.reason, error.skip.line)
    if isinstance(error, IgnoreRequest):
        if "DOWNLOAD_MAXSIZE" in str(error) or "COMPRESSION_MAX_ENCODINGS" in str(error):
            return FetchFailed("failed", "the body unpacks to more than DOWNLOAD_MAXSIZE, or is packed several times")
        return FetchFailed("skipped", "ignored by a middleware")
    return FetchFailed("failed", str(error) or type(error).__name__, may_pass=not isinstance(error, PermanentError))
