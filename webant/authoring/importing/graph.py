"""The selectors that can run, and the pages that their links make of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from webant.authoring.importing.columns import ELEMENTS, LINKS, VALUES, Columns, Names, is_clicked
from webant.authoring.importing.jquery import ROUGH, read_query
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.regexes import whole_match
from webant.authoring.importing.sitemap import ROOT, Selector, Sitemap
from webant.errors import Mistake, quoted
from webant.language.faults import Invalid
from webant.reasons import Reason

LIST = "SitemapXmlLink"
ACTIONS = ("ActionClick", "ActionScrollDown")
GIVING = (*VALUES, *LINKS, "Table")
"""The types that put values in rows."""
_PARENTS = (*ELEMENTS, *LINKS, "Pagination", LIST)
_LAYOUTS = ("singleColumn", "singleColumnWithSeparator", "multipleColumns")
_TYPES = (*_PARENTS, *VALUES, "Table", *ACTIONS)


@dataclass(slots=True, eq=False)
class Page:
    """What runs on the documents that some links lead to. Links with the same children share one."""

    name: str
    selectors: list[Selector]
    entries: list[Selector] = field(default_factory=list)


class Graph:
    """A selector that cannot be carried over is named and left out, but keeps its columns."""

    def __init__(self, sitemap: Sitemap, notes: Notes) -> None:
        self._notes = notes
        self.columns = Columns(list(sitemap.selectors), notes)
        sound = [one for one in sitemap.selectors if self._is_sound(one)]
        self._below: dict[str, list[Selector]] = {ROOT: []} | {one.id: [] for one in sound if one.type in _PARENTS}
        for one in sound:
            for parent in one.parents & self._below.keys():
                self._below[parent].append(one)
        self.selectors = self._reached(sound, {one.id for one in sitemap.selectors})
        self._names = Names()
        self._by_children: dict[frozenset[Selector], Page] = {}
        self.target: dict[Selector, Page] = {}
        """Where each link that has children leads."""
        self.root = self._page("start", self.children(ROOT))
        for one in filter(self._is_followed, self.selectors):
            self.target[one] = self._page(one.id, self.children(one.id), *[one] * (one.type == LIST))
            self.target[one].entries.append(one)
        self.pages: list[Page] = []
        """Each after the pages that lead to it, the ways back aside."""
        self.ways_back: set[tuple[Page, Selector]] = set()
        for page in (*(page for one, page in self.target.items() if one.type == LIST), self.root):
            self._walk(page, ())
        self.loops = {link for _, link in self.ways_back}

    def children(self, parent: str) -> list[Selector]:
        """Those of a pagination run beside it too."""
        return self._spread(self._below[parent], ("Pagination",))

    def within(self, selectors: list[Selector]) -> list[Selector]:
        """These, and all that run inside their elements."""
        return self._spread(selectors, (*ELEMENTS, "Pagination"))

    def _spread(self, selectors: list[Selector], through: tuple[str, ...]) -> list[Selector]:
        found, seen = list(selectors), set(selectors)
        for one in found:
            fresh = [child for child in self._below[one.id] if child not in seen] if one.type in through else []
            seen.update(fresh)
            found += fresh
        return found

    def _is_sound(self, one: Selector) -> bool:
        try:
            if one.type not in _TYPES:
                raise Invalid(Reason("import.unknown_type", type=quoted(one.type)))
            if one.layout not in _LAYOUTS:
                raise Invalid(Reason("import.unknown_layout", layout=quoted(one.layout)))
            if one.type == "ElementAttribute" and not one.attribute:
                raise Invalid(Reason("import.no_attribute"))
            if one.type == "Table" and not self.columns.of[one]:
                raise Invalid(Reason("import.no_column"))
            rows = (one.header_row, one.data_rows) if one.type == "Table" else ()
            for source in () if one.type in (LIST, *ACTIONS) else (one.selector, *rows):
                read_query(source)
                if rough := ROUGH.search(source):
                    self._notes.add(one.id, Reason("import.rough", rough=rough[0]))
        except Invalid as error:
            self._notes.add(one.id, Reason("import.left_out", error=error))
            return False
        try:
            whole_match(one.regex, "^", "|$")
        except Invalid as error:
            self._notes.add(one.id, Reason("import.wrong_regex", regex=quoted(one.regex), error=error))
            return False
        return True

    def _reached(self, sound: list[Selector], ids: set[str]) -> list[Selector]:
        reached = set(self._spread(self._below[ROOT], _PARENTS))
        for one in sound:
            for parent in sorted(one.parents - ids - {ROOT})[:1]:
                self._notes.add(one.id, Reason("import.unknown_parent", parent=quoted(parent)))
            if one not in reached:
                self._notes.add(one.id, Reason("import.unreached"))
        return [one for one in sound if one in reached]

    def _is_followed(self, link: Selector) -> bool:
        if link.type not in (*LINKS, "Pagination", LIST) or is_clicked(link):
            return False
        below = self._spread(self._below[link.id], _PARENTS)
        if any(one.type in GIVING and one is not link for one in below):
            return True
        if below or link.type == LIST:
            self._notes.add(link.id, Reason("import.not_followed"))
        return False

    def _page(self, name: str, selectors: list[Selector], *apart: Selector) -> Page:
        key = frozenset((*selectors, *apart))
        if key not in self._by_children:
            self._by_children[key] = Page(self._names.new(name, "page"), selectors)
        return self._by_children[key]

    def links_on(self, page: Page) -> Iterator[Selector]:
        return (one for one in self.within(page.selectors) if one in self.target and one.type != LIST)

    def _walk(self, page: Page, way: tuple[Page, ...]) -> None:
        if len(way) > 100:
            raise Mistake(Reason("import.chain_too_long"))
        if page not in self.pages:
            for link in reversed(list(self.links_on(page))):
                if self.target[link] in (*way, page):
                    self.ways_back.add((page, link))
                else:
                    self._walk(self.target[link], (*way, page))
            self.pages.insert(0, page)
