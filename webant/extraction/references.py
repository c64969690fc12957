"""What <links> notes about a page: where it refers to, and the parts of it that can be referred to."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webant.extraction.attributes import NAMES, swapped_attributes
from webant.extraction.documents import Document
from webant.extraction.fields import Sheet
from webant.extraction.links import links_in
from webant.extraction.nodes import Match, XmlNode
from webant.extraction.styles import swap_in_style
from webant.reasons import Reason
from webant.values import urls
from webant.values.codec import Value

_HOLDERS = ",".join([*(f"[{name}]" for name in NAMES if ":" not in name), "style", "meta[http-equiv]"])
_SCRIPTS = "script:not([type*=json]), [onload], [onclick], frameset"
_LONGEST_TEXT = 200
_A_CONTENTS_LIST = 3


class References(NamedTuple):
    texts: dict[str, dict[str, str]]
    """By URL and then by fragment, which may be empty: the text of the first link there."""
    faulty: dict[str, tuple[str, str]]
    """By the address as it is written: why it cannot work, as a stored Reason, and its text."""
    anchors: list[str] | None
    """None unless a fragment that is not among them is sure to lead nowhere."""


def links_note(sheet: Sheet, earlier: Value) -> Value:
    scope, document, _ = sheet
    note: References = earlier or References({}, {}, _anchors(document))
    is_local = document.url.startswith(urls.FILE)
    resolve = cache(document.resolve)
    for node, written in _addresses(scope, document):
        address, _, fragment = written.strip().partition("#")
        whole = resolve(address) if address else document.url
        if "{{" in address or "${" in address or not (address or fragment):
            continue
        if url := urls.fetchable(whole, from_file=is_local):
            texts = note.texts.setdefault(url, {})
            if not texts.get(fragment):
                texts[fragment] = _text(node)
        elif whole is None:
            note.faulty.setdefault(written, (Reason("extraction.malformed_address").stored(), _text(node)))
        elif whole.startswith("file:") or whole[1] == ":":
            note.faulty.setdefault(written, (Reason("extraction.authors_file").stored(), _text(node)))
    return note


def _addresses(scope: Match, document: Document) -> Iterator[tuple[Match, str]]:
    if isinstance(scope, XmlNode):
        yield from links_in(scope, document.trees)
    found: list[str] = []

    def note(address: str, role: str) -> None:
        # Where a form is sent, and what a <link> only mentions, need not answer a GET.
        if role != "link" or node.tag not in ("form", "link", "base"):
            found.append(address)

    for node in scope.css(_HOLDERS) if isinstance(scope, LexborNode) else ():
        attributes = node.attributes
        if node.tag == "style":
            swap_in_style(node.text(), note)
        elif node.tag in ("a", "area") and "style" not in attributes:
            found += filter(None, [attributes.get("href")])
        else:
            swapped_attributes(node.tag or "", attributes, note)
        yield from ((node, address) for address in found)
        found.clear()


def _text(node: Match) -> str:
    if not isinstance(node, LexborNode):
        return ""
    text = " ".join(node.text().split()) if node.tag == "a" else ""
    if not text:
        named = node.css_first("[alt], [title]") if node.tag in ("a", "area", "img") else None
        text = " ".join((named.attrs.get("alt") or named.attrs.get("title") or "").split()) if named else ""
    return text[:_LONGEST_TEXT]


def _anchors(document: Document) -> list[str] | None:
    """A script may make or read any fragment, unless the page shows by its own links that it has no such habit."""
    root = document.root
    if not isinstance(root, LexborNode) or root.css_first("meta[http-equiv=refresh i]"):
        return None
    anchors = {node.id or "" for node in root.css("[id]")} | {
        node.attrs.get("name") or "" for node in root.css("a[name]")
    }
    if root.css_first(_SCRIPTS):
        own = {(node.attrs.get("href") or "")[1:] for node in root.css('a[href^="#"]')} - {""}
        if len(own) < _A_CONTENTS_LIST or not all(anchors.intersection(spellings(one)) for one in own):
            return None
    return sorted(anchors)


def spellings(fragment: str) -> tuple[str, str]:
    return fragment, unquote(fragment)


def names_a_part(fragment: str) -> bool:
    """Routes, values and what a browser knows by itself do not."""
    return fragment.lower() not in ("", "top") and not any(sign in fragment for sign in ("/", "!", "=", "?", ":~:"))
