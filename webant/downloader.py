"""The HTTP download handler. It connects only to addresses that the guard permits, judged after resolving."""

import asyncio
import os
import socket
import ssl
import time
from contextlib import suppress
from functools import cached_property
from typing import Self

import aiohttp
from aiohttp.abc import ResolveResult
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, DownloadTimeoutError
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from webant.job.addresses import AddressGuard, parse_address
from webant.store.visits import Skip
from webant.values import urls
from webant.visiting import ASK, IS_ROBOTS, NOT_A_DOCUMENT, Lasting, Skipped, visitor_of

_MEDIA = (
    "image/",
    "audio/",
    "video/",
    "font/",
    "application/pdf",
    "application/zip",
    "application/x-tar",
    "application/ogg",
)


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
        self._guard = visitor_of(crawler).site.guard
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
            raise DownloadTimeoutError(f"no whole answer within {seconds:g} s") from error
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
        for_proxy = None
        if proxy and request.url.startswith("https"):
            for_proxy = {name: value for name, value in headers if name.lower() == "proxy-authorization"}
            headers = [pair for pair in headers if pair[0] not in for_proxy]
        began = time.monotonic()
        async with (
            asyncio.timeout(seconds),
            self._session(proxied=bool(proxy)).request(
                request.method,
                URL(request.url, encoded=True),
                data=request.body or None,
                headers=headers,
                allow_redirects=False,
                timeout=_NO_TIMEOUT,
                ssl=self._tls if request.url.startswith("https") else True,
                proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
                proxy_headers=for_proxy,
            ) as answer,
        ):
            request.meta["download_latency"] = time.monotonic() - began
            content_type = answer.headers.get("Content-Type", "").lower()
            is_rules = ASK in request.meta and not request.meta.get(IS_ROBOTS)
            if is_rules and answer.status < 300 and content_type.startswith(_MEDIA) and "xml" not in content_type:
                raise Skipped(Skip(NOT_A_DOCUMENT), request.url)
            body = await self._body(answer, request.meta.get("download_maxsize", self._largest))
        received = Headers(answer.raw_headers)
        is_html = content_type.startswith("text/html") and "Content-Encoding" not in answer.headers
        kind = HtmlResponse if is_html else responsetypes.from_args(headers=received, url=request.url, body=body)
        return kind(request.url, status=answer.status, headers=received, body=body, protocol="HTTP/1.1")

    @staticmethod
    async def _body(answer: aiohttp.ClientResponse, largest: int) -> bytes:
        chunks: list[bytes] = []
        size = 0
        announced = answer.content_length or 0
        while not largest or max(size, announced) <= largest:
            if not (chunk := await answer.content.readany()):
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
        raise Lasting(f"the body is over {largest:,} bytes (the setting DOWNLOAD_MAXSIZE)")

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


_NO_TIMEOUT = aiohttp.ClientTimeout()


def _reason(error: OSError) -> str:
    return os.strerror(error.errno) if error.errno and not isinstance(error, ssl.SSLError) else str(error)
