"""Text as the tokens that are indexed and asked for. The databases see only these, so they agree on what a word is.

A token is a word without case, accents or English ending, or one character of a script that is written without spaces.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple
from zlib import crc32

import regex
from Stemmer import Stemmer

GAP = "|"
"""The token that keeps a phrase from running on: between two headings, or for punctuation in Chinese."""
UNSPACED = (
    r"[[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&[\p{L}\p{N}\p{M}]]"
    r"\p{Emoji_Presentation}\u2600-\u27bf]"
)
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_LONGEST = 48
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
# Accents, Hebrew and Arabic vowel points, and what is invisible. Marks of kana and Indic scripts stay.
_IGNORED = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0640\xad\u200c\u200d\u2060\ufe00-\ufe0f]"
_CHANGED = f"{_IGNORED}|[{''.join(_PLAIN)}]"


class Span(NamedTuple):
    token: str
    start: int
    end: int


@cache
def _token_or_gap() -> regex.Pattern[str]:
    """Its group is empty for a gap."""
    token = rf"{UNSPACED}|[a-z](?:\+\+|#)(?![a-z+#])|{LETTER}+"
    return regex.compile(rf"({token})|(?<={UNSPACED})[\p{{P}}|]|[\p{{P}}|](?={UNSPACED})", regex.V1)


def folded(text: str) -> str:
    """Without case, accents, ligatures or full-width forms."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return unicodedata.normalize("NFC", re.sub(_CHANGED, lambda found: _PLAIN.get(found[0], ""), apart))


@lru_cache(100_000)
def _token(word: str) -> str:
    if len(word) > _LONGEST:
        return f"{word[:_LONGEST]}{crc32(word.encode()):x}"
    if len(word) > 3 and word.isascii() and word.isalpha():
        # A stemmer may not be shared between threads.
        return str(Stemmer("english", 0).stemWord(word))
    return word or GAP


def _tokens(run: str) -> str:
    plain = folded(run)
    if plain.isascii() and (word := plain.strip(".,;:()[]'\"")).isalnum():
        return _token(word)
    return " ".join([word if len(word) == 1 else _token(word) for word in _token_or_gap().findall(plain)])


_remembered = lru_cache(200_000)(_tokens)
_folded_letter = lru_cache(20_000)(folded)


def tokens_of(text: str) -> str:
    """With a space between them."""
    runs = text.split()
    # A run of Chinese may be a whole paragraph, which is not worth its room in the cache.
    is_spaced = len(text) < 16 * len(runs)
    tokens = " ".join(filter(None, map(_remembered if is_spaced else _tokens, runs)))
    return re.sub(r"\|(?: \|)+", GAP, tokens).strip(f"{GAP} ")


def spans_of(text: str) -> list[Span]:
    """The tokens of a short text, with their places in it."""
    if text.isascii():
        return [Span(_token(found[0]), *found.span()) for found in _token_or_gap().finditer(text.lower())]
    letters = [(_folded_letter(found[0]), found.span()) for found in regex.finditer(r"\X", text)]
    places = [place for letter, place in letters for _ in letter]
    spans: list[Span] = []
    for found in _token_or_gap().finditer("".join([letter for letter, _ in letters])):
        if found[1] or (spans and spans[-1].token != GAP):
            spans.append(Span(_token(found[1] or ""), places[found.start()][0], places[found.end() - 1][1]))
    return spans


def with_gaps_at_breaks(text: str) -> str:
    """So that the end of one line of Chinese and the beginning of the next are not taken for a word."""
    return text if text.isascii() else regex.sub(rf"\n(?<={UNSPACED}\n)(?={UNSPACED})", GAP, text, flags=regex.V1)
