"""The visit that reads a start's list, or asks its source, and gives the first documents."""

from webant.extraction.harvest import fingerprint
from webant.extraction.results import Ask, Extracted, Link, Problem
from webant.language.model import Start
from webant.language.patterns import compile_regex
from webant.reasons import Reason
from webant.store.visits import Visit
from webant.values import urls
from webant.values.codec import unpack

LARGEST_LIST = 100_000_000


def read_listing(
    start: Start, visit: Visit, url: str, body: bytes, content_type: str, encoding: str | None
) -> Extracted:
    """Its links lead to the start's page, to further lists, or to a feed's next page. Raises Unreadable."""
    faults: list[Reason] = []
    following = None
    if url.startswith(urls.SOURCE):
        documents, lists = unpack(body)
    else:
        from webant.extraction.lists import read_list

        listing = read_list(body, url, content_type, encoding, LARGEST_LIST)
        documents, lists, faults, following = listing.documents, listing.lists, listing.faults, listing.next
    extracted = Extracted(problems=[Problem("unreadable", url, start.line, fault) for fault in faults])
    if following or any(item.last is None for item in start.ranges):
        extracted.fingerprint, extracted.is_blank = fingerprint((documents, lists)), not (documents or lists)
    if start.match:
        documents = [one for one in documents if compile_regex(start.match).occurs_in(one)]
    for found, page in ((documents, start.page), (lists, visit.page)):
        extracted.links += (Link(Ask(one), page, visit.values, start.line) for one in found)
    if following:
        extracted.links.append(Link(Ask(following), visit.page, visit.values, start.line, turns_page=True))
    return extracted
