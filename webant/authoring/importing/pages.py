"""From the graph of selectors to pages of filters that give Web Scraper's rows.

In each scope, the *singles* give one value each. The *branches* each give rows of their own, which have the singles
of every scope above them. A scope whose branches find nothing gives one row of its singles.
"""

from dataclasses import dataclass, replace
from functools import cache

from webant.authoring.importing.browser import is_in_browser, rendering
from webant.authoring.importing.columns import ELEMENTS, LINKS, PAGE_URL, RECORD, VALUES
from webant.authoring.importing.fields import address_field, selecting, value_fields
from webant.authoring.importing.graph import GIVING, LIST, Graph, Page
from webant.authoring.importing.jquery import read_query
from webant.authoring.importing.loops import Loops, note_link_type
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.queries import Query
from webant.authoring.importing.sitemap import Selector
from webant.authoring.importing.tables import table_fields
from webant.errors import Mistake
from webant.language.faults import Invalid
from webant.language.reader import MOST_ELEMENTS
from webant.language.writer import Draft
from webant.reasons import Reason

TOO_LARGE = Reason("import.too_many_elements", most_elements=MOST_ELEMENTS)
_DEEPEST = 12


@dataclass(frozen=True, slots=True)
class _Place:
    page: Page
    names: tuple[str, ...]
    """The columns' fields that were read above it, on earlier pages too."""
    has_values: bool = False
    """Whether some of them were read on this page."""
    elements: tuple[Selector, ...] = ()

    def seeing(self, fields: list[Draft]) -> "_Place":
        own = [name for name in map(_name, fields) if not name.startswith("_")]
        return replace(self, names=tuple(dict.fromkeys((*self.names, *own))), has_values=self.has_values or bool(own))

    def inside(self, element: Selector) -> "_Place":
        if len(self.elements) == _DEEPEST:
            raise Mistake(Reason("import.too_deep", deepest=_DEEPEST))
        return replace(self, elements=(*self.elements, element))

    def query(self, selector: Selector) -> Query:
        return read_query(selector.selector, is_in_element=bool(self.elements))


