"""Makes plain text of what a PDF's page shows, and finds the URLs in it."""

import re
import unicodedata
from collections.abc import Iterator

from webant.media.labels import printable
from webant.media.pages import BREAK

_SHAPES = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+")
"""Ligatures, the joined forms of Arabic, and the radicals that fonts give for the Chinese characters like them."""
_SOFT = re.compile("\xad[ ]*\n?")
_URL = re.compile(r"(?:https?|ftps?)://[\w\[][!#-;=?-\[\]_a-z~]*", re.ASCII)
_REACH = 200


def plain(shown: str) -> str:
    """Lines end in a line feed alone, and words that were divided at the end of one are whole."""
    text = _SOFT.sub("", shown.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n"))
    text = _SHAPES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if BREAK in text:
        text = _rejoined(text)
    return "\n".join(line.strip() for line in printable(text).split("\n")).strip()


def _rejoined(text: str) -> str:
    """The hyphen stays in a URL, by a capital or a figure, and in a word that the page also has with one."""
    first, *parts = text.split(BREAK)
    compounds = set(re.findall(r"\b(?=(\w+-\w+))", text.lower()))
    pieces, before = [first], first[-_REACH:]
    for part in parts:
        word = "" if before[-1:].isspace() else "".join(before.rsplit(None, 1)[-1:])
        left, right = re.split(r"\W", word)[-1], re.split(r"\W", part[:_REACH])[0]
        divided = left.isalpha() and right.isalpha() and (right[0].islower() or (left + right).isupper())
        kept = not divided or "/" in word or f"{left}-{right}".lower() in compounds
        pieces.append("-" + part if kept else part)
        before = (before + pieces[-1])[-_REACH:]
    return "".join(pieces)


def urls_in(text: str, linked: list[str]) -> Iterator[str]:
    """Leaves out those that are seen to go on: in the next line, in another script, or in one of the page's links."""
    for found in _URL.finditer(text):
        url, after = found[0].rstrip(".,;:!?'"), text[found.end() : found.end() + 1]
        for opening, closing in ("()", "[]"):
            if url.endswith(closing) and url.count(closing) > url.count(opening):
                url = url[:-1].rstrip(".,;:!?'")
        goes_on = (after == "\n" and url[-1] in "-_=&%") or (after.isalpha() and found[0][-1] in "/=-_")
        if not goes_on and re.search(r"//.*[.:]|//localhost", url) and not any(one.startswith(url) for one in linked):
            yield url
