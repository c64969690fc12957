"""Tells a plain drawing from an SVG file that could act when it is opened."""

import re
from pathlib import Path

from lxml import etree

LARGEST = 10 * 2**20
_SVG = "http://www.w3.org/2000/svg"
_DRAWING = re.compile(
    "svg|g|a|defs|symbol|use|switch|view|title|desc|metadata|style|path|rect|circle|ellipse|line|polyline|polygon|"
    "text|tspan|textPath|image|marker|pattern|clipPath|mask|linearGradient|radialGradient|stop|filter|fe[A-Z][A-Za-z]+|"
    "animate|animateMotion|animateTransform|set|mpath|font|font-face|glyph|missing-glyph|hkern|flow[A-Z][a-z]+"
)
_NOTES = re.compile(
    r"https?://(?:www\.)?(?:inkscape\.org|sodipodi\.sourceforge\.net|purl\.org|creativecommons\.org|"
    r"web\.resource\.org|ns\.adobe\.com|schemas\.microsoft\.com/visio|w3\.org/1999/02/22-rdf-syntax-ns#)"
)
"""The namespaces in which drawing programs keep notes, which browsers ignore."""
_ADDRESSES = frozenset({"href", "src", "base", "ping"})
_INSIDE = r"(?:#|data:(?:image/(?:png|jpe?g|gif|webp)|font/\w+)[;,])"
_REACHES_OUT = re.compile(rf"""url\((?![\s'"]*{_INSIDE})|@import|image-set|\b(?:src|image)\(|\\|script:""", re.I)
_ENCODINGS = re.compile(r"utf-?(?:8|16).*|iso-8859-\d+|(?:us-)?ascii|windows-125\d", re.IGNORECASE)


def is_harmless_svg(path: Path) -> bool:
    """Whether it is SVG with no script, event handler, foreign object or outside reference. In doubt, it is not."""
    if path.stat().st_size > LARGEST:
        return False
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True)
    data = path.read_bytes()
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        return False
    tree = root.getroottree()
    # Declarations can add attributes and elements that this parser does not show and a browser does.
    if re.search(b"<!(?:ENTITY|ATTLIST)", data.replace(b"\0", b"")) or tree.xpath("//processing-instruction()"):
        return False
    if root.tag != f"{{{_SVG}}}svg" or not _ENCODINGS.fullmatch(tree.docinfo.encoding or "utf-8"):
        return False
    return all(map(_is_inert, root.iter()))


def _is_inert(element: etree._Element) -> bool:
    if not isinstance(element.tag, str):
        return False
    namespace, _, name = element.tag.lstrip("{").rpartition("}")
    if not (_DRAWING.fullmatch(name) if namespace == _SVG else _NOTES.match(namespace)):
        return False
    if name == "style" and (len(element) or _REACHES_OUT.search(element.text or "")):
        return False
    return all(_is_inert_attribute(key, value) for key, value in element.items())


def _is_inert_attribute(key: str, value: str) -> bool:
    namespace, _, name = key.lstrip("{").rpartition("}")
    name = name.lower()
    if name == "attributename":
        animated = value.rpartition(":")[2].strip().lower()
        return not animated.startswith("on") and animated not in _ADDRESSES
    if name in _ADDRESSES:
        return bool(re.match(_INSIDE, value))
    return not name.startswith("on") and bool(_NOTES.match(namespace) or not _REACHES_OUT.search(value))
