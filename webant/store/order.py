"""The site's order, worked out from the stored links so that it does not depend on which answer came first."""

import sqlite3
from array import array
from collections.abc import Iterable, Iterator

_LINKS = "SELECT id, down, across, fingerprint FROM visits JOIN links ON visit = id WHERE key = ? AND links.run >= ?"


def site_order(db: sqlite3.Connection, run: int, *, with_earlier: bool = False) -> Iterator[int]:
    """The ids of the run's visits: starts in order, and after each visit what it links to, depth first.

    A visit's links down to later pages of the rule come before its others, so a next page follows the items. A visit
    that some list links down to is placed there, and never under a sideways link such as "related products".
    `with_earlier` also goes through the visits that only an earlier run could read.
    """
    since = 0 if with_earlier else run
    starts = [
        key for (key,) in db.execute("SELECT visit FROM starts WHERE run = ? ORDER BY start, combination, step", (run,))
    ]
    listed: set[int] = set()
    for (down,) in db.execute("SELECT down FROM links WHERE run >= ?", (since,)):
        listed.update(array("q", down))
    placed = set(starts)
    fingerprints: set[str | None] = set()
    passed_over: dict[int, None] = {}

    def walk(root: int) -> Iterator[int]:
        stack: list[Iterator[int]] = [iter((root,))]
        while stack:
            key = next(stack[-1], None)
            if key is None:
                stack.pop()
            elif row := db.execute(_LINKS, (key, since)).fetchone():
                yield row[0]
                across = array("q", (link for link in array("q", row[2]) if link not in placed))
                # A list's first page often has a second URL, whose pager must not jump ahead.
                is_twin = row[3] is not None and row[3] in fingerprints
                fingerprints.add(row[3])
                passed_over.update(dict.fromkeys(link for link in across if is_twin or link in listed))
                sideways = array("q", (link for link in across if not is_twin and link not in listed))
                stack.append(unplaced(array("q", row[1]) + sideways))

    def unplaced(links: Iterable[int]) -> Iterator[int]:
        for link in links:
            if link not in placed:
                placed.add(link)
                yield link

    for start in dict.fromkeys(starts):
        yield from walk(start)
    while passed_over:
        waiting = list(passed_over)
        passed_over.clear()
        for key in unplaced(waiting):
            yield from walk(key)
    # What a visit linked to on its first try stays in the run, even if its last try no longer leads there.
    query = "SELECT key FROM links JOIN visits ON id = visit WHERE links.run = ? ORDER BY url"
    for key in unplaced(key for (key,) in db.execute(query, (run,))):
        yield from walk(key)
