"""Links that lead back to a page on their own way, as those of a paging do.

Their text and address are not handed on. A page that is reached with other values is read again, so a pager's
"2" and "Next" would each give all of that page's rows.
"""

from webant.authoring.importing.fields import address_field
from webant.authoring.importing.graph import Graph, Page
from webant.authoring.importing.notes import Notes
from webant.authoring.importing.queries import Query
from webant.authoring.importing.sitemap import Selector
from webant.errors import quoted
from webant.language.writer import Draft
from webant.reasons import Reason

_IN_FIELDS = ("linkFromInnerText", "linkFromAttributes")
_KNOWN = ("", "auto", "linkFromHref", "linkFromInlineScript", *_IN_FIELDS)


class Loops:
    def __init__(self, graph: Graph, notes: Notes) -> None:
        self._graph, self._notes = graph, notes
        self._entered: set[Selector] = set()

    def follow(self, link: Selector, query: Query, page: Page, depth: int) -> list[Draft]:
        """The filters that take this link from `page`, whose first document has this depth."""
        columns = self._graph.columns.of[link]
        address, first = f"_{columns[-1].field}_to", f"_{columns[-1].field}_from"
        tests = [f"page.depth < {depth + link.limit - 1}"] * bool(link.limit)
        drafts = []
        if (page, link) not in self._graph.ways_back:
            self._entered.add(link)
            drafts.append(Draft("field", {"name": first, "from": "page.url"}))
        if link in self._entered:
            # The first page has filters of its own, and would be read again with these.
            tests.append(f"{address} != {first}")
        onward = {"page": self._graph.target[link].name, "if": " and ".join(tests) or None}
        is_each = link.multiple or link.type == "Pagination"
        if is_each and len(tests) == bool(link.limit) and link.link_type not in _IN_FIELDS:
            drafts.append(Draft("follow", {**query.attributes, **onward}))
        else:
            reading = [
                address_field(link, Query.of_scope() if is_each else query, address),
                Draft("follow", {"from": address, **onward}),
            ]
            drafts += [Draft("each", query.attributes, reading)] if is_each else reading
        self._note(link, query)
        self._notes.anchor(link.id, drafts[-1])
        return drafts

    def fields_on(self, page: Page) -> list[Draft]:
        """For a row that is read on this page: the address column of each link that pages through it."""
        links = [one for one in page.entries if one in self._graph.loops]
        links += (one for one in self._graph.links_on(page) if one.type == "Pagination" and one not in links)
        fields = []
        for one in links:
            name = self._graph.columns.of[one][-1].field
            condition = "page.depth" if page is self._graph.root and one.type != "Pagination" else None
            fields.append(Draft("field", {"name": name, "from": "page.url", "if": condition}))
        return fields

    def _note(self, link: Selector, query: Query) -> None:
        *texts, address = (quoted(column.title) for column in self._graph.columns.of[link])
        message = Reason("import.address_empty", address=address)
        for text in texts:
            message = Reason("import.text_empty", message=message, text=text)
        self._notes.add(link.id, message)
        if link.type == "Pagination" and link.link_type in ("", "auto") and query.tags != {"a"}:
            self._notes.add(link.id, Reason("import.followed_as_link"))
        if link.limit:
            self._notes.add(link.id, Reason("import.limit_counts_steps", limit=link.limit))


def note_link_type(link: Selector, notes: Notes) -> None:
    if link.link_type not in _KNOWN:
        notes.add(link.id, Reason("import.needs_click", link_type=quoted(link.link_type)))
