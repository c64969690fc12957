"""The passage of a text that shows best why it was found."""

import re
from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from webant.sitewide.search.queries import Term
from webant.values.search_tokens import GAP, folded, spans_of

WIDTH = 200
"""In characters, or half as many of Chinese."""
_STEP, _OVERLAP = 400, 100
_LOOKED_AT = 2
_CHINESE = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f]"
_LEADERS = (". . . . .", ".........")
"""The dots of a table of contents."""
_MOST_LOOKED_AT = 20


class Marked(NamedTuple):
    text: str
    marks: list[tuple[int, int]]
    """Where each match begins and ends, in characters. They are in order and apart."""


def _matches(text: str, terms: Mapping[Term, float]) -> list[tuple[int, int, Term]]:
    spans = spans_of(text)
    tokens = [span.token for span in spans]
    found = []
    for term in terms:
        wanted = list(term.phrase)
        starts = (n for n, token in enumerate(tokens) if token == wanted[0] and tokens[n : n + len(wanted)] == wanted)
        found += [(spans[n].start, spans[n + len(wanted) - 1].end, term) for n in starts]
    return sorted(found)


def marked(text: str, terms: Mapping[Term, float]) -> Marked:
    marks: list[tuple[int, int]] = []
    for start, end, _ in _matches(text, terms):
        if marks and start <= marks[-1][1]:
            marks[-1] = marks[-1][0], max(end, marks[-1][1])
        else:
            marks.append((start, end))
    return Marked(text, marks)


def passage(text: str, shares: Mapping[Term, float], *, is_wrapped: bool = False) -> str:
    """On one line, with … where it is cut. It is the text's beginning if no term is in it. `shares` add up to 1."""
    best, place = 0.0, 0
    for number, start in enumerate(_promising(text, shares)):
        if best >= 1 or (best and number >= _LOOKED_AT):
            break
        matches = _matches(text[start : start + _STEP + _OVERLAP], shares)
        for n, (first, end, _) in enumerate(matches):
            near = [term for at, _, term in matches[n : n + 10] if at < first + WIDTH // 2]
            worth = sum(shares[term] for term in set(near)) + min(len(near), 3) / 100
            worth += (text[start + first - 1 : start + first] in "\n") / 20
            # The slice may have cut a word in two.
            if worth > best and (first or not start) and end < _STEP + _OVERLAP:
                best, place = worth, start + first
    shown = " ".join(_around(text, place).split())
    return re.sub(f"(?<={_CHINESE}) (?={_CHINESE})", "", shown) if is_wrapped else shown


def _promising(text: str, shares: Mapping[Term, float]) -> list[int]:
    """The starts of the slices that seem to have most of the terms, since it is slow to tokenise a long text."""
    # A stem is the beginning of its word, but for its last letter: "happi".
    needles = [
        (folded(term.typed), [one[:-1] if len(one) > 3 else one for one in term.phrase if one != GAP], share)
        for term, share in shares.items()
    ]
    worths, full = {}, 0
    for start in range(0, len(text), _STEP):
        part = folded(text[start : start + _STEP + _OVERLAP])
        worth = sum(
            share * (1 + (f"\n{typed}" in part) / 4 if typed in part else all(map(part.__contains__, stems)) * 0.8)
            for typed, stems, share in needles
        )
        worth /= 1 + 3 * any(dots in part for dots in _LEADERS)
        if worth:
            worths[start] = worth
        if (full := full + (worth > 0.99)) == _MOST_LOOKED_AT:
            break
    return nlargest(_MOST_LOOKED_AT, worths, key=worths.__getitem__)


def _around(text: str, place: int) -> str:
    near = text[place : place + WIDTH]
    width = WIDTH // 2 if len(near.encode(errors="replace")) > 2 * len(near) else WIDTH
    start = max(place - width // 4, 0)
    before = text[start:place]
    if opening := re.search(r"(?s).*(?:\n|[.!?] |[。！？])", before):
        start += opening.end()
    elif start:
        start += before.find(" ") + 1
    end = start + width
    if end < len(text) and (space := text.rfind(" ", end - width // 8, end + 1)) > place:
        end = space
    return "…" * bool(start and not opening) + text[start:end].strip() + "…" * bool(text[end : end + 9].strip())
