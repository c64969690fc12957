"""What the reading of a page asks its caller for, and the answers."""

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

from webant.extraction.documents import Document
from webant.extraction.results import Ask
from webant.language.model import Format
from webant.reasons import Reason

UNREAD = ("failed", "refused", "suspect")
"""The kinds of Lack that leave a record half built."""


class DownloadPlace(NamedTuple):
    """Where a download goes."""

    folder: str
    """The folder param, or "" for the job's own."""
    is_for_images: bool


class Need(NamedTuple):
    """A document that an `open` or `more` needs or, with a `place`, a file that a field downloads."""

    ask: Ask
    referrer: str
    format: Format
    line: int
    place: DownloadPlace | None = None


class Lack(NamedTuple):
    """Why it cannot be had. After dead, skipped or unsaved the record goes on without it."""

    kind: str
    reason: Reason


class Saved(NamedTuple):
    name: str | None
    """In its folder. None where nothing is downloaded, and the address stands."""


Answer: TypeAlias = Document | Lack | Saved
_T = TypeVar("_T")
Reading: TypeAlias = Generator[list[Need], list[Answer], _T]
"""Yields what it needs next, and is sent the answers in that order."""


async def offline(needs: list[Need]) -> list[Answer]:
    """The answers where nothing is fetched."""
    return [Saved(None) if need.place else Lack("skipped", Reason("extraction.saved_page_links")) for need in needs]
