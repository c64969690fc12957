"""Safe HTML as Markdown. Importing it loads Beautiful Soup, which takes a while."""

import re
from functools import cache
from typing import Any

from bs4 import Tag
from markdownify import MarkdownConverter

from webant.errors import Unreadable
from webant.extraction.cells import MOST_SLOTS, lay_out
from webant.extraction.players import file_name
from webant.reasons import Reason

_LONGEST_REPEATED = 200
_BARE_BAR = re.compile(r"(?<!\\)\|")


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

    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Markdown has no sign for it and takes the tag, except in code."""
        if not text.strip():
            return text
        return (
            {"sup": "^", "sub": "_"}[el.name] + text if "_noformat" in parent_tags else f"<{el.name}>{text}</{el.name}>"
        )

    convert_sub = convert_sup

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> Any:
        """A table keeps its pictures."""
        return super().convert_img(el, text, set() if "table" in parent_tags else parent_tags)  # type: ignore[misc]

    def convert_video(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """A link to what it plays."""
        address = next((one["src"] for one in (el, *_children(el, "source")) if one.get("src")), None)
        poster = f"![]({el['poster']})" if el.get("poster") else ""
        if address is None:
            return poster
        name = self.escape(file_name(address), parent_tags)  # type: ignore[attr-defined]
        return f"[{poster or name}]({address})"

    convert_audio = convert_iframe = convert_video

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Its table takes the text from here."""
        el["text"] = _BARE_BAR.sub(r"\\|", text.strip().replace("\n", " "))
        return f" {el['text']} "

    convert_th = convert_td

    def convert_tr(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_caption(self, el: Any, text: str, parent_tags: set[str]) -> str:
        el["text"] = text.strip()
        return text

    def convert_table(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """A table inside a cell is only its text."""
        if "_inline" in parent_tags:
            return " ".join(["", *text.split(), ""])
        return "\n\n".join(["", *(one["text"] for one in _children(el, "caption")), _table(el), ""])


def _children(element: Any, *names: str) -> list[Any]:
    return [child for child in element.children if child.name in names]


def _table(table: Any) -> str:
    """Markdown has no spans. A short cell is repeated in each of its rows, and stands in the first of its columns."""
    parts = _children(table, "thead", "tbody", "tfoot")
    groups = [[_children(row, "td", "th") for row in _children(part, "tr")] for part in parts]
    slots, places = lay_out(groups)
    columns = {start: at for at, start in enumerate(sorted({spanned.start for _, _, spanned in places}))}
    if not columns:
        return ""
    if len(columns) * len(slots) > MOST_SLOTS:
        raise Unreadable(Reason("extraction.table_too_large", limit=MOST_SLOTS))
    lines = [[""] * len(columns) for _ in slots]
    for cell, rows, spanned in places:
        for row in rows if len(cell["text"]) <= _LONGEST_REPEATED else rows[:1]:
            lines[row][columns[spanned.start]] = cell["text"]
    if not slots[0] or any(cell.name != "th" and cell.parent.parent.name != "thead" for cell in slots[0].values()):
        lines.insert(0, [""] * len(columns))
    lines.insert(1, ["---"] * len(columns))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@cache
def _converter() -> _Converter:
    soup: Any = {"features": "html.parser", "element_classes": {Tag: _Tag}}
    return _Converter(heading_style="ATX", bullets="-", escape_misc=True, bs4_options=soup)


def markdown_of(markup: str) -> str:
    """Raises RecursionError if it is nested too deeply, and Unreadable if a table is too large."""
    return _converter().convert(markup).strip()
