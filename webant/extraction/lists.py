"""The URLs in a sitemap, a robots.txt, a feed or lines of text, each known by its content."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from w3lib.encoding import html_to_unicode

from webant.errors import Unreadable, quoted
from webant.extraction.documents import is_binary
from webant.extraction.frame import FRAME_TAGS
from webant.extraction.nodes import XmlNode, parse_html
from webant.extraction.paging.feeds import next_of_feed
from webant.extraction.typed import typed_addresses
from webant.extraction.unlabelled import decode_collected
from webant.extraction.xml import xml_tree
from webant.language.faults import Fault
from webant.reasons import Reason
from webant.values import urls
from webant.values.types import read_json

_GZIP = b"\x1f\x8b"
_MOST_LAYERS = 3
_MOST_MEMBERS = 1000
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<((?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed|RDF|document))[\s/>]", re.DOTALL)
_MARKUP = re.compile(r"<(?:!doctype|\?xml|html|head|body|title|div|p|br|pre|a|h1|script|meta)[\s/>]", re.IGNORECASE)
_ROBOTS = re.compile(
    r"^[ \t]*(?:(?:user-agent|disallow)[ \t]*:|sitemap[ \t]*:[ \t]*(?:/|http))", re.IGNORECASE | re.MULTILINE
)
_NAMED_SITEMAP = re.compile(r"[ \t]*site-?map[ \t]*:\s*+(?=[^\s#]*[/.])([^\s#]+)", re.IGNORECASE)
_SITE_MAP = re.compile(
    r"site[ -]?map|[网網]站地[图圖]|站[点點]地[图圖]|網站導覽|サイトマップ|plan du site|mapa del sitio|карта сайта",
    re.IGNORECASE,
)
_REFUSAL = re.compile(r"\b[45]\d\d\b|error|not found|denied|forbidden|log ?in|sign ?in|错误|不存在|找不到|登录", re.I)
_NO_LIST = Reason("extraction.give_a_list")


@dataclass(slots=True)
class Listing:
    documents: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    """Further lists that it names."""
    faults: list[Reason] = field(default_factory=list)
    """The entries that gave no URL, each with its line and the reason."""
    next: str | None = None
    """A feed's next page."""


def read_list(
    body: bytes, url: str, content_type: str = "", encoding: str | None = None, largest: int = 100_000_000
) -> Listing:
    """The URLs come resolved, without fragment or password, in order and once each.

    Raises Unreadable for a document that is no list, is cut short, or unpacks to over `largest` bytes.
    """
    for _ in range(_MOST_LAYERS):
        body = _unzipped(body, largest) if body.startswith(_GZIP) else body
    if is_binary(body):
        raise Unreadable(Reason("extraction.list_not_text", remedy=_NO_LIST))
    doubts: list[Fault] = []
    if encoding or "charset" in content_type.lower():
        text = html_to_unicode(f"charset={encoding}" if encoding else content_type, body, url=url)[1]
    else:
        text = decode_collected(body, doubts)
    reader = _Reader(url, encoding or "utf-8", garbled=bool(doubts))
    reader.read(text)
    found = reader.found
    return replace(found, documents=list(dict.fromkeys(found.documents)), lists=list(dict.fromkeys(found.lists)))


def _unzipped(data: bytes, largest: int) -> bytes:
    parts: list[bytes] = []
    room = largest
    while data.startswith(_GZIP):
        stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
        try:
            parts.append(stream.decompress(data, room + 1))
        except zlib.error as error:
            raise Unreadable(Reason("extraction.gzip_damaged", error=error)) from error
        if (room := room - len(parts[-1])) < 0 or len(parts) > _MOST_MEMBERS:
            raise Unreadable(Reason("extraction.list_too_large", largest=largest, most_members=_MOST_MEMBERS))
        if not stream.eof:
            raise Unreadable(Reason("extraction.gzip_cut_short"))
        data = stream.unused_data
    return b"".join(parts)


