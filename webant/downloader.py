"""The HTTP download handler. It connects only to addresses that the guard permits, judged after resolving."""

import asyncio
import json
import os
import socket
import ssl
import time
from contextlib import suppress
from functools import cached_property
from typing import Self
from urllib.parse import quote

import aiohttp
from aiohttp.abc import ResolveResult
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from webant.extraction.documents import is_binary
from webant.job.addresses import AddressGuard, parse_address
from webant.store.visits import Skip
from webant.values import urls
from webant.visiting import ASK, ERRAND, NOT_A_DOCUMENT, Lasting, Skipped, visitor_of

_MEDIA = (
    "image/",
    "audio/",
    "video/",
    "font/",
    "application/pdf",
    "application/zip",
    "application/x-tar",
    "application/ogg",
    "text/event-stream",
    "multipart/x-mixed-replace",
)


_SILENCE_SECONDS = 30
_SILENCE = aiohttp.ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
_LARGEST_UNREAD = 100_000
"""The body of a redirect or an error is taken up to this size, which keeps the connection for the next request."""


class _Private(Exception):
    pass


class _GuardedResolver(aiohttp.ThreadedResolver):
    """The connection is made to the very addresses that were judged, so a name cannot change its answer in between."""

    def __init__(self, guard: AddressGuard) -> None:
        super().__init__()
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        permitted = [one for one in found if self._guard.permits(host, port, one["host"])]
        if not permitted:
            raise _Private
        return permitted


class HttpHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._settings = crawler.settings
        site = visitor_of(crawler).site
        self._guard, self._secrets = site.guard, site.secrets
        self._resolver = _GuardedResolver(self._guard)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._largest = crawler.settings.getint("DOWNLOAD_MAXSIZE")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def _tls(self) -> ssl.SSLContext | bool:
        return self._settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES") and ssl.create_default_context()

    def _session(self, *, proxied: bool) -> aiohttp.ClientSession:
        if proxied not in self._sessions:
            # The proxy is the operator's choice, wherever it is.
            resolver = aiohttp.ThreadedResolver() if proxied else self._resolver
            self._sessions[proxied] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, resolver=resolver, ttl_dns_cache=300),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
                max_line_size=65536,
                max_field_size=65536,
                read_bufsize=2**18,
            )
        return self._sessions[proxied]

    async def download_request(self, request: Request) -> Response:
        host, port = urls.host_and_port(urls.origin(request.url))
        seconds = request.meta.get("download_timeout")
        try:
            await self._judge(host, port, proxied=bool(request.meta.get("proxy")))
            return await self._download(request, seconds)
        except _Private:
            place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            raise Skipped(
                Skip(f"a private address; to let the rule reach it, add --allow {place}"), request.url
            ) from None
        except TimeoutError as error:
            if isinstance(error, aiohttp.ServerTimeoutError):
                raise DownloadTimeoutError(f"the server was silent for {_SILENCE_SECONDS} s") from error
            # One that has kept sending for so long would do it again.
            fault = Lasting if seconds and seconds > _SILENCE_SECONDS else DownloadTimeoutError
            raise fault(f"no whole answer within {seconds:g} s (the setting DOWNLOAD_TIMEOUT)") from error
        except aiohttp.ClientConnectorCertificateError as error:
            raise Lasting(f"its TLS certificate is not valid: {error.certificate_error}") from error
        except aiohttp.ClientConnectorError as error:
            reason = (
                "the name is unknown" if isinstance(error, aiohttp.ClientConnectorDNSError) else _reason(error.os_error)
            )
            raise DownloadFailedError(f"cannot connect to {error.host}:{error.port}: {reason}") from error
        except aiohttp.ClientPayloadError as error:
            raise DownloadFailedError("the answer was cut short") from error
        except aiohttp.ClientResponseError as error:
            raise DownloadFailedError(f"a bad answer: {' '.join(error.message.split())[:200]}") from error
        except (aiohttp.InvalidURL, ValueError) as error:
            raise Lasting("the request cannot be sent as written") from error
        except aiohttp.ClientError as error:
            raise DownloadFailedError(f"the connection broke: {error}") from error

    async def _judge(self, host: str, port: int, *, proxied: bool) -> None:
        """The resolver sees neither a literal address nor a host behind a proxy."""
        if self._guard.grants(host, port):
            return
        if parse_address(host):
            if not self._guard.permits(host, port, host):
                raise _Private
        elif proxied:
            # A name that only the proxy can resolve is the proxy's to judge.
            with suppress(OSError):
                await self._resolver.resolve(host, port, socket.AF_UNSPEC)

    async def _download(self, request: Request, seconds: float | None) -> Response:
        proxy = request.meta.get("proxy")
        headers = [
            (name.decode("latin-1"), value.decode(errors="replace"))
            for name, values in request.headers.items()
            for value in values
        ]
        url, data = request.url, request.body
        if self._secrets.values:
            url, headers, data = self._with_secrets(url, headers, data)
        for_proxy = None
        if proxy and request.url.startswith("https"):
            for_proxy = {name: value for name, value in headers if name.lower() == "proxy-authorization"}
            headers = [pair for pair in headers if pair[0] not in for_proxy]
        began = time.monotonic()
        async with (
            asyncio.timeout(seconds),
            self._session(proxied=bool(proxy)).request(
                request.method,
                URL(url, encoded=True),
                data=data or None,
                headers=headers,
                allow_redirects=False,
                timeout=_SILENCE,
                ssl=self._tls if request.url.startswith("https") else True,
                proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
                proxy_headers=for_proxy,
            ) as answer,
        ):
            request.meta["download_latency"] = time.monotonic() - began
            content_type = answer.headers.get("Content-Type", "").lower()
            body = await self._body(answer, request, content_type)
        received = Headers(answer.raw_headers)
        if not body:
            received.pop(b"Content-Encoding", None)
        is_html = content_type.startswith("text/html") and "Content-Encoding" not in answer.headers
        kind = HtmlResponse if is_html else responsetypes.from_args(headers=received, url=request.url, body=body)
        return kind(request.url, status=answer.status, headers=received, body=body, protocol="HTTP/1.1")

    def _with_secrets(
        self, url: str, headers: list[tuple[str, str]], body: bytes
    ) -> tuple[str, list[tuple[str, str]], bytes]:
        fill, origin = self._secrets.fill, urls.origin(url)

        def in_url(secret: str) -> str:
            return quote(secret, safe="")

        in_body = (lambda secret: json.dumps(secret)[1:-1]) if body.startswith((b"{", b"[")) else in_url
        return (
            origin + fill(url.removeprefix(origin), origin, in_url),
            [(name, value if name == "Referer" else fill(value, origin)) for name, value in headers],
            fill(body.decode("latin-1"), origin, in_body).encode("latin-1"),
        )

    async def _body(self, answer: aiohttp.ClientResponse, request: Request, content_type: str) -> bytes:
        """For a rule's request, no more is downloaded than a filter could use."""
        is_rules, is_content = ASK in request.meta, 200 <= answer.status < 300
        wants_document = is_rules and is_content and request.meta.get(ERRAND) != "robots"
        if wants_document and content_type.startswith(_MEDIA) and "xml" not in content_type:
            raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
        largest = request.meta.get("download_maxsize", self._largest) if is_content or not is_rules else _LARGEST_UNREAD
        chunks: list[bytes] = []
        size = 0
        while chunk := await answer.content.readany():
            if (
                wants_document
                and not chunks
                and "Content-Encoding" not in answer.headers
                and _is_no_text(chunk, content_type)
            ):
                raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
            chunks.append(chunk)
            size += len(chunk)
            if largest and max(size, answer.content_length or 0) > largest:
                if is_rules and not is_content:
                    return b""
                raise Lasting(f"the body is over {largest:,} bytes (the setting DOWNLOAD_MAXSIZE)")
        return b"".join(chunks)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _reason(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno and not isinstance(error, ssl.SSLError) else str(error)


def _is_no_text(start: bytes, content_type: str) -> bool:
    is_labelled = any(word in content_type for word in ("text/", "json", "xml", "javascript"))
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return is_binary(start) or (not (is_labelled or is_utf16) and b"\0" in start[:1024])
