"""The elements that may turn a page, and what their markup and their neighbours tell about them."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.frame import spelt_out
from webant.extraction.links import link_of
from webant.extraction.nodes import lineage
from webant.extraction.paging.labels import Says, meaning
from webant.values import urls

CONTROLS = ":is(a, area, link[rel~=next i], option, button, input[type=submit i], input[type=button i], [onclick])"
_NEXT = re.compile(r"\b(?:page?|pg|btn|go|link)?(?:next|nxt)")
_RIGHT = re.compile(r"\b(?:chevron|angle|arrow|caret) right\b")
_NOT_NEXT = re.compile(r"prev|\b(?:first|start|last)\b|double")
_PAGER = re.compile(r"pagin|paging|pager|page ?(?:nav|num|link|list|bar|box|control)|\b(?:pages|pg|fenye)\b|^page$")
_WIDGET = re.compile(r"calendar|datepicker|carousel|slide|swiper|slick|lightbox")
_CURRENT = re.compile(r"active|\bcur|current|selected|\b(?:this|now|on)(?:class|page)?\b")
_DIGITS = re.compile(r"(?<!\d)\d{1,7}(?!\d)")
_MOST_NODES, _MOST_AROUND = 40, 4


class Control:
    def __init__(self, node: LexborNode, document: Document) -> None:
        self.node, self._document = node, document
        self._attributes = attributes = node.attributes
        href = (attributes.get("href") or "").strip()
        is_script = href[:11].lower() == "javascript:"
        self.href = (link_of(node) or "").strip()
        if (self.href.startswith("#") and not urls.route_of(self.href)) or (self.href.isdecimal() and not href):
            self.href = ""
        self.code = (
            "" if self.href and self.href == href else f"{href[11:] * is_script};{attributes.get('onclick') or ''}"
        )
        """The script that a click runs, unless it is a plain link."""
        self.is_scripted = bool(self.code) and (node.tag != "a" or bool(href) or "onclick" in attributes)
        self.page = attributes.get("data-page") or ""
        self.relations = (attributes.get("rel") or "").lower().split()
        self.label = _text(node)
        self.says, self.number = meaning(self.label)
        if self.says in (Says.NOTHING, Says.OTHER, Says.ARROW, Says.ARROWS):
            for title in self._titles():
                if (told := meaning(title))[0] not in (Says.NOTHING, Says.OTHER, Says.NUMBER):
                    self.says = told[0]

    def _titles(self) -> Iterator[str]:
        yield from filter(None, map(self._attributes.get, ("title", "aria-label")))
        if not self.label:
            yield from (one.attrs.get("alt") or "" for one in _inside(self.node) if one.tag == "img")

    @property
    def address(self) -> str | None:
        """With its route, as a browser would show it."""
        url = self._document.link(self.href) if self.href else None
        return url and url + urls.route_of(self.href)

    @property
    def is_named_next(self) -> bool:
        """By its own class, that of its wrapper or icon, or the name of its picture."""
        inside = [one for one in _inside(self.node) if one.is_element_node]
        written = f"{[one.attributes for one in (*inside, self.node.parent) if one and one.is_element_node]}".lower()
        if not ("next" in written or "nxt" in written or "right" in written):
            return False
        pictures = (spelt_out((one.attrs.get("src") or "")[-40:].rpartition("/")[2]) for one in inside)
        own = " ".join([*map(_names, inside), *pictures])
        names = own if _NEXT.search(own) else f"{own} {_names(self.node.parent) * _is_alone(self.node)}"
        is_icon = not self.label and _RIGHT.search(names)
        return bool(_NEXT.search(names) or is_icon) and not _NOT_NEXT.search(" ".join([names, *self.relations]))

    @property
    def is_disabled(self) -> bool:
        wrapper = _names(self.node.parent) * _is_alone(self.node)
        is_marked = "disabled" in self._attributes or self._attributes.get("aria-disabled") == "true"
        return is_marked or "disabled" in f"{_names(self.node)} {wrapper}"

    @property
    def holder(self) -> int:
        """Is the same for the links of one pager."""
        *_, around = islice(lineage(self.node), 2 + _is_alone(self.node))
        return around.mem_id

    def surroundings(self) -> tuple[bool, bool]:
        """Whether it is in something that is called a pager, and whether in a calendar or a slide show."""
        line = [one for one in islice(lineage(self.node), _MOST_AROUND + 1) if one.tag not in ("body", "html")]
        names = list(map(_names, line))
        return any(map(_PAGER.search, names[:_MOST_AROUND])), any(map(_WIDGET.search, names))

    def beside(self, way: str) -> list[tuple[int, bool]]:
        """The two nearest numbers, by way of "prev" or "next", each with whether it is shown as the current page."""
        found: list[tuple[int, bool]] = []
        for text in _texts_from(self.node, way):
            content = (text.text_content or "").strip()
            numbers = _DIGITS.findall(content[-40:])[::-1] if way == "prev" else _DIGITS.findall(content[:40])
            found += ((int(number), self._is_current(text)) for number in numbers[:1])
            if len(found) > 1:
                break
        return found

    def _is_current(self, text: LexborNode) -> bool:
        line = [one for one in islice(lineage(text.parent), 3) if one.is_element_node]
        own = {one.mem_id for one in islice(lineage(self.node), _MOST_AROUND)}
        for one in (one for one in line if one.mem_id not in own):
            if _CURRENT.search(_names(one)) or not {"aria-current", "selected"}.isdisjoint(one.attributes):
                return True
        link = next((one for one in line if one.tag in ("a", "option", "button") or "onclick" in one.attributes), None)
        if link is None:
            return True
        other = Control(link, self._document)
        here = self._document.url + self._document.route
        return (
            other.address == here if other.href else not (other.page or _DIGITS.search(other.code.replace("(0)", "")))
        )


def _inside(node: LexborNode) -> Iterator[LexborNode]:
    return islice(node.traverse(include_text=True), _MOST_NODES)


def _text(node: LexborNode) -> str:
    if node.tag == "input":
        return node.attrs.get("value") or ""
    if (child := node.first_child) is not None and child.next is None and child.is_text_node:
        return " ".join((child.text_content or "")[:400].split())
    return " ".join(" ".join((one.text_content or "")[:400] for one in _inside(node) if one.is_text_node).split())


def _names(node: LexborNode | None) -> str:
    if node is None or not node.is_element_node:
        return ""
    attributes = node.attributes
    return spelt_out(" ".join((attributes.get(name) or "")[:200] for name in ("class", "id", "aria-label")))


def _is_alone(node: LexborNode) -> bool:
    """Whether its parent holds no other element."""
    others = (one for one in islice(node.parent.iter(), 5) if one.is_element_node) if node.parent else ()
    return all(one.mem_id == node.mem_id for one in others)


def _texts_from(start: LexborNode, way: str) -> Iterator[LexborNode]:
    """The texts near it, in the document's order or against it."""
    node, is_entering = start, False
    for _ in range(_MOST_NODES):
        if is_entering and (inner := node.last_child if way == "prev" else node.first_child) is not None:
            node = inner
        elif (beside := getattr(node, way)) is not None:
            node, is_entering = beside, True
        elif node.parent is not None:
            node, is_entering = node.parent, False
        else:
            return
        if node.is_text_node:
            yield node
