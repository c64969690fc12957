"""Puts other addresses into a page's source, and leaves every other byte as it is.

It works on the bytes, since a parser would write the page anew. In the encodings that it is given, no byte of a
character can be taken for a sign of the markup.
"""

import html
import re
from html.entities import html5

from webant.extraction.attributes import (
    LAZY_BACKGROUNDS,
    LAZY_SETS,
    LAZY_SOURCES,
    MEDIA,
    NAMES,
    role_of,
    swapped_attributes,
)
from webant.extraction.styles import Swap, swap_in_script, swap_in_style

_NAME = r"[^\s/>][^\s/>=]*+"
_VALUE = r""""[^"]*+"|'[^']*+'|(?!["'])[^\s>]*+"""
_PAIR = rf"{_NAME}(?:\s*+=\s*+(?:{_VALUE})|(?!\s*+=))"
_RAW = "script|style|textarea|title|xmp"
_PLAIN = r"""(?:[ ](?:class|id|title|rel|target|name)="[^"]*+")*+"""
# Each match passes over all that holds no address, and ends with a plain link, another tag that may, or the page.
_NEXT = re.compile(
    rf"""(?:[^<]++|</|<(?![aA]\b|(?i:{_RAW}|meta))[a-z]\w*+{_PLAIN}>|<a{_PLAIN}(?:[ ]href="\#[^"]*+")?{_PLAIN}>
        |<(?![a-zA-Z!])|<!--(?:-?>|.*?(?:--!?>|\Z))|<!
        |<(?!(?i:a|{_RAW}|meta)[\s/>])[a-zA-Z][^\s/>]*+(?:[\s/]*+(?!(?i:{"|".join(NAMES)})\s*+=){_PAIR})*+[\s/]*+>)*+
    (?:<a{_PLAIN}[ ]href="(?P<href>[^"\#&\s]++)(?:\#[^"]*+)?"{_PLAIN}>
        |<(?P<tag>[a-zA-Z][^\s/>]*+)(?P<pairs>(?:[\s/]*+{_PAIR})*+)[\s/]*+>|.*)""".encode(),
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"\s*+({_NAME})(?:\s*+=\s*+({_VALUE}))?".encode())
_ENDS = {tag: re.compile(rf"</{tag}[\s/>]|\Z".encode(), re.IGNORECASE) for tag in _RAW.split("|")}
_ENTITY = re.compile(r"&(?:#\w+;?|(\w+;)|(\w++)(?!=))", re.ASCII)
_OF_NO_USE_ON_DISK = ("integrity", "crossorigin")


def swap_in_page(body: bytes, encoding: str, swap: Swap, *, drops_charset: bool = False) -> bytes:
    """What would keep a copy from working goes too: the base, checksums and policies. Lazy images get their source."""
    parts: list[bytes] = []
    done = position = 0

    def put(start: int, end: int, other: bytes) -> None:
        nonlocal done
        parts.extend((body[done:start], other))
        done = end

    while (found := _NEXT.match(body, position)) and found.lastgroup:
        position = found.end()
        if found.lastgroup == "href":
            address = found["href"].decode(encoding, "replace")
            if (other := swap(address, "link")) and other != address:
                put(*found.span("href"), _escaped(other, encoding))
            continue
        tag = found["tag"].lower().decode("latin-1")
        attributes: dict[str, str] = {}
        for name, value in _ATTRIBUTE.findall(found["pairs"]):
            attributes.setdefault(name.lower().decode("latin-1"), _unescaped(value, encoding))
        if tag == "meta" and _is_unfit(attributes, drops_charset):
            put(found.start("tag") - 1, position, b"")
        elif changes := _changes(tag, attributes, swap):
            put(*found.span("pairs"), _with_changes(found["pairs"], changes, encoding))
        # Inside SVG and XHTML, <style/> and <title/> are whole.
        if tag in _ENDS and not body.endswith(b"/>", 0, position) and (end := _ENDS[tag].search(body, position)):
            if tag == "style" or attributes.get("type") == "module":
                text = body[position : end.start()].decode(encoding, "surrogateescape")
                if (other := (swap_in_style if tag == "style" else swap_in_script)(text, swap)) != text:
                    put(position, end.start(), other.encode(encoding, "surrogateescape"))
            position = end.start()
    return b"".join([*parts, body[done:]])


def _is_unfit(meta: dict[str, str], drops_charset: bool) -> bool:
    header = meta.get("http-equiv", "").lower()
    return header == "content-security-policy" or (drops_charset and (header == "content-type" or "charset" in meta))


def _changes(tag: str, attributes: dict[str, str], swap: Swap) -> dict[str, str | None]:
    """None removes an attribute."""
    if tag == "base":
        return {"href": None}
    now = attributes | swapped_attributes(tag, attributes, swap)
    lazy = [now[name] for name in LAZY_SOURCES if name in now and role_of(tag, name, attributes[name], attributes)]
    if tag in MEDIA:
        real = {"src": lazy, "srcset": [now[name] for name in LAZY_SETS if now.get(name)]}
        if lazy and "srcset" in now:
            real["srcset"] += lazy * now["srcset"].startswith("data:")
        now |= {name: values[0] for name, values in real.items() if values}
        if any(real.values()) and "class" in now:
            # Style sheets hide such an image until its script has renamed the class.
            now["class"] = re.sub(r"(?<!\S)lazyload(?!\S)", "lazyloaded", now["class"])
    for name in LAZY_BACKGROUNDS:
        if name in now and ("url(" in now[name] or role_of(tag, name, attributes[name], attributes)):
            image = now[name] if "url(" in now[name] else f"url('{now[name]}')"
            now["style"] = f"{now.get('style', '')};background-image:{image}".lstrip(";")
    changes: dict[str, str | None] = {name: value for name, value in now.items() if value != attributes.get(name)}
    return changes | {name: None for name in _OF_NO_USE_ON_DISK if name in attributes}


def _with_changes(pairs: bytes, changes: dict[str, str | None], encoding: str) -> bytes:
    written = {
        name: b"" if value is None else b' %s="%s"' % (name.encode(), _escaped(value, encoding))
        for name, value in changes.items()
    }
    kept = _ATTRIBUTE.sub(lambda pair: written.pop(pair[1].lower().decode("latin-1"), pair[0]), pairs)
    return b"".join([*written.values(), kept])


def _unescaped(value: bytes, encoding: str) -> str:
    """As in an attribute, where ?a=1&copy=2 stays."""

    def character(entity: re.Match[str]) -> str:
        return html5.get(entity[1] or entity[2], entity[0]) if entity.lastindex else html.unescape(entity[0])

    text = (value[1:-1] if value.startswith((b'"', b"'")) else value).decode(encoding, "replace")
    return _ENTITY.sub(character, text) if "&" in text else text


def _escaped(value: str, encoding: str) -> bytes:
    return value.replace("&", "&amp;").replace('"', "&quot;").encode(encoding, "xmlcharrefreplace")
