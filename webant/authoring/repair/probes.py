"""What a selector gives for a field, a link or a list, node by node. The engine does all the reading."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.picks import Scope, ask_for_cells
from webant.authoring.selectors.spots import locate
from webant.authoring.selectors.steps import tag_step
from webant.errors import Unreadable
from webant.extraction.cells import is_header_row
from webant.extraction.css import runs
from webant.extraction.fields import FieldReader, Setting, Sheet
from webant.extraction.link_finder import LinkFinder
from webant.extraction.links import link_of, links_in
from webant.extraction.nodes import Match
from webant.extraction.selection import Selection
from webant.language.css import compile_css
from webant.language.model import Each, Field, Linking, Selector
from webant.values.codec import Value, is_empty, text_of
from webant.values.types import ADDRESS_TYPES, DATE_TYPES, NUMBER_TYPES

_CSS_END = re.compile(r"::(?:text|attr\([^()]*\))\s*(?=,|$)")
_XPATH_END = re.compile(r"/(?:@([\w:-]+)|text\(\))$")
_ON_NODES = ("css", "xpath", "cell", "form")


class Hit(NamedTuple):
    node: LexborNode
    value: str = ""
    """What is read from it. Rows have none, and are compared by what they hold."""
    way: int = 0
    """The number of the selector that found it: 0, or that of an <or>."""


class How(NamedTuple):
    """The part of a selector that reads a node once it is selected. `end` is ::text or ::attr()."""

    attribute: str | None = None
    like: str | None = None
    regex: str | None = None
    end: str = ""

    @classmethod
    def of(cls, selector: Selector) -> "How":
        attribute, end = selector.attribute, ""
        if selector.kind == "css" and (found := _CSS_END.search(selector.query)):
            end = found[0].strip()
        elif selector.kind == "xpath" and (found := _XPATH_END.search(selector.query)):
            attribute, end = found[1] or attribute, "" if found[1] else "::text"
        return cls(attribute, selector.like, selector.regex, end)

    def selector(self, base: Selector, kind: str | None, query: str) -> Selector:
        if kind is None and (self.end or ((self.like or self.regex) and not self.attribute)):
            kind, query = "css", ":scope"
        query = ", ".join(one + self.end for one in compile_css(query).branches) if self.end else query
        return replace(base, kind=kind, query=query, attribute=self.attribute, like=self.like, regex=self.regex)


def nodes_of(selector: Selector, sheet: Sheet) -> list[LexborNode] | None:
    """None for a selector that gives texts instead, such as a pattern over the source."""
    if selector.kind not in _ON_NODES:
        return None if selector.kind or (selector.has_pattern and not selector.attribute) else [sheet.scope]
    query = {"css": _CSS_END, "xpath": _XPATH_END}.get(selector.kind, re.compile("$^")).sub("", selector.query).strip()
    if selector.kind == "cell":
        ask_for_cells(sheet.document, query)
    found: list[Match] = []
    with suppress(Unreadable):
        found = Selection(Selector(0, kind=selector.kind, query=query or ":scope")).select(*sheet)
    return found if all(isinstance(one, LexborNode) for one in found) else None


class Probe:
    """By itself it reads what a <remove> takes out."""

    name = ""
    is_many = True
    is_rows = False
    goes_by_text = True
    """Whether an element with the same text is the same thing, although its value differs."""
    words: frozenset[str] = frozenset()
    """Those that its maps turn into numbers."""
    turns_pages = False
    """Whether it is a link whose place changes from page to page."""

    def hits(self, selectors: Sequence[Selector], sheet: Sheet) -> list[Hit]:
        """Of the first selector that gives something."""
        for way, selector in enumerate(selectors):
            nodes, how = nodes_of(selector, sheet), How.of(selector)
            found = self.located(selector, sheet) if nodes is None else self._read(nodes, how, sheet)
            if found:
                return [one._replace(way=way) for one in found]
        return []

    def _read(self, nodes: list[LexborNode], how: How, sheet: Sheet) -> list[Hit]:
        if self.is_many:
            return [hit for node in nodes for hit in self.read(node, how, sheet)]
        narrowing = Selection(how.selector(Selector(0), "css", ":scope"))
        with suppress(Unreadable):
            for node in nodes:
                if how == How() or narrowing.matches(node, sheet.document, sheet.names):
                    return self.read(node, how, sheet)[:1]
        return []

    def read(self, node: LexborNode, how: How, sheet: Sheet) -> list[Hit]:
        return [Hit(node, "".join(node.text().split()) or node.tag or "")]

    def located(self, selector: Selector, sheet: Sheet) -> list[Hit]:
        """For a selector that gives texts: where the page shows them."""
        return []

    def other_ways(self, old: Hit, how: How, before: Sheet, now: Sheet) -> Iterator[tuple[LexborNode, How]]:
        """Where today's page has the old value, and how it would have to be read there."""
        return iter(())


