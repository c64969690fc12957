"""How near a link's texts are to each category, by the vectors of an embedding model."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from webant.language.model import Category
from webant.sitewide.catalogue.embedding import Vectors, unit
from webant.sitewide.catalogue.learned_words import voters_among
from webant.sitewide.catalogue.lexicon import Scores

_CENTRING = 0.9
"""How much of what all links, or all categories, have in common is taken away. The rest may be the site's subject."""
_FEW_LINKS = 20
"""The mean of so few links says little of what they have in common."""
_EVENING = 0.1
_ROUNDS = 3
_LEARNED = 1.5
"""What nearness to a category's links counts for, beside nearness to its own words."""
_FEW_VOTES = 2.0
_SPREAD = 0.05
"""A category that is this much behind gets about a third as much of a vote."""
_CHANCE = 0.05
"""Texts that have nothing to do with each other come this near."""
_AROUND = 0.6
"""What is left of the weight of a text above a link, whose words count in full already."""
_KEPT = 8


class Texts(NamedTuple):
    """Of one link."""

    own: Sequence[str]
    around: Mapping[str, float]
    """Those above it and on the way to its page, with their weights."""


class Meaning:
    """A category stands for its name and words, and for the other links that go to it.

    `evidence` is what the words gave. `parents` has a parent before its children.
    """

    def __init__(
        self,
        embed: Callable[[str], Vectors],
        categories: Sequence[Category],
        parents: Mapping[int, int],
        texts: Mapping[str, Texts],
        evidence: Callable[[str], Scores],
    ) -> None:
        self._embed, self._parents, self._texts = embed, parents, texts
        self._uses = Counter(text for one in texts.values() for text in one.around)
        self._heading = lru_cache(maxsize=10_000)(self._fit_heading)
        described = np.array([self._joint(_descriptions(one)) for one in categories])
        self._usual = _CENTRING * described.mean(axis=0)
        self._evener = _evener(unit(described - self._usual))
        self._categories = self._placed(described, self._usual)
        self._voters = {url: row for row, url in enumerate(voters_among(url for url in texts if texts[url].own))}
        links = np.array([self._joint(texts[url].own) for url in self._voters], np.float32)
        links = links.reshape(-1, len(self._usual))
        self._usual_link = (_CENTRING * links.sum(axis=0) + _FEW_LINKS * self._usual) / (len(links) + _FEW_LINKS)
        self._links = self._placed(links, self._usual_link)
        known = np.zeros((len(links), len(categories)), np.float32)
        for url, row in self._voters.items():
            known[row] = self._around(url)
            for place, score in evidence(url).items():
                known[row, place] += score
        self._learn(np.zeros_like(known))
        for _ in range(_ROUNDS):
            self._learn(_votes(known + self._nearness(self._links, self._votes)))

    def fit(self, url: str) -> Scores:
        """For the nearest categories, if they are nearer than by chance."""
        scores = self._around(url)
        if (row := self._voters.get(url)) is not None:
            scores += self._nearness(self._links[row], self._votes[row])
        elif own := self._texts[url].own:
            scores += self._nearness(self._placed(self._joint(own), self._usual_link), np.zeros_like(scores))
        best = np.argsort(-scores, kind="stable")[:_KEPT]
        return {int(place): float(scores[place]) for place in best if scores[place] > 0}

    def _joint(self, texts: Iterable[str]) -> Vectors:
        return unit(np.sum([self._embed(text) for text in texts], axis=0))

    def _placed(self, vectors: Vectors, usual: Vectors) -> Vectors:
        return unit((vectors - usual) @ self._evener)

    def _learn(self, votes: Vectors) -> None:
        self._votes, self._tallies, self._members = votes, votes.sum(axis=0), votes.T @ self._links

    def _nearness(self, links: Vectors, own_votes: Vectors) -> Vectors:
        """A link does not hear its own vote."""
        learned = (links @ self._members.T - own_votes) / (self._tallies - own_votes + _FEW_VOTES)
        nearness: Vectors = np.maximum(links @ self._categories.T + _LEARNED * learned - _CHANCE, 0)
        return nearness

    def _around(self, url: str) -> Vectors:
        """A text counts for less the more links it stands above, and for nothing above all of them."""
        scores = np.zeros(len(self._categories), np.float32)
        for text, weight in self._texts[url].around.items():
            if rarity := 1 - self._uses[text] / len(self._texts):
                scores += _AROUND * weight * rarity * self._heading(text)
        return scores

    def _fit_heading(self, text: str) -> Vectors:
        """It speaks for a category's children as much as for the category, so that a link's own texts choose."""
        scores: Vectors = np.maximum(self._categories @ self._placed(self._embed(text), self._usual) - _CHANCE, 0)
        for child, parent in self._parents.items():
            scores[child] = max(scores[child], scores[parent])
        return scores


def _descriptions(category: Category) -> list[str]:
    return [f"{category.name}: {category.words}", category.words] if category.words else [category.name]


def _evener(categories: Vectors) -> Vectors:
    """Shortens the directions that many categories share, so that what tells kindred ones apart counts for more."""
    spreads, directions = np.linalg.eigh(categories.T @ categories)
    evener: Vectors = directions / np.sqrt(1 + _EVENING * np.maximum(spreads, 0) * len(spreads) / len(categories))
    return evener


def _votes(scores: Vectors) -> Vectors:
    """Shares of at most 1 for each link, which go mostly to the best. Without evidence a link has next to none."""
    best = scores.max(axis=1, keepdims=True)
    odds = np.exp((scores - best) / _SPREAD)
    sureness = np.maximum(best, 0) / (np.maximum(best, 0) + _SPREAD)
    votes: Vectors = odds / odds.sum(axis=1, keepdims=True) * sureness
    return votes
