"""What a page says around each of its links, found in one walk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.frame import APART_TAGS, NAMES_A_FOOTER
from webant.extraction.links import links_in
from webant.extraction.nodes import siblings_after
from webant.extraction.shares import divide
from webant.extraction.text import collapse, visible_text
from webant.values import urls

LONGEST = 400
"""Characters that are kept of one text."""
_LONGEST_LABEL = 80
_MOST_ABOVE = 9
_TITLE, _CAPTION, _LABEL, _COLUMN = 0, 7, 8, 9
"""Ranks, beside those of h1 to h6. Each text above a link ends those of its own rank and higher in its block."""
_RANKS = {f"h{rank}": rank for rank in range(1, 7)} | dict.fromkeys(("dt", "th", "caption", "legend", "summary"), 7)
_LISTS = frozenset({"ul", "ol", "dl", "table", "tbody", "thead", "menu"})
_ITEMS = frozenset({"li", "tr"})
_INLINE = re.compile(r"a|b|i|u|s|em|strong|span|font|small|big|code|tt|nobr|sup|sub|label|cite|mark|abbr|img")
_UNSEEN = frozenset({"-comment", "head", "script", "style", "template", "noscript", "select", "button", "svg"})
_NAMES_A_CAPTION = re.compile(r"(?:^|[\s_-])(?:title|tit|hd|head|header|heading|caption|category)(?:$|[\s_-])", re.I)
_WORD = re.compile(r"[^\W\d_]")


class Above(NamedTuple):
    level: str
    text: str
    rank: int


Trail = tuple[Above, ...]
"""Farthest first."""


@dataclass(slots=True)
class Spot:
    url: str
    name: str
    anchor: str
    trail: Trail
    is_footer: bool
    item: str = ""

    def tell(self, text: str) -> None:
        if len(self.item) < LONGEST and _WORD.search(text):
            self.item = f"{self.item} {collapse(text).strip(' -–—:：|·,，、;；')}".strip()[:LONGEST]


@dataclass(slots=True)
class _Block:
    """An element that is being walked."""

    tag: str
    children: Iterator[LexborNode]
    trail: Trail
    inherited: int
    """How much of the trail its labels leave alone."""
    first: int
    """How many links came before it."""
    is_footer: bool
    has_several: bool
    """Whether its links go to more than one URL."""
    columns: list[str]
    """The headers of the table that it is in."""
    heading: Above | None = None
    text: list[str] = field(default_factory=list)
    """What has been met since the last link."""
    is_set_off: bool = False
    """Whether the last of that text had an element of its own."""
    open: Spot | None = None
    """The link that the text may describe."""
    leads: bool = False
    """Whether its text comes before its links, as in "for maps see A, for music see B"."""
    cells: int = 0


def spots_of(document: Document) -> dict[int, Spot]:
    """By the `mem_id` of each link's element. Links to the page itself are left out."""
    return _Walk(document).run()


