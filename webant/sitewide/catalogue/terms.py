"""Text as the terms that are compared: stems of words, and pairs of characters where there are no spaces."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from sys import intern

import regex
from Stemmer import Stemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1)([[{_UNSPACED}]--[的\p{{P}}]]+)|({_LETTER}+(?:-{_LETTER}+)*[+#]*)")
_HYPHENATED = 0.4
"""What is left of the parts of a word such as "long-term", which mostly qualifies the subject."""
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu}{2})(?=\p{Lu}\p{Ll}{2})")
_ACCENT = regex.compile(r"(?<=\p{Latin}|\p{Greek})\p{Mn}+")
_ASIDE = regex.compile(r"\([^()]*\)")
_END_OF_SUBJECT = regex.compile(r"[.;]\s|。|\s(?:by|for|from|in|on|that|to|using|which|with)\s")
_IN_ASIDE, _AFTER_SUBJECT = 0.4, 0.7
_NEIGHBOURS = regex.compile(r"\b([a-z]+)([ -])(?=([a-z]+)\b)")
_LISTED = """
    a about all also an and any are as at be been between both but by can do does e each etc for from g has have here
    how i if in including into is it its like many may more most no not of often on one only or other others our out
    over own s see so some such than that the their them there these they this those through to typically up us use
    used uses using usually via was we well were what when where which while who will with within without you your
    http https www com org html
    auf aus bei das dem der des die ein eine einer für im ist mit oder sind über und von zu zum zur
    au aux avec ce d dans de du en est et l la le les ou par pour qui sur un une
    al con da del di el il las los o os para per por que se sobre um uma una y het van voor een
    в для и из или к как на не о от по с что это
    以及 或者 关于 包括 各种 一个 一些 我们 这些 这个 可以 相关 有关 其他 提供 网站 官网 首页
"""
_FUNCTION_WORDS = frozenset(_LISTED.split())


@cache
def _stemmer(language: str) -> Stemmer:
    return Stemmer(language, 0)


@lru_cache(maxsize=100_000)
def _stems(word: str) -> tuple[str, ...]:
    """A word such as DokuWiki gives its parts too. A function word in capitals, such as IT, is a name."""
    lower = word.casefold()
    if lower.isdigit() or (lower in _FUNCTION_WORDS and not (word.isupper() and len(word) == 2)):
        return ()
    language = "russian" if "а" <= lower[0] <= "я" else "english"
    stem: str = _stemmer(language).stemWord(lower)
    parts = _HUMP.split(word)
    bare = stem if stem.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", stem))
    return (
        intern(bare),
        *(one for part in parts if len(parts) > 1 and len(part) > 2 - part.isupper() for one in _stems(part)[:1]),
    )


def terms_of(text: str, fading: float = 0) -> dict[str, float]:
    """Each with a weight of up to 1. A description begins with its subject, so with `fading` later words weigh less."""
    terms: dict[str, float] = {}
    place = 0.0
    for run, word in _TOKEN.findall(unicodedata.normalize("NFKC", text)):
        if not word:
            pairs = [one + other for one, other in pairwise(run)] or [run]
            found, weight, step = [pair for pair in pairs if pair not in _FUNCTION_WORDS], 1.0, 0.5
        elif "-" in word:
            found, weight, step = [stem for part in word.split("-") for stem in _stems(part)], _HYPHENATED, 0.5
        else:
            found, weight, step = list(_stems(word)), 1.0, 1.0
        for term in found:
            terms[term] = max(weight / min(1 + fading * place, 5), terms.get(term, 0))
            place += step
    return terms


def terms_of_description(text: str, fading: float) -> dict[str, float]:
    """In "A map for hikers (free)" the subject weighs most, what follows it less, and the aside least."""
    terms = terms_of(text, fading)
    plain = _ASIDE.sub(" ", unicodedata.normalize("NFKC", text))
    subject = _END_OF_SUBJECT.split(plain, maxsplit=1)[0]
    if subject == text:
        return terms
    told = terms if plain == text else terms_of(plain)
    shares = dict.fromkeys(told, _AFTER_SUBJECT) | dict.fromkeys(terms_of(subject), 1.0)
    return {term: weight * shares.get(term, _IN_ASIDE) for term, weight in terms.items()}


def compounds(text: str, separators: str = " -") -> Iterator[tuple[str, tuple[str, ...]]]:
    """For neighbours such as "e-mail" or "bird watching": their term when written as one word, and their own terms."""
    for first, between, second in _NEIGHBOURS.findall(text.casefold()):
        if between in separators and (between == "-" or _FUNCTION_WORDS.isdisjoint((first, second))):
            yield _stemmer("english").stemWord(first + second), _stems(first) + _stems(second)


def is_unspaced(term: str) -> bool:
    return bool((found := _TOKEN.match(term)) and found[1])