class FieldProbe(Probe):
    def __init__(self, field: Field, setting: Setting, *, is_zipped: bool) -> None:
        self.name, self.is_many = field.name, field.takes_all or is_zipped
        self.goes_by_text = bool(field.removes) or field.reading != "text" or field.type in ADDRESS_TYPES
        self.is_typed = field.type in (*NUMBER_TYPES, *DATE_TYPES)
        self._field = replace(field, condition=None, default=None, join=None, all=True)
        self._setting = setting
        is_mapped = self.is_typed and all(step.how == "map" and step.new for step in field.rewrites)
        self.words = frozenset(step.old for step in field.rewrites if is_mapped)
        self._reader = lru_cache(maxsize=256)(self._new_reader)

    def _new_reader(self, how: How, *, is_raw: bool = False) -> FieldReader:
        field = replace(self._field, selectors=(how.selector(Selector(0), "css", ":scope"),))
        return FieldReader(replace(field, type=None, rewrites=(), reading="text") if is_raw else field, self._setting)

    def _values(self, reader: FieldReader, sheet: Sheet) -> list[Value]:
        return [one for one in reader.value([sheet], lambda *_: None) or () if not is_empty(one)]

    def read(self, node: LexborNode, how: How, sheet: Sheet) -> list[Hit]:
        if len(node.text()) > 300 and self.is_typed and how == How():
            return []
        sheet = sheet._replace(scope=node)
        # Where maps turn words into numbers, a figure in a class such as stars_v2 is no value.
        if (
            self.words
            and how.attribute
            and self.words.isdisjoint(map(text_of, self._values(self._reader(how, is_raw=True), sheet)))
        ):
            return []
        return [Hit(node, text_of(one)) for one in self._values(self._reader(how), sheet)]

    def located(self, selector: Selector, sheet: Sheet) -> list[Hit]:
        values = self._values(FieldReader(replace(self._field, selectors=(selector,)), self._setting), sheet)
        spots = ((locate(one, Scope(*sheet[:2])), one) for one in values[: 50 if self.is_many else 1])
        return [Hit(found[0].node if found else sheet.scope, text_of(value)) for found, value in spots]

    def other_ways(self, old: Hit, how: How, before: Sheet, now: Sheet) -> Iterator[tuple[LexborNode, How]]:
        raw = self._values(self._reader(how, is_raw=True), before._replace(scope=old.node))[:1]
        for value in dict.fromkeys([*raw, old.value]):
            for _, node, pick in locate(value, Scope(*now[:2]))[:20]:
                yield node, How(pick.attr, pick.like, pick.regex)


class LinkProbe(Probe):
    def __init__(self, linking: Linking, *, is_many: bool, turns_pages: bool, renders: bool) -> None:
        self._linking, self.is_many, self.turns_pages = replace(linking, condition=None), is_many, turns_pages
        self.kind = "form" if linking.selectors[0].kind == "form" else "css"
        self._finder = lru_cache(maxsize=16)(
            lambda selector: LinkFinder(replace(self._linking, selectors=(selector,)), is_rendered=renders)
        )
        self._own = lru_cache(maxsize=16)(lambda how: how.selector(Selector(0), self.kind, ":scope"))

    def _urls(self, selector: Selector, sheet: Sheet) -> list[str]:
        try:
            return [ask.address for _, ask in self._finder(selector).asks(sheet)]
        except Unreadable:
            return []

    def _read(self, nodes: list[LexborNode], how: How, sheet: Sheet) -> list[Hit]:
        """A match that is no link itself stands for the links inside it."""
        if how == How() and self.kind == "css":
            inside = (
                [node] if link_of(node) else [one for one, _ in links_in(node, sheet.document.trees)] for node in nodes
            )
            nodes = [one for node, links in zip(nodes, inside, strict=True) for one in links or [node]]
        found = [hit for node in nodes for hit in self.read(node, how, sheet)]
        return found if self.is_many else found[:1]

    def read(self, node: LexborNode, how: How, sheet: Sheet) -> list[Hit]:
        is_link = (
            node.tag == "form" if self.kind == "form" else how != How() or link_of(node) or not node.css_first("a")
        )
        return [Hit(node, url) for url in self._urls(self._own(how), sheet._replace(scope=node))] if is_link else []

    def located(self, selector: Selector, sheet: Sheet) -> list[Hit]:
        nodes = {
            sheet.document.link(href): node for node, href in reversed(links_in(sheet.scope, sheet.document.trees))
        }
        return [Hit(nodes.get(url) or sheet.scope, url) for url in self._urls(selector, sheet)]


class RowProbe(Probe):
    is_rows = True

    def __init__(self, each: Each, labels: list[str]) -> None:
        self.name, self._each, self._labels = getattr(each, "name", ""), each, labels

    def until(self, selector: Selector) -> str | None:
        """One that ends a row where the next begins follows the selector."""
        is_same = self._each.until == self._each.selectors[0].query and selector.kind == "css"
        return selector.query if is_same else self._each.until

    def hits(self, selectors: Sequence[Selector], sheet: Sheet) -> list[Hit]:
        for way, selector in enumerate(selectors):
            if nodes := nodes_of(selector, sheet):
                rows = [node for node in nodes if not self._is_heading(node, sheet)]
                if until := self.until(selectors[0]):
                    rows = runs(rows, compile_css(until), sheet.document.trees)
                return [Hit(row, way=way) for row in rows]
        return []

    def read(self, node: LexborNode, how: How, sheet: Sheet) -> list[Hit]:
        """The row that would begin here."""
        if until := self.until(Selector(0, kind="css", query=tag_step(node).css)):
            return [Hit(row) for row in runs([node], compile_css(until), sheet.document.trees)]
        return [] if self._is_heading(node, sheet) else [Hit(node)]

    def _is_heading(self, node: LexborNode, sheet: Sheet) -> bool:
        """Also a row of headers that have been renamed."""
        with suppress(Unreadable):
            if self._labels and node.tag == "tr":
                return not node.css_first("td") or is_header_row(node, self._labels, sheet.document.trees)
        return False
