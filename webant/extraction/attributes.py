"""Which attributes of an element hold addresses."""

import re
from collections.abc import Mapping

from webant.extraction.links import LAZY, refresh_of
from webant.extraction.styles import Swap, swap_in_style

LAZY_SETS = ("data-srcset", "data-lazy-srcset")
LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image")
LAZY_SOURCES = (*LAZY, "data-url")
MEDIA = ("img", "source", "video", "audio", "iframe")
_SETS = ("srcset", "imagesrcset", *LAZY_SETS)
_FILES = ("src", "poster", "data-poster", "background")
NAMES = (*_FILES, *_SETS, *LAZY_SOURCES, *LAZY_BACKGROUNDS, "href", "xlink:href", "data", "action", "style")
"""Beside these, a meta refresh has one in `content`."""
_LOADED = re.compile(r"icon|preload|manifest|apple-touch")
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|((?:[^,(]|\([^)]*+\)?)*+))")
_AN_IMAGE = re.compile(r"(?=\S*+\Z)[^\s()]+\.(?:jpe?g|png|gif|webp|avif|svg|bmp)(?:[?!]\S*)?", re.IGNORECASE)
_AN_ADDRESS = re.compile(r"[^\s{}/.]*+[/.][^{}]*+")


def swapped_attributes(tag: str, attributes: Mapping[str, str | None], swap: Swap) -> dict[str, str]:
    """Those whose value changes, with the new one."""
    changes = {}
    for name, value in attributes.items():
        if not value:
            continue
        other: str | None = None
        if name in _SETS:
            other = _swap_in_set(value, swap)
        elif name == "style" or (name in LAZY_BACKGROUNDS and "url(" in value):
            other = swap_in_style(value, swap)
        elif name == "content":
            is_refresh = tag == "meta" and (attributes.get("http-equiv") or "").lower() == "refresh"
            if is_refresh and (address := refresh_of(value)) and (other := swap(address, "link")):
                before, _, after = value.rpartition(address)
                other = before + other + after
        elif value.strip()[:1] not in "#" and (role := role_of(tag, name, value, attributes)):
            other = swap(value, role)
        if other is not None and other != value:
            changes[name] = other
    return changes


def role_of(tag: str, name: str, value: str, attributes: Mapping[str, str | None]) -> str | None:
    """For an attribute that may hold one address."""
    own = "link" if tag in ("iframe", "frame") else "file"
    if name in ("href", "xlink:href"):
        if tag != "link":
            return "file" if tag in ("use", "image", "feimage", "script") else "link"
        relation = (attributes.get("rel") or "").lower()
        if "stylesheet" in relation or attributes.get("as") == "style":
            return "style"
        return "file" if _LOADED.search(relation) else "link"
    if name in _FILES or (name, tag) == ("data", "object"):
        return own
    if name in LAZY_SOURCES and (tag in MEDIA or tag == "script"):
        return own if _AN_ADDRESS.fullmatch(value.strip()) and (name != "data-url" or tag == "img") else None
    if name in LAZY_SOURCES or name in LAZY_BACKGROUNDS:
        return "file" if name != "data-url" and _AN_IMAGE.fullmatch(value) else None
    return "link" if (name, tag) == ("action", "form") else None


def _swap_in_set(srcset: str, swap: Swap) -> str:
    def swapped(candidate: re.Match[str]) -> str:
        address = candidate[1].rstrip(",")
        return (swap(address, "file") or address) + candidate[0][len(address) :]

    return _CANDIDATE.sub(swapped, srcset)
