"""One file for all records, from a template that sees them as `records`."""

import pickle
import tempfile
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import BinaryIO

from webant.errors import Trouble, Unreadable
from webant.language.file_text import FileText
from webant.language.operations import LONGEST_TEXT
from webant.language.sandbox import STEPS, Rendering
from webant.reasons import Reason
from webant.targets.atomic import Replacement
from webant.targets.driver import Refusal, Row
from webant.targets.folder import OutputFolder
from webant.values.codec import Names, Value

_Loaded = tuple[Names, list[str]]
"""All names in sight of a row, and those that are its own fields."""


class _Record(Mapping[str, Value]):
    """Holds only its number, so that sorting or filtering all records keeps none of them in memory."""

    __slots__ = ("_load", "_number")

    def __init__(self, load: Callable[[int], _Loaded], number: int) -> None:
        self._load, self._number = load, number

    def __getitem__(self, name: str) -> Value:
        return self._load(self._number)[0][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._load(self._number)[1])

    def __len__(self) -> int:
        return len(self._load(self._number)[1])


class _Records(Sequence[Value]):
    def __init__(self, load: Callable[[int], _Loaded], numbers: range) -> None:
        self._load, self._numbers = load, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Value) -> Value:
        chosen = self._numbers[index]
        return _Records(self._load, chosen) if isinstance(chosen, range) else _Record(self._load, chosen)


def _rendering(records: int, size: int) -> Rendering:
    """Limits that grow as the records do, and no faster."""
    return Rendering(
        "utf-8",
        False,
        steps=STEPS + 30 * records + size // 40,
        spare=2000 * records + size,
        longest=LONGEST_TEXT + 20_000 * records + 20 * size,
    )


class OneFile:
    """Rows wait in a temporary file. Each is tried as it comes, so that one on which the template fails is refused."""

    def __init__(self, folder: OutputFolder, name: str, text: FileText, names: Names) -> None:
        self._folder, self._name, self._text, self._names = folder, name, text, names
        self._waiting: BinaryIO | None = None
        self._ends = array("q", [0])

    def write(self, rows: Sequence[tuple[Row, Names]]) -> list[Refusal]:
        if self._waiting is None:
            self._waiting = tempfile.TemporaryFile()  # noqa: SIM115
        refusals = []
        is_sound = self._failure(rows) is None
        for row, names in rows:
            if not is_sound and (reason := self._failure([(row, names)])):
                refusals.append(Refusal(row, reason))
            else:
                self._ends.append(self._ends[-1] + self._waiting.write(pickle.dumps((names, list(row.fields)))))
        return refusals

    def _failure(self, rows: Sequence[tuple[Row, Names]]) -> Reason | None:
        """What fails outside any loop may need all the records, and is not laid at the door of these."""
        rendering = _rendering(len(rows), sum(len(row.data) for row, _ in rows))
        records = _Records(lambda number: (rows[number][1], list(rows[number][0].fields)), range(len(rows)))
        try:
            deque(self._text.pieces({**self._names, "records": records}, rendering), 0)
        except Unreadable as error:
            return Reason.of(error) if rendering.loops else None
        return None

    def finish(self) -> None:
        path, ends, waiting = self._folder.file(self._name), self._ends, self._waiting
        rendering = _rendering(len(ends) - 1, ends[-1])
        last: tuple[int, _Loaded] = (-1, ({}, []))

        def load(number: int) -> _Loaded:
            nonlocal last
            if last[0] != number and waiting:
                size = ends[number + 1] - ends[number]
                rendering.spend(1 + size // 1000)
                waiting.seek(ends[number])
                last = number, pickle.loads(waiting.read(size))
            return last[1]

        names = {**self._names, "records": _Records(load, range(len(ends) - 1))}
        try:
            with Replacement(path) as replacement:
                replacement.file.writelines(piece.encode() for piece in self._text.pieces(names, rendering))
        except Unreadable as error:
            raise Trouble(Reason("target.file_kept", path=path, error=error)) from error

    def close(self) -> None:
        if self._waiting:
            self._waiting.close()
        self._waiting, self._ends = None, array("q", [0])
