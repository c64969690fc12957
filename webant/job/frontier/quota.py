"""A host's limits, from hostlist_extras."""

from typing import NamedTuple

from webant.language.patterns import Regex


class Quota(NamedTuple):
    """None is no limit."""

    pages: int | None = None
    level: int | None = None
    seconds: int | None = None
    bytes: int | None = None
    errors: int | None = None
    include: Regex | None = None
    exclude: Regex | None = None
    fault: str | None = None
    """Why none of its pages may be read."""
