"""What a source driver is. Drivers are found by their entry point in the group webant.sources."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from webant.drivers.grants import Grants


class Address(NamedTuple):
    """A document for webant to fetch: an http, https, ftp or ftps URL, or a file: URL in a granted folder."""

    url: str


class Content(NamedTuple):
    """A document that the driver has read itself. Its name tells it from the others, in every run."""

    name: str
    body: bytes
    type: str = ""
    """Such as text/html; charset=gbk. Without it the content tells."""


Entry = Address | Content | Mapping[str, object]
"""A mapping is a row, which a page reads as a JSON object."""


class Interruption(Exception):
    """A fault that may pass, such as a lost connection. The source is read again from its beginning."""


class Source(Protocol):
    def __init__(self, options: Any, grants: Grants) -> None:
        """`options` is an instance of the class's `Options`. Reads nothing yet. Raises Mistake for a wrong one."""

    def entries(self) -> Iterator[Entry]:
        """All that the source has, each once, in its own order. It runs in a thread of its own.

        Raises Interruption, or Trouble for a fault that another try would meet again.
        """
