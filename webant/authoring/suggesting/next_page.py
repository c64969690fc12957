"""How a drafted list goes on to its next page."""

import re
from collections.abc import Container

from webant.authoring.selectors.links import is_paged_by_script, next_link, onward_links
from webant.authoring.selectors.lists import Repeat, find_lists
from webant.authoring.selectors.picks import Pick
from webant.authoring.selectors.rows import RowPick
from webant.authoring.suggesting.pages import Pages
from webant.authoring.suggesting.proposal import Counted, Proposal
from webant.extraction.documents import Document
from webant.reasons import Reason
from webant.values import urls

_COUNTED = re.compile(r"""createPageHTML\(\s*(\d{1,6})\s*,\s*(\d{1,6})\s*,\s*["']([\w-]+)["']\s*,\s*["'](\w+)["']""")
_MOST_LISTS = 5
_BY_SCRIPT = Reason("suggest.scripted_paging")


async def add_paging(rows: RowPick, own_pages: Container[str], pages: Pages, proposal: Proposal) -> list[Document]:
    """Gives the next page, if it was fetched and the list goes on there. The rows lead to `own_pages`."""
    document = pages.first
    link = next_link(document)
    if link is None:
        return await _by_script(rows, pages, proposal)
    # In a manual, "next" leads from the table of contents to its first entry.
    if link.url in own_pages:
        return []
    goes_on = _is_numbered(link.url, document.url) or "pag" in (link.css or "page")
    following = await pages.html([link.url])
    for one in following:
        goes_on = bool(rows.nodes(one)) and (goes_on or _title(one) == _title(document))
    if not goes_on:
        proposal.notes.append(Reason("suggest.leads_out", url=link.url))
        return []
    proposal.next = Pick(css=link.css)
    return following


async def _by_script(rows: RowPick, pages: Pages, proposal: Proposal) -> list[Document]:
    if call := _COUNTED.search(pages.first.text):
        count, current, counted = int(call[1]), int(call[2]), Counted(call[3], call[4])
        addresses = [f"{counted.stem}_{current + 1}.{counted.ending}"] if count > current + 1 else []
        following = [one for one in await pages.html(addresses) if rows.nodes(one)]
        if following or not (addresses and pages.can_fetch):
            proposal.counted = counted
            return following
    if is_paged_by_script(pages.first):
        proposal.notes.append(_BY_SCRIPT)
    elif onward := onward_links(pages.first):
        proposal.notes.append(Reason("suggest.no_next_selector", first=pages.first.link(onward[0].attrs.sget("href"))))
    return []


async def turning_list(main: Repeat, pages: Pages) -> Repeat:
    """A list that is the same on the next page is a sidebar, if another one changes there."""
    document = pages.first
    link = next_link(document) if pages.can_fetch else None
    if link is None or not _is_numbered(link.url, document.url):
        return main
    for following in await pages.html([link.url]):
        if _changes(main, document, following) is False:
            others = [one for one in find_lists(document) if not (one.is_prose or one.is_aside)][:_MOST_LISTS]
            return next((one for one in others if _changes(one, document, following)), main)
    return main


def _changes(rows: Repeat, document: Document, following: Document) -> bool | None:
    """Whether most of its rows are new there. None if it is not there at all."""
    pick = rows.pick(document)
    later = {node.text() for node in pick.nodes(following)} if pick else set()
    return 2 * len(later - {row.text() for row in rows.rows}) > len(later) if later else None


def _is_numbered(url: str, before: str) -> bool:
    """Whether what is new in the address is a query or a number, as with page 2 and not with the next chapter."""
    _, path, query = urls.split(url)
    return bool(query) or any(
        re.search(r"\d", step) for step in {*path.split("/")} - {*urls.split(before)[1].split("/")}
    )


def _title(document: Document) -> list[str]:
    return [re.sub(r"[\d\s]", "", node.text()) for node in document.root.css("title, h1")]
