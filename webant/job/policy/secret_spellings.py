"""Finds a secret however a site has written it, and puts something else in its place.

The secret is spelt in every way, and what is searched is never decoded. So no label can mislead the search, and all
other bytes stay as they came.
"""

import html.entities
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import AnyStr, NamedTuple, TypeVar

_T = TypeVar("_T")
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_NARROW = (
    *("utf-8", "gb18030", "big5hkscs", "cp932", "euc-jp", "cp949", "cp874", "koi8-u", "iso8859-2", "iso8859-15"),
    *(f"cp{number}" for number in range(1250, 1259)),
)
_LONG = 1000
"""From so many characters on, the regex takes too long to compile if it has escapes for letters and digits."""
MOST_BYTES_TO_A_CHARACTER = 256


class _Speller(NamedTuple):
    """Writes regexes for text or, with an `encoding`, for bytes, which then stand in the regex as Latin-1."""

    encoding: str | None

    def exactly(self, text: str) -> str:
        return re.escape(text.encode(self.encoding).decode("latin-1") if self.encoding else text)

    def one_of(self, ascii_class: str) -> str:
        return self.exactly("x").replace("x", ascii_class)

    def _any_case(self, text: str) -> str:
        return f"(?i:{self.exactly(text)})"

    def _repeated(self, text: str, most: int) -> str:
        return f"(?:{self.exactly(text)}){{0,{most}}}"

    def _in_url(self, data: bytes) -> str:
        """Escaped up to three times. Of a character's bytes, those that are ASCII may be left alone."""
        return "".join(
            f"(?:{self.exactly('%')}{self._repeated('25', 2)}{self._any_case(f'{byte:02x}')}"
            + (f"|{self.exactly(chr(byte))})" if number and byte < 128 else ")")
            for number, byte in enumerate(data)
        )

    def ways(self, letter: str) -> list[str]:
        """Each begins with a fixed character, which lets the search skip ahead. A longer one comes first."""
        code, exactly, any_case = ord(letter), self.exactly, self._any_case
        backslash = exactly("\\") + self._repeated("\\", 6)
        units = re.findall("....", letter.encode("utf-16-be").hex())
        escapes = [backslash.join(any_case(f"u{unit}") for unit in units)]
        escapes += [any_case(f"x{code:02x}" if code < 256 else f"u{code:08x}")]
        zeros = self._repeated("0", 7)
        numbers = f"{exactly('#')}(?:{zeros}{exactly(f'{code};')}|{any_case('x')}{zeros}{any_case(f'{code:x};')})"
        names = map(exactly, _entities().get(letter, ()))
        entity = f"{self._repeated('amp;', 2)}(?:{'|'.join([numbers, *names])})"
        if letter.isascii() and letter.isalnum():
            return [
                exactly(letter),
                f"{backslash}(?:{'|'.join(escapes)})",
                exactly("&") + entity,
                self._in_url(bytes([code])),
            ]
        # JSON that is safe to stand in HTML has the & of an entity escaped.
        escapes = [exactly("u0026") + entity, *escapes]
        if len(short := json.dumps(letter)[1:-1]) <= 2:
            escapes.append(exactly(short[-1]))
        stored = sorted({letter.encode(one, "ignore") for one in _NARROW} - {b""}, key=lambda data: (-len(data), data))
        return [
            f"{backslash}(?:{'|'.join(escapes)})",
            exactly("&") + entity,
            "".join(exactly("%") + any_case(f"u{unit}") for unit in units),
            *map(self._in_url, stored),
            *([exactly("+"), self._in_url(b"+")] if letter == " " else []),
            *(
                [re.escape(data.decode("latin-1")) for data in stored]
                if self.encoding == "utf-8"
                else [exactly(letter)]
            ),
        ]

    def word(self, secret: str) -> str:
        letters = []
        for place, letter in enumerate(secret):
            is_kept = len(secret) >= _LONG and letter.isascii() and letter.isalnum()
            # CSV and SQL double a quote. At either end, the second would be the one that encloses the value.
            doubled = [self.exactly(letter * 2)] if letter in "\"'" and 0 < place < len(secret) - 1 else []
            letters.append(self.exactly(letter) if is_kept else f"(?:{'|'.join([*doubled, *self.ways(letter)])})")
        return "".join(letters)


@cache
def _entities() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, letter in html.entities.html5.items():
        if name.endswith(";"):
            names.setdefault(letter, []).append(name)
    return names


def spellings(secret: str) -> str:
    """A regex for the secret with any of its characters escaped for a URL, HTML, JSON, a script or CSV."""
    return _Speller(None).word(secret)


def encodings_for(data: bytes) -> tuple[str, ...]:
    """Those to search it in. The pattern for UTF-8 also finds GBK and the other encodings that agree with ASCII."""
    return ("utf-8", *_WIDE) if b"\0" in data else ("utf-8",)


@cache
def byte_pattern(secret: str, encoding: str, *, as_value: bool) -> re.Pattern[bytes]:
    """Its group 1 is the secret. With `as_value`, only where that is all that follows an equals sign."""
    speller = _Speller(encoding)
    source = f"({speller.word(secret)})"
    if as_value:
        source = f"(?:{'|'.join(speller.ways('='))}){source}(?!{speller.one_of('[0-9A-Za-z_%.+-]')})"
    return re.compile(source.encode("latin-1"))


def apart(found: Iterable[tuple[int, int, _T]]) -> Iterator[tuple[int, int, _T]]:
    """Starts, ends and replacements, in order. Places that overlap become one, with the first and longest's."""
    last = None
    for start, end, other in sorted(found, key=lambda place: (place[0], -place[1])):
        if last and start < last[1]:
            last = (last[0], max(end, last[1]), last[2])
            continue
        if last:
            yield last
        last = (start, end, other)
    if last:
        yield last


def replaced(whole: AnyStr, found: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """All at once, since a short secret might be found again inside what replaces another."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, other in apart(found):
        pieces += [whole[done:start], other]
        done = end
    pieces.append(whole[done:])
    return whole[:0].join(pieces)
