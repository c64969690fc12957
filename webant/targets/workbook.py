"""Records as an Excel workbook."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from typing import Any, BinaryIO, ClassVar

from webant.language.records import RecordKind
from webant.reasons import Reason
from webant.targets.driver import Refusal, Row
from webant.values.codec import Value, text_of

ROWS_PER_SHEET = 1_048_575
"""Beside the header."""
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_EXACT_DIGITS = 15
# Excel takes 1900 for a leap year, so programs disagree on the days before this one.
_FIRST_DAY = (1900, 3)
_MEASURED_ROWS = 200

_Cell = tuple[Value, str] | None
"""A value that Excel holds exactly, and its number format."""


def _cell(value: Value) -> _Cell:
    if value is None:
        return None
    if isinstance(value, str | bool):
        return value, ""
    if isinstance(value, int | Decimal):
        text = text_of(value)
        whole, _, places = text.lstrip("-").partition(".")
        if len((whole + places.rstrip("0")).lstrip("0")) <= _EXACT_DIGITS and len(places) <= 30:
            return float(value), f"0.{'0' * len(places)}".rstrip(".")
    elif isinstance(value, date) and (value.year, value.month) >= _FIRST_DAY:
        if not isinstance(value, datetime):
            return value, "yyyy-mm-dd"
        if value.microsecond % 1000 == 0:
            # A cell has no zone, so its format shows it.
            zone = value.isoformat(timespec="seconds")[19:]
            shown = "yyyy-mm-dd hh:mm:ss" + ".000" * bool(value.microsecond) + f'" {zone}"' * bool(zone)
            return value.replace(tzinfo=None), shown
    return text_of(value), ""


def _width(cell: _Cell) -> int:
    """In digits. A Chinese character takes two."""
    if cell is None:
        return 0
    value, shown = cell
    text = shown if isinstance(value, date) else f"{value:.0f}{shown[1:]}" if shown else str(value)[:60]
    return len(text) + sum(letter >= "\u2e80" for letter in text)


class Workbook:
    """Rows wait in a temporary file, since the header comes first and any row may add a column."""

    suffix: ClassVar[str] = ".xlsx"
    label: ClassVar[str] = "Excel (XLSX)"

    def __init__(self, file: BinaryIO, kind: RecordKind) -> None:
        self._file, self._name = file, kind.name
        self._columns = dict.fromkeys(kind.members)
        self._waiting = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches = 0

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        lines, refusals = [], []
        for row in rows:
            cells = {name: _cell(value) for name, value in row.fields.items()}
            if reason := self._misfit(cells):
                refusals.append(Refusal(row, Reason("target.unfit_for_excel", reason=reason)))
            else:
                self._columns.update(dict.fromkeys(cells))
                lines.append([cells.get(name) for name in self._columns])
        pickle.dump(lines, self._waiting)
        self._batches += 1
        return refusals

    def _misfit(self, cells: dict[str, _Cell]) -> Reason | None:
        for name, cell in cells.items():
            if cell and isinstance(cell[0], str) and (length := len(cell[0].encode("utf-16-le")) // 2) > _LONGEST_CELL:
                return Reason("target.cell_too_long", name=name, length=length, most=_LONGEST_CELL)
        if len(self._columns) + sum(name not in self._columns for name in cells) > _MOST_COLUMNS:
            return Reason("target.too_many_columns", most=_MOST_COLUMNS)
        return None

    def _lines(self) -> Iterator[list[_Cell]]:
        self._waiting.seek(0)
        for _ in range(self._batches):
            yield from pickle.load(self._waiting)

    def end(self) -> None:
        import xlsxwriter

        with tempfile.TemporaryDirectory() as scratch:
            book = xlsxwriter.Workbook(self._file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
            # With a fixed date, the same rows give the same bytes.
            book.set_properties({"created": datetime(2000, 1, 1)})
            try:
                self._fill(book)
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None

    def _fill(self, book: Any) -> None:
        style = cache(lambda shown: book.add_format({"num_format": shown}))
        bold = book.add_format({"bold": True})
        widths = [_width((name, "")) for name in self._columns]
        for line in islice(self._lines(), _MEASURED_ROWS):
            widths[: len(line)] = map(max, widths, map(_width, line))
        lines, number = self._lines(), 0
        while (first := list(islice(lines, 1))) or not number:
            number += 1
            # Excel keeps the name History for itself.
            name = (
                "Histories"
                if self._name.lower() == "history"
                else self._name.encode("utf-16-le")[:48].decode("utf-16-le", "ignore")
            )
            sheet = book.add_worksheet(name + f" {number}" * (number > 1))
            sheet.freeze_panes(1, 0)
            for column, (title, width) in enumerate(zip(self._columns, widths, strict=True)):
                sheet.set_column(column, column, min(max(width, 8), 60) + 2)
                sheet.write_string(0, column, title, bold)
            writers = {str: sheet.write_string, bool: sheet.write_boolean, float: sheet.write_number}
            for row, line in enumerate(chain(first, islice(lines, ROWS_PER_SHEET - 1)), 1):
                for column, cell in enumerate(line):
                    if cell:
                        write = writers.get(type(cell[0]), sheet.write_datetime)
                        write(row, column, cell[0], style(cell[1]) if cell[1] else None)

    def close(self) -> None:
        self._waiting.close()
