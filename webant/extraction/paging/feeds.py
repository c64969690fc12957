"""The next page that a feed or an API's answer names."""

import re

from webant.extraction.nodes import XmlNode
from webant.values import urls
from webant.values.codec import Value

_NEXT = re.compile(r"(?:^|\.)_?next(?:_?(?:page|link|url))*(?:\.href)?$", re.IGNORECASE)
_DEEPEST = 5


def next_of_feed(root: XmlNode) -> str | None:
    """As written, against its xml:base. The link of an entry, which may name the next entry, does not count."""
    for holder in (root, *root.iterchildren("{*}feed", "{*}channel"), *root.iterfind("{*}rss/{*}channel")):
        for link in holder.iterchildren("{*}link"):
            if link.get("rel", "").lower() == "next" and (href := link.get("href", "").strip()):
                return (urls.resolve(link.base, href) if link.base else None) or href
    return None


def next_member(value: Value, path: tuple[str, ...] = ()) -> tuple[tuple[str, ...], str] | None:
    """The way to a member such as next_url or links.next that holds an address, and that address."""
    if isinstance(value, str):
        is_address = value.startswith(("http", "/", "?")) or (path == ("next_url",) and value.strip())
        return (path, value) if is_address and _NEXT.search(".".join(path)) else None
    members = value.items() if isinstance(value, dict) and len(path) < _DEEPEST else ()
    return next(filter(None, (next_member(member, (*path, name)) for name, member in members)), None)
