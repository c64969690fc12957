"""The ways to read known values that also hold in other rows and on other pages."""

import re
from collections.abc import Sequence
from dataclasses import replace

from webant.authoring.selectors.names import affinity
from webant.authoring.selectors.paths import picks_for_nodes
from webant.authoring.selectors.picks import Pick, Ranked, Scope, on_text, read, spread
from webant.authoring.selectors.spots import Spot, is_same
from webant.values.codec import Value, is_empty, text_of

CUT_SHORT = re.compile(r"\s*(?:\.{2,}>?|…+)$")
_MOST_SPOTS = 10
_LARGE = 300_000
_MOST_SCOPES = 40
_WRONG, _EMPTY, _CUT, _CONSTANT, _TIED = 60.0, 15.0, 12.0, 4.0, 25.0

Example = tuple[Scope, Value]


def picks_at(name: str, spots: Sequence[Spot], example: Example) -> list[Ranked]:
    """Picks that read the example at one of these spots, which lie in its scope."""
    scope, value = example
    costed = [(spot.cost - affinity(name, spot.node, scope), spot) for spot in spots]
    found: list[Ranked] = []
    selectors: dict[int, list[Ranked]] = {}
    for cost, (_, node, how) in sorted(costed, key=lambda one: one[0])[:_MOST_SPOTS]:
        if node.mem_id not in selectors:
            selectors[node.mem_id] = picks_for_nodes(
                [(scope, node)], most=2 if len(scope.document.text) > _LARGE else 8
            )
        for more, where in selectors[node.mem_id]:
            pick = on_text(replace(how, css=where.css, cell=where.cell), scope)
            if is_same(read(pick, scope), value):
                found.append(Ranked(cost + more + _TIED * _names_the_value(pick, value), pick))
    return found


def _names_the_value(pick: Pick, value: Value) -> bool:
    """As `.Four` does for a rating of Four, or a label for a paragraph that happens to begin like one."""
    if len(text := text_of(value)) > 60 and f":contains('{text.partition(':')[0]}:" in (pick.css or ""):
        return True
    words = {re.sub(r"\W+", "-", text_of(value).lower()), *(old.lower() for old, _ in pick.maps)}
    return any(name.lower() in words for name in re.findall(r"[.#]([\w-]+)", pick.css or ""))


def by_fit(found: Sequence[Ranked], examples: Sequence[Example], others: Sequence[Scope]) -> list[Ranked]:
    """The same picks once each, dearer by how they fare on the examples and in the other scopes."""
    costs: dict[Pick, float] = {}
    examples, others = spread(examples, _MOST_SCOPES), spread(others, _MOST_SCOPES)
    for cost, pick in sorted(found, key=lambda one: one.cost):
        if pick in costs:
            continue
        given = [(read(pick, scope), value) for scope, value in examples]
        wrong = sum(not (is_empty(one) if is_empty(value) else is_same(one, value)) for one, value in given)
        cost += _WRONG * (1 + wrong / len(given)) if wrong else 0
        if others:
            texts = [text_of(one) for scope in others if not is_empty(one := read(pick, scope))]
            cost += _EMPTY * (1 - len(texts) / len(others)) + _CUT * any(CUT_SHORT.search(one[-9:]) for one in texts)
            cost += _CONSTANT * (len(texts) > 2 and len(set(texts)) == 1)
        costs[pick] = cost
    return sorted((Ranked(cost, pick) for pick, cost in costs.items()), key=lambda one: one.cost)
