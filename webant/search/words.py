"""Text as the tokens that are indexed and asked for. The databases see only these, so they agree on what a word is.

A token is a word without case, accents or English ending, or one character of a script that is written without spaces.
"""

import unicodedata
from collections.abc import Iterator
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


class Span(NamedTuple):
    token: str
    start: int
    end: int


@cache
def _patterns() -> tuple[regex.Pattern[str], regex.Pattern[str], regex.Pattern[str]]:
    """For a token, for a token or a gap, and for what folding changes beyond Unicode's own tables."""
    token = rf"{UNSPACED}|[a-z](?:\+\+|#)(?![a-z+#])|{LETTER}+"
    gap = rf"(?<={UNSPACED})[\p{{P}}|]|[\p{{P}}|](?={UNSPACED})"
    changed = f"{_IGNORED}|[{''.join(_PLAIN)}]"
    return regex.compile(token, regex.V1), regex.compile(f"({token})|{gap}", regex.V1), regex.compile(changed)


def folded(text: str) -> str:
    """Without case, accents, ligatures or full-width forms."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return unicodedata.normalize("NFC", _patterns()[2].sub(lambda found: _PLAIN.get(found[0], ""), apart))


@lru_cache(100_000)
def _token(word: str) -> str:
    if len(word) > _LONGEST:
        return f"{word[:_LONGEST]}{crc32(word.encode()):x}"
    if len(word) > 3 and word.isascii() and word.isalpha():
        # A stemmer may not be shared between threads.
        return str(Stemmer("english", 0).stemWord(word))
    return word or GAP


def _tokens(run: str) -> str:
    return " ".join([word if len(word) == 1 else _token(word) for word in _patterns()[1].findall(folded(run))])


_remembered = lru_cache(100_000)(_tokens)


def tokens_of(text: str) -> str:
    """With a space between them."""
    runs = [_remembered(run) if len(run) < _LONGEST else _tokens(run) for run in text.split()]
    return " ".join(filter(None, runs)).replace(f"{GAP} {GAP}", GAP).strip(f"{GAP} ")


def spans_of(text: str) -> Iterator[Span]:
    """The tokens of a short text, gaps aside, with their places in it."""
    if text.isascii():
        return (Span(_token(found[0]), *found.span()) for found in _patterns()[0].finditer(text.lower()))
    letters = [(_folded_letter(found[0]), found.span()) for found in regex.finditer(r"\X", text)]
    places = [place for letter, place in letters for _ in letter]
    found = _patterns()[0].finditer("".join([letter for letter, _ in letters]))
    return (Span(_token(one[0]), places[one.start()][0], places[one.end() - 1][1]) for one in found)


_folded_letter = lru_cache(20_000)(folded)
