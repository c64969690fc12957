"""Which URLs are inside the site."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote_to_bytes

from webant.values import urls

_NAMES_A_PAGE = re.compile(r"\.[A-Za-z]\w{0,4}$")


class Prefix:
    """A folder, a page with any query, or a path with certain parameters."""

    def __init__(self, url: str) -> None:
        self.origin, self._path, query = urls.split(urls.one_spelling(url))
        self._pairs = set(filter(None, query.split("&")))
        self._folder = None if _NAMES_A_PAGE.search(self._path) or query else self._path.removesuffix("/") + "/"

    def contains(self, origin: str, path: str, query: str) -> bool:
        if origin != self.origin:
            return False
        if self._folder:
            return f"{path}/".startswith(self._folder)
        return path == self._path and self._pairs <= set(query.split("&"))


def is_same_site(one: str, other: str) -> bool:
    """Whether two origins differ only by www and by the scheme with its port."""
    (host, port), (other_host, other_port) = urls.host_and_port(one), urls.host_and_port(other)
    if one[0] != other[0]:
        return False
    same_scheme = one.startswith("https") == other.startswith("https")
    return host.removeprefix("www.") == other_host.removeprefix("www.") and (port == other_port or not same_scheme)


def is_upgrade(source: str, target: str) -> bool:
    """Whether the second origin is the first one's own host, over https instead of http."""
    same_host = urls.host_and_port(source)[0] == urls.host_and_port(target)[0]
    return same_host and source.startswith("http:") and target.startswith("https:")


def is_downgrade(source: str, target: str) -> bool:
    return source.startswith("https:") and target.startswith("http:")


class Boundary:
    """The rule's prefixes or, if it has none, the origins that its starts have led to."""

    def __init__(self, prefixes: Sequence[str], folders: Iterable[Path] = ()) -> None:
        """`folders` are those that the starts read. Local files elsewhere are outside."""
        self._folders = [folder.resolve() for folder in folders]
        self._prefixes = [Prefix(url) for url in prefixes]
        self.origins: set[str] = set()

    def add_start(self, url: str) -> None:
        self.origins.add(urls.origin(url))

    def add_listed(self, source: str, url: str, *, any_site: bool) -> None:
        """The URLs of a list are starts too, unless the rule states its boundary."""
        if not self._prefixes and url.startswith(urls.REMOTE):
            if any_site:
                self.add_start(url)
            elif source.startswith(urls.REMOTE):
                self.start_redirects(source, url)

    def start_redirects(self, source: str, target: str) -> None:
        if is_same_site(urls.origin(source), urls.origin(target)) and not is_downgrade(source, target):
            self.add_start(target)

    def names(self, url: str) -> bool:
        """Whether the URL's origin is that of a prefix or a start."""
        return urls.origin(url) in self.origins or any(prefix.origin == urls.origin(url) for prefix in self._prefixes)

    def local_file(self, url: str) -> Path | None:
        """The real path of a file: URL, if that is in one of the folders and is not hidden, as .env and .git are."""
        try:
            written = os.fsdecode(unquote_to_bytes(url.removeprefix("file://")))
            path = Path(os.path.realpath(written[1:] if os.name == "nt" else written))
        except ValueError:
            return None
        root = next((folder for folder in self._folders if path.is_relative_to(folder)), None)
        is_hidden = root is None or any(part.startswith(".") for part in path.relative_to(root).parts)
        return None if is_hidden else path

    def contains(self, url: str) -> bool:
        if url.startswith(urls.FILE):
            return self.local_file(url) is not None
        if not self._prefixes:
            return urls.origin(url) in self.origins
        parts = urls.split(urls.one_spelling(url))
        return any(prefix.contains(*parts) for prefix in self._prefixes)
