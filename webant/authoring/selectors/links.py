"""The link from a row to its own page."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.paths import picks_for_nodes
from webant.authoring.selectors.picks import Pick, Scope
from webant.authoring.selectors.steps import HEADINGS, ancestors
from webant.extraction.links import link_of
from webant.extraction.text import collapse

_ANOTHER = re.compile(r"(?<![\w-])(?:author|byline|user|avatar|tags?)(?![\w-])")
_TITLE = re.compile(r"title|name|subject|headline|bookmark", re.IGNORECASE)


def is_in_sentence(node: LexborNode) -> bool:
    """Whether several words lead up to it. A date or a label before a title is no sentence."""
    before = node.prev
    text = (before.text_content or "").strip() if before is not None and before.is_text_node else ""
    return len(re.findall(r"[^\W\d]{2,}", text)) > 3 or len(re.findall(r"[一-鿿]", text)) > 12


def own_link(row: Scope, shared: Container[str | None] = ()) -> LexborNode | None:
    """The link that a row is about: the one in its heading or title, else the one with the most to say.

    Those whose address is `shared` with the other rows are passed over.
    """
    links = [one for part in row.parts if part.is_element_node for one in islice(part.css(":is(a, [onclick])"), 30)]
    best: tuple[float, LexborNode] | None = None
    targets = [link_of(link) for link in links]
    ends = (row.node.mem_id, getattr(row.parts[0].parent, "mem_id", None))
    number = 0
    for link, href in zip(links, targets, strict=True):
        if not href or href in shared or row.document.link(href) is None or is_in_sentence(link):
            continue
        if href.startswith("#") and link.parent is not None and link.parent.tag == "sup":
            continue
        line = list(takewhile(lambda one: one.mem_id not in ends, (link, *islice(ancestors(link), 8))))
        if any(_ANOTHER.search(f"{one.attrs.get('class')} {one.attrs.get('rel')}") for one in line[:2]):
            continue
        if any((one.tag == "dd" and row.parts[0].tag == "dt") or (one.tag in ("ul", "ol") and best) for one in line):
            continue
        text = collapse(link.text())
        is_title = any(one.tag in HEADINGS or _TITLE.search(one.attrs.get("class") or "") for one in line[:3])
        is_title |= link.css_first(", ".join(HEADINGS)) is not None
        worth = 4 * is_title + min(len(text.encode()), 30) / 15 + 2 * bool(text) + (targets.count(href) > 1) - number
        worth -= 4 * href.startswith("#")
        number += bool(text)
        best = (worth, link) if best is None or worth > best[0] else best
    return best[1] if best else None


def detail_link(rows: Sequence[Scope]) -> Pick | None:
    """What reads the address of each row's own page. None unless most rows have one, and they differ."""
    counts = Counter(link_of(link) for row in rows if (link := own_link(row)))
    shared = {href for href, count in counts.items() if count > max(2, len(rows) / 2)}
    targets = [(row, own_link(row, shared)) for row in rows]
    addresses = {row.document.resolve(link_of(link) or "") for row, link in targets if link}
    if 2 * len(addresses) <= len(rows):
        return None
    for chosen in (targets, [one for one in targets if one[1]][:1]):
        for _, pick in picks_for_nodes(chosen, most=1):
            return Pick(css=pick.css, cell=pick.cell, type="url")
    return None
