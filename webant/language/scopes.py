"""The fields of one scope: which they are, and the order in which they can be read."""

from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import TypeAlias

from webant.language.model import Each, Field, Filter, Follow, Linking, More, Open, Page
from webant.language.templates import Template

Step: TypeAlias = Field | Open | More


def templates_of(item: Filter) -> Iterator[tuple[int, Template]]:
    """The filter's own templates and expressions with their lines, not those of the filters inside it."""
    if item.condition:
        yield item.line, item.condition
    for selector in item.selectors:
        if selector.template:
            yield selector.line, selector.template
    if isinstance(item, Field) and item.localize:
        yield item.line, item.localize
    if isinstance(item, Linking):
        for pair in item.sending.pairs:
            yield pair.line, pair.value


def uses(item: Filter) -> dict[str, int]:
    """The names that the filter itself reads, each with a line that does."""
    found = {name: line for line, template in templates_of(item) for name in sorted(template.names)}
    return found | {selector.source[0]: selector.line for selector in item.selectors if selector.source}


class Scope:
    """A page, `each` or `record`. What an `open` reads belongs to the scope of its record."""

    def __init__(self, owner: Page | Each) -> None:
        self.owner = owner
        self.opened_by: dict[Filter, Open | None] = dict(self._members(owner.filters, None))
        """Every filter of the scope in the rule's order, with the `open` whose document it reads."""
        self.fields = {item.name: item for item in self.opened_by if isinstance(item, Field)}
        self.children = [item for item in self.opened_by if isinstance(item, Each | Follow)]
        self._more = {place: item for item, place in self.opened_by.items() if isinstance(item, More)}

    def _members(self, filters: tuple[Filter, ...], place: Open | None) -> Iterator[tuple[Filter, Open | None]]:
        for item in filters:
            yield item, place
            if isinstance(item, Open):
                yield from self._members(item.filters, item)

    def inputs(self, item: Filter) -> list[Field]:
        """The fields of this scope that `item` reads. A field never sees itself."""
        return [field for name in uses(item) if (field := self.fields.get(name)) and field is not item]

    def reread(self, more: More) -> set[Field]:
        """The fields that are read anew on each page of a `more`, because finding things there depends on them."""
        place = self.opened_by[more]
        readers: list[Filter] = [
            item
            for item, home in self.opened_by.items()
            if home is place and (item.takes_all if isinstance(item, Field) else not isinstance(item, Open))
        ]
        found: set[Field] = set()
        for reader in readers:
            fresh = [field for field in self.inputs(reader) if self.opened_by[field] is place and field not in found]
            found.update(fresh)
            readers += fresh
        return found

    def order(self) -> list[Step]:
        """The steps, each after those it needs. Raises graphlib.CycleError."""
        graph: dict[Step, list[Step]] = {}
        for item, place in self.opened_by.items():
            if isinstance(item, Each | Follow):
                continue
            needs: list[Step] = [place] if place else []
            if isinstance(item, More):
                readers: list[Filter] = [item, *self.reread(item)]
                needs += [field for one in readers for field in self.inputs(one) if self.opened_by[field] is not place]
            else:
                needs += self.inputs(item)
            if isinstance(item, Field) and item.takes_all and place in self._more:
                needs.append(self._more[place])
            graph[item] = needs
        return list(TopologicalSorter(graph).static_order())

    def zipped(self) -> set[Field]:
        """Under zip, the fields whose matches are paired. The others are read once for each pair."""
        found: set[Field] = set()
        derived: set[Field] = set()
        for step in self.order():
            if isinstance(step, Field) and self.opened_by[step] is None and not step.takes_all:
                first = step.selectors[0]
                if any(field in found or field in derived for field in self.inputs(step)):
                    derived.add(step)
                elif first.kind != "value" and (first.kind or first.has_pattern or not first.source):
                    found.add(step)
        return found
