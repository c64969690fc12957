"""A few numbers about what a document gave, by which a later run tells the page from a captcha or a notice."""

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import islice
from typing import NamedTuple
from zlib import crc32

import orjson
from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.nodes import Rows, Text, XmlNode
from webant.extraction.results import Extracted
from webant.values.codec import Names, Value, to_json

TITLE, TEXT = "(title)", "(text)"
"""The marks of the document itself. Those of fields are named as in book.price."""
Mark = tuple[int, int, int]
"""A value's size, its checksum and, for words, a checksum that times, request ids and the page's URL do not change."""
Wanted = dict[str, str | None]
"""Fields by name, each with its default."""

_FRAME, _CHILDREN = 10, 6
_LONGEST_NOTICE = 1000
_TITLE = re.compile(r"<title\b[^>]{0,200}>([^<]{1,1000})", re.IGNORECASE)
_NO_FRAME = frozenset({"script", "style", "link", "meta", "noscript", "-comment"})
_HEX = b"0123456789abcdefABCDEF"


class Ending(IntEnum):
    """How sure it is that a document is all there."""

    OPEN = 0
    """It stops in the middle of a line or a text."""
    LINE = 1
    """It stops after a line or a tag."""
    CLOSED = 2


class Profile(NamedTuple):
    frame: tuple[int, ...] = ()
    """Checksums of its outermost elements or members. Empty if it is not known."""
    ending: int = Ending.CLOSED
    size: int = 0
    """Only of CSV and text, which have no end of their own."""
    records: int = 0
    links: int = 0
    is_filtered: bool = False
    """Whether it had results that the rule or the page itself turned down."""
    marks: dict[str, Mark] = {}  # noqa: RUF012
    turns_page: bool = False
    """Whether it links to a next page."""

    def packed(self) -> bytes:
        """Its first line is its shape, which most pages of a kind share."""
        frame, ending, size, records, links, is_filtered, marks, turns_page = self
        shape = orjson.dumps((frame, ending, is_filtered, bool(links), list(marks)))
        return b"\n".join((shape, orjson.dumps((size, records, links, turns_page, list(marks.values())))))

    @classmethod
    def unpacked(cls, data: bytes) -> "Profile":
        (frame, ending, is_filtered, _, names), (size, records, links, turns_page, marks) = map(
            orjson.loads, data.split(b"\n")
        )
        return cls(
            tuple(frame), ending, size, records, links, is_filtered, dict(zip(names, marks, strict=True)), turns_page
        )

    @classmethod
    def restored(cls, values: Value) -> "Profile":
        return cls(tuple(values[0]), *values[1:])


def shape_of(packed: bytes) -> bytes:
    return packed.partition(b"\n")[0]


class Part(NamedTuple):
    """A document that an `open` or `more` asked for. It has no profile if it was dead or skipped."""

    url: str
    line: int
    members: tuple[str, ...]
    """Those of the top-level record that depend on it."""
    profile: Profile | None
    is_open: bool = False

    @classmethod
    def restored(cls, values: Value) -> "Part":
        url, line, members, profile, is_open = values
        return cls(url, line, tuple(members), profile and Profile.restored(profile), is_open)


def is_default(value: Value, default: str) -> bool:
    try:
        return str(value).lower() == default.lower() or float(default) == value
    except ValueError:
        return False


def text_mark(text: str, path: bytes, longest: int = _LONGEST_NOTICE) -> Mark:
    """`path` is the page's own. Of a text over `longest`, only an equal one counts as nearly the same."""
    data = text.encode(errors="replace")
    exact = crc32(data)
    if len(data) > longest:
        return len(data), exact, exact
    words = data.replace(path, b"").translate(None, _HEX)
    return len(data), exact, crc32(words) if len(words.strip(b" .,:-/")) > 2 else 0


def path_of(url: str) -> bytes:
    path = url[url.find("/", 8) :]
    return (path if len(path) > 1 else url).encode()


