"""Database URLs as text: which database one names, and how it may be shown."""

import re
from posixpath import normpath
from urllib.parse import parse_qsl, unquote

DIALECTS = {
    "sqlite": "sqlite", "postgresql": "postgresql", "postgres": "postgresql", "mysql": "mysql", "mariadb": "mysql",
}  # fmt: skip
"""By the scheme of a URL."""
_PORTS = {"postgresql": "5432", "mysql": "3306"}
_LOOPBACK = ("", "localhost", "127.0.0.1", "[::1]")
_IN_QUERY = re.compile(r"(?<=[?&])\w*(?:password|passwd|pwd)=[^&]*&?", re.IGNORECASE)
# Up to the last @, since people type passwords with @, / and # in them as they are.
_BEFORE_HOST = re.compile(r"^(\s*(?:[\w+:]+:/+)?[^:/]*):(?!/).*@|^(\s*[\w+:]+:/+[^:/]*):.*@", re.DOTALL)
_SERVER = re.compile(r"(?:.*@)?(\[.*?\]|[^:/?]*):?(\d*)/?([^?]*)\??(.*)", re.DOTALL)


def sqlite_path(url: str) -> str | None:
    """The file that a sqlite:/// URL or a bare path names. None for any other URL."""
    if found := re.fullmatch(r"sqlite(?:\+pysqlite)?:///(.*)", url, re.IGNORECASE | re.DOTALL):
        return found[1]
    return None if re.match(r"[\w+]{2,}:|[^/\\]*\b(?:password|pwd)=", url, re.IGNORECASE) else url


def without_password(url: str) -> str:
    """The URL as it may be shown and stored. One that has no password comes back as it is."""
    if sqlite_path(url) is not None:
        return url
    shown = _BEFORE_HOST.sub(r"\1\2@", _IN_QUERY.sub("", url))
    shown = re.sub(r"(?i)\b(?:password|pwd)=.*", "", shown)
    return shown if shown == url else shown.rstrip("?& ;")


def place_of(url: str) -> tuple[str, ...]:
    """Equal for URLs of one database, whoever signs in. A relative path stays relative."""
    if (path := sqlite_path(url)) is not None:
        return "sqlite", normpath(path)
    scheme, _, rest = without_password(url).partition("://")
    dialect = DIALECTS.get(scheme.partition("+")[0].lower(), scheme)
    found = _SERVER.fullmatch(rest)
    assert found
    query = dict(parse_qsl(found[4]))
    host, port = query.get("host", found[1]).lower(), query.get("port", found[2]) or _PORTS.get(dialect, "")
    return dialect, "localhost" if host in _LOOPBACK or host[0] == "/" else host, port, unquote(found[3])


def is_same_database(one: str, other: str) -> bool:
    """As far as the text tells: resolve the paths of SQLite files first."""
    return place_of(one) == place_of(other)
