"""The text of a page without the parts that its markup calls navigation, header or footer."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.extraction.frame import MAIN, frame_of
from webant.extraction.nodes import Trees
from webant.extraction.text import collapse, visible_text

_HEADINGS = "h1, h2, h3, h4, h5, h6, dt, caption"
_INLINE = ("span", "code", "em", "strong", "b", "i", "a")
_SHORT = 300


class Content(NamedTuple):
    text: str
    headings: list[str]


def content_of(node: LexborNode, trees: Trees) -> Content:
    """All of it, closed tabs too."""
    headings = (line_of(one, trees).rstrip("¶§ ") for one in node.css(_HEADINGS))
    return Content(visible_text(node, trees, keeps_hidden=True), list(filter(None, headings)))


def line_of(node: LexborNode, trees: Trees) -> str:
    """Its text on one line."""
    while (child := node.first_child) is not None and child.next is None and child.tag in _INLINE:
        node = child
    return collapse(visible_text(node, trees))


def main_content(body: LexborNode, trees: Trees) -> Content:
    """On a page that marks no main part, a frame that is long and outweighs the rest is its content, and stays."""
    frame = frame_of(body, trees)
    if frame and body.css_first(MAIN) is None:
        sizes = [len(visible_text(part, trees, keeps_hidden=True)) for part in frame]
        rest = len(visible_text(body, trees, keeps_hidden=True)) - sum(sizes) if max(sizes) > _SHORT else 0
        frame = [part for part, size in zip(frame, sizes, strict=True) if size <= max(rest, _SHORT)]
    content = content_of(_without(frame, body), trees) if frame else None
    return content if content and content.text else content_of(body, trees)


def _without(parts: list[LexborNode], body: LexborNode) -> LexborNode:
    """A copy, since other filters read the same tree."""
    ids, copy = {part.mem_id for part in parts}, body.clone()
    names = {part.tag or "" for part in parts}
    tags = ", ".join(names) if all(map(str.isalnum, names)) else "*"
    for part, twin in zip(body.css(tags), copy.css(tags), strict=True):
        if part.mem_id in ids:
            twin.decompose(recursive=False)
    return copy
