"""Brings a job's share of the index's tables up to date."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import sqlalchemy as sa

from webant.extraction.indexed import UNFOLLOWED
from webant.reasons import Reason
from webant.sitewide.index import schema
from webant.sitewide.index.databases import IndexDatabases
from webant.sitewide.index.graph import Graph
from webant.sitewide.index.origins import host_ids, known_host_ids
from webant.sitewide.index.rows import TABLES, Entry, hash_of, rows_of
from webant.sitewide.index.table_share import AT_ONCE, Change, Claim, TableShare
from webant.sitewide.index.write_lock import patiently
from webant.targets.link import Link
from webant.values import urls

_ORIGINS_AT_ONCE = 5000
_BYTES_AT_ONCE = 20_000_000
_COUNTED = (schema.pages, schema.mp3)


@dataclass(slots=True)
class Matched:
    documents: set[int] = field(default_factory=set)
    """The keys of the pages and MP3s that the job has in the index."""
    textless: int = 0
    """The HTML pages in which no part was found to be indexed."""
    changes: dict[int, str] = field(default_factory=dict)
    """By the key of such a document: inserted, changed or deleted."""
    refusals: dict[str, Reason] = field(default_factory=dict)
    """The reason, by URL."""


class Filler:
    """`job` gives the job's name in a database. `queues` sets linked hosts waiting. Its methods raise Trouble."""

    def __init__(
        self, databases: IndexDatabases, job: Callable[[Link], int], moment: datetime, *, queues: bool, is_dry: bool
    ) -> None:
        self._databases, self._queues, self._is_dry = databases, queues, is_dry
        links = {table: databases.link_of(table) for table in TABLES}
        self._shares = {table: TableShare(link, table, job(link), moment) for table, link in links.items()}
        self._added: set[int] = set()
        self._sealed = list({share.link: share for share in self._shares.values()}.values())

    def add(self, entries: Sequence[Entry]) -> None:
        """While the crawl goes: the documents that are new to the index. The others wait for `match`."""
        by_key = {hash_of(entry.url): entry for entry in entries}
        known = self._shares[schema.rels].claimed(by_key)
        new = {key: entry for key, entry in by_key.items() if key not in known}
        origins = {urls.origin(entry.url) for entry in new.values()}
        origins |= {
            urls.origin(one[0]) for entry in new.values() for one in (*entry.note["links"], *entry.note["images"])
        }
        hosts = self._host_ids(origins, ())
        query = sa.select(schema.pages.c.html_md5)
        query = query.where(schema.pages.c.html_md5.in_([entry.note["md5"] for entry in new.values()]))
        stored = self._databases.pages.run(lambda db: set(db.scalars(query)), again=True)
        changes: dict[sa.Table, dict[int, Change]] = {table: {} for table in TABLES}
        for key, entry in new.items():
            for table, rows in rows_of(replace(entry, is_twin=entry.note["md5"] in stored), hosts).items():
                changes[table][key] = Change(entry.url, rows)
            stored.add(entry.note["kind"] and entry.note["md5"])
        for table, some in changes.items():
            if some:
                refused = self._shares[table].write(some)
                self._added.update(some.keys() - refused.keys() if table in _COUNTED else ())

    def queue(self, origins: Collection[str]) -> None:
        self._host_ids(origins, origins)

    def match(self, state: object, graph_of: Callable[[], Graph]) -> Matched:
        """Make the tables hold what the graph does. It is not asked for if they did so in this `state` of the notes."""
        has_tables = not self._is_dry or self._databases.check()
        held = {table: share.held() if has_tables else {} for table, share in self._shares.items()}
        is_intact = has_tables and all(claim.stamp is not None for some in held.values() for claim in some.values())
        if is_intact and {share.seal() for share in self._sealed} == {self._seal(state)}:
            return Matched({key for table in _COUNTED for key in held[table]})
        graph, matched = graph_of(), Matched()
        hosts = self._host_ids(graph.origins, graph.linked if self._queues else ()) if has_tables else {}
        changes: dict[sa.Table, dict[int, Change]] = {table: {} for table in TABLES}
        size = 0
        for entry in graph.entries():
            key, wanted = hash_of(entry.url), rows_of(entry, hosts)
            matched.textless += entry.note["kind"] == "html" and not (entry.is_twin or entry.note["texts"])
            for table, rows in wanted.items():
                claim = held[table].pop(key, None)
                if claim is None or claim.stamp != hash_of(rows):
                    changes[table][key] = Change(entry.url, rows)
                    size += entry.note["size"]
                if table in _COUNTED:
                    matched.documents.add(key)
                    if (is_new := claim is None or key in self._added) or key in changes[table]:
                        matched.changes[key] = "inserted" if is_new else "changed"
            if size > _BYTES_AT_ONCE or any(len(some) >= AT_ONCE for some in changes.values()):
                self._write(changes, matched)
                size = 0
        self._write(changes, matched)
        self._release(held, matched)
        if not (self._is_dry or matched.refusals):
            for share in self._sealed:
                share.put_seal(self._seal(state))
        return matched

    def _write(self, changes: dict[sa.Table, dict[int, Change]], matched: Matched) -> None:
        for table, some in changes.items():
            refused = self._shares[table].write(some) if some and not self._is_dry else {}
            matched.refusals |= {some[key].url: reason for key, reason in refused.items()}
            for key in refused if table in _COUNTED else ():
                if matched.changes.pop(key) == "inserted":
                    matched.documents.discard(key)
            some.clear()

    def _release(self, held: dict[sa.Table, dict[int, Claim]], matched: Matched) -> None:
        matched.changes |= {key: "deleted" for table in _COUNTED for key in held[table].keys() - self._added}
        for table, left in () if self._is_dry else held.items():
            self._shares[table].release(list(left))

    def _seal(self, state: object) -> int:
        """The rows hold ids of hostlist, which may have been emptied and filled again."""
        query = sa.select(schema.hostlist.c.id, schema.hostlist.c.hostname, schema.hostlist.c.port).order_by("id")
        return hash_of((state, self._databases.hosts.run(lambda db: list(map(tuple, db.execute(query))), again=True)))

    def _host_ids(self, origins: Iterable[str], queued: Collection[str]) -> dict[str, int]:
        ids: dict[str, int] = {}
        every, sites = sorted(origins), {origin for origin in queued if origin.startswith(urls.WEB)}
        find = known_host_ids if self._is_dry else partial(host_ids, queued=sites)
        for first in range(0, len(every), _ORIGINS_AT_ONCE):
            work = partial(find, origins=every[first : first + _ORIGINS_AT_ONCE])
            ids |= patiently(partial(self._databases.hosts.run, work, again=True))
        return ids


def linked_origins(entry: Entry) -> set[str]:
    """The other origins to which it has a link that may be followed."""
    return {urls.origin(url) for url, _, way in entry.note["links"] if way != UNFOLLOWED} - {urls.origin(entry.url)}
