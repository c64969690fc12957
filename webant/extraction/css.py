"""CSS selectors at work, and the two ways of reshaping a match by one: `remove` and `until`."""

from collections.abc import Iterable
from copy import deepcopy
from itertools import islice, takewhile

from lxml import etree
from selectolax.lexbor import LexborNode

from webant.extraction.nodes import Match, Trees, XmlNode, attribute_of, element_of, siblings_after, top_of
from webant.extraction.text import collapse
from webant.extraction.xml import css_as_xpath
from webant.extraction.xpath import select_xpath
from webant.language.css import SCOPE_MARK, Css


def select_css(css: Css, scope: LexborNode | XmlNode, trees: Trees) -> list[Match]:
    """What querySelectorAll gives, or for ::text and ::attr() those texts."""
    nodes = css_nodes(css, scope, trees)
    if css.attribute:
        return [value.strip() for node in nodes if (value := attribute_of(node, css.attribute, trees)) is not None]
    return _own_texts(nodes) if css.text else nodes


def css_nodes(css: Css, scope: LexborNode | XmlNode, trees: Trees) -> list[Match]:
    if not isinstance(scope, LexborNode):
        return select_xpath(css_as_xpath(css, scope.getparent() is None), scope, trees)
    run = trees.runs.get(scope.mem_id)
    for name, text in css.contains:
        _mark_containing(top_of(run[0] if run else scope), name, text, trees)
    marked = run[0].parent if run else scope.parser.root if scope.is_document_node else scope
    assert marked is not None
    if css.scoped:
        marked.attrs[SCOPE_MARK] = ""
    if run or css.reaches_siblings:
        parts = run or _with_siblings(scope, None if "~" in css.query else css.query.count("+"))
        found = [node for part in parts if part.is_element_node for node in part.css(css.query)]
    else:
        found = scope.css(css.query)
    if css.scoped:
        del marked.attrs[SCOPE_MARK]
    if "," in css.query:
        found = list({node.mem_id: node for node in found}.values())
    if found and found[0].mem_id == scope.mem_id and ":scope" not in css.branches:
        del found[0]
    return found


def _with_siblings(node: LexborNode, count: int | None) -> list[LexborNode]:
    """The node and this many of the elements after it, or all of them."""
    return [node, *islice((one for one in siblings_after(node) if one.is_element_node), count)]


def _mark_containing(top: LexborNode, name: str, text: str, trees: Trees) -> None:
    if (top.mem_id, name) in trees.marked:
        return
    trees.marked[top.mem_id, name] = top
    waiting = [top]
    for node in waiting:
        if text in collapse(node.text()):
            if node.is_element_node:
                node.attrs[name] = ""
            waiting += (child for child in node.iter() if child.is_element_node)


def _own_texts(nodes: list[Match]) -> list[Match]:
    """The text nodes whose parent is one of `nodes`, in document order."""
    texts: list[str] = []
    if nodes and isinstance(nodes[0], XmlNode):
        for node in nodes:
            texts += (node.text or "", *(child.tail or "" for child in node))
    else:
        parents = {node.mem_id for node in nodes}
        passed: set[int] = set()
        for node in nodes:
            for inner in node.traverse(include_text=True) if node.mem_id not in passed else ():
                if not inner.is_text_node:
                    passed.add(inner.mem_id)
                elif inner.parent.mem_id in parents:
                    texts.append(inner.text_content)
    return list(filter(None, map(collapse, texts)))


def without(node: LexborNode | XmlNode, unwanted: Iterable[Css], trees: Trees) -> Match:
    """A copy of the node that lacks the matches of these selectors."""
    if isinstance(node, LexborNode):
        node = element_of(node)
        doomed = {one.mem_id for css in unwanted for one in css_nodes(css, node, trees)}
        if not doomed:
            return node
        copy = node.clone()
        run = trees.runs.get(node.mem_id)
        originals = [node, *(inner for part in run for inner in part.traverse())] if run else node.traverse()
        elements = [[one for one in nodes if one.is_element_node] for nodes in (originals, copy.traverse())]
        pairs = zip(*elements, strict=True)
        for twin in [twin for original, twin in pairs if original.mem_id in doomed]:
            twin.decompose(recursive=False)
        return copy
    condemned = {one for css in unwanted for one in css_nodes(css, node, trees)}
    duplicate = deepcopy(node)
    for original, double in zip(node.iterdescendants(), list(duplicate.iterdescendants()), strict=True):
        if original in condemned:
            double.tag = "webant-removed"
    etree.strip_elements(duplicate, "webant-removed", with_tail=False)
    return duplicate


def runs(matches: list[Match], end: Css, trees: Trees) -> list[Match]:
    """For each match, a new element that holds copies of it and of its siblings up to the next match of `end`.

    Selectors search the originals, which have their ancestors and their table around them.
    """
    ends: dict[object, set[object]] = {}

    def ends_under(parent: Match) -> set[object]:
        if _identity(parent) not in ends:
            ends[_identity(parent)] = {_identity(node) for node in css_nodes(end, parent, trees)}
        return ends[_identity(parent)]

    found: list[Match] = []
    for match in matches:
        if isinstance(match, LexborNode) and match.parent is not None:
            run, stops = match.parser.create_node("div"), ends_under(match.parent)
            parts = [match, *_before(stops, siblings_after(match))]
            for part in parts:
                run.insert_child(part)
            trees.runs[run.mem_id] = parts
            found.append(run)
        elif isinstance(match, XmlNode) and (parent := match.getparent()) is not None:
            holder, stops = etree.Element("run"), ends_under(parent)
            holder.extend(deepcopy(part) for part in (match, *_before(stops, match.itersiblings())))
            found.append(holder)
        else:
            found.append(match)
    return found


def _before(stops: set[object], nodes: Iterable[Match]) -> Iterable[Match]:
    return takewhile(lambda node: _identity(node) not in stops, nodes)


def _identity(node: Match) -> object:
    return node.mem_id if isinstance(node, LexborNode) else node
