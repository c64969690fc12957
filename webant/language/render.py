"""What a rule asks of the browser, on a <page> or an <open>."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from webant.language.faults import Fault
from webant.language.markup import Element
from webant.reasons import Reason

_ACTIONS = ("wait", "click", "scroll")


@dataclass(frozen=True)
class Rendering:
    """`wait` and `click` are CSS."""

    wait: str | None = None
    click: str | None = None
    scroll: bool = False


def rendering_of(element: Element) -> Rendering | None:
    if element.get("render") != "true":
        return None
    return Rendering(element.get("wait"), element.get("click"), element.get("scroll") == "true")


def check_rendering(elements: Iterable[Element]) -> Iterator[Fault]:
    rendered: set[str | None] = set()
    local: list[Element] = []
    for element in elements:
        if element.tag == "start" and (element.get("db") or (element.get("folder") and not element.get("list"))):
            local.append(element)
        elif rendering_of(element):
            rendered.add(element.get("name"))
            if (type := element.get("type")) not in (None, "html"):
                yield Fault(element.line, Reason("rule.render_not_html", type=type))
        elif element.get("render") is None:
            for name in [name for name in _ACTIONS if element.get(name) not in (None, "false")][:1]:
                yield Fault(element.line, Reason("rule.needs_render", name=name))
    for start in local:
        if start.get("page") in rendered - {None}:
            yield Fault(start.line, Reason("rule.render_not_web", page=start.get("page")))
