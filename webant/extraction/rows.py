"""The rows that a rule's repeating filters match on a page, and how to know one again when the page has changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from webant.errors import Unreadable
from webant.extraction.css import css_nodes
from webant.extraction.documents import Document
from webant.extraction.nodes import source_of
from webant.extraction.selection import Selection
from webant.language.css import compile_css
from webant.language.model import Each, Field, Filter, Follow, Record, Selector, walk
from webant.values.types import ADDRESS_TYPES

_SOURCES = ("data-src", "data-original", "src")


class Row(NamedTuple):
    nodes: list[LexborNode]
    """Its element, and the siblings that are read with it."""
    match: LexborNode
    pieces: tuple[str, ...]
    """Its texts and links."""
    document: Document


def lists_of(filters: Sequence[Filter]) -> Iterator["RowFinder"]:
    for item in filters:
        if isinstance(item, Each) and item.zip:
            columns = [one for one in item.filters if isinstance(one, Field) and _on_nodes(one)][:1]
            inner = [RowFinder(one, with_siblings=True) for one in columns]
            yield from [RowFinder(item, inner)] if _on_nodes(item) else inner
        elif isinstance(item, Each) and item.selectors[0].is_scope:
            yield from lists_of(item.filters)
        elif isinstance(item, Each) and _on_nodes(item):
            yield RowFinder(item, list(lists_of(item.filters)), with_siblings=bool(item.until))
        elif (isinstance(item, Follow) and (_on_nodes(item) or item.selectors[0].is_scope)) or (
            isinstance(item, Field) and item.takes_all and _on_nodes(item)
        ):
            yield RowFinder(item)


def _on_nodes(item: Filter) -> list[Selector]:
    return [one for one in item.selectors if one.kind in ("css", "xpath", "cell") and not one.source]


def _select(selections: list[Selection], scope: LexborNode, document: Document) -> list[object]:
    for one in selections:
        with suppress(Unreadable):
            if found := css_nodes(one.css, scope, document.trees) if one.css else one.select(scope, document, {}):
                return found
    return []


class RowFinder:
    """For one filter. `inner` has the lists inside its rows."""

    def __init__(self, item: Filter, inner: Sequence["RowFinder"] = (), *, with_siblings: bool = False) -> None:
        self.item, self.inner = item, inner
        self._selections = list(map(Selection, _on_nodes(item) or [Selector(item.line, kind="css", query="a[href]")]))
        inside = list(walk((item,)))
        selectors = [one for part in inside for one in part.selectors]
        self._runs_on = with_siblings
        self._reads_siblings = with_siblings or any(
            "following" in one.query if one.kind == "xpath" else compile_css(one.query).reaches_siblings
            for one in selectors
            if one.kind in ("css", "xpath")
        )
        read = {one.attribute or (compile_css(one.query).attribute if one.kind == "css" else None) for one in selectors}
        self._reads_images = not read.isdisjoint(_SOURCES) or any(
            isinstance(one, Field) and one.type in ADDRESS_TYPES for one in inside
        )
        self._attributes = sorted({"href", *filter(None, read)} - {"class", "style", *_SOURCES})
        fields = [one for one in item.filters if isinstance(one, Field)] if isinstance(item, Each) else []
        key = [one for one in fields if isinstance(item, Record) and one.name in item.key]
        telling = [one for one in key or fields if not one.takes_all and one.selectors[0].reads_scope]
        self._telling = [list(map(Selection, _on_nodes(one))) for one in telling]
        is_told = bool(inner or (key and telling == key)) or (bool(telling) and telling == inside[1:])
        self._is_told = is_told and all(self._telling) and not self._reads_siblings
        """Whether those fields alone tell one row from another."""
        self._height: int | None = None
        self._known: dict[str, tuple[str, ...]] = {}

    def rows(self, scope: LexborNode, document: Document) -> list[Row]:
        matches = [one for one in _select(self._selections, scope, document) if isinstance(one, LexborNode)]
        if matches and self._height is None:
            self._height = _height(matches, scope)
        tops: dict[int, tuple[LexborNode, LexborNode]] = {}
        for match in matches:
            top = match
            for _ in range(self._height or 0):
                top = top.parent if top.parent and top.parent.mem_id != scope.mem_id else top
            tops.setdefault(top.mem_id, (top, match))
        groups = [[top] for top, _ in tops.values()]
        if self._reads_siblings:
            _add_siblings(groups)
        known, self._known = self._known, {}
        rows = []
        for nodes, (_, match) in zip(groups, tops.values(), strict=True):
            telling = nodes if self._runs_on else nodes[:1]
            markup = "".join([one.html or "" for one in telling])
            pieces = self._known[markup] = known.get(markup) or tuple(self._pieces(telling))
            rows.append(Row(nodes, match, pieces, document))
        return rows

    def _pieces(self, nodes: list[LexborNode]) -> Iterator[str]:
        for node in nodes:
            for one in node.traverse(include_text=True) if node.is_element_node else [node]:
                if one.is_text_node:
                    yield from filter(None, [(one.text_content or "").strip()])
                elif one.is_element_node and (values := one.attributes):
                    yield from (f"\0{values[name]}" for name in self._attributes if values.get(name))
                    source = next(filter(None, map(values.get, _SOURCES)), "data:")
                    yield from [f"\1{source}"] * (self._reads_images and not source.startswith("data:"))

    def are_updates(self, before: list[Row], after: list[Row]) -> bool:
        """Whether each row stands where it stood, as it was or updated, so that none has given way to another."""
        if len(after) < len(before):
            return False
        changed = [(old, new) for old, new in zip(before, after, strict=False) if old.pieces != new.pieces]
        if not changed:
            return True
        # Where most rows change, a table of the same provinces for another year looks just like an update.
        is_exception = 2 * len(changed) <= len(before)
        counts = Counter(piece for row in before for piece in set(row.pieces))
        return all(
            not old.pieces
            or (self._is_told and self._reading(old) == self._reading(new))
            or (is_exception and _keeps_its_own(old, new, counts))
            for old, new in changed
        )

    def _reading(self, row: Row) -> list[str]:
        """What the key, or else the fields beside its inner lists, are read from."""
        found = (_select(selections, row.match, row.document)[:1] for selections in self._telling)
        return ["".join(map(source_of, matches)) for matches in found]


def _keeps_its_own(old: Row, new: Row, counts: Counter[str]) -> bool:
    """Whether it still has all the links, and half the text, that set it apart from the other rows."""
    own = [piece for piece in old.pieces if counts[piece] == 1 and piece[0] != "\1"]
    kept = [
        piece
        for piece in own
        if piece in new.pieces
        or (piece.endswith(("…", "...")) and any(one.startswith(piece.rstrip("…. ")) for one in new.pieces))
    ]
    has_links = all(piece in kept for piece in own if piece[0] == "\0")
    return bool(kept) and kept[0] == own[0] and has_links and 2 * sum(map(len, kept)) >= sum(map(len, own))


def _height(matches: list[LexborNode], scope: LexborNode) -> int:
    """How many wrappers each match has to itself, as a link has its list item."""
    level, height = matches, 0
    while len(level) > 1:
        parents = {one.parent.mem_id: one.parent for one in level if one.parent and one.parent.is_element_node}
        if len(parents) < len(level) or scope.mem_id in parents or len({one.tag for one in parents.values()}) > 1:
            break
        level, height = list(parents.values()), height + 1
    return height


def _add_siblings(groups: list[list[LexborNode]]) -> None:
    """Up to the next row. The last row of a parent takes those of the kinds that stand between the others."""
    starts = {group[0].mem_id for group in groups}
    between: set[str | None] = {"-text"}
    for group in groups:
        sibling = group[0].next
        while sibling is not None and sibling.mem_id not in starts:
            group.append(sibling)
            sibling = sibling.next
        if sibling is not None:
            between.update(one.tag for one in group[1:])
        elif len(groups) > 1:
            del group[next((n for n, one in enumerate(group) if n and one.tag not in between), len(group)) :]
