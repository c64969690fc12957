"""The pages of a PDF as pdfium reads them."""

import ctypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, BinaryIO
from unicodedata import bidirectional

import pypdfium2
from pypdfium2 import raw

BREAK = "\ufffe"
"""Stands for a hyphen and the end of a line that follows it."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PAGES_AT_ONCE = 200
_SAMPLES = 24


@dataclass(frozen=True)
class Page:
    text: str = ""
    links: list[str] = field(default_factory=list)
    flaw: str | None = None
    """Why it has no text: scanned, corrupt or unmapped."""


def pdfium_pages(file: BinaryIO, count: int) -> Iterator[Page]:
    # pdfium keeps every picture that it has met until the document is closed.
    for first in range(0, count, _PAGES_AT_ONCE):
        with pypdfium2.PdfDocument(file) as document:
            for number in range(first, min(first + _PAGES_AT_ONCE, count)):
                try:
                    page = document[number]
                    yield _read(document, page)
                    page.close()
                except pypdfium2.PdfiumError:
                    yield Page(flaw="corrupt")


def _read(document: Any, page: Any) -> Page:
    letters, links = page.get_textpage(), list(_links(document, page))
    text = letters.get_text_range()
    if not text.strip():
        pictured = any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
        return Page("", links, "scanned" if pictured else None)
    if _RIGHT_TO_LEFT.search(text):
        return Page(_glyph_by_glyph(letters), links)
    return Page("", links, "unmapped") if _is_unmapped(letters) else Page(text, links)


def _is_unmapped(letters: Any) -> bool:
    """Where a font does not say what its glyphs mean, pdfium gives their numbers. In old fonts those are ASCII."""
    count = letters.count_chars()
    sample = range(0, count, max(count // _SAMPLES, 1))
    codes = [raw.FPDFText_GetUnicode(letters, at) for at in sample if raw.FPDFText_HasUnicodeMapError(letters, at) == 1]
    return len(codes) * 3 > len(sample) * 2 and sum(not 32 <= code < 127 for code in codes) * 8 > len(codes)


def _glyph_by_glyph(letters: Any) -> str:
    """pdfium turns right-to-left text round, and with it the letters of a ligature, which were in order already.

    The other glyphs of such a cluster have no letters of their own, and would show as their numbers.
    """
    count = letters.count_chars()
    mapped = [at for at in range(count) if raw.FPDFText_HasUnicodeMapError(letters, at) != 1]
    found = [(chr(min(raw.FPDFText_GetUnicode(letters, at), 0x10FFFF)), at) for at in mapped]
    if len(mapped) < count:
        # A number that reads as a sign of no direction is turned round too, and loses its mark on the way.
        found = [one for one in found if not ("\xff" < one[0] < "\u0590" and bidirectional(one[0]) in ("ON", "NSM"))]
    glyphs = groupby(found, lambda one: _RIGHT_TO_LEFT.match(one[0]) and letters.get_charbox(one[1]))
    text = "".join("".join(letter for letter, _ in glyph)[:: -1 if box else 1] for box, glyph in glyphs)
    return text.replace("\x02", BREAK).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _links(document: Any, page: Any) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            address = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, address, size)
            yield address_of(address.raw[:-1])


def address_of(written: bytes) -> str:
    """Bytes that are not UTF-8 are percent-encoded, so that the server gets them as they were written."""
    if written.startswith(b"\xfe\xff"):
        return written.decode("utf-16", "ignore")
    try:
        return written.decode()
    except UnicodeDecodeError:
        return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in written)