def digest_mark(digest: str) -> Mark:
    """For results of which only a digest is at hand. Only equal ones count as nearly the same."""
    return len(digest), (checksum := crc32(digest.encode())), checksum


def marks_of(record: str, fields: Names, wanted: Wanted, url: str) -> dict[str, Mark]:
    """Of those that have a value other than their default."""
    marks, path = {}, path_of(url)
    for name, default in wanted.items():
        value = fields.get(name)
        if value is None or (default is not None and is_default(value, default)):
            continue
        if type(value) is str:
            if value:
                marks[f"{record}.{name}"] = text_mark(value, path)
        elif value != []:
            marks[f"{record}.{name}"] = len(data := to_json(value)), crc32(data), 0
    return marks


def profile_of(
    document: Document, marks: dict[str, Mark], records: int = 1, links: int = 0, is_filtered: bool = False
) -> Profile:
    """`marks` gains the document's title."""
    root, text, ending, size = document.root, document.text, Ending.CLOSED, 0
    if isinstance(root, LexborNode):
        frame = _html_frame(root.parser.body)
        if text.rfind("</html>") < 0 and "</HTML>" not in text:
            ending = Ending.LINE if text[-2000:].rstrip().endswith(">") else Ending.OPEN
        if title := _TITLE.search(text):
            marks[TITLE] = text_mark(title[1], path_of(document.url))
    elif document.media:
        frame, ending = _frame([document.media.kind]), Ending.OPEN if document.media.fault else Ending.CLOSED
    elif isinstance(root, Rows | Text):
        frame = _frame(root[0] if isinstance(root, Rows) and root else [type(root).__name__])
        ending, size = Ending.LINE if document.body.rstrip(b"\0").endswith((b"\n", b"\r")) else Ending.OPEN, len(text)
    elif isinstance(root, XmlNode):
        frame = _frame(str(node.tag) for node in (root, *root[:_CHILDREN]))
    else:
        frame = _frame(root if isinstance(root, dict) else [type(root).__name__])
    return Profile(frame, ending, size, records, links, is_filtered, marks)


def page_profile(document: Document, extracted: Extracted, read: dict[str, Wanted]) -> Profile:
    """The marks are those of the first record of each kind. One that was rejected counts as given."""
    records: list[Value] = extracted.records
    if extracted.problems:
        rejected = (one for one in extracted.problems if one.kind == "rejected" and one.record in read)
        records = [*records, *((one.record, one.data) for one in rejected)]
    marks: dict[str, Mark] = {}
    for name, wanted in read.items():
        for record in records:
            if record[0] == name:
                marks |= marks_of(name, record[1], wanted, document.url)
                break
    if extracted.notes and not records:
        body = document.root.parser.body if isinstance(document.root, LexborNode) else None
        text = body.text() if body else document.text
        marks[TEXT] = text_mark(text, path_of(document.url), 4 * len(text)) if text or body else (document.size, 0, 0)
    links = extracted.links
    is_filtered = extracted.is_filtered or extracted.withholds_links
    profile = profile_of(document, marks, len(records), len(links), is_filtered)
    return profile._replace(turns_page=True) if links and any(link.turns_page for link in links) else profile


def _frame(names: Iterable[str]) -> tuple[int, ...]:
    return tuple({crc32(name.encode(errors="replace")) & 0xFFFF for name in islice(names, 2 * _FRAME)} or (0,))


def _html_frame(body: LexborNode | None) -> tuple[int, ...]:
    """Level by level, each element by its way from the body, so the cost is the same for any page."""
    found = [(body, 0)] if body else []
    for node, way in found:
        for child in islice(node.iter(), _CHILDREN):
            if (tag := child.tag) not in _NO_FRAME:
                first_class = (child.attributes.get("class") or "").partition(" ")[0]
                found.append((child, crc32(f"{tag}.{first_class}".encode(errors="replace"), way)))
        if len(found) > _FRAME:
            break
    return tuple({way & 0xFFFF for _, way in found[1:]} or (0,))
