"""The pages of a directory, and which of their links are its entries."""

import re
from base64 import urlsafe_b64decode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from webant.extraction.contexts import Mention
from webant.values import urls

_CARRIED = re.compile(r"(?:[?&]([\w-]*)=|[?/])(?:(https?(?::|%3A)(?:/|%2F)[^&]+)|(aHR0c[\w%=+-]+))", re.IGNORECASE)
_TITLE_BREAK = re.compile(r"\s+[-–—:·»>]+\s+|\s*[|_｜]\s*|(?<=[^\0-\u2e7f])[-–—]+|:\s")
_SEVERAL = 3
_MANY = 6


@dataclass(eq=False)
class Page:
    url: str
    mentions: list[Mention] = field(default_factory=list)
    leads_to: dict["Page", list[Mention]] = field(default_factory=dict)
    """With the links that do, where they are known."""
    start_weights: dict[str, float] | None = None
    """By a category's path. None unless it is a start."""


class Listing(NamedTuple):
    """One link to an external URL."""

    page: Page
    mention: Mention
    is_fixture: bool
    """Whether it belongs to the site's frame, as a footer does, so that its place says nothing about it."""


def carried(url: str) -> str | None:
    """The address inside another, as in /go?url=https://a.example/, plain or in Base64."""
    found = _CARRIED.search(url, len(urls.origin(url)))
    if not found:
        return None
    if found[2]:
        rest = url[found.start(2) :]
        # An address that is not escaped keeps its own query.
        is_plain = "://" in found[2][:8]
        return urls.absolute((rest if "?" in found[2] else found[2]) if is_plain else unquote(found[2]))
    with suppress(ValueError):
        return urls.absolute(urlsafe_b64decode(unquote(found[3]) + "==").decode())
    return None


def listings_of(pages: Sequence[Page], is_inside: Callable[[str], bool]) -> dict[str, list[Listing]]:
    """By external URL, in the order of the pages. The site's own redirector stands for where it leads."""
    external = {page: list(_external(page, is_inside)) for page in pages if page.mentions}
    # One page may have several URLs.
    distinct = {tuple(one[1:] for one in links): links for links in external.values()}
    repeats = Counter(look for links in distinct.values() for look in {_look(url, one) for url, one, _ in links})
    looks = Counter(look for links in external.values() for look in {_look(url, one) for url, one, _ in links})
    found: dict[str, list[Listing]] = {}
    for page, links in external.items():
        for url, mention, is_about_site in links:
            look = _look(url, mention)
            count = repeats[look]
            is_everywhere = looks[look] == len(external) and count >= _SEVERAL
            is_fixture = is_about_site or mention.is_footer or is_everywhere or (_MANY <= count > len(distinct) / 2)
            listed = mention._replace(anchor="") if is_about_site else mention
            found.setdefault(url, []).append(Listing(page, listed, is_fixture))
    return found


def site_names(pages: Sequence[Page]) -> frozenset[str]:
    """The parts of titles that most pages share."""
    trails = (page.mentions[0].trail for page in pages if page.mentions)
    titles = [trail[-1][1] for trail in trails if trail and trail[-1][0] == "title"]
    counts = Counter(part for title in titles for part in set(_TITLE_BREAK.split(title)))
    return frozenset(part for part, count in counts.items() if _SEVERAL <= count > 0.8 * len(titles))


def with_site_apart(names: frozenset[str], trail: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    """The site's name, in a title or as a heading, goes to a level of its own at the far end."""
    near = []
    far: dict[str, None] = {}
    for level, text in trail:
        parts = _TITLE_BREAK.split(text) if level == "title" else [text]
        shared = dict.fromkeys(part for part in parts if part in names)
        near.append((level, " - ".join(part for part in parts if part not in shared) if shared else text))
        far |= shared
    return [*near, ("site", " - ".join(far))]


def _look(url: str, mention: Mention) -> tuple[str, str, str]:
    """Equal for the copies of a link in a site's frame, whose query may differ from page to page."""
    return url.partition("?")[0], mention.anchor, mention.item


def _external(page: Page, is_inside: Callable[[str], bool]) -> Iterator[tuple[str, Mention, bool]]:
    """The flag is for a link that hands one of the site's own pages to another site, as a share button does."""
    for mention in page.mentions:
        if mention.is_route or not mention.url.startswith(urls.REMOTE):
            continue
        inner = carried(mention.url)
        is_own = is_inside(mention.url)
        if inner and not is_inside(inner) and (is_own or urls.origin(mention.url) == urls.origin(page.url)):
            yield inner, mention, False
        elif not is_own:
            yield mention.url, mention, bool(inner and is_inside(inner))
