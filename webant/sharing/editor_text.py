"""Between a rule's file and the text in a browser, which has no encoding and one kind of line end."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from w3lib.encoding import read_bom

from webant.language.markup import encoding_and_text

_MOST_COMPARED = 3000
_LINE_END = re.compile(r"\r\n?|\n")
_DECLARED = re.compile(r"\s*<\?xml[^>]*encoding[^>]*>")
_PARTS = re.compile(r"<!--.*?(?:-->|\Z)|(?P<cdata><!\[CDATA\[.*?(?:]]>|\Z))|[^\0-\x7f]", re.DOTALL)


class _Line(NamedTuple):
    text: str
    data: bytes | None
    """None unless it is in the file already."""
    end: str


def text_in(source: bytes) -> str:
    """As a text area holds it. What cannot be read is U+FFFD."""
    return _LINE_END.sub("\n", encoding_and_text(source)[1]).replace("\0", "\ufffd")


def retyped(source: bytes, text: str) -> bytes:
    """The file with this text. A line that is unchanged keeps its bytes, and an edited one its end and encoding.

    A character that the encoding lacks becomes a reference. Only if the file would then read as other text, or now
    declares another encoding, is all of it written anew: in the declared encoding, or else in UTF-8.
    """
    text = _LINE_END.sub("\n", text)
    if text == text_in(source):
        return source
    encoding, mark = encoding_and_text(source)[0], read_bom(source)[1] or b""
    old = list(_lines(source, mark, encoding))
    # A line in the file may hold what Python cannot write, such as the euro sign in the GBK of Windows.
    known, typed = {line.text for line in old}, text.split("\n")
    pairs = zip(typed, _held(text, encoding).split("\n"), strict=True)
    texts = [line if line in known else held for line, held in pairs]
    kept = mark + b"".join(
        (line.text.encode(encoding, "replace") if line.data is None else line.data) + line.end.encode(encoding)
        for line in _paired(old, texts)
    )
    if text_in(kept) == "\n".join(texts) and _declared(text) in (encoding, _declared(text_in(source))):
        return kept
    ended = "".join(line.text + line.end for line in _paired(old, typed))
    encoding = _declared(text)
    anew = _held(ended, encoding).encode(encoding, "replace")
    return anew if text_in(anew) == _held(text, encoding) else ended.encode("utf-8-sig")


def _declared(text: str) -> str:
    declaration = _DECLARED.match(text)
    return encoding_and_text(declaration[0].encode())[0] if declaration else "utf-8"


def _held(text: str, encoding: str) -> str:
    """With references for what the encoding lacks. CDATA reads none, and so is left for each."""
    unsure = {one for one in set(text) if not one.isascii()}
    lacking = {one for one in unsure if one.encode(encoding, "replace").decode(encoding, "replace") != one}
    plain = {ord(one): f"&#{ord(one)};" for one in lacking}
    outside = {code: f"]]>{reference}<![CDATA[" for code, reference in plain.items()}
    return _PARTS.sub(lambda part: part[0].translate(outside if part["cdata"] else plain), text) if lacking else text


def _lines(source: bytes, mark: bytes, encoding: str) -> Iterator[_Line]:
    width = len("\n".encode(encoding))
    ends = {end.encode(encoding): end for end in ("\r\n", "\r", "\n")}
    # In UTF-16, the bytes of a line end may also be the halves of two letters.
    pattern = re.compile(rb"((?:.{%d})*?)(%s|.{,%d}\Z)" % (width, b"|".join(ends), width - 1), re.DOTALL)
    for text, found in zip(text_in(source).split("\n"), pattern.finditer(source, len(mark)), strict=False):
        yield _Line(text, found[1], ends.get(found[2], ""))


def _paired(old: list[_Line], texts: list[str]) -> list[_Line]:
    """A new line ends as the line above it does."""
    known = {line.text: line.data for line in old}
    places = dict(_places([line.text for line in old], texts))
    end, lines = old[0].end or "\n", list[_Line]()
    for number, text in enumerate(texts):
        was = old[places[number]] if number in places else None
        end = (was and was.end) or end
        # Else the two would read as one line end.
        if end == "\n" and not text and lines and lines[-1].end == "\r":
            end = "\r\n"
        data = was.data if was and was.text == text else known.get(text)
        lines.append(_Line(text, data, end if number < len(texts) - 1 else ""))
    return lines


def _places(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The numbers of new lines, and of the old ones that they are or replace."""
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    tail = next((at for at in range(most - head) if old[~at] != new[~at]), most - head)
    yield from ((at, at) for at in range(head))
    yield from ((len(new) + ~at, len(old) + ~at) for at in range(tail))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = [(0, len(old), 0, len(new))]
    if len(old) + len(new) <= 2 * _MOST_COMPARED:
        blocks = [one[1:] for one in SequenceMatcher(None, old, new).get_opcodes()]
    for start, stop, new_start, new_stop in blocks:
        yield from zip(range(head + new_start, head + new_stop), range(head + start, head + stop), strict=False)
