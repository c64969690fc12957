"""A request and its answer on the wire, and how much of a body is worth taking."""

import json
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from webant.downloader.unpacking import unpacked
from webant.extraction.documents import is_binary
from webant.job.secrets import Secrets
from webant.store.visits import Skip
from webant.values import urls
from webant.visiting import ASK, ERRAND, NOT_A_DOCUMENT, Lasting, Skipped

SILENCE_SECONDS = 30
_MEDIA = (
    *("image/", "audio/", "video/", "font/", "text/event-stream", "multipart/x-mixed-replace"),
    *("application/pdf", "application/zip", "application/x-tar", "application/ogg"),
)
_LARGEST_UNREAD = 100_000
"""The body of a redirect or an error is taken up to this size, which keeps the connection for the next request."""


class Wire(NamedTuple):
    """A request as it is sent: the only place where stand-ins have become secrets."""

    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes

    @classmethod
    def of(cls, request: Request, secrets: Secrets) -> "Wire":
        headers = [
            (name.decode("latin-1"), one.decode(errors="replace"))
            for name, all in request.headers.items()
            for one in all
        ]
        if not secrets.values:
            return cls(request.method, request.url, headers, request.body)
        fill, origin = secrets.fill, urls.origin(request.url)
        in_body = _in_json if request.body.startswith((b"{", b"[")) else _in_url
        return cls(
            request.method,
            origin + fill(request.url.removeprefix(origin), origin, _in_url),
            [(name, value if name == "Referer" else fill(value, origin)) for name, value in headers],
            fill(request.body.decode("latin-1"), origin, in_body).encode("latin-1"),
        )


def _in_url(secret: str) -> str:
    return quote(secret, safe="")


def _in_json(secret: str) -> str:
    return json.dumps(secret)[1:-1]


class Answer(NamedTuple):
    status: int
    headers: Headers
    length: int | None
    read: Callable[[], Awaitable[bytes]]
    """The next part of the body, and nothing at its end."""


async def response_of(answer: Answer, request: Request, largest: int) -> Response:
    headers = answer.headers
    content_type = (headers.get(b"Content-Type") or b"").decode("latin-1").lower()
    largest = request.meta.get("download_maxsize", largest)
    body = await _body(answer, request, content_type, largest)
    if b"Content-Encoding" in headers:
        body = unpacked(body, headers, largest)
    is_html = content_type.startswith("text/html") and b"Content-Encoding" not in headers
    kind = HtmlResponse if is_html else responsetypes.from_args(headers=headers, url=request.url, body=body)
    return kind(request.url, status=answer.status, headers=headers, body=body, protocol="HTTP/1.1")


async def _body(answer: Answer, request: Request, content_type: str, largest: int) -> bytes:
    """For a rule's request, no more is downloaded than a filter could use."""
    is_unread = ASK in request.meta and not 200 <= answer.status < 300
    wants_document = ASK in request.meta and not is_unread and request.meta.get(ERRAND) != "robots"
    if wants_document and content_type.startswith(_MEDIA) and "xml" not in content_type:
        raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
    largest = _LARGEST_UNREAD if is_unread else largest
    chunks: list[bytes] = []
    size = 0
    while chunk := await answer.read():
        if wants_document and not chunks and _is_no_text(chunk, content_type, answer.headers):
            raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
        chunks.append(chunk)
        size += len(chunk)
        if largest and max(size, answer.length or 0) > largest:
            if is_unread:
                return b""
            raise Lasting(f"the body is over {largest:,} bytes (the setting DOWNLOAD_MAXSIZE)")
    return b"".join(chunks)


def _is_no_text(start: bytes, content_type: str, headers: Headers) -> bool:
    is_labelled = any(word in content_type for word in ("text/", "json", "xml", "javascript"))
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return (
        is_binary(start) or (not (is_labelled or is_utf16) and b"\0" in start[:1024])
    ) and b"Content-Encoding" not in headers
