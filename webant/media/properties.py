"""A PDF's title, author, date and language."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, BinaryIO

from parsel import Selector
from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFObjRef, PDFStream
from pdfminer.utils import decode_text

from webant.errors import Unreadable
from webant.media.labels import decoded, language_of, one_line
from webant.reasons import Reason
from webant.values.codec import Value

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}
_XMP = {
    "Title": "dc:title",
    "Author": "dc:creator",
    "Lang": "dc:language",
    "CreationDate": "xmp:CreateDate",
    "ModDate": "xmp:ModifyDate",
}
_PLACEHOLDERS = frozenset({"untitled", "untitled document", "unknown", "anonymous", "(anonymous)", "无标题", "未命名"})
_MOMENT = re.compile(r"(?:D:)?(\d{8})(?:((?:\d\d){1,3})(?:(Z)|([+-])(\d\d?)[':]?(\d\d)?)?)?")
_MARKS = {b"\xfe\xff": "utf-16", b"\xff\xfe": "utf-16", b"\xef\xbb": "utf-8-sig"}


def read_properties(
    file: BinaryIO, encoding: str | None, spare: dict[str, str]
) -> tuple[dict[str, Value], list[Reason]]:
    """The known values, and why others are lacking. Info comes before XMP, and `spare` stands in for a broken Info."""
    try:
        document = PDFDocument(PDFParser(file))
        info = {key: value for part in reversed(document.info) for key, value in part.items()}
        info["Lang"] = document.catalog.get("Lang")
        written = {key: resolved(info.get(key)) for key in _XMP}
    # pdfminer meets damage with errors of every class.
    except Exception:
        written, xmp = dict(spare), {}
    else:
        xmp = _xmp(document)
    texts, faults = {}, []
    for key in _XMP:
        try:
            text = one_line(_text(written.get(key), encoding))
        except Unreadable as error:
            text = ""
            if not xmp.get(key):
                faults.append(Reason("media.property_undecoded", name=key.lower(), reason=error))
        texts[key] = [one for one in (text, xmp.get(key)) if one and one.lower() not in _PLACEHOLDERS]
    options: dict[str, list[Value]] = {
        "title": texts["Title"],
        "author": texts["Author"],
        "date": [moment_of(text) for text in texts["CreationDate"] + texts["ModDate"]],
        "language": [language_of(text) for text in texts["Lang"]],
    }
    return {name: next(filter(None, found)) for name, found in options.items() if any(found)}, faults


def resolved(value: object) -> Any:
    """What a reference stands for. One that leads in a circle is None."""
    for _ in range(20):
        if not isinstance(value, PDFObjRef):
            return value
        value = value.resolve()
    return None


def moment_of(text: str) -> date | None:
    """A date as Info or XMP writes it, with the time and zone that it has. None if it names no day."""
    if found := _MOMENT.match(text):
        day, time, utc, sign, hours, minutes = found.groups("")
        zone = f"{sign}{hours:0>2}{minutes}" if sign else utc
        text = f"{day}T{time}{zone}" if time else day
    with suppress(ValueError):
        moment = datetime.fromisoformat(text) if len(text) > 10 else date.fromisoformat(text)
        # Programs without a clock write the first day of their calendar.
        return moment if moment.year > 1904 else None
    return None


def _text(value: object, encoding: str | None) -> str:
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    if codec := _MARKS.get(value[:2]):
        # Escapes enclose the code of the text's language.
        return re.sub("\x1b.{1,4}\x1b", "", value.decode(codec, "ignore"))
    value = value.rstrip(b"\0")
    return decoded(value, decode_text(value), encoding)


def _xmp(document: PDFDocument) -> dict[str, str]:
    found = {}
    with suppress(Exception):
        if isinstance(stream := resolved(document.catalog.get("Metadata")), PDFStream):
            root = Selector(body=stream.get_data(), type="xml", namespaces=_NAMESPACES, huge_tree=False)
            for key, name in _XMP.items():
                # Descriptions deeper down are of the pictures that were placed in the document.
                own = "descendant-or-self::rdf:RDF/rdf:Description"
                default = f"{own}/{name}//rdf:li[@xml:lang='x-default']/text()"
                texts = root.xpath(default).getall() or root.xpath(f"{own}/@{name} | {own}/{name}//text()").getall()
                lines = list(filter(None, map(one_line, texts)))
                found[key] = ", ".join(lines if key == "Author" else lines[:1])
    return found
