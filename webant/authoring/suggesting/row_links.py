"""A row's links besides the one to its own page: its files, and whatever else differs from row to row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode

from webant.authoring.selectors.addresses import kind_of, link_steps
from webant.authoring.selectors.links import is_in_sentence
from webant.authoring.selectors.names import identifier, label_of, name_for
from webant.authoring.selectors.paths import picks_for_nodes
from webant.authoring.selectors.picks import Pick, Scope, read
from webant.authoring.suggesting.field_choice import Column
from webant.extraction.acts import act_of
from webant.extraction.links import link_of
from webant.extraction.text import collapse
from webant.values.codec import text_of

_MOST_KINDS, _MOST_LINKS = 4, 30
_NO_DOCUMENTS = ("author", "authors", "tags", "category", "comments", "replies", "source", "company")

_Links = dict[int, dict[str, LexborNode]]
"""By the number of the row, and by address."""


def other_links(rows: Sequence[Scope], known: Sequence[Pick]) -> Iterator[Column]:
    """A field for each sort of address that the `known` fields leave out. It is a list if a row has several."""
    kinds: defaultdict[str, _Links] = defaultdict(lambda: defaultdict(dict))
    for number, row in enumerate(rows):
        taken = {row.document.url, *(row.document.link(text_of(read(pick, row))) for pick in known)}
        for link in [one for part in row.parts if part.is_element_node for one in part.css("a")][:_MOST_LINKS]:
            url = row.document.link(link_of(link) or "")
            if url and url not in taken and not act_of(url):
                kind = kind_of(url)
                is_word = is_in_sentence(link) and link.next is not None and len(link.next.text().strip()) > 2
                if kind.startswith(".") or not (is_word or url.rpartition("/")[0] in taken):
                    kinds[kind][number].setdefault(url, link)
    for kind, links in sorted(kinds.items(), key=lambda one: -len(one[1]))[:_MOST_KINDS]:
        addresses = [url for own in links.values() for url in own]
        is_file = kind.startswith(".")
        is_usual = len(links) >= len(rows) / (20 if is_file else 4)
        if is_usual and len(set(addresses)) > max(0.8 * len(addresses), not is_file):
            yield from _column(links, rows, is_file)


def _column(links: _Links, rows: Sequence[Scope], is_file: bool) -> Iterator[Column]:
    firsts = {number: next(iter(own.values())) for number, own in links.items()}
    number, link = next(iter(firsts.items()))
    texts = [collapse(one.text()) for one in firsts.values()]
    if not is_file and name_for(link, rows[number], texts) in _NO_DOCUMENTS:
        return
    picks = [pick for _, pick in picks_for_nodes([(row, firsts.get(n)) for n, row in enumerate(rows)], most=1)]
    picks += (Pick(css=css, all=several) for several in (False, True) for _, css in link_steps(link))

    def missed(pick: Pick) -> int:
        given = {n: read(replace(pick, type="url"), rows[n]) for n in links}
        found = {n: one if isinstance(one, list) else [one] for n, one in given.items()}
        return sum(len(links[n].keys() - {rows[n].document.link(text_of(one)) for one in found[n]}) for n in links)

    if picks:
        pick = min(picks, key=missed)
        caption = identifier(label_of(link, rows[number]) or texts[0] * (len(set(texts)) == 1 < len(texts)))
        name = "file" if is_file else "link"
        yield Column(f"{name}s" if pick.all else f"{caption or name}_url", replace(pick, type="url"))
