"""Which box of a page holds its article.

Prose counts for the boxes around it and links count against them, both fading with each box that adds something else.
The best box then grows to take in text that is set the same way, as when advertisements cut an article into parts.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from webant.extraction.article.furniture import Role, is_notice, role_of
from webant.extraction.article.outline import BLOCKS, HEADINGS, Box, Line, Outline

_SENTENCE = re.compile(r"[.!?,;](?:\W|$)|[。！？，；、।؟،]")
_FADE = 0.75
# What a score is worth inside a box of each role. A name can mislead, so none is ruled out.
_TRUST = {Role.CAPTION: 0.4, Role.BYLINE: 0.4, Role.FURNITURE: 0.25, Role.COMMENTS: 0.05}
# These only set text out, so the article is the box around them.
_TEXT_PARTS = HEADINGS | {"p", "pre", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "tr", "tbody", "thead"}


@dataclass(slots=True)
class Body:
    box: Box
    roles: list[Role]
    """Of every box of the page."""


def is_link(line: Line) -> bool:
    return line.linked > 0.7 * line.size and line.size - line.linked < 50


def is_prose(line: Line) -> bool:
    own = line.size - line.linked
    return own >= 40 and line.block.tag not in HEADINGS and (own >= 150 or bool(_SENTENCE.search(line.text)))


def find_body(outline: Outline, headline: Line | None) -> Body | None:
    """None if the page has only links and furniture."""
    roles = _roles(outline, headline)
    worths = [_worth(line, headline) for line in outline.lines]
    scores = _scores(outline, roles, worths)
    prose_before = [0.0, *accumulate(max(worth, 0) for worth in worths)]
    trusts = [1.0] * len(roles)
    best, top = None, 0.0
    for box, role, score in zip(outline.boxes, roles, scores, strict=True):
        if box.parent:
            trusts[box.index] = min(trusts[box.parent.index], _TRUST.get(role, 1))
        if score <= 0 or (box.parent and (box.tag in _TEXT_PARTS or box.tag not in BLOCKS) and box.tag != "li"):
            continue
        score *= trusts[box.index] * (1.5 if role is Role.BODY else 1)
        if headline and box.first > headline.index:
            # An article follows its headline closely.
            score /= 1 + min((prose_before[box.first] - prose_before[headline.index]) / 1500, 3)
        if score >= top:
            best, top = box, score
    return Body(_grown(best, outline, roles, headline), roles) if best else None


def _roles(outline: Outline, headline: Line | None) -> list[Role]:
    roles = [role_of(box) if box.stop > box.first or box.tag in BLOCKS else Role.PLAIN for box in outline.boxes]
    sizes = [0, *accumulate(line.size if is_prose(line) else 0 for line in outline.lines)]
    box = headline.box if headline else None
    while box:
        # Whatever its name, what holds both the headline and much prose is a wrapper.
        if roles[box.index] is not Role.BODY and sizes[box.stop] - sizes[box.first] > 500:
            roles[box.index] = Role.PLAIN
        box = box.parent
    for box in outline.boxes:
        if box.tag in ("table", "pre", "blockquote") and box.parent and box.parent.tag == "figure":
            roles[box.parent.index] = Role.PLAIN
        if box.tag == "pre":
            # Highlighted code has classes such as "comment".
            roles[box.index : box.end] = [Role.PLAIN] * (box.end - box.index)
    for box in _teasers(outline, headline):
        roles[box.index] = Role.FURNITURE
    return roles


def _teasers(outline: Outline, headline: Line | None) -> list[Box]:
    """Rows of like boxes, each a link to another page with a few words about it."""
    rows: dict[tuple[int, str, str], list[Box]] = {}
    for box in outline.boxes:
        if box.parent and 2 <= box.stop - box.first <= 10 and box.tag in ("div", "li", "article", "section", "dl"):
            lines = outline.lines[box.first : box.stop]
            if (
                any(is_link(line) and line.size >= 20 for line in lines[:3])
                and sum(map(is_prose, lines)) <= 1
                and sum(line.size for line in lines) < 700
                and not (headline and box.holds(headline.box))
            ):
                rows.setdefault((box.parent.index, box.tag, box.names.partition(" ")[0]), []).append(box)
    return [box for row in rows.values() if len(row) >= 3 for box in row]


def _worth(line: Line, headline: Line | None) -> float:
    if line is headline:
        return 0
    if is_link(line):
        return -min(line.size, 60) / 2
    if is_notice(line):
        return 0
    worth = (line.size - line.linked) * (1 if is_prose(line) else 0.3)
    return worth * 0.3 if headline and line.index < headline.index else worth


def _scores(outline: Outline, roles: list[Role], worths: list[float]) -> list[float]:
    scores = [0.0] * len(roles)
    for line, worth in zip(outline.lines, worths, strict=True):
        scores[line.box.index] += worth
    for box in reversed(outline.boxes):
        if (parent := box.parent) is None:
            continue
        score = scores[box.index]
        if roles[box.index] in _TRUST:
            score = 0
        elif box.tag not in _TEXT_PARTS and 1 < box.stop - box.first < parent.stop - parent.first:
            score *= _FADE
        scores[parent.index] += score
    return scores


def _grown(best: Box, outline: Outline, roles: list[Role], headline: Line | None) -> Box:
    """The widest box around `best` whose further prose is mostly set like that of `best`."""
    # A style is the path of tags and first classes down to a line, so that like parts of a page share one.
    paths: dict[tuple[int, str, str], int] = {}
    styles = [0] * len(roles)
    muted = [False] * len(roles)
    for box in outline.boxes:
        if box.parent:
            kind = "" if box.tag == "p" else (box.attributes.get("class") or "").partition(" ")[0]
            styles[box.index] = paths.setdefault((styles[box.parent.index], box.tag, kind), len(paths) + 1)
            muted[box.index] = not box.holds(best) and (muted[box.parent.index] or roles[box.index] in _TRUST)

    def prose(first: int, stop: int) -> Counter[int]:
        sizes: Counter[int] = Counter()
        for line in outline.lines[first:stop]:
            if not muted[line.box.index] and is_prose(line):
                sizes[styles[line.block.index]] += line.size
        return sizes

    own = prose(best.first, best.stop)
    alike = other = 0
    box = best
    while box.parent and not (box.tag == "article" and headline and box.holds(headline.box)):
        added = prose(box.parent.first, box.first) + prose(box.stop, box.parent.stop)
        same = sum(size for style, size in added.items() if style in own)
        alike, other, box = alike + same, other + added.total() - same, box.parent
        if same and alike > 2 * other:
            best, alike, other = box, 0, 0
    return best
