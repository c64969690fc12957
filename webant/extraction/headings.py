"""Which record of a sheet holds the names of its columns."""

import re
from collections.abc import Sequence
from statistics import median_low

from webant.errors import Unreadable, quoted
from webant.extraction.delimited import Record
from webant.reasons import Reason

_KIND = re.compile(
    r"""(?P<year>(?:19|20)\d\d)
      | (?P<date>\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?(?:[ T]\d.*)?)
      | (?P<number>[-+(]?[$€£¥￥]?\ ?\d[\d.,'\s]*[%€元)]?)
      | (?P<address>(?:https?|ftps?)://.+|[^@\s]+@[\w-]+\.[\w.-]+)""",
    re.VERBOSE,
)
_MOST_TITLES = 30
_TITLE = re.compile(r"[:：]|\d{4}|, ")
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|итого|[合总總小共]\s*[计計])\s*[:：]?", re.IGNORECASE)
_UNIT = re.compile(r"[(（\[]\D{1,12}[)）\]]|[$€£¥￥%]|°[CF]|[kmc]?[gml]|USD|EUR|GBP|CNY|RMB|pcs|[万亿]?[元吨个件人]")


def find_header(found: Sequence[Record], lines: Sequence[str], *, may_be_lists: bool) -> Record:
    """The header among the first records. Raises Unreadable if there seems to be none, or if two could be it.

    With `may_be_lists`, the delimiter is one that a file of one column could hold in its cells without quotes.
    """
    comments = next((index for index, record in enumerate(found) if not re.match("#.", record.cells[0])), 0)
    found = found[comments:] if _heads(found, comments) else found
    filled = [sum(map(bool, record.cells)) for record in found]
    index = next((index for index, count in enumerate(filled[:_MOST_TITLES]) if count > 1), 0)
    one_column = median_low(filled) == 1 and len(found[0].cells) > 1 and _is_data(found, index)
    index = 0 if one_column else _past_notes(found, filled, index, lines)
    header = found[index]
    if _is_data(found, index):
        # A table's index column often has no name.
        if index and not found[index - 1].cells[0] and _reach(found[index - 1]) >= _reach(header):
            return found[index - 1]
        raise Unreadable(
            Reason(
                "extraction.header_is_data",
                line=header.line,
                text=quoted(lines[header.line - 1]),
                first_line=found[0].line,
            )
        )
    if index and len(found[index - 1].cells) == 1 and not _after_gap(found, index) and not _heads(found, index):
        prose = re.search(r"\S[,;] ", lines[header.line - 1]) and len(header.cells) == 2
        is_ragged = any(len(record.cells) == 1 for record in found[index:-1])
        if prose or may_be_lists or is_ragged or index + 1 == len(found):
            raise _either(found[0], header, lines)
    if index + 2 < len(found) and filled[index + 1] == filled[index] and found[index + 1].cells != header.cells:
        like_a_title = filled[index] == 1 or (filled[index] == 2 and _TITLE.search(lines[header.line - 1]) is not None)
        if _after_gap(found, index + 1) + _heads(found, index + 1) + like_a_title > 1:
            raise _either(header, found[index + 1], lines)
    return header


def holds_units(found: Sequence[Record]) -> bool:
    """Whether the first row holds only units, such as "kg" or "(元)", and numbers stand below one of them."""
    return (
        len(found) > 1
        and len(found[0].cells) > 1
        and all(_UNIT.fullmatch(cell) for cell in found[0].cells if cell)
        and _heads(found, 0)
    )


def holds_totals(cells: list[str]) -> bool:
    """Whether a last row holds only a word such as "Total" and numbers."""
    label, *others = filter(None, cells)
    return bool(_TOTAL.fullmatch(label) and others) and all(_kind(cell) in ("number", "year") for cell in others)


def _past_notes(found: Sequence[Record], filled: list[int], index: int, lines: Sequence[str]) -> int:
    """Pass over lines such as "Exported,2024-05-01", which have several cells but fewer than the header."""
    for later in range(index + 1, min(len(found), _MOST_TITLES)):
        if filled[later] <= filled[index] or filled[later] < median_low(filled[later:]):
            continue
        mostly_named = filled[index] * 2 > filled[later] and len(found[index].cells) >= len(found[later].cells)
        only_index_unnamed = filled[index] + 1 == filled[later] and not found[index].cells[0]
        if _is_data(found, later) or (only_index_unnamed and not _heads(found, later)):
            break
        usual = [len(record.cells) for record in found[later:]]
        if len(found[later].cells) > median_low(usual) and len(found[index].cells) >= median_low(usual):
            break
        if filled[index] > 2 and _heads(found[:later], index):
            raise _either(found[index], found[later], lines)
        if _heads(found, later) or _after_gap(found, later):
            index = later
        elif filled[index] < median_low(filled[index + 1 :]) and not (mostly_named and filled[index] > 2):
            raise _either(found[index], found[later], lines)
    return index


def _either(one: Record, other: Record, lines: Sequence[str]) -> Unreadable:
    return Unreadable(
        Reason(
            "extraction.two_headers",
            line=one.line,
            text=quoted(lines[one.line - 1]),
            other_line=other.line,
            other_text=quoted(lines[other.line - 1]),
        )
    )


def _reach(record: Record) -> int:
    return max(column for column, cell in enumerate(record.cells, 1) if cell)


def _after_gap(found: Sequence[Record], index: int) -> bool:
    """Whether empty rows come before this record and not after it, as they would in a double-spaced file."""
    gaps = [below.line - above.last_line for above, below in zip(found[index - 1 :], found[index:], strict=False)]
    return len(gaps) > 1 and gaps[0] > gaps[1]


def _kind(cell: str) -> str | None:
    matched = _KIND.fullmatch(cell[:100])
    return matched.lastgroup if matched else None


def _columns(found: Sequence[Record], index: int) -> list[tuple[str | None, list[str | None]]]:
    """For each filled cell of a record, its kind and the kinds of the filled cells below it."""
    names = found[index].cells
    below = [record.cells for record in found[index + 1 : index + 21] if record.cells != names]
    return [
        (_kind(cell), [_kind(cells[column]) for cells in below if column < len(cells) and cells[column]])
        for column, cell in enumerate(names[:100])
        if cell
    ]


def _is_data(found: Sequence[Record], index: int) -> bool:
    """Whether it holds a number, date or address above more of the same. Years and dates may name columns."""
    return any(
        kind is not None and (below.count(kind) * 2 > len(below) if below else kind in ("number", "address"))
        for kind, below in _columns(found, index)
    )


def _heads(found: Sequence[Record], index: int) -> bool:
    """Whether it holds words above every column of numbers, dates or addresses, and there is such a column."""
    above_values = [kind for kind, below in _columns(found, index) if below.count(None) * 4 < len(below)]
    return bool(above_values) and "number" not in above_values and not _is_data(found, index)
