"""The note of <classify>: each link of a page with its context."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import md5
from typing import NamedTuple
from weakref import WeakKeyDictionary

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.extraction.links import links_in
from webant.extraction.nodes import Match, XmlNode
from webant.extraction.results import Extracted
from webant.extraction.surroundings import LONGEST, Spot, Trail, spots_of
from webant.extraction.text import collapse
from webant.values import urls
from webant.values.codec import Value

# Inside <each>, the filter runs once for every match, and the page is to be walked only once.
_walked: WeakKeyDictionary[Document, dict[int, Spot]] = WeakKeyDictionary()


class Mention(NamedTuple):
    """One link on one page."""

    url: str
    name: str
    anchor: str
    """Its text, title and alt."""
    item: str
    """Its own share of the text around it."""
    trail: tuple[tuple[str, str], ...]
    """The labels, headings and title above it, each after its level, nearest first."""
    is_footer: bool
    is_route: bool
    """Whether it was only followed, and is not to be sorted."""


def context_note(sheet: Sheet, earlier: Value) -> Value:
    return _add(earlier, _spots(sheet.scope, sheet.document), is_route=False)


def note_routes(extracted: Extracted, document: Document) -> None:
    """Add the followed links that <classify> has not seen, since they describe the pages that they lead to."""
    note = extracted.notes.get("classify")
    seen = {link[0] for link in note["links"]} if note else set()
    extracted.withholds_links |= bool(seen)
    unseen = {link.ask.url for link in extracted.links} - seen
    if unseen and (spots := [spot for spot in _spots(document.root, document) if spot.url in unseen]):
        extracted.notes["classify"] = _add(note, spots, is_route=True)


def mentions_in(note: Value) -> list[Mention]:
    trails = {key: tuple(map(tuple, trail)) for key, trail in note["trails"].items()}
    return [
        Mention(url, name, anchor or name, item, trails[key], *flags)
        for url, name, anchor, item, key, *flags in note["links"]
    ]


def _add(note: Value, spots: Iterable[Spot], *, is_route: bool) -> Value:
    note = note or {"links": [], "trails": {}}
    for spot in spots:
        key = _key(spot.trail)
        if key not in note["trails"]:
            note["trails"][key] = [[one.level, one.text] for one in reversed(spot.trail)]
        anchor = "" if spot.anchor == spot.name else spot.anchor
        note["links"].append([spot.url, spot.name, anchor, spot.item, key, spot.is_footer, is_route])
    return note


@lru_cache(maxsize=64)
def _key(trail: Trail) -> str:
    return md5(repr(trail).encode()).hexdigest()[:12]


def _spots(scope: Match, document: Document) -> Iterator[Spot]:
    is_html = isinstance(document.root, LexborNode)
    if is_html and document not in _walked:
        _walked[document] = spots_of(document)
    for node, href in links_in(scope, document.trees):
        if is_html and isinstance(node, LexborNode) and (spot := _walked[document].get(node.mem_id)):
            yield spot
        elif is_html and isinstance(node, LexborNode) and node.parser is document.root.parser:
            continue
        elif (url := document.link(href)) and url.startswith(urls.REMOTE):
            yield _outside_html(url, node)


def _outside_html(url: str, node: Match) -> Spot:
    """A feed's entry has a title and a text. Other documents tell no more than a link's own words."""
    name = item = ""
    if isinstance(node, LexborNode):
        name = node.text()
    elif isinstance(node, XmlNode) and (entry := node.getparent()) is not None and entry.tag in ("item", "entry"):
        name, item = entry.findtext("title") or "", entry.findtext("description") or entry.findtext("summary") or ""
    name = collapse(name)[:LONGEST]
    return Spot(url, name, name, (), False, collapse(item)[:LONGEST])
