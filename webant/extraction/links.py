"""Where an element points."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webant.extraction.nodes import Match, Snippet, Text, Trees, XmlNode, as_markup, without_entities

_LINKS = "a, area, frame, iframe, meta[http-equiv=refresh i], [onclick]"
LAZY = (
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-actualsrc",
    "data-lazy",
    "data-echo",
    "data-lazyload",
    "data-original-src",
    "lazy-src",
    "lazy_src",
    "zoomfile",
    "file",
)
_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,]?\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE | re.DOTALL)
_QUOTED = r"""(?P<quote>["'])(?P<url>[^"'\s<>]+)(?P=quote)(?!\s*\+)"""
_GOES_TO = re.compile(rf"(?:location(?:\.href)?\s*=|(?:\bopen|location\.(?:assign|replace)|navigate)\s*\()\s*{_QUOTED}")
_ONLY_GOES_TO = re.compile(rf"(?:\s|<!--)*(?:\w+\.)?{_GOES_TO.pattern}[\s);/>-]*")
_LITERAL = re.compile(rf"(?<![+\s])\s*{_QUOTED}")
_LOOKS_LIKE_URL = re.compile(r"https?://.|\.{0,2}/\w|[\w/-]+\.(?:[sx]?html?|php|aspx?|jsp|do|action|cgi)(?:$|[?#])")
_SPELT_OUT = re.compile(r"""(?:ht|f)tps?://[^\s<>"，。；）]*[^\s<>"，。；）.,;:!?')\]]""")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,|\s+([\d.]*)[^,]*,?|$)")


def link_of(node: LexborNode) -> str | None:
    """An element's own address, as written. An image's is the real one behind a lazy-loading placeholder."""
    attributes = node.attributes
    tag = node.tag
    if tag in ("a", "area", "link"):
        href = attributes.get("href")
        if href is not None and href.lstrip()[:11].lower() == "javascript:":
            return _in_script(href) or _in_script(unquote(href)) or _scripted(attributes)
        if not href or href.startswith("#"):
            return _scripted(attributes) or href
        return href
    if tag == "meta":
        content = attributes.get("content") or ""
        if (attributes.get("http-equiv") or "").lower() != "refresh":
            return content or None
        return refresh_of(content)
    candidates = (
        *(attributes.get(name) for name in LAZY),
        attributes.get("data-url") if tag == "img" else None,
        _largest(attributes.get("data-srcset")),
        _largest(attributes.get("srcset")),
        *(attributes.get(name) for name in ("src", "href", "data-href", "data-url")),
        attributes.get({"object": "data", "option": "value", "form": "action"}.get(tag or "", "")),
        _in_script(attributes.get("onclick")),
    )
    return next((one for one in candidates if one and not one.startswith(("data:", "about:"))), None)


def refresh_of(content: str | None) -> str | None:
    """The address in a Refresh header or a meta refresh."""
    refresh = _REFRESH.match(content) if content else None
    return "".join(filter(None, refresh.groups())).strip() or None if refresh else None


def forwards_of(root: Match, refresh: str | None) -> list[str]:
    """Where a browser would go from this page by itself: by a refresh, its frames, or a script that does only that."""
    found = [refresh_of(refresh)]
    if isinstance(root, LexborNode):
        found += map(link_of, root.css("meta[http-equiv=refresh i]:not(noscript *), frame"))
        scripts = (script.text() for script in root.css("script:not([src])"))
        found += (only["url"] for code in scripts if len(code) < 2100 and (only := _ONLY_GOES_TO.fullmatch(code)))
    return list(filter(None, found))


def _largest(srcset: str | None) -> str | None:
    candidates = _CANDIDATE.findall(srcset or "")
    return (
        max(candidates, key=lambda one: float(one[1] if one[1].replace(".", "", 1).isdigit() else 1))[0]
        if candidates
        else None
    )


def _scripted(attributes: dict[str, str | None]) -> str | None:
    return _in_script(attributes.get("onclick")) or attributes.get("data-href") or attributes.get("data-url")


def _in_script(code: str | None) -> str | None:
    """A whole URL in quotes. One that the script builds from pieces is left alone."""
    if not code:
        return None
    code = code.replace("\\/", "/")
    if going := _GOES_TO.search(code):
        return going["url"]
    return next((found["url"] for found in _LITERAL.finditer(code) if _LOOKS_LIKE_URL.match(found["url"])), None)


def links_in(scope: Match, trees: Trees) -> list[tuple[Match, str]]:
    """Every link in the scope, itself included, with the node that has it."""
    if isinstance(scope, Snippet) and "<" in scope:
        scope = as_markup(scope, trees)
    if isinstance(scope, LexborNode):
        return [(node, href) for node in scope.css(_LINKS) if (href := link_of(node)) is not None]
    if isinstance(scope, XmlNode):
        return [(node, href) for node in scope.iter("link", "loc", "a") if (href := _xml_link(node))]
    if isinstance(scope, Text):
        return [(url, url) for url in (_SPELT_OUT.findall(scope) if scope.links is None else scope.links)]
    if isinstance(scope, str):
        return [(scope, without_entities(scope) if isinstance(scope, Snippet) else scope)] if scope.strip() else []
    if isinstance(scope, list):
        return [(one, one) for one in scope if isinstance(one, str) and one.strip()]
    return []


def addresses_of(match: Match, trees: Trees) -> list[str]:
    """What a selected match points to: its own link, else the links inside it, else its media."""
    if isinstance(match, Snippet) and "<" in match:
        match = as_markup(match, trees)
    if isinstance(match, LexborNode):
        if match.is_element_node and (own := link_of(match)) is not None:
            return [own]
        inside = [href for _, href in links_in(match, trees)]
        inside = inside or list(filter(None, map(link_of, match.css("img, source, video, audio, embed"))))
        text = "" if inside else match.text().strip()
        return inside or [text] * bool(re.fullmatch(r"(?:https?:/)?/\S+", text))
    if isinstance(match, XmlNode) and (own := _xml_link(match)):
        return [own]
    if isinstance(match, int) and not isinstance(match, bool):
        return [str(match)]
    return [href for _, href in links_in(match, trees)]


def _xml_link(node: XmlNode) -> str | None:
    return node.get("href") or node.get("url") or node.get("src") or (None if len(node) else (node.text or "").strip())
