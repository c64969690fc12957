"""The pages of a PDF as pdfium reads them."""

import ctypes
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, groupby, repeat
from typing import Any, BinaryIO
from unicodedata import bidirectional

import pypdfium2
from pypdfium2 import raw

BREAK = "\ufffe"
"""Stands for a hyphen and the end of a line that follows it."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PAGES_AT_ONCE = 200
LOST = "\ufffd"
"""Stands for a glyph whose font does not say what it means."""
_LOST_WORDS = re.compile(rf"{LOST}(?:\s*{LOST}){{2,}}")


@dataclass(frozen=True)
class Page:
    text: str = ""
    links: list[str] = field(default_factory=list)
    flaw: str | None = None
    """Why it lacks text: scanned, corrupt or unmapped."""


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
    numbers = _glyph_numbers(letters)
    if not (numbers or _RIGHT_TO_LEFT.search(text)):
        return Page(text, links)
    codes = (raw.FPDFText_GetUnicode(letters, at) for at in range(letters.count_chars()))
    read = page_of(_joined(LOST if at in numbers else chr(min(code, 0x10FFFF)) for at, code in enumerate(codes)), links)
    return Page(_glyph_by_glyph(letters), links) if _RIGHT_TO_LEFT.search(read.text) else read


def page_of(text: str, links: list[str]) -> Page:
    """A lost sign, such as a bullet, is only marked. Lost words are a flaw."""
    if text.count(LOST) * 10 > len("".join(text.split())) * 9:
        return Page("", links, "unmapped")
    text, count = _LOST_WORDS.subn(LOST, text)
    return Page(text, links, "unmapped" if count else None)


def _glyph_numbers(letters: Any) -> set[int]:
    """The places where pdfium gives a glyph's number, because its font does not say what it means."""
    handle, places = letters.raw, range(letters.count_chars())
    unmapped = set(compress(places, map(raw.FPDFText_HasUnicodeMapError, repeat(handle), places)))
    fonts: dict[int | None, tuple[Any, list[int]]] = {}
    for at in places if unmapped else ():
        if not raw.FPDFText_IsGenerated(handle, at):
            font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(handle, at))
            fonts.setdefault(ctypes.cast(font, ctypes.c_void_p).value, (font, []))[1].append(at)
    numbers: set[int] = set()
    for font, written in fonts.values():
        own = [at for at in written if at in unmapped]
        if own and not _is_ascii([raw.FPDFText_GetUnicode(handle, at) for at in own], font):
            # A number that reads as a right-to-left letter is not marked.
            numbers.update(written if len(own) * 3 > len(written) * 2 else own)
    return numbers


def _is_ascii(codes: list[int], font: Any) -> bool:
    """Old bitmap fonts, which have no name, number their glyphs as ASCII. Any other must show it by spelling words."""
    if sum(not 32 <= code < 127 for code in codes) * 8 > len(codes):
        return False
    is_named = raw.FPDFFont_GetBaseFontName(font, None, 0) > 1
    return not is_named or sum(chr(code) in " aeinorst" for code in codes if code < 127) * 3 > len(codes) > 20


def _joined(letters: Iterable[str]) -> str:
    return "".join(letters).replace("\x02", BREAK).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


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
    return _joined("".join(letter for letter, _ in glyph)[:: -1 if box else 1] for box, glyph in glyphs)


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
