"""Tells the bodies that are files rather than text, and makes documents of them."""

import asyncio
from dataclasses import replace

from webant.errors import need_extra
from webant.extraction.documents import Document, is_binary, is_markup
from webant.extraction.media import Media
from webant.job.files.body import Body
from webant.language.model import Format, Takes
from webant.media.kinds import kind_of
from webant.media.reader import LIBRARIES, MediaReader
from webant.reasons import Reason
from webant.values import urls

NOT_A_DOCUMENT = Reason("skip.not_a_document")
TELLING = 8192
"""So many bytes tell a file's kind."""
_MEDIA = (
    *("image/", "audio/", "video/", "font/", "text/event-stream", "multipart/x-mixed-replace"),
    *("application/pdf", "application/zip", "application/x-tar", "application/ogg"),
)
_LABELS = {"pdf": "application/pdf", "mp3": "audio/mpeg"}


def kind_for(start: bytes, content_type: str, url: str, takes: Takes) -> str | None:
    """pdf, mp3 or other, if a body that begins so is taken as a file."""
    kind = kind_of(start)
    if kind is None and not (is_markup(start) or is_binary(start)):
        # What is meant to be one, and is nothing else, is reported as corrupt.
        path = urls.split(url)[1].lower()
        kind = next((one for one, label in _LABELS.items() if content_type == label or path.endswith(f".{one}")), None)
    if kind and Takes[kind.upper()] in takes:
        return kind
    is_file = kind or is_no_text(start, content_type)
    # A web page stays in memory, where the login can see whether it asks to sign in.
    if Takes.UNPARSED in takes and not (content_type.startswith("text/html") and is_markup(start)):
        return "other"
    return "other" if is_file and Takes.OTHER in takes else None


def is_labelled_media(content_type: str) -> bool:
    return content_type.startswith(_MEDIA) and "xml" not in content_type


def is_no_text(start: bytes, content_type: str) -> bool:
    if is_labelled_media(content_type) and not is_markup(start):
        return True
    is_labelled = any(word in content_type for word in ("text/", "json", "xml", "javascript"))
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return is_binary(start) or (not (is_labelled or is_utf16) and b"\0" in start[:1024])


async def hold_file(document: Document, file: Body, kind: str, format: Format, reader: MediaReader) -> None:
    """`kind` is pdf, mp3 or other. Raises Mistake if the media extra is not installed."""
    if kind != "other":
        need_extra("media", Reason("page.reading_media"), *LIBRARIES)
    media = Media(kind, {}, [], None) if kind == "other" else await reader.read(file.path, kind, format.encoding)
    if file.seal:
        told = [media.values, media.links]
        values, links = sealed = await asyncio.to_thread(file.seal.value, told)
        media, file.tells_secret = replace(media, values=values, links=links), sealed != told
    document.hold(media, file.size, await asyncio.to_thread(file.md5) if Takes.DIGEST in format.takes else "")
