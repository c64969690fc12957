"""Takes out of a drafted rule what `webant check` would find idle, by the checker's own account of it."""

from collections.abc import Iterator

from webant.language.builder import build_rule
from webant.language.checks import page_ranks
from webant.language.markup import Element
from webant.language.names import NameFlow
from webant.language.writer import Draft


def drafts_in(draft: Draft) -> Iterator[Draft]:
    yield draft
    for child in draft.children:
        yield from drafts_in(child)


def prune(rule: Draft) -> list[str]:
    """Removes unused fields, empty filters and unreached pages. Gives the names that some start leaves undefined."""
    while True:
        drafts = list(drafts_in(rule))
        model = build_rule(_element(rule, {id(one): line for line, one in enumerate(drafts)}), "", b"")
        flow, reached = NameFlow(model), page_ranks(model)
        idle = {id(drafts[field.line]) for field in flow.unused()}
        idle |= {id(drafts[page.line]) for page in model.pages if page.name not in reached}
        idle |= {id(one) for one in drafts if one.tag in ("each", "open", "record") and not one.children}
        if not idle:
            ranges = {item.name for start in model.starts for item in start.ranges}
            return sorted(
                {name for page in {one.page for one in model.starts} for name in flow.inherited(page)} - ranges
            )
        for one in drafts:
            one.children = [child for child in one.children if id(child) not in idle]


def _element(draft: Draft, lines: dict[int, int]) -> Element:
    attributes = {name: value for name, value in draft.attributes.items() if value is not None}
    return Element(draft.tag, lines[id(draft)], attributes, [_element(child, lines) for child in draft.children])
