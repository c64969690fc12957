"""The links and forms that a page's markup shows to be buttons, whatever their addresses say."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.forms import form_of
from webant.extraction.links import link_of, links_in
from webant.extraction.nodes import Match
from webant.extraction.verbs import words_in

_METHODS = ("data-method", "data-turbo-method", "data-ajax-method")
_ASKS = ("data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm")
_CONFIRMS = re.compile(r"confirm\w*\s*\(", re.IGNORECASE)
_LABEL = re.compile(
    r"\W*(?:delete|remove|(?:log|sign) ?(?:out|off)|(?:彻底|永久)?[删刪]除|移除|(?:安全)?退出(?:登录)?|注销|登出)\W*",
    re.IGNORECASE,
)


def is_marked(url: str, match: Match, document: Document) -> bool:
    """For a link that was found at `match`, which may be in markup that the document holds as text."""
    root = match.parser.root if isinstance(match, LexborNode) and not isinstance(document.root, LexborNode) else None
    return url in (_marked_in(root, document) if root else marked_links(document))


def marked_links(document: Document) -> set[str]:
    """A URL is marked if one link to it asks first or is labelled as a button, or if every link has a method.

    A method is the link's own: Rails shows and deletes a thing at one URL.
    """
    root = document.root
    return (
        document.trees.once("marks", "", lambda: _marked_in(root, document)) if isinstance(root, LexborNode) else set()
    )


def _marked_in(root: LexborNode, document: Document) -> set[str]:
    links = links_in(root, document.trees)
    with_method = {node.mem_id for node, _ in links if _has_method(node)}
    others = [(node, href) for node, href in links if node.mem_id not in with_method]
    urls = {document.link(href) for node, href in links if node.mem_id in with_method}
    if urls:
        urls -= {document.link(href) for _, href in others}
    urls.update(document.link(href) for node, href in others if _asks_first(node) or _is_labelled(node))
    return {url for url in urls if url and url != document.url}


def _has_method(node: LexborNode) -> bool:
    attributes = node.attributes
    return any((attributes.get(name) or "get").lower() != "get" for name in _METHODS)


def _asks_first(node: LexborNode) -> bool:
    attributes = node.attributes
    scripts = " ".join(attributes.get(name) or "" for name in ("onclick", "onsubmit", "href"))
    is_asked = any(name in attributes for name in _ASKS) or "confirm" in (attributes.get("class") or "").split()
    return is_asked or bool(_CONFIRMS.search(scripts))


def _is_labelled(node: LexborNode) -> bool:
    """Whether all that it says is "Delete" or the like. If its address says so too, that may be a page's title."""
    if node.tag not in ("a", "button", "span"):
        return False
    label = node.text().strip() or node.attrs.get("title") or node.attrs.get("aria-label") or ""
    if not label and (image := node.css_first("img[alt]")):
        label = image.attrs.sget("alt")
    return bool(_LABEL.fullmatch(label)) and not set(words_in(label)) <= set(words_in(unquote(link_of(node) or "")))


def is_marked_form(match: LexborNode, values: list[tuple[str, str]]) -> bool:
    """For a form or its button: whether it asks first, or stands for a request that replaces or deletes."""
    form = form_of(match)
    is_tunnelled = any(name == "_method" and value.lower() not in ("get", "post") for name, value in values)
    return is_tunnelled or _asks_first(match) or (form is not None and _asks_first(form))
