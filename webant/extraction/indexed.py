"""What <index> notes about a document."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict

from selectolax.lexbor import LexborNode

from webant.extraction.content import Content, content_of, line_of, main_content
from webant.extraction.css import css_nodes
from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.extraction.frame import frame_of
from webant.extraction.links import link_of
from webant.extraction.media import Media
from webant.extraction.meta_robots import directives_of, links_of, unendorsed
from webant.extraction.nodes import Match, Snippet, Text, XmlNode, as_markup
from webant.extraction.text import collapse
from webant.language.css import compile_css
from webant.language.model import Noting
from webant.values.codec import Names, Value, text_of

FOLLOWED, IN_A_MENU, UNFOLLOWED = 0, 1, 2
_LISTS_OF_LINKS = ("rss", "feed", "RDF", "urlset", "sitemapindex", "svg")


class IndexNote(TypedDict):
    kind: str
    """One of html, text, pdf and mp3, or "" for a document of which only the links count."""
    md5: str
    size: int
    language: str
    title: str
    texts: list[str]
    """One for each pass or match."""
    is_whole: bool
    """Whether the rule left it to webant to find the content."""
    headings: list[str]
    fields: list[str]
    links: list[tuple[str, str, int]]
    """Each URL and text once, with FOLLOWED, IN_A_MENU or UNFOLLOWED."""
    images: list[tuple[str, str, str]]
    """URL, alt and title."""
    tags: NotRequired[dict[str, Value]]
    cache: NotRequired[str]
    files: NotRequired[dict[str, "IndexNote"]]
    """The PDFs and MP3s that the fields of its page have downloaded, by URL."""


def index_note(filter: Noting, sheet: Sheet, fields: Names, earlier: IndexNote | None) -> IndexNote:
    """A later pass adds its text and its fields to the first. No value holds a NUL, which PostgreSQL cannot store."""
    note = earlier or _begun(sheet.document, has_fields=bool(fields))
    if not note["kind"]:
        return note
    document = sheet.document
    note["is_whole"] = note["kind"] == "html" and not earlier and not filter.css and sheet.scope is document.root
    for text, headings in _contents(filter, sheet, is_whole=note["is_whole"]):
        note["texts"].append(_storable(text))
        note["headings"] += headings
    for name, value in fields.items():
        if name != "title":
            note["fields"] += _lines(value)
        elif title := " ".join(_lines(value)):
            note["title"] = title
    if filter.cache and note["kind"] == "html":
        note["cache"] = _storable(document.text)
    return note


def _begun(document: Document, *, has_fields: bool) -> IndexNote:
    directives = directives_of(document)
    kind = "" if "noindex" in directives else _kind_of(document, has_fields)
    note = _blank(kind, document.md5(), document.size, document.language or "")
    note["links"] = _links(document, is_followed="nofollow" not in directives)
    if document.media:
        _describe(note, document.media)
    elif kind == "html":
        note["images"] = _images(document)
        titles = (document.root.css_first(query) for query in ("title:not(svg *)", "h1"))
        note["title"] = next((title for node in titles if node and (title := _line(node.text()))), "")
    return note


def file_note(media: Media, md5: str, size: int) -> IndexNote:
    """For a PDF or MP3 that was downloaded and not visited."""
    note = _blank(media.kind, md5, size, text_of(media.values.get("language")))
    note["texts"] = [_storable(text)] if (text := media.values.get("text")) else []
    _describe(note, media)
    return note


def _blank(kind: str, md5: str, size: int, language: str) -> IndexNote:
    return IndexNote(
        kind=kind,
        md5=md5,
        size=size,
        language=language.lower(),
        title="",
        texts=[],
        is_whole=False,
        headings=[],
        fields=[],
        links=[],
        images=[],
    )


def _describe(note: IndexNote, media: Media) -> None:
    values = media.values
    note["title"] = _line(values.get("title"))
    if note["kind"] == "mp3":
        note["tags"] = {name: _line(values.get(name)) or None for name in ("artist", "album", "genre")}
        note["tags"]["duration"] = None if values.get("duration") is None else round(values["duration"])


def _kind_of(document: Document, has_fields: bool) -> str:
    root = document.root
    if document.media:
        return document.media.kind if document.media.kind in ("pdf", "mp3") else ""
    media_type = document.headers.get("content-type", "").lower()
    is_for_programs = "css" in media_type or "script" in media_type
    is_a_list = isinstance(root, XmlNode) and str(root.tag).rpartition("}")[2] in _LISTS_OF_LINKS
    if (is_for_programs or is_a_list) and not has_fields:
        return ""
    return "html" if isinstance(root, LexborNode) else "text"


def _contents(filter: Noting, sheet: Sheet, *, is_whole: bool) -> Iterator[Content]:
    scope, document, _ = sheet
    trees = document.trees
    scope = as_markup(scope, trees) if isinstance(scope, Snippet) else scope
    if not isinstance(scope, LexborNode | XmlNode):
        yield Content(scope if isinstance(scope, Text) else "\n".join(_lines(scope)), [])
    elif is_whole:
        if body := document.root.parser.body:
            yield main_content(body, trees)
    else:
        for node in _outermost(css_nodes(compile_css(filter.css), scope, trees)) if filter.css else [scope]:
            if isinstance(node, LexborNode):
                yield content_of(node, trees)
            else:
                yield Content("\n".join(_lines(list(node.itertext()))), [])


def _outermost(nodes: list[Match]) -> Iterator[Match]:
    inside: set[int] = set()
    for node in nodes:
        if not isinstance(node, LexborNode):
            yield node
        elif node.mem_id not in inside:
            inside.update(one.mem_id for one in node.traverse())
            yield node


def _links(document: Document, *, is_followed: bool) -> list[tuple[str, str, int]]:
    root = document.root
    body = root.parser.body if isinstance(root, LexborNode) else None
    in_menus = {link.mem_id for part in frame_of(body, document.trees) for link in part.css("a")} if body else set()
    refused = unendorsed(document)
    found: dict[tuple[str, str], int] = {}
    for node, url in links_of(document):
        is_element = isinstance(node, LexborNode)
        key = (url, _label(node, document) if is_element else "")
        way = IN_A_MENU if is_element and node.mem_id in in_menus else FOLLOWED
        found[key] = min(found.get(key, way), way) if is_followed and url not in refused else UNFOLLOWED
    return [(url, text, way) for (url, text), way in found.items()]


def _label(link: LexborNode, document: Document) -> str:
    if link.tag == "a" and (text := line_of(link, document.trees)):
        return text
    image = link.css_first("[alt]")
    return collapse((image and image.attrs.get("alt")) or link.attrs.get("title") or link.attrs.get("aria-label") or "")


def _images(document: Document) -> list[tuple[str, str, str]]:
    images = (
        (url, _line(node.attrs.get("alt")), _line(node.attrs.get("title")))
        for node in document.root.css("img")
        if (address := link_of(node)) and (url := document.link(address))
    )
    return list(dict.fromkeys(images))


def _lines(value: Value) -> Iterator[str]:
    """A line for each plain value in it."""
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _lines(member)
    elif line := _line(value):
        yield line


def _line(value: Value) -> str:
    return collapse(_storable(text_of(value)))


def _storable(text: str) -> str:
    return text.replace("\0", " ")
