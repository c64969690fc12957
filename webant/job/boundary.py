"""Which URLs are inside the site."""

import re
from collections.abc import Sequence

from webant.values import urls

_NAMES_A_PAGE = re.compile(r"\.[A-Za-z]\w{0,4}$")


class Prefix:
    """A folder, a page with any query, or a path with certain parameters."""

    def __init__(self, url: str) -> None:
        self._origin, self._path, query = urls.split(urls.one_spelling(url))
        self._pairs = set(filter(None, query.split("&")))
        self._folder = None if _NAMES_A_PAGE.search(self._path) or query else self._path.removesuffix("/") + "/"

    def contains(self, origin: str, path: str, query: str) -> bool:
        if origin != self._origin:
            return False
        if self._folder:
            return f"{path}/".startswith(self._folder)
        return path == self._path and self._pairs <= set(query.split("&"))


def is_same_site(one: str, other: str) -> bool:
    """Whether two origins differ only by www and by the scheme with its port."""
    (host, port), (other_host, other_port) = urls.host_and_port(one), urls.host_and_port(other)
    same_scheme = one.startswith("https") == other.startswith("https")
    return host.removeprefix("www.") == other_host.removeprefix("www.") and (port == other_port or not same_scheme)


class Boundary:
    """The rule's prefixes or, if it has none, the origins that its starts have led to."""

    def __init__(self, prefixes: Sequence[str]) -> None:
        self._prefixes = [Prefix(url) for url in prefixes]
        self.origins: set[str] = set()

    def add_start(self, url: str) -> None:
        self.origins.add(urls.origin(url))

    def start_redirects(self, source: str, target: str) -> None:
        if is_same_site(urls.origin(source), urls.origin(target)):
            self.add_start(target)

    def contains(self, url: str) -> bool:
        if not self._prefixes:
            return urls.origin(url) in self.origins
        parts = urls.split(urls.one_spelling(url))
        return any(prefix.contains(*parts) for prefix in self._prefixes)
