"""What goes into and comes out of reading a page. All of it is plain data."""

from dataclasses import dataclass, field
from typing import NamedTuple

from webant.values.codec import Value


class Ask(NamedTuple):
    """A request, as a rule describes it."""

    url: str
    method: str = "GET"
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()


class Link(NamedTuple):
    """A visit that a page leads to."""

    ask: Ask
    page: str
    values: dict[str, Value]
    """The inherited values that the page, or one after it, uses."""
    line: int
    turns_page: bool = False
    """Whether it looks like the next page of the same list."""
    is_invented: bool = False
    """Whether the rule made it up, so that it would exist even after the list's end."""


class Found(NamedTuple):
    """A record. `key` is None if it has none."""

    name: str
    fields: dict[str, Value]
    key: dict[str, Value] | None


class Problem(NamedTuple):
    """Something to report.

    `kind` is unreadable (a value), rejected or dropped (a record), or, for the link of an `open` or `more`,
    dead, refused, failed or skipped.
    """

    kind: str
    url: str
    line: int
    message: str
    record: str | None = None
    data: Value = None


@dataclass(slots=True)
class Extracted:
    records: list[Found] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    fingerprint: str | None = None
    """For a page in a paging chain: equal for two pages with the same results."""
    is_blank: bool = False
    """For a page in a paging chain: whether it has no results."""
