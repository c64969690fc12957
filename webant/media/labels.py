"""The short texts that describe a file, which old programs wrote in the encoding of their computer."""

import codecs
import re
from contextlib import suppress

from w3lib.encoding import html_encoding, resolve_encoding

from webant.errors import Unreadable
from webant.reasons import Reason

_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_LATIN = ("cp1252", "cp1250", "cp1254", "cp1257", "cp1258", "iso8859-2", "iso8859-4", "iso8859-13")
"""What the detector may call a few Western words."""
_ACCENT_IN_A_WORD = re.compile(rb"[A-Za-z][\x80-\xff]{1,2}[a-z]|(?<![\x80-\xff])[\x80-\xff][a-z]{2}")
"""As in Björk, whose ö and r would also pass for one character of GBK."""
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

    UTF-8 comes first, then the rule's `encoding`, then Western text. Anything else is Unreadable, since a few words
    are too little to tell one local encoding from another. An ID3v1 field may end in the middle of a character.
    """
    if raw.isascii():
        return western
    is_whole = len(raw) != _ID3V1_FIELD
    # Without the space, a last é would pass for the start of a character in UTF-8.
    found = html_encoding(None, raw + b" " * is_whole)
    codec = found if found == "utf-8" else resolve_encoding(encoding or "")
    is_western = found in _LATIN and codec not in _LATIN and _ACCENT_IN_A_WORD.search(raw)
    if codec and not (codec.startswith("utf-16") or is_western):
        with suppress(UnicodeError, LookupError):
            return codecs.getincrementaldecoder(codec)().decode(raw, final=is_whole)
    if found in _LATIN:
        return western
    raise Unreadable(Reason("media.wrong_encoding", encoding=encoding) if encoding else Reason("media.local_encoding"))
