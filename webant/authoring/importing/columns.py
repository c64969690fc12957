"""The columns that each selector gives, and the names of the fields that hold them."""

import re
import unicodedata
from typing import NamedTuple

from webant.authoring.importing.notes import Notes
from webant.authoring.importing.sitemap import MOST_SPREAD, Selector
from webant.errors import quoted
from webant.reasons import Reason

RECORD = "row"
PAGE_URL = "page_url"
LINKS = ("Link", "PopupLink")
VALUES = ("Text", "HTML", "ElementAttribute", "Image", "Group")
ELEMENTS = ("Element", "ElementClick", "ElementScroll")
_BUTTON = re.compile(r"button(?![\w-])")
_RESERVED = (
    *(RECORD, PAGE_URL, "rule", "page", "position", "today", "last_run", "days", "range", "missing_since"),
    *("true", "false", "none", "null", "and", "or", "not", "in", "is", "if", "else", "self", "loop"),
)


class Column(NamedTuple):
    title: str
    field: str


class Names:
    """Hands out names that differ in more than case, and that a template can read."""

    def __init__(self, *taken: str) -> None:
        self._counts = dict.fromkeys(taken, 1)

    def new(self, text: str, otherwise: str = "field") -> str:
        letters = (one if one.isalnum() and f"a{one}".isidentifier() else " " for one in _normal(text)[:40])
        name = "_".join("".join(letters).split()) or otherwise
        return self.free(name if name.isidentifier() else f"{otherwise}_{name}")

    def free(self, wanted: str) -> str:
        name = wanted
        while name.lower() in self._counts:
            self._counts[wanted.lower()] += 1
            name = f"{wanted}_{self._counts[wanted.lower()]}"
        self._counts[name.lower()] = 1
        return name


def _normal(text: str) -> str:
    """Python takes names that are equal in this form for one."""
    return unicodedata.normalize("NFKC", text)


class Columns:
    """In the sitemap's order. Tables share the columns that they name alike."""

    def __init__(self, selectors: list[Selector], notes: Notes) -> None:
        self.names = Names(*_RESERVED)
        self.of: dict[Selector, list[Column]] = {}
        titles = Names()
        of_tables: dict[str, Column] = {}
        for selector in selectors:
            own = self.of[selector] = []
            for wanted in _titles(selector, notes):
                column = of_tables.get(wanted) if selector.type == "Table" else None
                if column is None or column in own:
                    title = titles.free(re.sub(r"[\0-\x1f\x7f`]+", " ", wanted).strip() or "column")
                    if title != wanted:
                        notes.add(selector.id, Reason("import.renamed", wanted=quoted(wanted), title=quoted(title)))
                    column = Column(title, self.names.new(title))
                    if selector.type == "Table":
                        of_tables.setdefault(wanted, column)
                own.append(column)

    def all(self) -> list[Column]:
        return list(dict.fromkeys(column for own in self.of.values() for column in own))


def is_clicked(selector: Selector) -> bool:
    """Whether it is a pagination by buttons, which has no addresses to follow."""
    is_button = selector.link_type in ("", "auto") and bool(_BUTTON.match("".join(selector.selector.split()[-1:])))
    return selector.type == "Pagination" and (is_button or selector.link_type in ("clickMore", "clickOnce"))


def _titles(selector: Selector, notes: Notes) -> list[str]:
    name, kind, is_short = selector.id, selector.type, selector.has_short_names
    if kind == "Table":
        return [one.name or one.header for one in selector.columns if one.is_wanted]
    if kind in (*LINKS, "SitemapXmlLink"):
        return [name] if is_short else [name] * (kind in LINKS) + [f"{name}-href"]
    if kind == "Group":
        return [name] + [f"{name}-{selector.attribute}"] * bool(selector.attribute)
    if kind not in VALUES:
        return [name] * (kind == "Pagination" and not is_clicked(selector))
    names = [name]
    if selector.layout == "multipleColumns":
        count = min(selector.column_count or 5, MOST_SPREAD)
        if count != selector.column_count:
            notes.add(name, Reason("import.values_left_out", count=count))
        names = [f"{name}{'_' if is_short else '-'}{number + 1}" for number in range(count)]
    return [f"{one}-src" if kind == "Image" and not is_short else one for one in names]
