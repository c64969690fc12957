"""What a response means, and the document that it holds."""

from typing import Any

from scrapy.http import Response

from webant.crawl.exceptions import FetchFailed
from webant.crawl.internals import lists_in
from webant.errors import Unreadable
from webant.extraction.documents import UNSTATED, Document, NotADocument, TooMuch
from webant.job.files.body import Body
from webant.job.files.kinds import NOT_A_DOCUMENT
from webant.job.policy.read_limits import parse
from webant.language.model import Format
from webant.reasons import Reason

PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})


class FileResponse(Response):
    """Its body is in `file`. `kind` is pdf, mp3 or other."""

    attributes = (*Response.attributes, "file", "kind")

    def __init__(self, *arguments: Any, file: Body, kind: str, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.file, self.kind = file, kind


def header_of(response: Response, name: bytes) -> str | None:
    value = response.headers.get(name)
    return None if value is None else value.decode(errors="replace")


def check_status(response: Response) -> None:
    """Raises FetchFailed."""
    status = response.status
    if not 200 <= status < 300 or status == 206:
        passing = status in PASSING_STATUSES
        state = "dead" if status in (404, 410) else "refused" if 400 <= status < 500 and not passing else "failed"
        raise FetchFailed(state, Reason("common.http_status", status=status), may_pass=passing)


async def document_of(response: Response, format: Format = UNSTATED) -> Document:
    """The parsed document, or FetchFailed."""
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
        raise FetchFailed("skipped", NOT_A_DOCUMENT) from error
    except (Unreadable, TooMuch) as error:
        raise FetchFailed("failed", Reason.of(error)) from error
    return document
