"""A rule's requests in Scrapy: how they are made and marked, and what an answer or an error means."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from webant.errors import Trouble, Unreadable
from webant.extraction.documents import UNSTATED, Document, NotADocument, TooMuch
from webant.extraction.results import Ask
from webant.job.files.body import Body
from webant.job.files.kinds import NOT_A_DOCUMENT
from webant.job.inputs.options import Pace
from webant.job.policy.boundary import is_downgrade
from webant.job.policy.read_limits import parse
from webant.job.policy.site import Site
from webant.job.run import Run
from webant.language.model import Format
from webant.media.reader import MediaReader
from webant.store.visits import Outcome, Skip
from webant.values import urls

# Keys of Request.meta.
ASK = "webant_ask"
"""The rule's own description of the request. It stays the same through redirects."""
HOPS = "webant_hops"
"""The URLs that it has been redirected to so far, in a list that all its hops share."""
IS_START = "webant_start"
ERRAND = "webant_errand"
"""For a request that reads no page of the rule: robots, login, probe or asset. Boundary and stop-list let it pass."""
IS_LOOKED_AT = "webant_looked_at"
"""A person has opened this page, or one that shows this file. As in a browser, it waits for no delay."""
LEFT_ORIGIN = "webant_left_origin"
KNOWN = "webant_known"
"""The Fetched of an earlier run, which makes the request conditional."""
IS_RECENT = "webant_recent"
"""Its page's `revisit` spares the request."""
IS_LAST_TRY = "webant_last_try"
FROM = "webant_from"
"""The URL of the document that links to it."""
IS_DOWNLOAD = "webant_download"
IS_CHECK = "webant_check"
"""Only the status of its answer is wanted."""
TAKES = "webant_takes"
PLACE = "webant_place"
"""The StartPlace of a source that is to be read now."""
PAGE_PART = "webant_page_part"
"""The PagePart of a request that a rendered page makes."""
CRUMBS = "webant_crumbs"
"""Once there are cookies: a function from the answer to the Crumbs of its host."""

NUDGE = "data:,"
"""The URL of a request that only wakes the engine, and that the scheduler drops."""
PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})


@dataclass(frozen=True, eq=False)
class PagePart:
    """`kind` is page, frame, script, style or data. `cookies` are those that the page's scripts have set."""

    kind: str
    cookies: str

    @property
    def is_navigation(self) -> bool:
        return self.kind in ("page", "frame")


class Crumb(NamedTuple):
    """A cookie that a script may read."""

    name: str
    value: str
    path: str


class Visitor(Protocol):
    """What the middlewares need of a spider."""

    site: Site
    pace: Pace
    parts: Path
    """The folder for files under way."""
    media: MediaReader

    def halt(self, trouble: Trouble) -> None:
        """End the crawl early."""

    def resting(self, url: str) -> AbstractContextManager[None]:
        """Around a request's wait for its next try."""

    def keep_to_itself(self, origin: str) -> None:
        """It has set a cookie or asked for a delay, which other nodes would not know of."""


class Runner(Visitor, Protocol):
    """What the scheduler, the pipelines and the extensions need of the rule spider."""

    run: Run

    def next_request(self) -> Request | None: ...

    @property
    def has_visits_elsewhere(self) -> bool:
        """Whether any is under way outside the engine."""

    def tick(self) -> None: ...

    def wake(self) -> None: ...


def visitor_of(crawler: Crawler) -> Visitor:
    return cast(Visitor, crawler.spider)


def runner_of(crawler: Crawler) -> Runner:
    return cast(Runner, crawler.spider)


class FileResponse(Response):
    """Its body is in `file`. `kind` is pdf, mp3 or other."""

    attributes = (*Response.attributes, "file", "kind")

    def __init__(self, *arguments: Any, file: Body, kind: str, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.file, self.kind = file, kind


class Skipped(IgnoreRequest):
    """The request is not to be made."""

    def __init__(self, skip: Skip, url: str) -> None:
        super().__init__(skip.reason)
        self.skip = skip
        self.url = url


class NotMine(Exception):
    """A worker leaves the visit to the run."""


class Lasting(Exception):
    """A fault that another try would meet again."""


class Unread(Exception):
    """A request gave no document. The arguments are those of its Outcome."""

    def __init__(self, state: str, reason: str, decided_by: int | None = None, may_pass: bool = False) -> None:
        super().__init__(reason)
        self.outcome = Outcome(state, reason, decided_by, may_pass)


def request_for(ask: Ask, referrer: str | None, meta: dict[str, object]) -> Request:
    """The headers of `ask` are added by HeadersMiddleware, hop by hop."""
    sent = referrer and referrer_for(referrer, ask.url)
    meta = {ASK: ask, HOPS: [], FROM: referrer, "verbatim_url": True, **meta}
    headers = {"Referer": sent} if sent else None
    return Request(ask.url, method=ask.method, body=ask.body, headers=headers, meta=meta, dont_filter=True)


def referrer_for(source: str, target: str) -> str | None:
    """As a browser sends it: only the origin to another origin, and nothing from https to http."""
    origin = urls.origin(source)
    if origin == urls.origin(target):
        return source
    if not source.startswith(urls.WEB):
        return None
    return None if is_downgrade(source, target) else f"{origin}/"


def unread(error: BaseException, request: Request) -> Unread:
    if isinstance(error, Unread):
        return error
    if isinstance(error, Skipped):
        if request.meta.get(IS_START) and error.url != request.meta[ASK].url:
            return Unread("skipped", f"it redirects to {error.url}: {error.skip.reason}", error.skip.line)
        return Unread("skipped", error.skip.reason, error.skip.line)
    if isinstance(error, IgnoreRequest):
        if "DOWNLOAD_MAXSIZE" in str(error) or "COMPRESSION_MAX_ENCODINGS" in str(error):
            return Unread("failed", "the body unpacks to more than DOWNLOAD_MAXSIZE, or is packed several times")
        return Unread("skipped", "ignored by a middleware")
    return Unread("failed", str(error) or type(error).__name__, may_pass=not isinstance(error, Lasting))


def lists_in(headers: Headers) -> Iterable[tuple[bytes, list[bytes]]]:
    """The same as headers.items(), which takes several times as long."""
    return dict.items(headers)


def header_of(response: Response, name: bytes) -> str | None:
    value = response.headers.get(name)
    return None if value is None else value.decode(errors="replace")


def check_status(response: Response) -> None:
    """Raises Unread."""
    status = response.status
    if not 200 <= status < 300 or status == 206:
        passing = status in PASSING_STATUSES
        state = "dead" if status in (404, 410) else "refused" if 400 <= status < 500 and not passing else "failed"
        raise Unread(state, f"HTTP {status}", may_pass=passing)


async def document_of(response: Response, format: Format = UNSTATED) -> Document:
    """The parsed document, or Unread."""
    check_status(response)
    headers = response.headers

    def by_name() -> dict[str, str]:
        return {
            name.decode("latin-1").lower(): b", ".join(values).decode(errors="replace")
            for name, values in lists_in(headers)
        }

    try:
        document = Document(
            response.url,
            response.body,
            header_of(response, b"Content-Type") or "",
            response.status,
            by_name,
            format,
        )
        if not isinstance(response, FileResponse):
            await parse(document)
    except NotADocument as error:
        raise Unread("skipped", NOT_A_DOCUMENT) from error
    except (Unreadable, TooMuch) as error:
        raise Unread("failed", str(error)) from error
    return document
