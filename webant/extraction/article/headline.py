"""An article's title, and the line that shows it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from webant.extraction.article.declared import Declared
from webant.extraction.article.outline import HEADINGS, Box, Line, Outline, size_of
from webant.extraction.text import collapse

_SEPARATOR = re.compile(
    r"(\s+(?:[-–—·•»«>/~]+|::)\s+|\s*[|｜丨]+\s*"
    # Without spaces, only beside Chinese, so that COVID-19 and snake_case stay whole.
    r"|(?<=[\u3000-\u9fff\uff00-\uffef”])(?:_+|-+)\s*|(?:_+|-+)(?=[\u3000-\u9fff]))"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_TITLE_NAME = re.compile(r"tit|headline|subject|biaoti|\bbt\b", re.IGNORECASE)
_SITE_NAME = re.compile(r"logo|brand|masthead|(?:site|blog)[-_]?(?:title|name)", re.IGNORECASE)
_LONGEST = 400


@dataclass(frozen=True, slots=True)
class Headline:
    text: str | None
    line: Line | None = None


def find_headline(outline: Outline, declared: Declared, url: str) -> Headline:
    """The line that best agrees with a declared title; failing that, a declared title without the site's name."""
    titles = declared.meta("articletitle", "og:title") + declared.member("headline") + declared.meta("twitter:title")
    titles += [collapse(node.text()) for node in declared.root.css("title")[:1] if _is_pages(node.parent)]
    sites = {_key(name) for name in declared.site_names} | _host_names(url)
    titles = [title[:_LONGEST] for title in titles[:8] if _key(title) and _key(title) not in sites] or titles[-1:]
    bare = [_without_site(title, sites) for title in titles]
    keys, bare_keys = [_key(title) for title in titles], {_key(title) for title in bare}
    words = [set(_WORD.findall(title.casefold())) for title in bare]
    best, top = Headline(bare[0] or None if bare else None), 0.0
    for line in outline.lines:
        block = line.block
        if len(line.text) > _LONGEST:
            continue
        text = line.text
        if block.tag in HEADINGS and 1 < block.stop - block.first <= 3 and _key(text) not in bare_keys:
            if line.index != block.first:
                continue
            text = " ".join(part.text for part in outline.lines[block.first : block.stop])
        key = _key(text)
        if not key or key in sites:
            continue
        rank = 3 if block.tag == "h1" else 2 if block.tag in HEADINGS else 0
        if key in bare_keys:
            agreement = 1.0
        elif any(title.startswith(key) for title in keys) and (rank or len(key) > 8):
            agreement = 0.9 if rank == 3 or 2 * len(key) > min(map(len, bare_keys)) else 0.3
        elif rank:
            own = set(_WORD.findall(text.casefold()))
            agreement = max((0.9 * len(own & other) / len(own | other) for other in words), default=0)
        else:
            continue
        if _is_masthead(line):
            continue
        if rank == 3 and size_of(text) > 25 and not line.linked:
            agreement = max(agreement, 0.45)
        if agreement < 0.4 and titles:
            continue
        rank = rank or (1.5 if _TITLE_NAME.search(line.box.names + block.names) else 0)  # type: ignore[assignment]
        score = agreement * (1 + rank) * (0.8 if line.linked else 1) if titles else rank
        if score > top:
            best, top = Headline(text.removesuffix("¶").strip(), line), score
    return best


def _is_pages(holder: object) -> bool:
    return getattr(holder, "tag", None) != "svg"


def _key(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def _host_names(url: str) -> set[str]:
    try:
        host = (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return set()
    return {_key(host), *(_key(label) for label in host.split(".")[:-1])}


def _without_site(title: str, sites: set[str]) -> str:
    parts = [part for part in _SEPARATOR.split(title)[::2] if part]
    parts = [part for part in parts if _key(part) not in sites] or parts or [title]
    longest = max(parts, key=size_of)
    # Titles mostly come first, so a later part must be much longer to be the title.
    return parts[0] if 2 * size_of(parts[0]) >= size_of(longest) or "_" in title else longest


def _is_masthead(line: Line) -> bool:
    box: Box | None = line.box
    for _ in range(3):
        if box is None or box.parent is None:
            break
        if _SITE_NAME.search(box.names) or (box.tag == "a" and box.attributes.get("href") == "/"):
            return True
        box = box.parent
    return False
