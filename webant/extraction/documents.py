"""A fetched document, parsed when it is first read."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from webant.errors import Unreadable
from webant.extraction.nodes import Trees, parse_html
from webant.language.model import Format
from webant.language.templates import PAGE_MEMBERS
from webant.values import urls
from webant.values.codec import Value
from webant.values.types import read_json

_LINK_HEADER = re.compile(r"""<([^>]*)>((?:\s*;\s*[^;,="]+(?:=\s*(?:"[^"]*"|[^;,]*))?)*)""")
_RELATION = re.compile(r"""\brel\s*=\s*(?:"([^"]*)"|([^;,\s]+))""", re.IGNORECASE)
_BINARY = re.compile(
    rb"%PDF-|PK\x03\x04|\x89PNG|GIF8[79]a|\xff\xd8\xff|\x1f\x8b|ID3[\2-\4]|\xff[\xfb\xf3\xf2]"
    rb"|RIFF....(?:WAVE|WEBP|AVI )|OggS\0|Rar!\x1a|7z\xbc\xaf|\0\0\0.ftyp|MZ\x90|\x7fELF|\xd0\xcf\x11\xe0",
    re.DOTALL,
)
_HTML_START = re.compile(r"<!doctype\s+html|<html\b", re.IGNORECASE)

UNSTATED = Format()
_ROOM = 50_000_000
_ROOM_PER_CHARACTER = 50
_COST_OF_A_VALUE = 100


class TooMuch(Exception):
    """A page takes more time or memory than it may."""


def is_binary(start: bytes) -> bool:
    """Whether a body that begins so is of a well-known kind that holds no text."""
    return _BINARY.match(start) is not None


class NotADocument(Unreadable):
    """The body is an image, an archive or the like."""


class Document:
    """`headers` is called only if something reads them, and gives lower-case names."""

    def __init__(
        self,
        url: str,
        body: bytes,
        content_type: str = "",
        status: int = 200,
        headers: Callable[[], dict[str, str]] = dict,
        format: Format = UNSTATED,
    ) -> None:
        if is_binary(body):
            raise NotADocument("it is not HTML, XML or JSON")
        self.url = url
        self.status = status
        self._headers = headers
        self.encoding, self.text = html_to_unicode(
            f"charset={format.encoding}" if format.encoding else content_type, body, url=url
        )
        self._media_type = content_type.partition(";")[0].lower()
        self._declared = format.type
        self.trees = Trees()
        self.relative_dates: set[str] = set()
        """The fields that have been read from it relative to the present, as "3 days ago" is."""
        self._room = _ROOM + _ROOM_PER_CHARACTER * len(self.text)

    def spend(self, characters: int) -> None:
        """Account for what has been read out of it. Raises TooMuch, which ends the reading of the page."""
        self._room -= characters + _COST_OF_A_VALUE
        if self._room < 0:
            raise TooMuch("the rule reads far more from it than it holds; narrow the selectors of nested filters")

    @cached_property
    def headers(self) -> dict[str, str]:
        return self._headers()

    @cached_property
    def root(self) -> Any:
        """The scope of a page's filters. Raises Unreadable for XML or JSON that is broken."""
        start = self.text[:2000].lstrip()
        kind = self._declared
        if kind is None and not start.startswith("<"):
            # Many servers label JSON as HTML or as text, and some label their HTML error pages as JSON.
            if "json" in self._media_type and start:
                kind = "json"
            elif start.startswith(("{", "[")) or "javascript" in self._media_type:
                try:
                    return read_json(self.text)
                except Unreadable:
                    kind = "html"
        elif kind is None and "json" in self._media_type:
            raise Unreadable("the server calls it JSON, but it is markup")
        elif kind is None and not _HTML_START.search(start) and "xhtml" not in self._media_type:
            kind = "xml" if "xml" in self._media_type or start.startswith(("<?xml", "<rss", "<feed")) else "html"
        if kind == "json":
            return read_json(self.text)
        if kind == "xml":
            from webant.extraction.xml import parse_xml

            return parse_xml(self.text)
        return parse_html(self.text)

    @property
    def _html(self) -> LexborHTMLParser | None:
        return self.root.parser if isinstance(self.root, LexborNode) else None

    @cached_property
    def base(self) -> str:
        node = self._html.css_first("base[href]") if self._html else None
        base = urls.fetchable(urls.resolve(self.url, node.attrs.sget("href"), self.encoding)) if node else None
        return base or self.url

    @cached_property
    def language(self) -> str | None:
        root = self._html.root if self._html else None
        declared = root.attrs.get("lang") or root.attrs.get("xml:lang") if root else None
        return declared or self.headers.get("content-language")

    def resolve(self, href: str) -> str | None:
        return urls.resolve(self.base, href, self.encoding)

    def header_links(self) -> dict[str, str | None]:
        return {
            relation.lower(): urls.resolve(self.url, href)
            for href, parameters in _LINK_HEADER.findall(self.headers.get("link", ""))
            for relations in _RELATION.findall(parameters)
            for relation in "".join(relations).split()
        }


class _Headers(dict[str, str]):
    def get(self, name: str, default: Any = None) -> Any:
        return super().get(str(name).lower().replace("_", "-"), default)


class PageFacts(Mapping[str, Value]):
    """The built-in name `page`."""

    def __init__(self, document: Document, depth: int) -> None:
        self._document = document
        self.depth = depth

    def __getitem__(self, name: str) -> Value:
        match name:
            case "url":
                return self._document.url
            case "depth":
                return self.depth
            case "status":
                return self._document.status
            case "headers":
                return _Headers(self._document.headers)
            case "links":
                return self._document.header_links()
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(PAGE_MEMBERS)

    def __len__(self) -> int:
        return len(PAGE_MEMBERS)
