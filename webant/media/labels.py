"""The short texts that describe a file, which old programs wrote in the encoding of their computer."""

import codecs
import re

from w3lib.encoding import resolve_encoding

from webant.errors import Unreadable
from webant.reasons import Reason

_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_ACCENTED = "À-ÖØ-öø-ÿŠšŒœŽžŸŁłıﬁﬂ"
_WORD = re.compile(r"(?:[A-Za-z]|[^\0-\x7f\xa0])+")
_WESTERN_WORD = re.compile(
    f"[«»“„‘‚]?[¡¿…]?[A-Za-z{_ACCENTED}]+(?:[’‘´·–—…×°\xad][A-Za-z{_ACCENTED}]+)*[’´…®™©°ºª²³¹]?[«»“”‘]?"
    r"|[^\0-\x7f]|°[CF]|[´’°µ–—©][A-Za-z]{2,}|[´’][ns]|µ[gms]|[…’][”»]"
)
_UNLIKE_A_WORD = re.compile(f"[{_ACCENTED}]{{4}}|[a-zà-öø-ÿ][À-ÖØ-Þ][^a-z]|[à-öø-ÿ][À-ÖØ-Þ]|[A-Za-z][À-ÖØ-Þ][à-öø-ÿ]$")
_WITHOUT_ASCII = re.compile("[Þþ][áúóæý]ð?|[Ççÿ]à|[Öö]ö|[áæ]ð")
_WESTERN_CLUE = re.compile(r"[A-Z]{2}|[a-z]|[À-Þ][A-Z][À-Þ]\b|\d ?°|N°|© ?\d")
"""What outweighs the rule's encoding, in text that reads well either way."""
_SPLIT_CHARACTER = re.compile(r"[¡-\xad¯-º¼-¿][@\[-`{-~]")
"""The second byte of a Big5 character may be ASCII punctuation."""
_ALPHABETS = [f"cp{number}" for number in range(1250, 1259)]
_ID3V1_FIELD = 30


def printable(text: str) -> str:
    """Without NUL, other controls and lone surrogates. Tabs and line ends stay."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def language_of(tag: str) -> str | None:
    """A language tag such as en-US, with eng as en. None for what names no language."""
    from babel.core import get_global

    found = re.fullmatch(r"([A-Za-z]{2,3})((?:-[A-Za-z\d]{2,8})*)", tag.strip().replace("_", "-"))
    if not found or (code := found[1].lower()) in ("und", "xxx", "zxx", "mul", "mis"):
        return None
    if len(code) == 3:
        code = get_global("language_aliases").get(code, code).partition("_")[0]
    return code + found[2]


def decoded(raw: bytes, western: str, encoding: str | None) -> str:
    """The text of bytes that claim a Western encoding, in which they read as `western`.

    UTF-8 is known by itself. The rule's `encoding` is used unless they are plainly Western text. What is plainly
    neither is Unreadable. An ID3v1 field may end in the middle of a character, which is dropped.
    """
    if raw.isascii():
        return western
    codec = resolve_encoding(encoding or "")
    local = _strictly(raw, codec) if codec and not codec.startswith("utf") else None
    if (unicode := _strictly(raw, "utf-8")) and not unicode.isascii() and _is_meant(unicode, local):
        return unicode
    # One Latin alphabet cannot be told from another, so there the rule is believed.
    if local and codec and re.search("[à-ž]", b"\xe1\xe4\xf6".decode(codec, "ignore")):
        return local
    if _is_western(western) and (not local or _WESTERN_CLUE.search(western)):
        return western
    if local:
        return local
    if encoding:
        raise Unreadable(Reason("media.wrong_encoding", encoding=encoding))
    raise Unreadable(Reason("media.local_encoding"))


def _strictly(raw: bytes, codec: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(codec)().decode(raw, final=len(raw) != _ID3V1_FIELD)
    except (UnicodeError, LookupError):
        return None


def _is_meant(unicode: str, local: str | None) -> bool:
    """A few Chinese characters in GBK can be valid UTF-8 by chance, but then spell no word of any alphabet."""
    if max(unicode) >= "\u0800":
        return True
    if local and len(unicode) < 3 and not re.search("[A-Za-z]", unicode):
        return False
    if re.search("[A-Za-z][À-ɏ\u0300-\u036f]|[À-ɏ][a-z]", unicode) or len(unicode) > 8:
        return True
    return any(unicode.encode(alphabet, "replace").decode(alphabet) == unicode for alphabet in _ALPHABETS)


def _is_western(text: str) -> bool:
    """Other scripts read as Latin-1 give signs inside words, and words made of accents alone."""
    for word in _WORD.findall(text):
        if word.isascii():
            continue
        if "\ufffd" in word or not _WESTERN_WORD.fullmatch(word) or _UNLIKE_A_WORD.search(word):
            return False
        if len(word) > 1 and not re.search("[A-Za-z]|…", word) and not _WITHOUT_ASCII.fullmatch(word):
            return False
    return not _SPLIT_CHARACTER.search(text)
