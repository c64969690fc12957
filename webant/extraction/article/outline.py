"""A page as a reader meets it: lines of text and pictures, and the boxes that hold them."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from webant.extraction.text import collapse

BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr",
    "legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "tbody", "td", "tfoot",
    "th", "thead", "tr", "ul",
})  # fmt: skip
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_UNREAD = frozenset({
    "button", "canvas", "datalist", "dialog", "embed", "head", "iframe", "input", "link", "map", "meta", "noembed",
    "noframes", "noscript", "object", "script", "select", "style", "svg", "template", "textarea", "title", "video",
    "audio",
})  # fmt: skip
_HIDDEN = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|font-size\s*:\s*0(?:px|pt|em)?\s*(?:[;!]|$)(?P<spacing>)"
    r"|(?:text-indent|left|top)\s*:\s*-\d{4}|(?P<veil>visibility\s*:\s*hidden|opacity\s*:\s*0\s*(?:[;!]|$)))",
    re.IGNORECASE,
)
_WIDE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]+")
_BODY_NAME = re.compile("content|article", re.IGNORECASE)


@dataclass(slots=True, eq=False)
class Box:
    """An element that is shown. It holds the boxes from `index` to `end`, and the lines from `first` to `stop`."""

    node: LexborNode
    tag: str
    attributes: dict[str, str | None]
    parent: "Box | None"
    index: int
    first: int
    end: int = 0
    stop: int = 0

    @property
    def names(self) -> str:
        get = self.attributes.get
        return f"{get('class') or ''} {get('id') or ''} {get('itemprop') or ''}"

    def holds(self, other: "Box") -> bool:
        return self.index <= other.index < self.end


@dataclass(slots=True, eq=False)
class Line:
    """The text between two breaks. `box` is the smallest that holds all of it, and `block` the nearest block."""

    index: int
    box: Box
    block: Box
    pieces: list[tuple[LexborNode, Box]] = field(default_factory=list)
    text: str = ""
    size: int = 0
    linked: int = 0
    """How much of `size` is in links."""


@dataclass(slots=True)
class Outline:
    boxes: list[Box]
    lines: list[Line]


def size_of(text: str) -> int:
    """About the length that the text would have in English: a Chinese character says as much as three letters."""
    if text.isascii():
        return len(text)
    return len(text) + 2 * sum(map(len, _WIDE.findall(text)))


def outline_of(root: LexborNode) -> Outline:
    """In one pass without recursion. The root counts as shown, since a page that hides it all shows it by script."""
    if root.is_document_node:
        root = root.parser.body or root
    box = Box(root, root.tag or "", root.attributes if root.is_element_node else {}, None, 0, 0)
    boxes, blocks = [box], [box]
    lines: list[Line] = []
    line: Line | None = None
    texts: list[str] = []
    common, link = box, None
    node = root.first_child
    while True:
        if node is None:
            box.end, box.stop = len(boxes), len(lines)
            if box is blocks[-1]:
                blocks.pop()
                line = _close(line, texts)
            if box.parent is None:
                return Outline(boxes, lines)
            if box is link:
                link = None
            if box is common:
                common = box.parent
            node, box = box.node.next, box.parent
            continue
        if node.is_text_node:
            text = node.text_content or ""
            if words := text.strip():
                if line is None:
                    line, common = Line(len(lines), box, blocks[-1]), box
                    lines.append(line)
                line.box = common
                line.pieces.append((node, box))
                line.linked += size_of(collapse(words)) if link else 0
            if line:
                texts.append(text)
        elif node.is_element_node and (tag := node.tag or "") not in _UNREAD:
            attributes = node.attributes
            if tag == "br":
                line = _close(line, texts)
            elif not (("style" in attributes or "hidden" in attributes) and _is_hidden(node, attributes)):
                box = Box(node, tag, attributes, box, len(boxes), len(lines))
                boxes.append(box)
                if tag in BLOCKS:
                    blocks.append(box)
                    line = _close(line, texts)
                elif tag == "a" and link is None and "href" in attributes:
                    link = box
                node = node.first_child
                continue
        node = node.next


def _close(line: Line | None, texts: list[str]) -> Line | None:
    if line:
        line.text = collapse("".join(texts))
        line.size = size_of(line.text)
        texts.clear()
    return None


def _is_hidden(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes:
        return True
    for how in _HIDDEN.finditer(attributes["style"] or ""):
        if how["veil"]:
            # Pages veil their article or a lazy picture until a script has laid it out.
            if node.tag != "img" and not _BODY_NAME.search(f"{attributes.get('class')} {attributes.get('id')}"):
                return True
        # Around other elements, a font size of nothing only closes the gaps between them.
        elif how["spacing"] is None or (node.tag != "img" and next(node.iter(), None) is None):
            return True
    return False
