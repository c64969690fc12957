"""The file target: JSONL, JSON, CSV or XML, replaced atomically."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from webant.errors import Trouble
from webant.targets.atomic import Replacement
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.formats import FORMATS, JsonLines
from webant.values.codec import Value


class FileTarget:
    live: ClassVar[bool] = False

    def __init__(self, destination: Destination) -> None:
        self._path = destination.folder / destination.name
        self._kind = destination.kind
        self._draft: tuple[Replacement, JsonLines] | None = None
        self.location = str(self._path)

    def write(self, rows: Sequence[Row]) -> list[Refusal]:
        with self._writing() as (_, writer):
            writer.write(rows)
        return []

    def remove(self, keys: Sequence[dict[str, Value]]) -> None:
        """A file is written whole, so a row that is not offered is gone."""

    def finish(self) -> None:
        with self._writing() as (replacement, writer):
            writer.end()
            replacement.commit()
        self._draft = None

    def close(self) -> None:
        if self._draft:
            self._draft[0].discard()
            self._draft = None

    @contextmanager
    def _writing(self) -> Iterator[tuple[Replacement, JsonLines]]:
        try:
            if self._draft is None:
                replacement = Replacement(self._path)
                self._draft = replacement, FORMATS[self._path.suffix.lower()](replacement.file, self._kind)
            yield self._draft
        except OSError as error:
            self.close()
            raise Trouble(f"{self._path} cannot be written: {error.strerror}") from error
