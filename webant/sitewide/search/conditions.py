"""What is asked of a full-text engine, in no engine's syntax."""

from typing import NamedTuple, TypeAlias

from webant.sitewide.search.documents import pairs_of
from webant.values.search_tokens import GAP

Phrase: TypeAlias = tuple[str, ...]
"""Tokens in a row, or one mark."""


class Condition(NamedTuple):
    needed: tuple[tuple[Phrase, ...], ...]
    """A document has at least one phrase of each group."""
    unwanted: tuple[Phrase, ...] = ()

    def and_all(self, *marks: str) -> "Condition":
        return self._replace(needed=(*(((mark,),) for mark in marks), *self.needed))

    def and_any(self, *phrases: Phrase) -> "Condition":
        return self._replace(needed=(phrases, *self.needed))


def terms_of(phrase: Phrase) -> list[str]:
    """The fewest terms that every document with this phrase is filed under."""
    pairs = pairs_of(phrase)
    paired = {GAP, *(token for pair in pairs for token in pair.split("_"))}
    return list(dict.fromkeys([*pairs, *(token for token in phrase if token not in paired)]))


def is_one_term(phrase: Phrase) -> bool:
    """Whether its term alone says that a document has it."""
    return len(phrase) == 1 or (len(phrase) == 2 and bool(pairs_of(phrase)))


def spelled(phrase: Phrase) -> str:
    """As it stands in a body."""
    return f" {' '.join(phrase)} "
