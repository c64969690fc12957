"""What shows only in all of a job's pages together: twins, levels, ranks, link texts and repeated lines."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from heapq import nsmallest
from sys import intern

from webant.extraction.indexed import IN_A_MENU, UNFOLLOWED, IndexNote
from webant.sitewide.index.pagerank import levels_of, page_ranks
from webant.sitewide.index.repeats import SAMPLE, Repeats
from webant.sitewide.index.rows import Entry, hash_of
from webant.store.notes import Note
from webant.values import urls

_MOST_ANCHORS, _MOST_COUNTED, _LONGEST_ANCHOR = 300, 1000, 300


class Graph:
    """`notes` has one for each URL. `landing` gives the URL of the note to which another URL leads, if any.

    Pages are twins only if `site_of` gives the same for both.
    Nothing in it depends on the order in which the pages were read. It holds no page's text.
    """

    def __init__(
        self,
        notes: Sequence[Note],
        read: Callable[[Note], IndexNote],
        landing: Callable[[str], str | None],
        site_of: Callable[[Note], Hashable],
    ) -> None:
        self._notes, self._read = sorted(notes, key=lambda note: note.url), read
        numbers = {note.url: number for number, note in enumerate(self._notes)}
        self.origins = {urls.origin(url) for url in numbers}
        """Of the pages, and of all that they link to or show."""
        self.linked: set[str] = set()
        """The other origins to which a page has a link that may be followed."""

        @cache
        def target_of(url: str) -> tuple[int | None, str]:
            return numbers[url] if url in numbers else numbers.get(landing(url) or ""), intern(urls.origin(url))

        self._target_of = target_of
        links, facts = self._survey()
        self._visited = {*numbers, *(fact[0] for fact in facts)}
        """The URLs and the MD5s of the documents."""
        self._levels = levels_of(links, [note.depth for note in self._notes])

        def precedence(page: int) -> tuple[int, int, bool, str]:
            url = self._notes[page].url
            # Where an untranslated page stands in for the other languages, its own has it.
            return self._levels[page], url.count("/"), f"/{facts[page][1]}/" not in url.lower(), f"{len(url):9}{url}"

        self._order = sorted(range(len(links)), key=precedence)
        first: dict[tuple[Hashable, str | int], int] = {}
        self._winners = list(range(len(links)))
        for page in self._order:
            self._winners[page] = first.setdefault((site_of(self._notes[page]), facts[page][0] or page), page)
        self._ranks = self._rank(links)
        self._sites = [(urls.origin(note.url), fact[1]) for note, fact in zip(self._notes, facts, strict=True)]
        self._repeats = self._find_repeats([page for page in first.values() if facts[page][2]])
        self._first_anchors: dict[int, str] = {}
        self._anchors: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for page in self._order:
            self._count_anchors(page)

    def _survey(self) -> tuple[list[Sequence[int]], list[tuple[str, str, bool]]]:
        """For each page: those it links to; and its MD5 if it is indexed, its language, and whether it is whole."""
        links: list[Sequence[int]] = []
        facts = []
        for note in self._notes:
            data = self._read(note)
            followed = {self._target_of(url) for url, _, way in data["links"] if way != UNFOLLOWED}
            links.append(array("I", sorted({page for page, _ in followed if page is not None})))
            self.linked |= {origin for _, origin in followed} - {urls.origin(note.url)}
            self.origins.update(self._target_of(url)[1] for url, _, _ in data["links"])
            self.origins.update(urls.origin(url) for url, _, _ in data["images"])
            self.origins.update(map(urls.origin, data.get("files", ())))
            facts.append((data["kind"] and data["md5"], intern(data["language"]), data["is_whole"]))
        return links, facts

    def _rank(self, links: list[Sequence[int]]) -> dict[int, float]:
        """Twins count as one page. With three digits, a small change to the site changes few rows."""
        places = {page: place for place, page in enumerate(sorted(set(self._winners)))}
        merged = [places[winner] for winner in self._winners]
        twins = defaultdict(list)
        for page, place in enumerate(merged):
            twins[place].append(page)
        joined = [
            array("I", {merged[target] for page in twins[place] for target in links[page]} - {place})
            for place in range(len(places))
        ]
        return {page: float(f"{rank:.3g}") for page, rank in zip(places, page_ranks(joined), strict=True)}

    def _find_repeats(self, pages: list[int]) -> dict[tuple[str, str], Repeats]:
        """For each origin and language, from a sample that hardly changes when pages come and go."""
        sites = defaultdict(list)
        for page in pages:
            sites[self._sites[page]].append(self._notes[page])
        return {
            site: Repeats(
                "\n".join(self._read(note)["texts"]) for note in nsmallest(SAMPLE, notes, lambda one: hash_of(one.url))
            )
            for site, notes in sites.items()
        }

    def _count_anchors(self, page: int) -> None:
        """A text counts once for each page that has it, but once in all where it is in a menu or on a twin."""
        winner, repeats = self._winners[page], self._repeats.get(self._sites[page], ())
        for url, text, way in self._read(self._notes[page])["links"]:
            target = self._target_of(url)[0]
            if target is None or not text or way == UNFOLLOWED or (target := self._winners[target]) == winner:
                continue
            self._first_anchors.setdefault(target, text)
            counts = self._anchors[target]
            if text in counts:
                counts[text] += not (way == IN_A_MENU or page != winner or text in repeats)
            elif len(counts) < _MOST_COUNTED and len(text) <= _LONGEST_ANCHOR:
                counts[intern(text)] = 1

    def entries(self) -> Iterator[Entry]:
        """Shallowest first. A file that a page has downloaded follows it, unless the index has it already."""
        known = set(self._visited)
        for page in self._order:
            note, data = self._notes[page], self._read(self._notes[page])
            counts = self._anchors.get(page, {})
            yield Entry(
                note.url,
                data,
                self._levels[page],
                is_twin=self._winners[page] != page,
                rank=self._ranks.get(page),
                anchor_text=self._first_anchors.get(page, ""),
                anchors=sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_ANCHORS],
                repeats=self._repeats.get(self._sites[page]),
            )
            for url, file in data.get("files", {}).items():
                if known.isdisjoint((url, file["md5"])):
                    known.update((url, file["md5"]))
                    label = next((text for target, text, _ in data["links"] if target == url), "")
                    yield Entry(url, file, self._levels[page] + 1, anchor_text=label)
