"""Reads what a user has typed. No text is an error."""

from itertools import pairwise
from typing import NamedTuple

import regex

from webant.sitewide.search.conditions import Phrase
from webant.values.search_tokens import LETTER, UNSPACED, folded, tokens_of

MOST_LETTERS = 1000
MOST_TERMS = 16
_LONGEST_WORD = 4
"""Of Chinese, as far as can be told without a dictionary."""


class Term(NamedTuple):
    phrase: Phrase
    typed: str
    is_quoted: bool = False

    def loosened(self) -> list["Term"]:
        """A sentence without spaces as its pairs of characters, and any other term as it is."""
        if self.is_quoted or len(self.phrase) <= _LONGEST_WORD or not regex.match(UNSPACED, self.typed, regex.V1):
            return [self]
        return [Term(pair, "".join(pair)) for pair in pairwise(self.phrase)]


class Query(NamedTuple):
    terms: tuple[Term, ...]
    unwanted: tuple[Phrase, ...]
    typed: str
    """Without quotes and exclusions."""


def read_query(text: str) -> Query:
    """Words that are joined by _ . - ' or :: are a phrase, and so is a run of Chinese. A quote may stay open."""
    text = text[:MOST_LETTERS].encode(errors="replace").decode()
    part = r'((?<!\S)[-－](?![-－]))?(?:["“”„＂「『]([^"“”＂」』]*)["“”＂」』]?|([^\s"“”„＂「『]+))'
    word = rf"{UNSPACED}+|{LETTER}+(?:\+\+|#)?(?:(?:[-.'’@]|_+|::){LETTER}+)*"
    terms: dict[Phrase, Term] = {}
    unwanted: list[Phrase] = []
    typed: list[str] = []
    for minus, quoted, bare in regex.findall(part, text):
        if minus:
            unwanted.append(tuple(tokens_of(quoted or bare).split()))
            continue
        typed.append(quoted or bare)
        for one in [quoted] if quoted else regex.findall(word, regex.sub(r"['’]s\b", "", folded(bare)), regex.V1):
            if (phrase := tuple(tokens_of(one).split())) and (quoted or phrase not in terms):
                terms[phrase] = Term(phrase, one, bool(quoted))
    return Query(tuple(terms.values())[:MOST_TERMS], tuple(filter(None, unwanted))[:MOST_TERMS], " ".join(typed))
