"""How well a document answers a query. It is worked out here, so that all databases rank alike."""

import re
from collections.abc import Mapping
from itertools import islice, pairwise
from math import log, log2

from webant.sitewide.search.conditions import spelled
from webant.sitewide.search.documents import Body
from webant.sitewide.search.queries import Query, Term
from webant.values.search_tokens import GAP

# What each sign adds to a word's BM25 of the text, which is below 1. docs/guides/search.md says how they were measured.
_IN_TITLE, _IN_HEADING, _IN_LINK, _IN_ADDRESS = 0.4, 0.3, 0.4, 0.3
_IS_TITLE, _IS_HEADING, _IS_LINK = 0.8, 0.5, 0.5
_SIDE_BY_SIDE = 0.7
_AS_TYPED, _SAME_CASE, _BEGINS_LINE, _DEFINED = 0.5, 0.2, 0.6, 0.3
_PER_DOUBLING_OF_RANK = 0.05
_K1, _B = 1.2, 0.6
_ABSENT = 1e-6
_MOST_OCCURRENCES = 12


def _saturated(count: float, half: float = 1.0) -> float:
    return count / (count + half)


class Ranking:
    """Scores are comparable within one query only."""

    def __init__(self, query: Query, counts: Mapping[Term, int], documents: int, letters: int) -> None:
        """`counts` has the number of documents with each term."""
        rarity = {
            term: log(1 + (max(documents - n, 0) + 0.5) / (n + 0.5)) if n else _ABSENT for term, n in counts.items()
        }
        total = sum(rarity.values())
        self.shares = {term: one / total for term, one in rarity.items()}
        self._spelled = [(spelled(term.phrase), share) for term, share in self.shares.items()]
        self._neighbours = [
            (spelled(a.phrase + b.phrase), (self.shares[a] + self.shares[b]) / 2) for a, b in pairwise(self.shares)
        ]
        self._usual_length = max(letters / max(documents, 1), 1)
        as_typed = {one.lower(): one for one in re.findall(r"[\w.+#-]+", query.typed)}
        self._signs = [(_signs(as_typed.get(term.typed, term.typed)), share) for term, share in self.shares.items()]

    def lacking(self, body: Body) -> list[Term]:
        return [term for term in self.shares if not any(spelled(term.phrase) in part for part in body)]

    def of_tokens(self, kind: str, body: Body) -> float:
        """BM25 of the text, and more for words that are side by side, or in the title, a heading or a link."""
        half = _K1 * (1 - _B + _B * len(body.text) / self._usual_length)
        headings = body.headings + body.fields
        score = covered = 0.0
        for phrase, share in self._spelled:
            points = (
                _saturated(body.text.count(phrase), half)
                + _IN_TITLE * (phrase in body.title)
                + _IN_HEADING * _saturated(headings.count(phrase), 0.5)
                + _IN_LINK * _saturated(body.anchors.count(phrase), 0.5)
                + _IN_ADDRESS * (phrase in body.address)
            )
            score += share * points
            covered += share * bool(points)
        for pair, share in self._neighbours:
            score += (
                _SIDE_BY_SIDE * share * (_saturated(body.text.count(pair)) + (pair in body.title or pair in headings))
            )
        score += _IS_TITLE * self._likeness(body.title + body.address)
        score += _IS_HEADING * self._likeness(headings) + _IS_LINK * self._likeness(body.anchors)
        # An image's few words are both its title and its text.
        return score * covered**2 * (0.5 if kind == "image" else 1)

    def _likeness(self, lines: str) -> float:
        """1 if one of the lines is the query and nothing else."""
        present = [(phrase, share) for phrase, share in self._spelled if phrase in lines]
        best = 0.0
        for line in lines.split(GAP) if present else ():
            if found := [(phrase, share) for phrase, share in present if phrase in line]:
                filled = min(sum(len(phrase) - 1 for phrase, _ in found) / (len(line) - 1), 1)
                best = max(best, filled * sum(share for _, share in found) ** 2)
        return best

    def of_text(self, body: Body, title: str, text: str, rank: float | None) -> float:
        """What the best few gain from PageRank, and from words that stand as they were typed.

        A word counts most where it begins a line, as it does in a glossary, a table or a list of options.
        """
        text = f"\n{title}\n{text}"
        lower = text.lower()
        score = _PER_DOUBLING_OF_RANK * log2(1 + max(rank or 0, 0))
        for signs, share in self._signs:
            for pattern, is_cased, weight in signs:
                found = islice(pattern.finditer(text if is_cased else lower), _MOST_OCCURRENCES)
                score += share * weight * _saturated(len(list(found)), 0.5)
        return score * max(1 - sum(self.shares[term] for term in self.lacking(body)), 0) ** 2


def _signs(typed: str) -> list[tuple[re.Pattern[str], bool, float]]:
    """Patterns for a word, whether each is for the text in its own case, and its weight."""

    def whole(word: str, before: str = "", after: str = "") -> re.Pattern[str]:
        # The word comes first in the pattern, which is many times faster than a look-behind there.
        own = re.escape(word)
        edges = rf"(?<!\w{own})" * word[0].isascii() + r"(?!\w)" * word[-1].isascii()
        return re.compile(before + own + edges + after, re.ASCII)

    lower = typed.lower()
    return [
        (whole(lower), False, _AS_TYPED),
        (whole(typed), True, _SAME_CASE),
        (whole(lower, "\n"), False, _BEGINS_LINE),
        (whole(lower, "\n", "(?! ?[a-z])"), False, _DEFINED),
    ]
