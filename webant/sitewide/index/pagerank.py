"""Levels and PageRank in a graph whose pages are numbered from 0."""

from array import array
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

DAMPING = 0.85
_CLOSE_ENOUGH = 1e-5
_MOST_ROUNDS = 100


def levels_of(links: Sequence[Sequence[int]], known: Sequence[int]) -> list[int]:
    """The fewest links to each page, given a number that is `known` to be enough."""
    levels = list(known)
    waiting = [(level, page) for page, level in enumerate(levels)]
    heapify(waiting)
    while waiting:
        level, page = heappop(waiting)
        for target in links[page] if level == levels[page] else ():
            if levels[target] > level + 1:
                levels[target] = level + 1
                heappush(waiting, (level + 1, target))
    return levels


def page_ranks(links: Sequence[Sequence[int]]) -> list[float]:
    """They are 1 on average. A page without links shares its rank out among all."""
    count = len(links)
    sources = [array("I") for _ in links]
    for page, targets in enumerate(links):
        for target in targets:
            sources[target].append(page)
    ranks = [1.0] * count
    for _ in range(_MOST_ROUNDS if count else 0):
        shares = array("d", (rank / len(out) if out else 0.0 for rank, out in zip(ranks, links, strict=True)))
        passed = [DAMPING * sum(map(shares.__getitem__, some)) for some in sources]
        rest = 1 - sum(passed) / count
        before, ranks = ranks, [rest + one for one in passed]
        if sum(abs(one - other) for one, other in zip(before, ranks, strict=True)) < _CLOSE_ENOUGH * count:
            break
    return ranks
