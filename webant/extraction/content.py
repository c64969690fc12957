"""The text of a page without the parts that its markup calls navigation, header or footer."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.extraction.nodes import Trees
from webant.extraction.text import collapse, visible_text

_MAIN = "main, [role=main]"
_FRAME = (
    "nav, header, footer, [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "#nav, #footer, .navbar, .navheader, .navfooter, .breadcrumb, .breadcrumbs"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6, dt, caption"
_SHORT = 300


class Content(NamedTuple):
    text: str
    headings: list[str]


def content_of(node: LexborNode, trees: Trees) -> Content:
    """All of it."""
    headings = (collapse(visible_text(one, trees)).rstrip("¶§ ") for one in node.css(_HEADINGS))
    return Content(visible_text(node, trees), list(filter(None, headings)))


def main_content(body: LexborNode, trees: Trees) -> Content:
    """On a page that marks no main part, a frame that is long and outweighs the rest is its content, and stays."""
    if not frame_of(body):
        return content_of(body, trees)
    copy = body.clone()
    parts = [(len(visible_text(part, trees)), part) for part in frame_of(copy)]
    has_main = copy.css_first(_MAIN) is not None
    rest = 0 if has_main else len(visible_text(copy, trees)) - sum(size for size, _ in parts)
    for size, part in parts:
        if has_main or size <= max(rest, _SHORT):
            part.decompose(recursive=False)
    content = content_of(copy, trees)
    return content if content.text else content_of(body, trees)


def frame_of(body: LexborNode) -> list[LexborNode]:
    """The outermost parts around the content. None holds the main part or the headline, or lies in an article."""
    found: dict[int, LexborNode] = {}
    for node in body.css(_FRAME):
        if node.mem_id == body.mem_id or node.css_first(f"{_MAIN}, article, h1"):
            continue
        above = node.parent
        while above is not None and above.is_element_node and not (above.mem_id in found or _is_content(above)):
            above = above.parent
        if above is None or not above.is_element_node:
            found[node.mem_id] = node
    return list(found.values())


def _is_content(node: LexborNode) -> bool:
    return node.tag in ("main", "article", "section") or node.attrs.get("role") == "main"
