"""The documents as the server sent them, from which the mirror is made."""

import gzip
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from webant.extraction.assets import Outline
from webant.values.codec import Value

ORIGINALS = ".originals"
"""Their folder in the job's. Each is named by its MD5."""
PACKED = ".gz"
"""Ends the name of one that is rewritten. The others are the very files that the mirror has, by a hard link."""


class Original(NamedTuple):
    name: str
    url: str
    """After redirects."""
    outline: Outline
    fetched: str
    status: int
    headers: list[tuple[str, str]]

    @classmethod
    def restored(cls, unpacked: Value) -> "Original":
        name, url, outline, *rest = unpacked
        return cls(name, url, Outline(*outline), *rest)

    @property
    def media_type(self) -> str:
        label = next((value for name, value in self.headers if name.lower() == "content-type"), "")
        return label.partition(";")[0].strip().lower()

    def open(self, job: Path) -> BinaryIO:
        path = job / ORIGINALS / self.name
        return cast(BinaryIO, gzip.open(path) if self.name.endswith(PACKED) else path.open("rb"))
