"""Whether a page has been read in the wrong encoding, and which one would read it."""

import codecs
import re

from w3lib.encoding import html_to_unicode

from webant.extraction.documents import Document
from webant.reasons import Reason

_LONGEST = 200_000
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
# The guess is sound for so many words of another script, but not for a few accents.
_WORD, _LEAST_WORDS = re.compile(r"[^\0-\x7f]{4}"), 10
_NAMES = {"gb18030": "gbk", "big5hkscs": "big5", "cp932": "shift_jis", "cp949": "euc-kr"}


def garbling(document: Document) -> Reason | None:
    """A note that names the encoding which a browser would guess from the bytes, if that reads them better."""
    text = document.text
    if text.isascii() or document.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    own = document.body.count("\ufffd".encode())
    faults = text.count("\ufffd") - own
    if faults <= 0 and document.encoding.startswith("utf"):
        return None
    # Without its tags and ASCII lines, nothing in it declares an encoding.
    parts = (part for part in re.split(rb"[<>\n]", document.body) if not part.isascii())
    body = b"\n".join(parts)[:_LONGEST]
    encoding, guessed = html_to_unicode(None, body.rpartition(b"\n")[0] if len(body) == _LONGEST else body)
    is_garbled = faults > 0 or encoding == "utf-8" or len(_WORD.findall(text[:_LONGEST])) >= _LEAST_WORDS
    # A few damaged bytes do not make a page that is otherwise sound one of another encoding.
    is_mostly_sound = document.encoding == "utf-8" and 10 * faults < len(_NOT_ASCII.findall(text))
    is_better = guessed.count("\ufffd") < max(faults, 1) and not is_mostly_sound
    if is_garbled and is_better and encoding != document.encoding:
        return Reason("suggest.garbled", encoding=document.encoding, better=_NAMES.get(encoding, encoding))
    return Reason("suggest.damaged_text", encoding=document.encoding) if faults > 0 else None
