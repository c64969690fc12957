"""Words that the rule did not give, learned from the links that it did sort."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from heapq import nsmallest
from math import log
from typing import NamedTuple
from zlib import crc32

from webant.sitewide.catalogue.lexicon import Scores, strongest

_ROUNDS = 4
_MOST_VOTERS = 10_000
_UNSURE = 0.03
"""With this much evidence, a link has half a vote."""
_SURE = 0.3
"""A link with this much evidence keeps its first vote."""
_ENOUGH_VOTES, _ENOUGH_LIFT = 2.5, 0.2
"""What one clue needs to sort a link that has no other evidence."""
_BEGINNING = 0.4
"""What a word's first letters count for, where a word counts 1."""
_FIRST_LETTERS = 3
_BALANCE = 0.3
_KEPT = 8


class _Lesson(NamedTuple):
    """What the links with one clue voted for."""

    worth: float
    surplus: Scores
    """The votes beyond those that chance would give."""
    agreed: Scores
    """The part of it that is enough without other evidence."""


class Learned:
    """Each link votes with its words for the categories that it has evidence for, and does not hear its own vote.

    A doubtful link votes again on what was learned, so words that only occur beside learned words are learned too.
    On a large site, a sample that depends only on the URLs votes.
    """

    def __init__(self, words: Mapping[str, tuple[str, ...]], evidence: Mapping[str, Scores]) -> None:
        self._words, self._evidence = words, evidence
        voters = voters_among(words)
        counts = Counter(clue for url in voters for clue in _clues(words[url]))
        self._counts = {clue: count for clue, count in counts.items() if count > 1}
        self._learn({url: _vote(evidence[url], {}) for url in voters})
        doubtful = [url for url in voters if max(evidence[url].values(), default=0) < _SURE]
        for _ in range(_ROUNDS - 1):
            self._learn(self._votes | {url: _vote(evidence[url], self.fit(url)) for url in doubtful})

    def _learn(self, votes: dict[str, Scores]) -> None:
        tallies: defaultdict[str, Scores] = defaultdict(dict)
        chance: Scores = defaultdict(float)
        for url, vote in votes.items():
            own = [tallies[clue] for clue in _clues(self._words[url]) if clue in self._counts]
            for place, share in vote.items():
                chance[place] += share / len(votes)
                for tally in own:
                    tally[place] = tally.get(place, 0) + share
        self._votes = votes
        # Else a category that is large already would draw in ever more.
        self._scale = {place: (share * len(chance) + 0.3) ** -_BALANCE for place, share in chance.items()}
        self._lessons: dict[str, _Lesson] = {}
        while tallies:
            clue, tally = tallies.popitem()
            count = self._counts[clue]
            beyond = ((place, one - (count - 1) * chance[place]) for place, one in strongest(tally, _KEPT).items())
            surplus = {place: one for place, one in beyond if one > 0}
            agreed = {p: one for p, one in surplus.items() if tally[p] > _ENOUGH_VOTES and one > _ENOUGH_LIFT * count}
            rarity = log(len(votes) / (count - 1)) / log(len(votes))
            self._lessons[clue] = _Lesson(rarity**0.5 / count, surplus, agreed)

    def fit(self, url: str) -> Scores:
        """How much more often than by chance the other links with this one's clues went to each category.

        A link with no other evidence needs a clue on which several of them agree.
        """
        own = self._votes.get(url, {})
        sums: Scores = {}
        has_evidence = any(score > 0 for score in self._evidence[url].values())
        for clue, weight in _clues(self._words[url]).items():
            if lesson := self._lessons.get(clue):
                worth = weight * lesson.worth
                for place, surplus in (lesson.surplus if has_evidence else lesson.agreed).items():
                    lift = surplus - own[place] if place in own else surplus
                    if lift > 0:
                        sums[place] = sums.get(place, 0.0) + lift * worth
        length = (1.5 * len(self._words[url])) ** 0.5
        return strongest({place: total * self._scale[place] / length for place, total in sums.items()})


def voters_among(urls: Iterable[str]) -> list[str]:
    return nsmallest(_MOST_VOTERS, urls, key=lambda url: (crc32(url.encode()), url))


def _clues(words: tuple[str, ...]) -> dict[str, float]:
    """With their weights. First letters join names of one family, and forms that the stemmer keeps apart."""
    beginnings = {f"{word[:_FIRST_LETTERS]}-": _BEGINNING for word in words if len(word) >= _FIRST_LETTERS}
    return dict.fromkeys(words, 1.0) | beginnings


def _vote(evidence: Scores, learned: Scores) -> Scores:
    """Shares of at most 1, which go mostly to the best."""
    scores = evidence | {place: score + evidence.get(place, 0) for place, score in learned.items()}
    sharpened = {place: score**2 for place, score in strongest(scores, 3).items() if score > 0}
    total = sum(sharpened.values()) + _UNSURE**2
    return {place: one / total for place, one in sharpened.items()}
