"""A fetched page as markup that can do nothing but be looked at.

It is written from the tree that the rule reads, and each element carries its number in that tree. So a click names the
right element even where a browser builds another tree from this markup. Every "<" in it is that of a tag written here.
"""

import re
from collections.abc import Callable
from hashlib import md5
from html import escape

from selectolax.lexbor import LexborNode

from webant.extraction.attributes import LAZY_BACKGROUNDS
from webant.extraction.documents import Document
from webant.extraction.links import link_of
from webant.extraction.styles import swap_in_style

NUMBER = "data-webant"
Asset = Callable[[str, bool], str]
"""From a URL, and whether it is a style sheet's, to the address under which the console has it."""

_LONGEST_SOURCE = 200_000
_VOID = frozenset({"br", "col", "hr", "img", "input", "link", "wbr"})
_LEFT_OUT = re.compile(
    "script|noscript|template|meta|base|title|source|track|param|area|noembed|bgsound|keygen|animate.*|set|discard"
    "|mpath|feimage|cursor"
)
_EMPTIED = re.compile("i?frame|fencedframe|portal|object|embed|applet|audio|video")
# A form's controls would hide its own properties from the script that reads the clicks.
_RENAMED = {"form": "div", "frameset": "body", "noframes": "div", "xmp": "pre", "plaintext": "pre", "marquee": "div"}
_TAG = re.compile(r"[a-z][a-z0-9-]*")
_KEPT = re.compile(
    r"class|id|title|alt|lang|dir|role|hidden|type|value|placeholder|checked|selected|label|media|start|reversed|open"
    r"|width|height|align|valign|bgcolor|color|face|size|border|cellpadding|cellspacing|colspan|rowspan|span|nowrap|clear"
    r"|viewbox|d|points|transform|[cr]?[xy][12]?|r|offset|opacity|fill|stroke|(?:data|aria|fill|stroke|stop)-[a-z0-9-]+"
)
_FOCUSED = frozenset({"a", "button", "input", "select", "textarea", "summary"})


class Shown:
    """`version` is the same for the same page. What is not HTML is shown as its source."""

    def __init__(self, document: Document, asset: Asset) -> None:
        self.document, self._asset = document, asset
        self.nodes: list[LexborNode] = []
        root = document.root
        if isinstance(root, LexborNode):
            has_doctype = "<!doctype" in document.text[:1000].lower()
            self.markup = "<!doctype html>" * has_doctype + self._written(root)
        else:
            self.markup = f"<!doctype html><pre>{escape(document.text[:_LONGEST_SOURCE])}</pre>"
        self.version = md5(self.markup.encode(errors="replace")).hexdigest()[:16]
        self._numbers = {node.mem_id: number for number, node in enumerate(self.nodes)}

    def numbers(self, nodes: list[LexborNode]) -> list[int]:
        return [self._numbers[node.mem_id] for node in nodes if node.mem_id in self._numbers]

    def _written(self, root: LexborNode) -> str:
        parts: list[str] = []
        waiting: list[LexborNode | str] = [root.parser.root or ""]
        while waiting:
            node = waiting.pop()
            if isinstance(node, str):
                parts.append(node)
            elif node.is_text_node:
                parts.append(escape(node.text_content or "", quote=False))
            elif node.is_element_node and not _LEFT_OUT.fullmatch(tag := (node.tag or "").lower()):
                if tag == "link" and not _is_style_sheet(node):
                    continue
                is_emptied = _EMPTIED.fullmatch(tag)
                tag = "span" if is_emptied or not _TAG.fullmatch(tag) else _RENAMED.get(tag, tag)
                pairs = "".join(f' {name}="{escape(value)}"' for name, value in self._attributes(node, tag).items())
                parts.append(f"<{tag}{pairs}>")
                self.nodes.append(node)
                waiting += [f"</{tag}>"] * (tag not in _VOID)
                if tag == "style":
                    parts.append(swap_in_style(node.text(), self._swap).replace("<", "\\3c "))
                elif not is_emptied:
                    waiting += reversed(list(node.iter(include_text=True)))
        return "".join(parts)

    def _attributes(self, node: LexborNode, tag: str) -> dict[str, str]:
        given = {name.lower(): value or "" for name, value in node.attributes.items()}
        kept = {name: value for name, value in given.items() if _KEPT.fullmatch(name) and not name.startswith(NUMBER)}
        style = given.get("style", "")
        for image in filter(None, map(given.get, ("background", *LAZY_BACKGROUNDS))):
            style += f";background-image:{image}" if "url(" in image else f';background-image:url("{image}")'
        if style:
            kept["style"] = swap_in_style(style, self._swap)
        href = given.get("href", given.get("xlink:href"))
        if tag == "link":
            kept |= {"rel": "stylesheet", "href": self._swap(href or "", "style")}
        elif tag == "img":
            kept["src"] = self._swap(link_of(node) or given.get("src", ""), "file")
            # Style sheets hide a lazy image until its script has renamed the class.
            kept["class"] = re.sub(r"(?<!\S)lazyload(?!\S)", "lazyloaded", kept.get("class", ""))
        elif href is not None and (tag == "a" or (tag == "use" and href.startswith("#"))):
            kept["href"] = href if tag == "use" else "#"
        elif tag == "details":
            kept["open"] = ""
        if tag in _FOCUSED:
            kept["tabindex"] = "-1"
        return kept | {NUMBER: str(len(self.nodes))}

    def _swap(self, address: str, role: str) -> str:
        return shown_address(address, role, self.document.link, self._asset)


def shown_address(address: str, role: str, resolve: Callable[[str], str | None], asset: Asset) -> str:
    """What stands for an image's, a font's or a style sheet's address."""
    if address.lstrip()[:5].lower() == "data:" and role != "style":
        return address
    url = resolve(address) if address.strip() else None
    return asset(url, role == "style") if url and url.startswith(("http://", "https://")) else "data:,"


def _is_style_sheet(link: LexborNode) -> bool:
    relations = link.attrs.sget("rel").lower().split()
    is_preloaded = "preload" in relations and link.attrs.get("as") == "style"
    return is_preloaded or ("stylesheet" in relations and "alternate" not in relations)
