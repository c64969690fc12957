"""The text, properties and links of a PDF, or the reason why it has none."""

import io
import shutil
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import BinaryIO

import pypdfium2

from webant.extraction.media import Media
from webant.media.kinds import START
from webant.media.labels import one_line
from webant.media.pages import Page, pdfium_pages
from webant.media.properties import read_properties
from webant.media.prose import plain, urls_in
from webant.media.salvage import pdfminer_pages
from webant.reasons import Reason

CHARACTERS = 50_000_000
"""The most text of one PDF: some 15,000 full pages."""
_LOCKS = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_FLAWS = {
    "pictures": "media.pictures_only",
    "scanned": "media.scanned",
    "corrupt": "media.pages_corrupt",
    "unmapped": "media.fonts_unmapped",
}
_TAIL = 2**20


def read_pdf(file: BinaryIO, encoding: str | None, has_text: bool = True) -> Media:
    """Pages are separated by an empty line. One that is locked only against printing or copying is read."""
    if (junk := file.read(START).find(b"%PDF-")) > 0:
        # The places of a PDF's objects count from its header.
        with TemporaryFile() as trimmed:
            file.seek(junk)
            shutil.copyfileobj(file, trimmed)
            return _read(trimmed, encoding, has_text)
    return _read(file, encoding, has_text)


def _read(file: BinaryIO, encoding: str | None, has_text: bool) -> Media:
    pages: Iterable[Page]
    try:
        with pypdfium2.PdfDocument(file) as document:
            count, spare = len(document), _spare(document)
        pages = pdfium_pages(file, count)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKS:
            return Media("pdf", fault=Reason("media.pdf_locked"))
        pages, spare = list(pdfminer_pages(file)), {}
        count = len(pages)
        if not any(page.text or page.flaw in ("scanned", "unmapped") for page in pages):
            return Media("pdf", fault=Reason("media.pdf_corrupt"))
    values, faults = read_properties(file, encoding, spare)
    if not has_text:
        return Media("pdf", values | {"pages": count}, [], Reason.joined(faults, "; ") or None)
    texts, size = [], 0
    links: dict[str, None] = {}
    flawed: dict[str, list[int]] = {}
    for number, page in enumerate(pages, 1):
        if (size := size + len(page.text)) > CHARACTERS:
            return Media("pdf", values, [], Reason("media.too_much_text", characters=CHARACTERS))
        texts.append(plain(page.text))
        linked = list(filter(None, map(one_line, page.links)))
        links |= dict.fromkeys([*linked, *urls_in(texts[-1], linked)])
        if page.flaw:
            flawed.setdefault(page.flaw, []).append(number)
    values["pages"] = len(texts)
    if len(flawed.get("scanned", [])) <= sum(map(bool, texts)):
        # Where no more pages are pictures than text, those at the front and the back are covers.
        covers = (1, len(texts)) if len(texts) > 2 else (1,)
        if inside := [number for number in flawed.pop("scanned", []) if number not in covers]:
            flawed["pictures" if len(inside) < sum(map(bool, texts)) else "scanned"] = inside
    faults += [Reason(_FLAWS[flaw], pages=_named(numbers, len(texts))) for flaw, numbers in flawed.items()]
    if _is_cut_short(file):
        faults.append(Reason("media.pdf_cut_short"))
    if any(texts):
        values["text"] = "\n\n".join(filter(None, texts))
    elif not faults:
        faults.append(Reason("media.no_text"))
    return Media("pdf", values, list(links), Reason.joined(faults, "; ") or None)


def _spare(document: pypdfium2.PdfDocument) -> dict[str, str]:
    try:
        return dict(document.get_metadata_dict())
    except UnicodeError:
        return {}


def _is_cut_short(file: BinaryIO) -> bool:
    """Both readers repair such a file without a word."""
    file.seek(max(file.seek(0, io.SEEK_END) - _TAIL, 0))
    _, end, after = file.read().rpartition(b"startxref")
    return not end or b" 0 obj" in after


def _named(numbers: list[int], count: int) -> Reason:
    if len(numbers) == count:
        return Reason("media.its_pages") if count > 1 else Reason("media.its_page")
    listed = [*numbers[:5], "..."] if len(numbers) > 5 else numbers
    return Reason("media.some_pages", count=len(numbers), total=count, numbers=listed)
