"""Holds what the real extraction gives today against what the saved pages expect."""

from collections import Counter
from collections.abc import Iterable, Iterator

from webant.job.inputs.saved_page import Results
from webant.language.model import Each, Field, Filter, Follow, Noting, Open, Page, Record, walk
from webant.values.codec import Value, is_empty

_Path = tuple[str, ...]


def emptied(page: Page, expected: Iterable[Results], found: Iterable[Results]) -> Iterator[Filter]:
    """The outermost filters that gave something on the saved pages, and give nothing on any of today's."""
    before, now = _filled(expected), _filled(found)
    lost = {path for path in before if not now[path] and (len(path) == 1 or now[path[:-1]])}
    named = dict(reversed(list(_named(page.filters, ()))))
    for item in walk(page.filters):
        if isinstance(item, Follow):
            named.setdefault((f"link {item.page}",), item)
        elif isinstance(item, Noting):
            named.setdefault((f"<{item.kind}>",), item)
    return (named[path] for path in sorted(lost) if path in named)


def _named(filters: tuple[Filter, ...], path: _Path) -> Iterator[tuple[_Path, Filter]]:
    for item in filters:
        if isinstance(item, Record) or (isinstance(item, Field) and path):
            yield (*path, item.name), item
        if isinstance(item, Each | Open):
            yield from _named(item.filters, (*path, item.name) if isinstance(item, Record) else path)


def _filled(results: Iterable[Results]) -> Counter[_Path]:
    counts: Counter[_Path] = Counter()

    def count(path: _Path, value: Value) -> None:
        counts[path] += not is_empty(value)
        for row in value if isinstance(value, list) else [value]:
            for name, member in row.items() if isinstance(row, dict) else ():
                count((*path, name), member)

    for one in results:
        for record in one.records:
            count((record["record"],), record["fields"])
        counts.update((f"link {link['page']}",) for link in one.links)
        counts.update((f"<{kind}>",) for kind, note in one.noted.items() if note.get("text", any(note.values())))
    return +counts
