"""Makes one document of the states that a page goes through, with the rows that a pager or a long list has dropped.

Rows are what the rule's repeating filters match. As with records, a row is known by its content and its number among
equal ones, so one that comes back is not taken twice.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from hashlib import md5

from selectolax.lexbor import LexborNode

from webant.extraction.documents import Document
from webant.extraction.nodes import lineage, source_of
from webant.extraction.rows import Row, RowFinder, lists_of
from webant.extraction.selection import Selection
from webant.language.model import Each, Field, Filter, Follow, Format
from webant.language.weights import heaviest

_Identity = tuple[tuple[str, ...], int]
_GAP = re.compile("\U0010fffd([0-9]+)\U0010fffd")


class Change(IntEnum):
    NONE = 0
    TEXT = 1
    ROWS = 2


@dataclass(slots=True, eq=False)
class _Slot:
    """One row's place in the list. It has a `row` while the page shows it, and `markup` afterwards."""

    row: Row | None = None
    markup: str = ""
    inner: "_Lists | None" = None


def _identities(rows: list[Row]) -> list[_Identity]:
    seen: Counter[tuple[str, ...]] = Counter()
    identities = []
    for row in rows:
        seen[row.pieces] += 1
        identities.append((row.pieces, seen[row.pieces]))
    return identities


class _List:
    def __init__(self, finder: RowFinder) -> None:
        self.finder = finder
        self.slots: list[_Slot] = []
        self.shown: list[_Slot] = []
        self._known: dict[_Identity, _Slot] = {}
        self.dropped_size = 0

    def add(self, rows: list[Row]) -> bool:
        """Whether there is news. A change to most rows at once is taken for a clock's."""
        before = [slot.row for slot in self.shown if slot.row]
        has_news, updates = False, 0
        in_place = self.shown if self.finder.are_updates(before, rows) else []
        shown: dict[_Slot, Row] = {}
        for number, (row, identity) in enumerate(zip(rows, _identities(rows), strict=True)):
            slot = in_place[number] if number < len(in_place) else self._known.get(identity)
            if slot is None or slot in shown:
                self.slots.append(slot := _Slot())
                has_news = True
            elif slot.row and slot.row.pieces != row.pieces:
                updates += identity not in self._known
                has_news |= self._update(slot, slot.row, row)
            self._known[identity], shown[slot] = slot, row
        for slot in self.shown:
            if slot not in shown:
                slot.markup, slot.row = _markup(slot), None
                self.dropped_size += len(slot.markup)
        for slot, row in shown.items():
            slot.row = row
        self.shown = list(shown)
        return has_news or 0 < 2 * updates <= len(before)

    def _update(self, slot: _Slot, old: Row, new: Row) -> bool:
        if slot.inner is None:
            slot.inner = _Lists(self.finder.inner)
            slot.inner.add(old.match, old.document)
        return slot.inner.add(new.match, new.document)

    def restore(self, rows: list[Row], gaps: list[str]) -> int:
        """Mark where the dropped rows go among these. Gives the number of those that have no place."""
        present = {self._known.get(identity): row for row, identity in zip(rows, _identities(rows), strict=True)}
        waiting: list[str] = []
        lost = 0
        for slot in self.slots:
            if (row := present.get(slot)) is None:
                waiting.append(_markup(slot))
                continue
            lost += slot.inner.restore(row.match, row.document, gaps) if slot.inner else 0
            if waiting:
                row.nodes[0].insert_before(_gap(waiting, gaps))
        if waiting and rows:
            rows[-1].nodes[-1].insert_after(_gap(waiting, gaps))
        # A lone link that has gone is a pager's own.
        return lost + (0 if isinstance(self.finder.item, Follow) and len(self.shown) < 2 else len(waiting))


def _gap(waiting: list[str], gaps: list[str]) -> str:
    """A text that stands for these rows until the tree is written out, since a row cannot be parsed by itself."""
    gaps.append("".join(waiting))
    waiting.clear()
    return f"\U0010fffd{len(gaps) - 1}\U0010fffd"


def _filled(markup: str, gaps: list[str]) -> str:
    return _GAP.sub(lambda gap: "".join(gaps[int(gap[1][:9]) :][:1]), markup) if gaps else markup


