"""What a page tells an indexer not to do, in a meta element, an X-Robots-Tag header or a link's rel."""

import re

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.links import link_of, links_in

_WITH_A_VALUE = re.compile(r"(?:max-[\w-]+|unavailable_after)\s*:[^,]*")
_WORD = re.compile(r"([\w.-]+)\s*(:?)")


def directives_of(document: Document) -> set[str]:
    """Such as noindex and nofollow, of those that are meant for every robot or for webant."""
    said = [document.headers.get("x-robots-tag", "")]
    if isinstance(document.root, LexborNode):
        said += (node.attrs.sget("content") for node in document.root.css("meta[name=robots i], meta[name=webant i]"))
    found = set()
    for text in said:
        is_for_us = True
        for word, names_a_robot in _WORD.findall(_WITH_A_VALUE.sub("", text.lower())):
            if names_a_robot:
                is_for_us = word == "webant"
            elif is_for_us:
                found.add(word)
    return found | {"noindex", "nofollow"} if "none" in found else found


def unendorsed(document: Document) -> set[str]:
    """The URLs to which every link of the page has rel=nofollow."""
    root = document.root
    marked = root.css("a[rel~=nofollow i], area[rel~=nofollow i]") if isinstance(root, LexborNode) else []
    if not marked:
        return set()
    ids = {node.mem_id for node in marked}
    found = {url for node in marked if (href := link_of(node)) and (url := document.link(href))}
    others = {href.partition("#")[0] for node, href in links_in(root, document.trees) if node.mem_id not in ids}
    return found.difference(map(document.link, others))
