"""A sketch laid over the pages that have been seen."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.paths import inside, matches, picks_for_nodes
from webant.authoring.selectors.picks import Pick, Scope, read, spread
from webant.authoring.selectors.steps import ancestors, children
from webant.authoring.suggesting.pages import Pages
from webant.authoring.wizard.sketch import Column, Place, Sketch
from webant.errors import Mistake
from webant.extraction.documents import Document
from webant.reasons import Reason
from webant.values.codec import text_of

SAMPLE = 40
_EMPTY = 15.0


@dataclass(slots=True)
class Overlay:
    sketch: Sketch
    pages: Pages
    details: dict[int, Document] = field(default_factory=dict)
    """By their number in `addresses`."""

    @property
    def first(self) -> Document:
        return self.pages.first

    @property
    def rows(self) -> list[Scope]:
        if (pick := self.sketch.rows) is None:
            return []
        parsed, key = self.first.trees.parsed, ("rows", repr(pick))
        if key not in parsed:
            parsed[key] = pick.scopes(self.first)
        rows: list[Scope] = parsed[key]
        return rows

    def addresses(self) -> list[str]:
        """Of the rows' own pages, each once."""
        link = self.sketch.link
        found = (self.pages.address(text) for row in self.rows if link and (text := text_of(read(link, row))))
        return list(dict.fromkeys(filter(None, found)))

    def scopes(self, place: Place) -> dict[int, Scope]:
        if place == "detail":
            return {number: Scope.of(one) for number, one in self.details.items()}
        return dict(enumerate(self.rows if place == "row" else [Scope.of(self.first)]))

    def sample(self, place: Place) -> list[Scope]:
        return spread(list(self.scopes(place).values()), SAMPLE)

    def row_of(self, node: LexborNode) -> int | None:
        """The number of the innermost row that holds it."""
        numbers = {part.mem_id: number for number, row in enumerate(self.rows) for part in row.parts}
        return next((numbers[one.mem_id] for one in (node, *ancestors(node)) if one.mem_id in numbers), None)

    def examples(self, column: Column) -> Iterator[tuple[int, Scope, LexborNode]]:
        """Where it finds something, first in the scope in which it was chosen."""
        scopes = self.scopes(column.place)
        for number in sorted(scopes, key=lambda one: one != column.example):
            for node in found_by(column.pick, scopes[number])[:1]:
                yield number, scopes[number], node

    def selector(self, nodes: list[LexborNode], scope: Scope, place: Place) -> Pick:
        """For one of these nodes in their scope: that which is likeliest to hold in the others. Raises Mistake."""
        others = self.sample(place)
        ranked = [one for node in nodes for one in picks_for_nodes([(scope, node)], most=6)]
        if not ranked:
            raise Mistake(Reason("wizard.no_selector"))

        def cost(base: float, pick: Pick) -> float:
            lacking = sum(not matches(pick, other) for other in others)
            # A row's own text would take in whatever other rows add to it.
            return base + _EMPTY * lacking / len(others) + 20 * (pick == Pick())

        return min(ranked, key=lambda one: cost(*one)).pick


def found_by(pick: Pick, scope: Scope) -> list[LexborNode]:
    """The page's own elements that a field reads."""
    if pick.auto or pick.json or not isinstance(scope.node, LexborNode):
        return []
    if not (pick.css or pick.cell or pick.xpath):
        return [one for one in scope.parts if one.is_element_node]
    return matches(pick, scope)[: None if pick.all else 1]


def alike(node: LexborNode, scope: Scope) -> list[LexborNode]:
    """The node, and the elements in and around it that show just the same, as a heading and its link do."""
    text, found = node.text().strip(), [node]
    for one in inside(node, scope)[1:4] if node.tag != "img" else ():
        if one.text().strip() != text or one.css_first("img"):
            break
        found.append(one)
    while text and (inner := [one for one in children(node) if one.text().strip() == text]) and len(found) < 6:
        found.append(node := inner[0])
    return found
