"""The addresses in lines of text, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from webant.reasons import Reason

_SCHEME = r"(?:https?|ftps?)://"
_HOST = r"(?:(?:[^\W_][\w-]*+\.)++[^\W\d_]{2,}+|localhost|\d+\.\d+\.\d+\.\d+)(?::\d+)?"
_PLAIN = re.compile(rf"""{_SCHEME}[^\s,;|"<>\x80-\U0010ffff]*[\w/=]""", re.IGNORECASE)
_START = re.compile(rf"(?<![A-Za-z/=%]){_SCHEME}", re.IGNORECASE)
_NEXT = re.compile(rf"""[\s,;|，；、]["'<“]?(?={_SCHEME})""", re.IGNORECASE)
_WITHOUT_SCHEME = re.compile(rf"{_HOST}(?:[/?#]|$)|/\S")
_COMMENT = re.compile(r"""["']?(?:#|//\s|//https?:|;\s|```|[-=_*]{3,}$)""")
_BULLET = re.compile(r"(?:[-*+•·‣▪●○–—>]|[(（\[]?\d{1,6}(?:[)）\]、．]|[.:](?!\d)|(?=\s)))\s*")
_LABEL = re.compile(r"(?:\S+\s+){0,3}\S*[:：=–—-]|.*[\t,;|，；]|\S*[^\0-\x7f]|\[.*\]|\S+")
_PAIRS = dict(zip("\"'<(（“‘「《【[`", "\"'>)）”’」》】]`", strict=True))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WIDE_START = re.compile(r"(?:[hｈ][tｔ]{2}[pｐ]|[fｆ][tｔ][pｐ])[sｓ]?[:：][/／]{2}[^/／\s,，;；]*／?", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_FILE = re.compile(r"\.[A-Za-z][A-Za-z\d]{1,4}$")
_FINISHED = re.compile(rf"(?:{_FILE.pattern[:-1]}|/)$")
_REMARK = re.compile(r"\t|\s#|\s[|;]|[,;，；]\s")
_CLOSE_REMARK = re.compile(
    r"""(?:(?<=\.html)|(?<=\.(?:htm|php|pdf|mp3)))[,;](?![^,;]*=)|(?<=[!-~])[，；（【]|\s[-–—]\s|["”]$"""
)
_GLUED = re.compile(rf"[^?]*[A-Za-z\d]{_SCHEME}")
_LONGEST_LINE = 100_000
_MOST_TITLES = 10


class Entry(NamedTuple):
    """An address as written, which may lack its scheme. With a `fault`, the line that gave none."""

    line: int
    text: str
    fault: Reason | None = None


def typed_addresses(text: str) -> Iterator[Entry]:
    """Comments, and titles and column names above the first address, are passed over."""
    numbered = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text)), 1)
    tidied = ((number, _tidied(line)) for number, line in numbered)
    lines = [(number, line) for number, line in tidied if line.strip(',;|"\t ') and not _COMMENT.match(line)]
    first = next((index for index, (_, line) in enumerate(lines[:_MOST_TITLES]) if _meant_as_address(line)), 0)
    header = lines[first - 1][1] if first else ""
    delimiter = _delimiter(header, [line for _, line in lines[first : first + 200] if _meant_as_address(line)])
    in_quotes = False
    for number, line in lines[first:]:
        turns = bool(delimiter) and line.count('"') % 2 == 1
        part_of_a_cell, in_quotes = in_quotes or turns, in_quotes != turns
        if part_of_a_cell and not _meant_as_address(line):
            continue
        if len(line) > _LONGEST_LINE:
            yield Entry(number, line, Reason("extraction.entry_too_long", limit=_LONGEST_LINE))
        elif line.count("://") > 1 and _GLUED.match(line):
            yield Entry(number, line, Reason("extraction.entry_two_urls"))
        elif _PLAIN.fullmatch(line):
            yield Entry(number, line)
        elif line != header:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))] if delimiter else [line]
            chosen = [cell for cell in cells if _START.match(_bare(cell))]
            if not chosen and not _START.search(line):
                chosen = [*filter(_meant_as_address, cells)][:1]
            # Under column names, a second address is another column, such as the page's picture.
            for cell in (chosen[:1] if header else chosen) or [line]:
                yield from _entries(number, cell, whole=bool(delimiter and chosen))


def _tidied(line: str) -> str:
    if line.isascii():
        return line.rstrip("\x1a")
    line = line.translate(_INVISIBLE).strip()
    return _WIDE_START.sub(lambda start: start[0].translate(_FULL_WIDTH).replace("。", "."), line)


def _bare(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :]


def _meant_as_address(line: str) -> bool:
    """Also one that is mistyped, so that it is reported and not taken for a title."""
    cells = re.split(r"[\t,;|]", _bare(line[:2000]))
    return bool(re.search(r":/|//|:\\|www\.", line)) or any(_WITHOUT_SCHEME.match(cell.strip("\"' ")) for cell in cells)


def _delimiter(header: str, lines: list[str]) -> str | None:
    """Commas and semicolons are legal in a URL, so they part columns only where something else shows it."""
    for mark in "\t;,|":
        holding = [line[:2000] for line in lines if mark in line]
        if holding and mark in header and len(holding) * 2 > len(lines):
            return mark
        beside = re.compile(rf"""(?:{_FILE.pattern[:-1]}|["/])[{mark}](?!\w+=)|[{mark}](?:[\s"A-Z]|[^\0-\x7f]|$)""")
        if holding and len(holding) == len(lines):
            shown = [mark in "\t|" or beside.search(line) or mark in line.partition("://")[0] for line in holding]
            if sum(map(bool, shown)) * 2 > len(lines):
                return mark
    return None


def _entries(number: int, line: str, whole: bool) -> Iterator[Entry]:
    start = _START.search(line)
    if start is None:
        address = _bare(line).strip("\"',; ")
        known = _WITHOUT_SCHEME.match(address) and not re.search(r"\s", address)
        yield Entry(number, address) if known else Entry(number, line, Reason("extraction.entry_not_a_url"))
        return
    before = _bare(line[: start.start()]).rstrip()
    closer = _PAIRS.get(before[-1:], "")
    label = before[:-1].rstrip() if closer else before
    if label and not _LABEL.fullmatch(label[-200:]):
        yield Entry(number, line, Reason("extraction.entry_words_first"))
        return
    for part in _NEXT.split(line[start.start() :].partition(" #")[0]):
        if closer and closer in part:
            address = part.rpartition(closer)[0] if closer in ")'" else part.partition(closer)[0]
            yield Entry(number, address.strip())
        else:
            yield _unquoted(number, part, whole)


def _unquoted(number: int, text: str, whole: bool) -> Entry:
    address = (text if whole else _REMARK.split(text, maxsplit=1)[0]).rstrip(",;|，；。、 \t\xa0\u3000")
    if not _FILE.search(address):
        address = _CLOSE_REMARK.split(address, maxsplit=1)[0]
    head, *words = address.split()
    if words and _FINISHED.search(head) and not _FILE.search(address):
        address = head
    elif words and not (whole or _FILE.search(address) or "=" in head or "/" in words[-1]):
        return Entry(number, text, Reason("extraction.entry_has_space"))
    return Entry(number, address[:-1] if address.endswith(".") and _FINISHED.search(address[:-1]) else address)
