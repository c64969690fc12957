"""Writes the originals as a WARC 1.1 file, each record a gzip member of its own."""

import gzip
import hashlib
import io
import shutil
import uuid
from base64 import b32encode
from http.client import responses
from pathlib import Path
from typing import BinaryIO

from webant import __version__
from webant.job.files.originals import Original
from webant.values import urls

_CHUNK = 2**20


class Warc:
    """Equal originals give an equal file."""

    def __init__(self, file: BinaryIO, job: Path, date: str) -> None:
        self._file, self._job = file, job
        about = f"software: webant/{__version__}\r\nformat: WARC File Format 1.1\r\n".encode()
        self._record("warcinfo", "", date, "application/warc-fields", b"", io.BytesIO(about))

    def add(self, original: Original) -> None:
        with original.open(self._job) as body:
            if original.url.startswith(urls.WEB):
                self._response(original.url, original.fetched, original.status, original.headers, body)
            else:
                label = original.media_type or "application/octet-stream"
                self._record("resource", original.url, original.fetched, label, b"", body)

    def add_redirect(self, url: str, target: str, date: str) -> None:
        """The server's own words are not stored, only where it led."""
        self._response(url, date, 302, [("Location", target)], io.BytesIO())

    def _response(self, url: str, date: str, status: int, headers: list[tuple[str, str]], body: BinaryIO) -> None:
        lines = [f"HTTP/1.1 {status} {responses.get(status, '')}", *(f"{name}: {value}" for name, value in headers)]
        head = "\r\n".join([*lines, f"Content-Length: {body.seek(0, io.SEEK_END)}", "", ""]).encode("latin-1")
        self._record("response", url, date, "application/http; msgtype=response", head, body)

    def _record(self, kind: str, url: str, date: str, label: str, head: bytes, body: BinaryIO) -> None:
        block, payload = hashlib.sha1(head), hashlib.sha1()
        body.seek(0)
        while chunk := body.read(_CHUNK):
            block.update(chunk)
            payload.update(chunk)
        fields = {
            "WARC-Type": kind,
            "WARC-Record-ID": f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{url} {date} {block.hexdigest()}').urn}>",
            "WARC-Date": date,
            "WARC-Target-URI": url,
            "WARC-Block-Digest": f"sha1:{b32encode(block.digest()).decode()}",
            "WARC-Payload-Digest": url and f"sha1:{b32encode(payload.digest()).decode()}",
            "Content-Type": label,
            "Content-Length": str(len(head) + body.tell()),
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value)
        body.seek(0)
        with gzip.GzipFile("", "wb", 4, self._file, mtime=0) as member:
            member.write(f"WARC/1.1\r\n{lines}\r\n".encode() + head)
            shutil.copyfileobj(body, member, _CHUNK)
            member.write(b"\r\n\r\n")