class Pages:
    """`drafts` has the pages that a start or a follow leads to. It may hold fields that nothing uses."""

    def __init__(self, graph: Graph, notes: Notes) -> None:
        self._graph, self._notes = graph, notes
        self._loops = Loops(graph, notes)
        self._budget = 2 * MOST_ELEMENTS
        self._inside = cache(lambda one: graph.within([one]))
        firsts = (graph.root, *(page for link, page in graph.target.items() if link.type == LIST))
        self._inherited: dict[Page, dict[str, None]] = {page: {} for page in firsts}
        self._depths = dict.fromkeys(firsts, 0)
        self.drafts = {page: self._page(page) for page in graph.pages if page in self._inherited}

    def _page(self, page: Page) -> Draft:
        listed = [
            Draft("field", {"name": self._graph.columns.of[one][0].field, "from": "page.url"})
            for one in page.entries
            if one.type == LIST
        ]
        body = self._scope(page.selectors, _Place(page, tuple(self._inherited[page])), listed)
        filters = body.children if body.tag == "each" else [body]
        return Draft("page", {"name": page.name, **self._rendering(page)}, filters)

    def _rendering(self, page: Page) -> dict[str, str | None]:
        return rendering(self._graph.within(page.selectors), self._notes)

    def _spend(self, count: int) -> None:
        self._budget -= count
        if self._budget < 0:
            raise Mistake(Reason("import.fewer_parents", too_large=TOO_LARGE))

    def _turns_page(self, one: Selector, page: Page) -> bool:
        return one in self._graph.target and (one.type == "Pagination" or (page, one) in self._graph.ways_back)

    def _gives_values(self, selector: Selector, page: Page) -> bool:
        return any(one.type in GIVING and not self._turns_page(one, page) for one in self._inside(selector))

    def _is_single(self, selector: Selector) -> bool:
        return not any(
            one.type == "Table"
            or one in self._graph.target
            or (one.multiple and one.type in (*VALUES, *LINKS, *ELEMENTS))
            for one in self._inside(selector)
        )

    def _is_opened(self, link: Selector) -> bool:
        """Whether its page adds to one row. That row then stays if the link is dead or leaves the site."""
        page = self._graph.target.get(link)
        return page is not None and link not in self._graph.loops and all(map(self._is_single, page.selectors))

    def _runnable(self, selectors: list[Selector], place: _Place) -> list[Selector]:
        self._spend(len(selectors))
        for one in selectors:
            if one in place.elements:
                self._notes.add(one.id, Reason("import.not_inside_itself"))
            elif one.type in ELEMENTS and len(self._inside(one)) == 1 and not is_in_browser(one):
                self._notes.add(one.id, Reason("import.nothing_inside"))
            elif one.type in LINKS or one in self._graph.target:
                note_link_type(one, self._notes)
        return [one for one in selectors if one not in place.elements and one.type != LIST]

    def _scope(self, selectors: list[Selector], place: _Place, given: list[Draft]) -> Draft:
        """A record or an each, without a selector. `given` are fields that it has in any case."""
        selectors = self._runnable(selectors, place)
        giving = [one for one in selectors if one.type != "Pagination" and self._gives_values(one, place.page)]
        # An element that is all there is reads better as a scope than as the start of each field's path.
        is_whole = len(giving) == 1 and giving[0].type in ELEMENTS
        branches = [one for one in giving if is_whole or not self._is_single(one)]
        fields = _distinct([*given, *(f for one in giving if one not in branches for f in self._single(one, place))])
        inner = place.seeing(fields)
        paging = [draft for one in selectors if one not in giving for draft in self._paging(one, inner)]
        if not branches:
            body = self._record(fields, place) if fields else Draft("each")
        elif len(branches) == 1 and self._is_opened(link := branches[0]) and not link.multiple:
            body = self._opening(link, _distinct([*fields, *self._single(link, place)]), place)
        else:
            # A list's next page comes after its items.
            branches.sort(key=lambda one: not self._graph.loops.isdisjoint(self._inside(one)))
            rows = [draft for one in branches for draft in self._branch(one, inner)]
            body = Draft("each", {}, [*fields, *rows, *(self._otherwise(branches, inner) if inner.has_values else ())])
        body.children += paging
        return body

    def _single(self, one: Selector, place: _Place, outer: Query | None = None) -> list[Draft]:
        """`outer` selects the element that it stands in, where that is no scope of the rule."""
        try:
            query = place.query(one) if outer is None else self._within(outer, one)
        except Invalid as error:
            self._notes.add(one.id, Reason("import.left_out_inside", error=error))
            return []
        if one.type not in ELEMENTS:
            return self._fields(one, query)
        inner = place.inside(one)
        children = self._runnable(self._graph.children(one.id), inner)
        kinds = (*VALUES, *LINKS, *ELEMENTS)
        return [draft for child in children if child.type in kinds for draft in self._single(child, inner, query)]

    def _within(self, outer: Query, one: Selector) -> Query:
        inner = read_query(one.selector, is_in_element=True)
        if outer.is_scope or (outer.xpath and inner.xpath):
            return outer.first().then(inner)
        self._notes.add(one.id, Reason("import.every_match"))
        return outer.then(inner)

    def _fields(self, one: Selector, query: Query) -> list[Draft]:
        drafts = value_fields(one, query, self._graph.columns.of[one], self._notes)
        self._spend(len(drafts) - 1)
        return [self._notes.anchor(one.id, draft) for draft in drafts]

    def _record(self, fields: list[Draft], place: _Place, opened: Draft | None = None) -> Draft:
        """With the page's URL, since equal records of different pages would count as one."""
        located = [*self._loops.fields_on(place.page), Draft("field", {"name": PAGE_URL, "from": "page.url"})]
        copies = [Draft("field", {"name": name, "from": name}) for name in place.names]
        self._spend(len(copies))
        taken = set(map(_name, opened.children if opened else ()))
        members = [one for one in _distinct([*copies, *fields]) if _name(one) not in taken]
        return Draft("record", {"name": RECORD}, [*members, *([opened] if opened else located)])

    def _opening(self, link: Selector, fields: list[Draft], place: _Place) -> Draft:
        page, address = self._graph.target[link], self._graph.columns.of[link][-1].field
        there = _Place(page, ())
        giving = [one for one in self._runnable(page.selectors, there) if one.type != "Pagination"]
        read = _distinct(
            [draft for one in giving if self._gives_values(one, page) for draft in self._single(one, there)]
        )
        return self._record(fields, place, Draft("open", {"from": address, **self._rendering(page)}, read))

    def _branch(self, one: Selector, place: _Place) -> list[Draft]:
        query = place.query(one)
        if one in self._graph.loops:
            return self._paging(one, place)
        if one.type in ELEMENTS:
            body = self._scope(self._graph.children(one.id), place.inside(one), [])
        elif one.type == "Table":
            body = self._table(one, place)
        elif one not in self._graph.target:
            body = self._record(self._fields(one, Query.of_scope()), place)
        elif self._is_opened(one):
            body = self._opening(one, self._fields(one, Query.of_scope()), place)
        else:
            fields = self._fields(one, Query.of_scope())
            page = self._hand_on(one, place.seeing(fields))
            body = Draft("each", {}, [*fields, Draft("follow", {"from": _name(fields[-1]), "page": page.name})])
        if one in self._graph.target and one.multiple and not query.is_one:
            return self._once_each(one, query, body)
        return [self._notes.anchor(one.id, _passes(query, one.limit if one.multiple else 1, body))]

    def _once_each(self, link: Selector, query: Query, body: Draft) -> list[Draft]:
        """Of several links to one page, such as a picture and a title, only the first is followed."""
        name = f"_{self._graph.columns.of[link][0].field}_links"
        links = Draft("field", {"name": name, **query.attributes, "type": "url", "all": "true"})
        condition = f"_to not in {name}[:position - 1]" + f" and position <= {link.limit}" * bool(link.limit)
        body = replace(body, attributes={**body.attributes, "if": condition})
        passes = Draft("each", query.attributes, [address_field(link, Query.of_scope(), "_to"), body])
        return [links, self._notes.anchor(link.id, passes)]

    def _table(self, table: Selector, place: _Place) -> Draft:
        if not table.multiple:
            self._notes.add(table.id, Reason("import.every_row"))
        of_table, of_row = table_fields(table, self._graph.columns.of[table], self._notes)
        self._spend(len(of_row))
        rows = _passes(read_query(table.data_rows, is_in_element=True), 0, self._record(of_row, place))
        return Draft("each", {}, [*of_table, rows])

    def _paging(self, one: Selector, place: _Place) -> list[Draft]:
        """For a link that loops, or an element that holds nothing else."""
        if one.type in ELEMENTS:
            body = self._scope(self._graph.children(one.id), place.inside(one), [])
            return [_passes(place.query(one), one.limit if one.multiple else 1, body)] if body.children else []
        if one not in self._graph.target:
            return []
        if (place.page, one) not in self._graph.ways_back:
            self._hand_on(one, place)
        return self._loops.follow(one, place.query(one), place.page, self._depths[place.page])

    def _hand_on(self, link: Selector, place: _Place) -> Page:
        page = self._graph.target[link]
        self._inherited.setdefault(page, {}).update(dict.fromkeys(place.names))
        self._depths.setdefault(page, self._depths[place.page] + (link not in self._graph.loops))
        return page

    def _otherwise(self, branches: list[Selector], place: _Place) -> list[Draft]:
        """The row of a scope in which no branch finds anything."""
        first, *others = (_matches(one, place.query(one)).attributes for one in branches)
        found = Draft("field", {"name": "_found", **first, "as": "source"}, [Draft("or", one) for one in others])
        return [found, replace(self._record([], place), attributes={"name": RECORD, "if": "not _found"})]


def _matches(one: Selector, query: Query) -> Query:
    try:
        return query.then(read_query(one.data_rows, is_in_element=True)) if one.type == "Table" else query
    except Invalid:
        return query


def _passes(query: Query, limit: int, body: Draft) -> Draft:
    """`body` for each of the query's matches, or for the first `limit` of them."""
    if not limit or query.is_one:
        return replace(body, attributes={**body.attributes, **selecting(query)})
    condition = "position == 1" if limit == 1 else f"position <= {limit}"
    return Draft("each", query.attributes, [replace(body, attributes={**body.attributes, "if": condition})])


def _name(field: Draft) -> str:
    return field.attributes["name"] or ""


def _distinct(fields: list[Draft]) -> list[Draft]:
    """Of fields with one name, the last."""
    return list({_name(field): field for field in fields}.values())
