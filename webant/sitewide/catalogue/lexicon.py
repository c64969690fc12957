"""How well a text fits each category, by the names and words that the rule gives them."""

import re
from collections import Counter
from functools import lru_cache
from math import hypot, log
from operator import itemgetter

from webant.language.model import Category
from webant.language.sitewide import category_paths
from webant.sitewide.catalogue.terms import compounds, is_unspaced, terms_of, terms_of_description

Scores = dict[int, float]
"""By a category's place in the rule."""

_PART = 0.3
"""What a word counts for that only begins or ends like one of the category's, where the word itself counts 1."""
_COMPOUND = 0.7
"""What a word counts for that one side writes as one, and the other as two."""
_WHOLE_NAME = 1.0
"""Added for a text that is the category's name and no more."""
_FADING = 0.1
"""The tenth word of a text counts a half."""
_COMMONEST = 0.1
"""What is left of a term that all links have."""
_LITTLE_PULL = 5.0
"""Keeps the chance matches of a small site from lowering a category."""
_SHORTEST_PART = 5
_MOST_CATEGORIES = 60
"""For one term. This keeps the time for a link from growing with the number of categories."""
_KEPT = 8
_OF_DIRECTORIES = """links directory catalogue index list category home page site website web resources
    链接 友情 导航 网址 大全 目录 分类"""
_SEPARATOR = re.compile(r"[,;|\n，、；]|(?<=[^\0-\u2e7f])\s+(?=[^\0-\u2e7f])")
_SENTENCE = re.compile(r"[.!?](?:\s|$)|[。！？]")


def strongest(scores: Scores, count: int = _KEPT) -> Scores:
    return scores if len(scores) <= count else dict(sorted(scores.items(), key=itemgetter(1), reverse=True)[:count])


class Lexicon:
    """`counts` says how many of the site's `links` have each term. One that many have counts for less."""

    def __init__(self, categories: tuple[Category, ...], counts: Counter[str], links: int) -> None:
        listed = list(category_paths(categories))
        self.paths = [path for path, _ in listed]
        places = {category: place for place, (_, category) in enumerate(listed)}
        self.parents = {places[child]: place for category, place in places.items() for child in category.children}
        self._of_directories = terms_of(_OF_DIRECTORIES)
        self._names: dict[frozenset[str], list[int]] = {}
        for category, place in places.items():
            self._names.setdefault(frozenset(terms_of(category.name)), []).append(place)
        self._postings = self._index([_described(category) for category in places])
        self._discount(counts, links)
        self._characters = frozenset(term for term in self._postings if len(term) == 1 and is_unspaced(term))
        self._beginnings: dict[str, list[str]] = {}
        written = set(re.findall(r"\w+", " ".join(f"{one.name} {one.words}" for one in places).casefold()))
        for term in self._postings:
            # A short stem begins too many other words: that of "species" begins "specific".
            if len(term) >= _SHORTEST_PART + (term not in written):
                self._beginnings.setdefault(term[:_SHORTEST_PART], []).append(term)
        self._relatives = lru_cache(maxsize=100_000)(self._find_relatives)

    def _index(self, described: list[dict[str, float]]) -> dict[str, Scores]:
        postings: dict[str, Scores] = {}
        for place, weights in enumerate(described):
            # "Science" says nothing for "Computer science" that it does not say for the parent.
            above = {term for one in self.ancestors(place) for term in described[one]}
            for term in [term for term in weights if term not in above] or weights:
                postings.setdefault(term, {})[place] = weights[term]
        return {term: strongest(weights, _MOST_CATEGORIES) for term, weights in postings.items()}

    def _discount(self, counts: Counter[str], links: int) -> None:
        """Lower the terms that many links or categories have, and the categories that many links fit a little."""
        pull = [_LITTLE_PULL] * len(self.paths)
        for term, weights in self._postings.items():
            rarity = log((links + 200) / (counts[term] + 2)) / log((links + 200) / 2)
            ownness = log((len(pull) + 1) / len(weights)) / log(len(pull) + 1)
            for place in weights:
                weights[place] *= max(rarity**2, _COMMONEST) * ownness**0.5
                pull[place] += weights[place] * counts[term]
        usual = sum(pull) / len(pull)
        for weights in self._postings.values():
            for place in weights:
                weights[place] *= (2 * usual / (pull[place] + usual)) ** 0.3

    def ancestors(self, place: int) -> list[int]:
        """Nearest first."""
        found = []
        while place in self.parents:
            found.append(place := self.parents[place])
        return found

    def _find_relatives(self, word: str) -> list[str]:
        """The terms that begin or end a word, or that it begins: physik for Quantenphysik, photograph for photo."""
        found = [
            term
            for term in self._beginnings.get(word[:_SHORTEST_PART], ())[:_MOST_CATEGORIES]
            if word.startswith(term) or term.startswith(word)
        ]
        ends = (word[start:] for start in range(3, min(len(word), 40) - _SHORTEST_PART))
        return [term for term in (*found, *ends) if term in self._postings]

    def fit(self, text: str, is_above: bool = False) -> Scores:
        """From 0 to 1 for the categories that fit best, and nothing for the others.

        In a text above links, such as "Physics links", the words for a directory itself tell nothing.
        """
        words = terms_of(text, _FADING) if is_above else terms_of_description(text, _FADING)
        if is_above and frozenset(words) not in self._names:
            words = {word: weight for word, weight in words.items() if word not in self._of_directories}
        found = {
            term: _PART * words[word] for word in words if len(word) >= _SHORTEST_PART for term in self._relatives(word)
        }
        for term, parts in compounds(text):
            if term in self._postings and (weight := max((words.get(part, 0) for part in parts), default=1)):
                found[term] = _COMPOUND * weight
        found |= {term: words[term] for term in words if term in self._postings}
        found |= dict.fromkeys(sorted(self._characters.intersection(text)), 1.0)
        sums: Scores = dict.fromkeys(self._names.get(frozenset(words), ()) if words else (), _WHOLE_NAME)
        for term, fullness in found.items():
            for place, weight in self._postings[term].items():
                sums[place] = sums.get(place, 0) + weight * fullness
        half = max(len(words), 1) ** 0.25
        return {place: total / (total + half) for place, total in strongest(sums).items()}


def _described(category: Category) -> dict[str, float]:
    name = _spread(category.name)
    if _SENTENCE.search(category.words):
        told = terms_of(category.words, _FADING)
    else:
        told = {}
        for keyword in _SEPARATOR.split(category.words):
            told |= {term: max(weight, told.get(term, 0)) for term, weight in _spread(keyword).items()}
    joined = {term: _COMPOUND for term, _ in compounds(f"{category.name}, {category.words}", "-")}
    return joined | name | {term: hypot(weight, name.get(term, 0)) for term, weight in told.items()}


def _spread(phrase: str) -> dict[str, float]:
    """The more words it has, the less each of them tells."""
    terms = terms_of(phrase)
    return {term: weight / max(terms.values()) / len(terms) ** 0.1 for term, weight in terms.items()}