class _Walk:
    def __init__(self, document: Document) -> None:
        self._document, self._origin = document, urls.origin(document.url)
        self._root: LexborNode = document.root
        self._links: dict[int, str] = {}
        self._holds: dict[int, str | None] = {}
        """For each element with links or headings inside: the one URL, "" for none, or None for several."""
        self._spots: dict[int, Spot] = {}
        self._met: list[Spot] = []
        self._last_foreign = -1
        for node, href in links_in(self._root, document.trees):
            if isinstance(node, LexborNode) and (url := document.link(href)) and url != document.url:
                self._links[node.mem_id] = url
                self._mark(node.parent, url)
        for node in self._root.css(",".join(_RANKS)):
            self._mark(node.parent, "")

    def _mark(self, node: LexborNode | None, url: str) -> None:
        while node is not None:
            known = self._holds.get(node.mem_id, "")
            if node.mem_id in self._holds and (known is None or url in (known, "")):
                return
            self._holds[node.mem_id] = None if known else url
            node = node.parent

    def run(self) -> dict[int, Spot]:
        title = self._root.css_first("title:not(svg *)")
        text = collapse(title.text())[:LONGEST] if title else ""
        trail = (Above("title", text, _TITLE),) * bool(text)
        stack = [_Block("html", self._children(self._root), trail, len(trail), 0, False, True, [])]
        while stack:
            block = stack[-1]
            if (node := next(block.children, None)) is None:
                self._close(stack.pop(), stack[-1] if stack else None)
            elif inner := self._meet(node, block):
                stack.append(inner)
        return self._spots

    def _children(self, parent: LexborNode) -> Iterator[LexborNode]:
        """An inline element around a link stands for what is inside it."""
        stack = [parent.iter(include_text=True)]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
            elif node.mem_id in self._holds and node.mem_id not in self._links and _INLINE.fullmatch(node.tag or ""):
                stack.append(node.iter(include_text=True))
            elif node.tag not in _UNSEEN or node.mem_id in self._links:
                yield node

    def _meet(self, node: LexborNode, block: _Block) -> _Block | None:
        tag = node.tag or ""
        block.cells += tag in ("td", "th")
        if tag == "-text":
            text = node.text_content or ""
            block.text.append(text.replace("\n", " ") if block.tag != "pre" else text)
            block.is_set_off = block.is_set_off and not text.strip()
        elif tag in ("br", "hr"):
            block.text.append("\n")
        elif tag == "tr" and (headers := self._headers(node)):
            block.columns[:] = headers
        elif node.mem_id in self._links:
            self._link(node, block)
            if node.mem_id in self._holds and tag != "a":
                return self._enter(node, block)
        elif node.mem_id in self._holds:
            return self._enter(node, block)
        elif text := self._text(node):
            is_inline = _INLINE.fullmatch(tag)
            if (
                rank := _RANKS.get(tag) or ((not is_inline or _has_own_line(node)) and _caption_rank(node, text, block))
            ) and not (block.open and not block.open.name and not block.has_several):
                self._settle(block)
                _put(block, _above(text, rank))
            elif tag not in _ITEMS:
                block.text.append(text if is_inline else f"\n{text}\n")
                block.is_set_off = True
        return None

    def _text(self, node: LexborNode) -> str:
        text = visible_text(node, self._document.trees)
        if not text and (image := node.css_first("img[alt]")):
            return image.attributes["alt"] or ""
        return text

    def _headers(self, row: LexborNode) -> list[str]:
        cells = [] if self._holds.get(row.mem_id) else list(row.iter())
        is_head = row.parent is not None and row.parent.tag == "thead"
        if len(cells) < 2 or not (is_head or all(cell.tag == "th" for cell in cells)):
            return []
        return [] if self._holds.get(row.mem_id, "") is None else [collapse(self._text(cell)) for cell in cells]

    def _link(self, node: LexborNode, block: _Block) -> None:
        url, before = self._links[node.mem_id], block.open
        is_foreign = self._is_foreign(url)
        is_first_of_row = before and len(self._met) == block.first + 1 and block.tag != "body"
        if before and is_first_of_row and is_foreign and not self._is_foreign(before.url) and self._begins_row(node):
            _put(block, _above(before.name, _LABEL))
        lead = self._settle(block, before_several=block.has_several)
        name, _, rest = ("" if node.mem_id in self._holds and node.tag != "a" else self._text(node)).partition("\n")
        image = node.css_first("img")
        hints = [one.attributes.get(key) for one in (node, image) if one for key in ("title", "alt", "aria-label")]
        words = list(dict.fromkeys(filter(None, (collapse(one or "")[:LONGEST] for one in (name, *hints)))))
        spot = Spot(url, words[0] if words else "", " ".join(words)[:LONGEST], block.trail, block.is_footer)
        spot.tell(lead)
        spot.tell(rest)
        if is_foreign:
            self._last_foreign = len(self._met)
        self._spots[node.mem_id] = block.open = spot
        self._met.append(spot)

    def _begins_row(self, node: LexborNode) -> bool:
        """Whether another link comes straight after this one. The site's own link before such a row is its label."""
        after = node.next
        if after is not None and after.is_text_node and not _WORD.search(after.text_content or ""):
            after = after.next
        return after is not None and after.mem_id in self._links

    def _is_bare_row(self, cell: LexborNode) -> bool:
        """Whether the next cell has a link too, so that a cell before this one is a label for both."""
        after = next((node for node in siblings_after(cell) if node.is_element_node), None)
        return after is not None and after.mem_id in self._holds

    def _is_foreign(self, url: str) -> bool:
        return not url.startswith(f"{self._origin}/") or "=http" in url

    def _enter(self, node: LexborNode, block: _Block) -> _Block:
        tag, holds = node.tag or "", self._holds[node.mem_id]
        is_group = tag in _LISTS or (holds is None and tag not in _ITEMS)
        if is_group and tag != "dd" and block.open and len(self._met) == block.first + 1 and block.tag in _ITEMS:
            _put(block, _above(block.open.name, _LABEL))
        is_in_row = tag == "td" and block.has_several and self._is_bare_row(node)
        lead = self._settle(block, before_several=is_group or is_in_row or tag in _ITEMS, is_list=tag in _LISTS)
        heading = _above(self._text(node), _RANKS[tag]) if tag in _RANKS and block.tag not in _RANKS else None
        if heading:
            _put(block, heading._replace(text=""))
        names = " ".join(node.attributes.get(key) or "" for key in ("class", "id", "role"))
        is_footer = (tag == "footer" or NAMES_A_FOOTER.search(names)) and block.tag not in ("article", "li")
        trail = block.trail
        if is_footer or (tag in APART_TAGS and tag != "footer"):
            trail = tuple(one for one in trail if one.rank == _TITLE)
        inner = _Block(
            tag,
            self._children(node),
            trail,
            len(trail),
            len(self._met),
            block.is_footer or bool(is_footer),
            holds is None,
            [] if tag == "table" else block.columns,
            heading,
            [lead],
        )
        if tag == "td" and 0 < block.cells <= len(block.columns):
            _put(inner, _above(block.columns[block.cells - 1], _COLUMN))
            inner.inherited = len(inner.trail)
        return inner

    def _settle(self, block: _Block, *, before_several: bool | None = None, is_list: bool = False) -> str:
        """Give out the text since the last link. The result is the part for the next, if one is coming."""
        text, spot = "".join(block.text), block.open
        block.text, block.open = [], None
        if before_several is None or (spot and is_list and not text.rstrip().endswith((":", "："))):
            tail, lead = text, ""
        else:
            tail, lead = divide(text, leads=block.leads) if spot else ("", text)
        if spot:
            spot.tell(tail)
        lead = lead.strip()
        line = lead.rpartition("\n")[2]
        if not _WORD.search(line):
            return ""
        is_short = len(line) <= _LONGEST_LABEL
        if is_list or (before_several and is_short and (block.is_set_off or line.endswith((":", "：")))):
            _put(block, _above(line, _LABEL))
            return ""
        block.leads = block.leads or not spot
        return (line if block.has_several and block.tag != "tr" else lead)[-LONGEST:]

    def _close(self, block: _Block, parent: _Block | None) -> None:
        rest = "" if block.open else "".join(block.text)
        self._settle(block)
        if parent is None:
            return
        count = len(self._met) - block.first
        if block.heading:
            _put(parent, block.heading)
        elif self._last_foreign < block.first and count < 3 and block.tag not in (*APART_TAGS, "li"):
            # A heading in a wrapper of its own, perhaps with a link to more, heads what follows the wrapper.
            for one in block.trail:
                if _TITLE < one.rank <= _CAPTION and one not in parent.trail and not (count and one.rank == _CAPTION):
                    _put(parent, one)
        if not count:
            parent.text.append(f"\n{rest}\n")
        elif not (block.has_several or block.tag in _LISTS or block.tag in _ITEMS):
            spot = self._met[-1]
            if not spot.item or block.tag in ("td", "dt") or not parent.has_several:
                parent.open, parent.text = spot, ["\n"]


