"""A copy of the article's box without the furniture inside it."""

import re

from selectolax.lexbor import LexborNode

from webant.extraction.article.body import Body, is_link, is_prose
from webant.extraction.article.furniture import Role, is_notice, is_sequel
from webant.extraction.article.outline import BLOCKS, HEADINGS, Box, Line, Outline

_KEPT_EMPTY = frozenset({"td", "th"})
_PIXELS = re.compile(r"(\d{1,5})(?:px)?")
_ADDRESS = re.compile(r"https?://|www\.|\S@\S")


def article_lines(outline: Outline, body: Body, headline: Line | None) -> list[Line]:
    """The lines of the body that are the article's own."""
    roles = _inherited(outline, body)
    lines = outline.lines[body.box.first : body.box.stop]
    own = [line for line in lines if roles[line.box.index] is Role.PLAIN]
    captions = [line for line in lines if roles[line.box.index] is Role.CAPTION]
    if len(captions) > 1 and sum(line.size for line in own) < 200:
        # In a gallery the captions are the text.
        own = sorted(own + captions, key=lambda line: line.index)
    own = _before_sequel(_after_headline(own, headline))
    own = [line for line in own if line.block.tag == "pre" or not (is_notice(line) or is_sequel(line))]
    return _without_links(own)


def cleaned_copy(outline: Outline, body: Body, lines: list[Line]) -> LexborNode | None:
    """The body with only these lines and the pictures among them. None if that leaves nothing."""
    holders = [box for line in lines for _, box in line.pieces] + _pictures(outline, body, lines)
    if not holders:
        return None
    kept = {node.mem_id for line in lines for node, _ in line.pieces}
    for holder in holders:
        box: Box | None = holder
        while box and box.node.mem_id not in kept:
            kept.add(box.node.mem_id)
            box = box.parent
    copy = body.box.node.clone()
    pending = [(body.box.node, copy)]
    while pending:
        original, twin = pending.pop()
        in_text = False
        for node, double in list(zip(original.iter(include_text=True), twin.iter(include_text=True), strict=True)):
            tag = node.tag
            if node.mem_id in kept:
                in_text = tag not in BLOCKS
                if node.is_element_node:
                    pending.append((node, double))
            elif tag in _KEPT_EMPTY:
                pending.append((node, double))
            elif node.is_text_node and not (node.text_content or "").strip():
                continue
            elif tag != "br":
                if in_text and tag in BLOCKS:
                    double.insert_before(copy.parser.create_node("br"))
                    in_text = False
                elif node.is_element_node and (space := node.text()) and space.isspace():
                    double.insert_before(space)
                double.decompose(recursive=False)
    return copy


def _inherited(outline: Outline, body: Body) -> list[Role]:
    """Each box's role, or that of the box around it, counting from the body."""
    roles = [Role.PLAIN] * len(outline.boxes)
    for box in outline.boxes[body.box.index + 1 : body.box.end]:
        assert box.parent
        outer, role = roles[box.parent.index], body.roles[box.index]
        roles[box.index] = (
            outer if outer in (Role.FURNITURE, Role.COMMENTS) or role in (Role.PLAIN, Role.BODY) else role
        )
    return roles


def _after_headline(lines: list[Line], headline: Line | None) -> list[Line]:
    if headline is None:
        return lines
    after = [line for line in lines if line.index > headline.index]
    if sum(line.size for line in after) * 2 < sum(line.size for line in lines if is_prose(line)):
        after = lines
    return [line for line in after if line.text != headline.text]


def _before_sequel(lines: list[Line]) -> list[Line]:
    left = whole = sum(line.size for line in lines if is_prose(line))
    for place, line in enumerate(lines):
        if left < 0.2 * whole and is_sequel(line):
            return lines[:place]
        left -= line.size if is_prose(line) else 0
    return lines


def _without_links(lines: list[Line]) -> list[Line]:
    """Without lines that only lead elsewhere, and without the headings that this leaves with nothing to head."""
    kept = [
        line
        for line in lines
        if not is_link(line) or line.block.tag in ("pre", "td", "th") or _ADDRESS.search(line.text)
    ]
    while kept and kept[-1].block.tag in HEADINGS:
        kept.pop()
    return kept


def _pictures(outline: Outline, body: Body, lines: list[Line]) -> list[Box]:
    roles = _inherited(outline, body)
    return [
        box
        for box in outline.boxes[body.box.index : body.box.end]
        if box.tag == "img" and roles[box.index] in (Role.PLAIN, Role.CAPTION)
    ]