class _Reader:
    def __init__(self, url: str, encoding: str, garbled: bool) -> None:
        self._url = url
        self._encoding = encoding
        self._garbled = garbled
        self.found = Listing()

    def read(self, text: str) -> None:
        if self._xml(text):
            return
        if re.match(r'\s*(?:\{|\[\s*["{\]])', text):
            self._json(text)
        elif _MARKUP.search(text, 0, 2000) or re.match(r"\s*<[\w:-]+[\s>]", text):
            self._html(text)
        elif _ROBOTS.search(text, 0, 100_000):
            self._robots(text)
        else:
            self._lines(text)

    def _add(self, written: str, place: Reason, *, is_list: bool = False, base: str | None = None) -> None:
        written = written.strip()
        url = urls.resolve(base or self._url or "file:///", written, self._encoding) if written else None
        if not written.isascii() and (self._garbled or "\ufffd" in written):
            self._fault(place, written, Reason("extraction.entry_encoding"))
        elif url is None or not url.startswith(urls.REMOTE):
            self._fault(place, written, Reason("extraction.entry_scheme"))
        elif not written[:8].lower().startswith(urls.REMOTE) and written.startswith("www."):
            self._fault(place, written, Reason("extraction.entry_no_scheme"))
        else:
            url = url.partition("#")[0]
            url = urls.origin(url) + url[url.index("/", 8) :] if "@" in url else url
            (self.found.lists if is_list else self.found.documents).append(url)

    def _go_on(self, href: object) -> None:
        if isinstance(href, str) and href.strip():
            self.found.next = urls.fetchable(urls.resolve(self._url or "file:///", href.strip(), self._encoding))

    def _fault(self, place: Reason, written: str, reason: Reason) -> None:
        shown = re.sub(r"(?<=//)[^/@\s]*@", "", written[:1000])
        self.found.faults.append(Reason("extraction.entry", place=place, text=quoted(shown), reason=reason))

    def _xml(self, text: str) -> bool:
        """Only the root element is read, since servers print warnings before it and timings after it."""
        opening = next((found for found in _ROOT.finditer(text, 0, 200_000) if found[1]), None)
        if opening is None:
            return False
        start, closing = opening.start(), text.rfind(f"</{opening[1]}")
        end = text.find(">", closing if closing > start else start) + 1
        if closing < start and not text.endswith("/>", 0, end):
            raise Unreadable(Reason("extraction.list_cut_short", element=opening[1]))
        # The comment keeps the empty lines, and with them the line numbers.
        root = xml_tree(
            "<!---->" + "\n" * text.count("\n", 0, start) + text[start:end], Reason("extraction.correct_the_list")
        )
        entries = root.iterfind(".//{*}item") if _name(root) in ("rss", "RDF") else root.iterchildren("{*}*")
        known = 0
        for entry in entries:
            kind = _name(entry)
            if kind in ("url", "sitemap", "item", "entry"):
                known += 1
                link, written = next(_links(entry, kind), (entry, ""))
                if written or kind in ("url", "sitemap"):
                    base = urls.resolve(self._url, link.base) if link.base else None
                    self._add(written, _line(link.sourceline), is_list=kind == "sitemap", base=base)
                else:
                    self._fault(
                        _line(entry.sourceline), entry.findtext("{*}title") or kind, Reason("extraction.entry_no_link")
                    )
        if not known and (_name(root) == "document" or (len(root) and _name(root) in ("urlset", "sitemapindex"))):
            raise Unreadable(Reason("extraction.list_no_entries", element=opening[1], remedy=_NO_LIST))
        self._go_on(next_of_feed(root) if known else None)
        return True

    def _json(self, text: str) -> None:
        value = read_json(text)
        if isinstance(value, dict) and "jsonfeed" in str(value.get("version")):
            self._go_on(value.get("next_url") if value.get("items") else None)
            value = value.get("items")
        elif not isinstance(value, list) or not all(isinstance(member, str) and "/" in member for member in value):
            value = None
        if not isinstance(value, list):
            raise Unreadable(Reason("extraction.json_not_a_list"))
        for number, item in enumerate(value, 1):
            link = item.get("url") or item.get("external_url") if isinstance(item, dict) else item
            self._add(link if isinstance(link, str) else "", Reason("extraction.item", number=number))

    def _robots(self, text: str) -> None:
        for number, line in enumerate(text.splitlines(), 1):
            if named := _NAMED_SITEMAP.match(line):
                self._add(named[1], _line(number), is_list=True)
            elif line.lstrip().lower().startswith(urls.REMOTE):
                self._add(line, _line(number))
        if not self.found.lists:
            raise Unreadable(Reason("extraction.robots_no_sitemap"))

    def _html(self, text: str) -> None:
        """A page is a list if it shows one as text, or if it calls itself a site map."""
        page = parse_html(text).parser
        heading = " ".join(node.text() for node in page.css("title, h1"))
        stated = page.css_first("base[href]")
        base = urls.resolve(self._url, stated.attrs.sget("href")) if stated else None
        page.strip_tags(["script", "style", *FRAME_TAGS])
        if page.body and self._xml(page.body.text()):
            return
        shown = page.body.text(separator="\n").split() if page.body else []
        is_page = not text.lstrip().startswith("<?xml") and not _REFUSAL.search(heading)
        if shown and is_page and all(word.startswith(urls.REMOTE) for word in shown):
            self._lines("\n".join(shown))
        elif _SITE_MAP.search(heading) and not _REFUSAL.search(heading) and not page.css_first("[type=password]"):
            for link in page.css("a[href]"):
                href = link.attrs.sget("href").strip()
                url = urls.resolve(base or self._url, href, self._encoding)
                if url and href[:1] not in "#" and _site(url) == _site(self._url):
                    self._add(
                        url, Reason("extraction.a_link"), is_list=urls.split(url)[1].endswith((".xml", ".xml.gz"))
                    )
        if not self.found.documents and not self.found.lists:
            called = (
                Reason("extraction.the_page", heading=quoted(heading))
                if heading.strip()
                else Reason("extraction.markup")
            )
            raise Unreadable(Reason("extraction.not_a_list", called=called, remedy=_NO_LIST))

    def _lines(self, text: str) -> None:
        entries = list(typed_addresses(text))
        schemes: dict[str, set[str]] = {}
        for whole in (self._url, *(entry.text for entry in entries if not entry.fault)):
            if (address := whole.lower()).startswith(urls.REMOTE):
                schemes.setdefault(address.split("/", 3)[2], set()).add(address.partition(":")[0])
        for line, written, fault in entries:
            if fault:
                self._fault(_line(line), written, fault)
            elif written.lower().startswith((*urls.REMOTE, "/")):
                self._add(written, _line(line))
            elif len(used := schemes.get(written.lower().partition("/")[0], set())) == 1:
                self._add(f"{min(used)}://{written}", _line(line))
            else:
                self._fault(_line(line), written, Reason("extraction.entry_no_scheme"))
        if not self.found.documents:
            raise Unreadable(
                Reason("extraction.only_faulty_entries", first=self.found.faults[0])
                if self.found.faults
                else Reason("extraction.no_url")
            )


def _line(number: int | None) -> Reason:
    return Reason("extraction.line", number=number)


def _site(url: str) -> str:
    return urls.origin(url).partition("://")[2].removeprefix("www.")


def _name(element: XmlNode) -> str:
    return str(element.tag).rpartition("}")[2]


def _links(entry: XmlNode, kind: str) -> Iterator[tuple[XmlNode, str]]:
    """An entry's own addresses, the best first. Those of its pictures and comments are in other namespaces."""
    own = str(entry.tag).removesuffix(kind)
    for link in entry.iterchildren(f"{own}loc", f"{own}link"):
        if link.text and link.text.strip():
            yield link, link.text
    alternates = [link for link in entry.iterchildren("{*}link") if link.get("rel", "alternate") == "alternate"]
    for link in sorted(alternates, key=lambda link: "html" not in link.get("type", "html")):
        if link.get("href") and kind != "url":
            yield link, link.get("href", "")
    for link in entry.iterchildren(f"{own}guid", f"{own}id"):
        if (link.text or "").strip().startswith(urls.REMOTE) and link.get("isPermaLink", "").lower() != "false":
            yield link, link.text or ""
    for link in entry.iterchildren(f"{own}enclosure"):
        yield link, link.get("url", "")
