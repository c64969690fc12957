"""A Web Scraper sitemap as typed values. A message names a wrong value's key and kind, and never the value."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from webant.authoring.importing.notes import Notes
from webant.authoring.importing.pasted import EXPORT
from webant.errors import Mistake, quoted
from webant.reasons import Reason
from webant.values.codec import NOT_IN_XML, Value

ROOT = "_root"
THE_SITEMAP = Reason("import.the_sitemap")
MOST_SELECTORS = 500
LONGEST_TEXT = 5000
MOST_SPREAD = 100
"""The most columns that one selector spreads its values over."""
_KINDS = {
    dict: Reason("input.kind_object"),
    list: Reason("input.kind_list"),
    str: Reason("input.kind_text"),
    bool: Reason("input.kind_flag"),
    type(None): Reason("input.kind_null"),
}
# What these say is the browser's business, and the note on each click covers it.
_HOW_TO_CLICK = ("clickActionType", "clickElementUniquenessType", "clickType", "discardInitialElements")


class TableColumn(NamedTuple):
    header: str
    name: str
    is_wanted: bool


@dataclass(frozen=True, slots=True, eq=False)
class Selector:
    id: str
    type: str
    """Without the word Selector, as in Text."""
    parents: frozenset[str]
    selector: str
    multiple: bool
    delay: int
    """In milliseconds."""
    regex: str
    attribute: str
    link_type: str
    """Of a link or a pagination."""
    layout: str
    """Where several values go: singleColumn, singleColumnWithSeparator or multipleColumns."""
    column_count: int
    has_short_names: bool
    """Whether its columns are named as from version 2 on, without -href and -src."""
    limit: int
    """The most elements or pages, or 0."""
    scrolls: bool
    click: str
    header_row: str
    data_rows: str
    columns: tuple[TableColumn, ...]
    lists: tuple[str, ...]
    least_priority: float


@dataclass(frozen=True, slots=True)
class Action:
    type: str
    selector: str
    url: str = field(repr=False)
    value: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Sitemap:
    id: str
    start_urls: tuple[str, ...] = field(repr=False)
    selectors: tuple[Selector, ...]
    actions: tuple[Action, ...]
    """What the browser does first, such as signing in."""
    is_set_up: bool
    """Whether the actions are switched on."""
    signed_in: str
    """A selector for what shows that they have worked."""


class _Object:
    """Remembers which keys were read, so that the others can be named."""

    def __init__(self, value: Value, place: str) -> None:
        if not isinstance(value, dict):
            raise Mistake(Reason("import.not_an_object", place=place, value=_kind(value), export=EXPORT))
        self.place, self._members, self._unread = place, value, dict(value)

    def take(self, key: str) -> Value:
        self._unread.pop(key, None)
        return self._members.get(key)

    def _wrong(self, key: str, wanted: Reason) -> Mistake:
        return Mistake(
            Reason("import.wrong_kind", key=key, place=self.place, members=_kind(self._members[key]), wanted=wanted)
        )

    def _text(self, key: str, value: Value, wanted: Reason) -> str:
        if isinstance(value, dict | list | bool):
            raise self._wrong(key, wanted)
        if len(text := "" if value is None else str(value)) > LONGEST_TEXT:
            raise Mistake(Reason("import.text_too_long", key=key, place=self.place, longest_text=LONGEST_TEXT))
        return NOT_IN_XML.sub("", text)

    def text(self, key: str) -> str:
        return self._text(key, self.take(key), Reason("input.kind_quoted_text"))

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.take(key)
        members = value if isinstance(value, list) else [value]
        return tuple(filter(None, (self._text(key, one, Reason("input.kind_texts")) for one in members)))

    def flag(self, key: str, default: bool = False) -> bool:
        word = str(self.take(key)).lower()
        if word not in ("true", "1", "false", "0", "", "none"):
            raise self._wrong(key, Reason("input.kind_flag"))
        return default if word == "none" else word in ("true", "1")

    def number(self, key: str) -> float:
        value = self.take(key)
        text = "" if value is None else str(value).strip()
        if not re.fullmatch(r"[0-9]{0,9}(\.[0-9]+)?", text):
            raise self._wrong(key, Reason("input.kind_small_number"))
        return float(text or 0)

    def objects(self, key: str, code: str) -> list["_Object"]:
        """`code` is that of the reason which names one of them by its number."""
        members = self.take(key) or []
        if not isinstance(members, list):
            raise self._wrong(key, Reason("input.kind_list"))
        if len(members) > MOST_SELECTORS:
            raise Mistake(Reason("import.too_many_members", key=key, place=self.place, most_selectors=MOST_SELECTORS))
        return [_Object(one, Reason(code, number=number, of=self.place)) for number, one in enumerate(members, 1)]

    def note_the_rest(self, selector: str | None, notes: Notes, *known: str) -> None:
        if rest := [key for key, value in self._unread.items() if value and key not in known]:
            code = "import.no_counterparts" if len(rest) > 10 else "import.no_counterpart"
            notes.add(selector, Reason(code, names=list(map(quoted, rest[:10]))))


def _kind(value: Value) -> Reason:
    return _KINDS.get(type(value), Reason("input.kind_number"))


def read_sitemap(value: Value, notes: Notes) -> Sitemap:
    """Raises Mistake for a wrong shape."""
    if isinstance(value, list) and len(value) > 1 and all(isinstance(one, dict) and "startUrl" in one for one in value):
        raise Mistake(Reason("import.several", count=len(value)))
    top = _Object(value[0] if isinstance(value, list) and len(value) == 1 else value, THE_SITEMAP)
    starts = top.texts("startUrl") + top.texts("startUrls")
    selectors = tuple(_selector(one, notes) for one in top.objects("selectors", "import.nth_selector"))
    for key, found in (("startUrl", starts), ("selectors", selectors)):
        if not found:
            raise Mistake(Reason("import.not_whole", key=key, export=EXPORT))
    _check_size(selectors)
    setup = _Object(top.take("websiteStateSetup") or {}, '"websiteStateSetup"')
    actions = tuple(
        Action(one.text("type"), one.text("selector"), one.text("url"), one.text("value"))
        for one in setup.objects("actions", "import.nth_action")
    )
    name = top.text("_id") or top.text("id")
    top.note_the_rest(None, notes, "_rev", "hashHistory")
    signed_in = setup.text("performWhenNotFoundSelector")
    return Sitemap(name, starts, selectors, actions, setup.flag("enabled", True), signed_in)


def _check_size(selectors: tuple[Selector, ...]) -> None:
    parents = sum(len(one.parents) for one in selectors)
    columns = sum(len(one.columns) + min(one.column_count, MOST_SPREAD) for one in selectors)
    text = sum(len(one.id + one.selector + one.regex + one.click + one.header_row + one.data_rows) for one in selectors)
    for count, most, what in (
        (parents, 2000, Reason("import.parents")),
        (columns, 1000, Reason("import.columns")),
        (text, 50_000, Reason("import.characters")),
        (max(Counter(one.id for one in selectors).values()), 10, Reason("import.uses_of_id")),
    ):
        if count > most:
            raise Mistake(Reason("import.selectors_too_large", most=most, what=what))


def _selector(one: _Object, notes: Notes) -> Selector:
    name, kind = one.text("id"), one.text("type").removeprefix("Selector")
    for key, found in (("id", name.strip()), ("type", kind)):
        if not found:
            raise Mistake(Reason("import.key_missing", place=one.place, key=key))
    if name == ROOT:
        raise Mistake(Reason("import.root_id", place=one.place, root=ROOT))
    one.place = Reason("import.the_selector", name=quoted(name))
    layout = one.text("multipleType") or "singleColumn"
    selector = Selector(
        id=name,
        type=kind,
        parents=frozenset(one.texts("parentSelectors") + (name,) * (kind == "Pagination")),
        selector=one.text("selector"),
        multiple=one.flag("multiple", kind == "Table") and layout == "singleColumn" and kind != "Group",
        delay=int(one.number("delay")),
        regex=one.text("regex") or one.text("sitemapXmlUrlRegex"),
        attribute=one.text("extractAttribute").strip(),
        link_type=one.text("paginationType") or one.text("linkType"),
        layout=layout,
        column_count=int(one.number("columnCount")),
        has_short_names=one.number("version") > 1,
        limit=int(one.number("elementLimit") or one.number("maxPages")),
        scrolls=one.flag("scroll") or kind in ("ElementScroll", "ActionScrollDown"),
        click=one.text("clickElementSelector"),
        header_row=one.text("tableHeaderRowSelector").strip() or "thead tr",
        data_rows=one.text("tableDataRowSelector").strip() or "tbody tr",
        columns=tuple(
            TableColumn(" ".join(column.text("header").split()), column.text("name"), column.flag("extract", True))
            for column in one.objects("columns", "import.nth_column")
        ),
        lists=one.texts("sitemapXmlUrls"),
        least_priority=one.number("sitemapXmlMinimumPriority"),
    )
    if "\n" in selector.selector.strip() + selector.regex:
        notes.add(name, Reason("import.broken_line"))
    one.note_the_rest(name, notes, *_HOW_TO_CLICK)
    return selector
