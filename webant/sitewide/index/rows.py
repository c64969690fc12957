"""The rows that one document has in each table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import md5
from typing import TypeAlias

import sqlalchemy as sa

from webant.extraction.indexed import IndexNote
from webant.sitewide.index import schema
from webant.sitewide.index.repeats import Repeats
from webant.values import urls
from webant.values.codec import Value, pack

Row: TypeAlias = tuple[Value, ...]
"""The values of a table's `columns_of`."""
TABLES = (schema.pages, schema.pdf, schema.mp3, schema.images, schema.rels)


@dataclass(slots=True)
class Entry:
    """A document. What follows `level` is known only when the crawl ends."""

    url: str
    note: IndexNote
    level: int
    is_twin: bool = False
    rank: float | None = None
    anchor_text: str = ""
    anchors: Sequence[str] = ()
    repeats: Repeats | None = None


def hash_of(value: Value) -> int:
    return int.from_bytes(md5(pack(value)).digest()[:8], signed=True)


def columns_of(table: sa.Table) -> list[str]:
    """Those whose values follow from the documents."""
    return [column.name for column in table.columns if column.name not in ("id", "date", "time", "url_key")]


def rows_of(entry: Entry, hosts: Mapping[str, int]) -> dict[sa.Table, list[Row]]:
    """`hosts` has the ids by origin. A twin, and a document that is not to be indexed, has only its links."""
    url, note = entry.url, entry.note
    origin, page = _place(url)
    host = hosts.get(origin)
    links = dict.fromkeys((*_place(target), text) for target, text, _ in note["links"])
    rows: dict[sa.Table, list[Row]] = {schema.rels: [(host, page, hosts.get(to), *rest) for to, *rest in links]}
    if entry.is_twin or not note["kind"]:
        return rows
    fields = "\n".join(note["fields"])
    if note["kind"] == "mp3":
        artist, album, genre, duration = (note["tags"][name] for name in ("artist", "album", "genre", "duration"))
        song = (host, page, note["size"], artist, note["title"] or None, album, genre, duration, url, fields)
        return rows | {schema.mp3: [song]}
    text, headings = _own_text(entry)
    title = note["title"] or (entry.anchor_text if note["kind"] != "html" else "")
    searched = (headings, "\n".join(entry.anchors), fields)
    digest = md5(pack((title, text, searched))).hexdigest()
    place = (host, urls.host_and_port(origin)[0] if host else "", page)
    values = (title, entry.anchor_text, text, note.get("cache"), note["md5"], entry.level, entry.rank, url)
    rows[schema.pages] = [(*place, *values, *searched, note["kind"], digest)]
    if note["kind"] == "pdf":
        rows[schema.pdf] = [(host, page, note["size"], text, url)]
    if note["images"]:
        rows[schema.images] = [
            (host, page, hosts.get(_place(image)[0]), _place(image)[1], *texts, image, url)
            for image, *texts in note["images"]
        ]
    return rows


def _own_text(entry: Entry) -> tuple[str, str]:
    """The text and the headings, without what the site repeats."""
    text, headings = "\n".join(filter(None, entry.note["texts"])), entry.note["headings"]
    if entry.repeats and entry.note["is_whole"]:
        text = entry.repeats.removed_from(text)
        left = set(text.split("\n"))
        headings = [line for line in headings if line not in entry.repeats or line in left]
    return text, "\n".join(headings)


@lru_cache(maxsize=20_000)
def _place(url: str) -> tuple[str, str]:
    """The origin, and the path with the query."""
    origin = urls.origin(url)
    return origin, url[len(origin) :]
