"""The pages of a PDF that pdfium cannot open, as pdfminer reads them."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from pdfminer.converter import TextConverter
from pdfminer.layout import LAParams
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from webant.media.pages import LOST, Page, address_of, page_of
from webant.media.properties import resolved


class _Converter(TextConverter):
    def handle_undefined_char(self, font: object, cid: int) -> str:
        return LOST


def pdfminer_pages(file: BinaryIO) -> Iterator[Page]:
    """Ends with a corrupt page where the file cannot be read on."""
    resources = PDFResourceManager()
    try:
        for page in PDFPage.get_pages(file):
            written = io.StringIO()
            PDFPageInterpreter(resources, _Converter(resources, written, laparams=LAParams())).process_page(page)
            text = written.getvalue().strip()
            pictured = isinstance(page.resources, dict) and "XObject" in page.resources
            links = list(_links(page))
            yield Page("", links, "scanned") if pictured and not text else page_of(text, links)
    except MemoryError:
        raise
    # pdfminer meets damage with errors of every class.
    except Exception:
        yield Page(flaw="corrupt")


def _links(page: PDFPage) -> Iterator[str]:
    for note in map(resolved, resolved(page.annots) or []):
        action = resolved(note.get("A")) if isinstance(note, dict) else None
        if isinstance(action, dict) and isinstance(address := resolved(action.get("URI")), bytes):
            yield address_of(address)
