"""The catalogue as one page to browse."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment

from webant.language.model import Category
from webant.values import urls

_OPEN_UP_TO = 2000
"""With more links than this, each list is folded, and a browser need not lay it out."""


class Line(NamedTuple):
    url: str
    title: str | None
    text: str
    category: str | None

    @property
    def host(self) -> str:
        return urls.origin(self.url).partition("://")[2].removeprefix("www.")


@dataclass
class _Section:
    number: int
    name: str
    above: str
    lines: list[Line]
    children: list["_Section"] = field(default_factory=list)
    total: int = 0


def directory(name: str, categories: tuple[Category, ...], lines: Iterable[Line]) -> Iterator[str]:
    """HTML, in pieces. Categories without links are left out."""
    by_path: dict[str | None, list[Line]] = {}
    for line in lines:
        by_path.setdefault(line.category, []).append(line)
    sections: list[_Section] = []

    def grow(tree: tuple[Category, ...], above: tuple[str, ...]) -> list[_Section]:
        grown = []
        for category in tree:
            path = (*above, category.name)
            section = _Section(len(sections), category.name, " › ".join(above), by_path.get("/".join(path), []))
            sections.append(section)
            section.children = grow(category.children, path)
            section.total = len(section.lines) + sum(child.total for child in section.children)
            grown += [section] * bool(section.total)
        return grown

    tree = grow(categories, ())
    if unsorted := by_path.get(None):
        sections.append(_Section(len(sections), "Not sorted", "", unsorted, total=len(unsorted)))
        tree.append(sections[-1])
    total = sum(section.total for section in tree)
    source = files("webant.sitewide.catalogue").joinpath("directory.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.generate(
        name=name,
        tree=tree,
        sections=[section for section in sections if section.total],
        total=total,
        unsorted=len(unsorted or ()),
        is_open=total <= _OPEN_UP_TO,
    )