def _markup(slot: _Slot) -> str:
    if slot.row is None:
        return slot.markup
    gaps: list[str] = []
    if slot.inner:
        slot.inner.restore(slot.row.match, slot.row.document, gaps)
    return _filled("".join(map(source_of, slot.row.nodes)), gaps)


class _Lists:
    """Those of one scope."""

    def __init__(self, finders: Sequence[RowFinder]) -> None:
        self.lists = sorted(map(_List, finders), key=lambda one: not isinstance(one.finder.item, Each))

    def found(self, scope: LexborNode, document: Document) -> list[tuple[_List, list[Row]]]:
        """What lies in the rows of another list is kept with those."""
        found = [(one, one.finder.rows(scope, document)) for one in self.lists]
        found.sort(key=lambda pair: len(list(lineage(pair[1][0].nodes[0]))) if pair[1] else 0)
        taken: set[int] = set()
        for one, rows in found:
            if taken:
                rows[:] = [row for row in rows if taken.isdisjoint(node.mem_id for node in lineage(row.nodes[0]))]
            if len(found) > 1 and max(len(rows), len(one.slots)) > 1:
                taken.update(node.mem_id for row in rows for node in row.nodes)
        return found

    def add(self, scope: LexborNode, document: Document) -> bool:
        return any([one.add(rows) for one, rows in self.found(scope, document)])  # noqa: C419

    def restore(self, scope: LexborNode, document: Document, gaps: list[str]) -> int:
        return sum(one.restore(rows, gaps) for one, rows in self.found(scope, document))


def _parsed(markup: str) -> Document:
    return Document("", markup.encode(errors="replace"), "text/html; charset=utf-8", format=Format(type="html"))


class PageStates:
    """`filters` are those of the page or the `open` that will read it."""

    def __init__(self, filters: tuple[Filter, ...]) -> None:
        self._lists = _Lists(list(lists_of(filters)))
        self.weight = heaviest(filters)
        self._patterns = [
            Selection(first)
            for item in filters
            if (first := item.selectors[0]).has_pattern and not (first.kind or first.source)
            if isinstance(item, Each | Follow) or (isinstance(item, Field) and item.takes_all)
        ]
        self._matched: set[str] = set()
        self._texts: set[bytes] = set()
        self._base = self._frame = ""
        """The markup of the state that the dropped rows are put back into."""

    @property
    def size(self) -> int:
        return sum(one.dropped_size for one in self._lists.lists)

    def add(self, state: Document, url: str) -> Change:
        """The next state of the page whose URL is `url`."""
        root, markup = state.root, state.text
        self._base = self._base or (url if state.base == state.url else state.base)
        if state.base.partition("#")[0] != self._base:
            _make_absolute(state)
            markup = source_of(root)
        has_news = self._lists.add(root, state)
        self._matched.update(self._pattern_matches(state))
        lists = self._lists.lists
        if has_news or not self._frame or all(one.shown or not one.slots for one in lists):
            self._frame = markup
        text = md5((root.parser.root.text() or "").encode()).digest()
        is_new = text not in self._texts
        self._texts.add(text)
        if has_news or (is_new and not any(one.slots for one in lists)):
            return Change.ROWS
        return Change.TEXT if is_new else Change.NONE

    def _pattern_matches(self, document: Document) -> set[str]:
        return {str(match) for one in self._patterns for match in one.matches(document.root, document, {})}

    def whole(self) -> tuple[str, int] | None:
        """The markup with every row, and the number of those that it lacks all the same. None before any state."""
        if not self._frame:
            return None
        document, gaps = _parsed(self._frame), list[str]()
        lost = self._lists.restore(document.root, document, gaps)
        if gaps:
            document = _parsed(_filled(source_of(document.root), gaps))
            found = self._lists.found(document.root, document)
            lost += sum(max(len(one.slots) - len(rows), 0) for one, rows in found if rows)
        return document.text, lost + len(self._matched - self._pattern_matches(document))


def _make_absolute(state: Document) -> None:
    for name in ("href", "src", "data-src"):
        for node in state.root.css(f"[{name}]"):
            written = node.attrs[name] or ""
            if not re.match(r"/|#|[A-Za-z]+:|$", written) and (url := state.resolve(written)):
                node.attrs[name] = url
