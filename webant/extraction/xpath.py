"""XPath, on an XML document or on a copy of the browser-built tree."""

import re
from functools import lru_cache

from lxml import etree
from selectolax.lexbor import LexborNode

from webant.extraction.nodes import Match, Trees, XmlNode, top_of
from webant.extraction.queries import xpath_results
from webant.extraction.text import collapse
from webant.language.css import MARK
from webant.values.codec import NOT_IN_XML, text_of

# In a scope that `until` made, a path that leaves it sets out from its first node.
_LOOKS_OUT = re.compile(r"^(?:[\w-]*\s*\(|\s)*(?:/|(?:\./)?(?:\.\.|(?:preceding|ancestor|parent)[\w-]*::))")
_ABSOLUTE = re.compile(r"(?://?@?(?:[\w.-]+::?)*(?:[\w.-]+(?:\(\))?|\*))+")
_NOT_IN_NAMES = re.compile(r"""[&<>/"'\s{}\0-\x1f\ufffe\uffff]""")


class Mirror:
    """An lxml copy of a Lexbor tree, node for node. Parsing the markup again with lxml would give another tree."""

    def __init__(self, top: LexborNode) -> None:
        first = top.parser.root if top.is_document_node else top
        assert first is not None
        root = etree.HTMLParser().makeelement(first.tag or "html")
        self.copies: dict[int, XmlNode] = {top.mem_id: root}
        self.originals: dict[XmlNode, LexborNode] = {}
        waiting = [(first, root)]
        for node, copy in waiting:
            self.copies[node.mem_id], self.originals[copy] = copy, node
            for name, value in node.attributes.items():
                try:
                    if not name.startswith(MARK):
                        copy.set(name, value or "")
                except ValueError:
                    copy.set(_NOT_IN_NAMES.sub("_", name), NOT_IN_XML.sub(" ", value or ""))
            last = None
            for child in node.iter(include_text=True):
                if child.is_text_node:
                    text = NOT_IN_XML.sub(" ", child.text_content or "")
                    if last is None:
                        copy.text = (copy.text or "") + text
                    else:
                        last.tail = (last.tail or "") + text
                elif child.is_element_node:
                    tag = child.tag or "_"
                    last = etree.SubElement(copy, tag if tag.isalnum() else _NOT_IN_NAMES.sub("_", tag))
                    waiting.append((child, last))
                elif child.is_comment_node:
                    last = etree.Comment(NOT_IN_XML.sub(" ", child.comment_content or "").replace("--", "- - ") + " ")
                    copy.append(last)


def mirror_of(node: LexborNode, trees: Trees) -> Mirror:
    mirror: Mirror | None = trees.latest_mirror
    if mirror is None or node.mem_id not in mirror.copies:
        top = top_of(node)
        mirror = trees.latest_mirror = trees.mirrors[top.mem_id] = trees.mirrors.get(top.mem_id) or Mirror(top)
    return mirror


def select_xpath(path: str, scope: LexborNode | XmlNode, trees: Trees) -> list[Match]:
    """Elements as nodes of the scope's own tree, and anything else as text. Blank text nodes are left out."""
    if isinstance(scope, LexborNode):
        if scope.mem_id in trees.runs and _LOOKS_OUT.search(path):
            scope = trees.runs[scope.mem_id][0]
        mirror = mirror_of(scope, trees)
        found = _matches(path, mirror.copies[scope.mem_id], None, trees)
        return [mirror.originals[one] if isinstance(one, XmlNode) else one for one in found]
    return _matches(path, scope, _prefixes(scope, trees) if ":" in path.replace("::", "") else None, trees)


def _matches(path: str, context: XmlNode, prefixes: dict[str, str] | None, trees: Trees) -> list[Match]:
    """An absolute path searches the whole tree, so it does that once and not for each record."""
    if not _is_absolute(path):
        return _evaluate(path, context, prefixes)
    root = context.getroottree().getroot()
    key = ("xpath", f"{id(root)} {path}")
    if key not in trees.parsed:
        trees.parsed[key] = (root, _evaluate(path, context, prefixes))
    return list(trees.parsed[key][1])


@lru_cache(maxsize=1024)
def _is_absolute(path: str) -> bool:
    """Whether it is one chain of steps from the root, with any predicates."""
    steps, count = re.sub("'[^']*'|\"[^\"]*\"", "", path), 1
    while count:
        steps, count = re.subn(r"\[[^\[\]]*\]", "", steps)
    return bool(_ABSOLUTE.fullmatch(steps.strip()))


def _prefixes(node: XmlNode, trees: Trees) -> dict[str, str]:
    """Every prefix that the document declares, wherever it does."""
    root = node.getroottree().getroot()
    if id(root) not in trees.mirrors:
        declared = {name: uri for element in root.iter(etree.Element) for name, uri in element.nsmap.items() if name}
        trees.mirrors[id(root)] = (root, {name: uri for name, uri in declared.items() if name != "re"})
    prefixes: dict[str, str] = trees.mirrors[id(root)][1]
    return prefixes


def _evaluate(path: str, context: XmlNode, prefixes: dict[str, str] | None) -> list[Match]:
    matches: list[Match] = []
    for result in xpath_results(path, context, prefixes):
        one = result.root
        if isinstance(one, XmlNode):
            matches.append(one if isinstance(one.tag, str) else (one.text or "").strip())
        elif isinstance(one, etree._ElementUnicodeResult):
            text = one.strip() if one.is_attribute else collapse(one)
            if text or not (one.is_text or one.is_tail):
                matches.append(text)
        elif isinstance(one, bool | float) and one == one:
            matches.append(text_of(int(one) if isinstance(one, float) and one.is_integer() else one))
    return matches
