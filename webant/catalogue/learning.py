"""Words that the rule did not give, learned from the links that it did sort."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

from webant.catalogue.lexicon import Scores, strongest

_UNSURE = 0.05
"""With this much evidence, a link has half a vote."""
_ENOUGH_VOTES, _ENOUGH_LIFT = 2.5, 0.3
"""What one word needs to sort a link that has no other evidence."""
_KEPT = 8


class Learned:
    """Each link votes with its words for the categories that it has evidence for. No link hears its own vote."""

    def __init__(self, links: Sequence[tuple[tuple[str, ...], Scores]], counts: Counter[str]) -> None:
        self._counts, self._links = counts, len(links)
        votes: defaultdict[str, Scores] = defaultdict(dict)
        self._chance: Scores = defaultdict(float)
        for words, evidence in links:
            for place, share in _vote(evidence).items():
                self._chance[place] += share / len(links)
                for word in words:
                    if counts[word] > 1:
                        votes[word][place] = votes[word].get(place, 0) + share
        self._votes = {word: strongest(one, _KEPT) for word, one in votes.items()}

    def fit(self, words: tuple[str, ...], evidence: Scores) -> Scores:
        """How much more often than by chance the other links with these words went to each category.

        A link with no other evidence needs a word on which several of them agree.
        """
        own, sums = _vote(evidence), defaultdict[int, float](float)
        for word in filter(self._votes.__contains__, words):
            others = self._counts[word] - 1
            worth = log(self._links / others) / log(self._links) / len(words) ** 0.5
            for place, votes in self._votes[word].items():
                lift = (votes - own.get(place, 0) - others * self._chance[place]) / (others + 1)
                if lift > 0 and (own or (votes > _ENOUGH_VOTES and lift > _ENOUGH_LIFT)):
                    sums[place] += lift * worth
        # Else a category that is large already would draw in ever more.
        count = len(self._chance)
        return strongest({place: total / (self._chance[place] * count + 0.3) ** 0.5 for place, total in sums.items()})


def _vote(evidence: Scores) -> Scores:
    """Shares of at most 1, which go mostly to the best."""
    sharpened = {place: score**2 for place, score in strongest(evidence, 3).items() if score > 0}
    total = sum(sharpened.values()) + _UNSURE**2
    return {place: one / total for place, one in sharpened.items()}
