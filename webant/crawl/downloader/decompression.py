"""Undoes gzip and deflate. Scrapy's own middleware would take half a stream for the whole page."""

import zlib
from contextlib import suppress

from scrapy.exceptions import DownloadFailedError
from scrapy.http import Headers

from webant.crawl.exceptions import PermanentError
from webant.reasons import Reason

_LEFT_TO_SCRAPY = (b"br", b"zstd", b",")
_GZIP_HEADER = 10


def unpacked(body: bytes, headers: Headers, largest: int) -> bytes:
    """Takes Content-Encoding out of the headers, also one that names no compression, which browsers pass over."""
    coding = b",".join(headers.getlist(b"Content-Encoding")).strip().lower()
    if body and any(other in coding for other in _LEFT_TO_SCRAPY):
        return body
    headers.pop(b"Content-Encoding", None)
    if not body or coding not in (b"gzip", b"x-gzip", b"deflate"):
        return body
    # As labelled; without the header that the label promises; gzip whose checksum is missing or wrong.
    for data, window in ((body, 32 + zlib.MAX_WBITS), (body, -zlib.MAX_WBITS), (body[_GZIP_HEADER:], -zlib.MAX_WBITS)):
        with suppress(zlib.error):
            return _inflated(data, window, largest)
    raise DownloadFailedError(Reason("fetch.damaged_compression"))


def _inflated(data: bytes, window: int, largest: int) -> bytes:
    parts: list[bytes] = []
    while not parts or data.startswith(b"\x1f\x8b"):
        stream = zlib.decompressobj(window)
        parts.append(stream.decompress(data, largest and largest + 1))
        if largest and (sum(map(len, parts)) > largest or len(parts) > 1000):
            raise PermanentError(Reason("fetch.unpacks_too_large", largest=largest))
        if not stream.eof:
            raise zlib.error
        data = stream.unused_data
    return b"".join(parts)
