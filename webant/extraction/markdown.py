"""Safe HTML as Markdown. Importing it loads Beautiful Soup, which takes a while."""

from functools import cache
from typing import Any

from bs4 import Tag
from markdownify import MarkdownConverter


class _Tag(Tag):
    def find_parent(self, name: Any = None, *_: Any, **__: Any) -> Any:
        """By name alone. It is asked of every element, and the general search takes a fifth of all the time."""
        return next((parent for parent in self.parents if parent.name == name), None)


class _Converter(MarkdownConverter):
    def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> Any:
        """A numbered item goes alone in a list that starts at its number, since counting those before is quadratic."""
        if el.parent.name == "ol":
            start = el.parent.get("start", "")
            number = int(start) if start.isdecimal() and len(start) < 10 else 1
            el.parent["start"] = str(number + 1)
            el = Tag(name="li", parent=Tag(name="ol", attrs={"start": str(number)}))
        return super().convert_li(el, text, parent_tags)  # type: ignore[misc]


@cache
def _converter() -> _Converter:
    soup: Any = {"features": "html.parser", "element_classes": {Tag: _Tag}}
    return _Converter(heading_style="ATX", bullets="-", escape_misc=True, bs4_options=soup)


def markdown_of(markup: str) -> str:
    """Raises RecursionError if it is nested too deeply."""
    return _converter().convert(markup).strip()