def _above(text: str, rank: int) -> Above:
    return Above("heading" if rank < _CAPTION else "label", collapse(text)[: 2 * _LONGEST_LABEL].rstrip(":："), rank)


def _put(block: _Block, above: Above) -> None:
    """A heading ends those of its rank wherever they are. A label ends only those of its own block."""
    safe = block.inherited if above.rank >= _CAPTION else 0
    kept = [one for place, one in enumerate(block.trail) if place < safe or one.rank < above.rank]
    block.inherited = min(block.inherited, len(kept))
    if len(kept) >= _MOST_ABOVE:
        del kept[1]
    block.trail = (*kept, above) if above.text else tuple(kept)


def _has_own_line(node: LexborNode) -> bool:
    for way in ("prev", "next"):
        beside = getattr(node, way)
        if beside is not None and beside.is_text_node and not beside.text_content.strip():
            beside = getattr(beside, way)
        if beside is not None and beside.tag not in ("br", "hr"):
            return False
    return True


def _caption_rank(node: LexborNode, text: str, block: _Block) -> int:
    """Not 0 for a short block that is dressed as a heading: bold, named so, or the one cell of its row."""
    if len(text) > _LONGEST_LABEL or "\n" in text or not block.has_several or node.tag == "dd":
        return 0
    bold = node.css_first("b, strong")
    is_caption = (
        (bold is not None and collapse(bold.text()) == text and node.tag != "td")
        or _NAMES_A_CAPTION.search(node.attributes.get("class") or "")
        or (node.tag == "tr" and node.css_first("td[colspan]") and not (block.open or node.css_first("td + td")))
    )
    return _CAPTION if is_caption else 0
