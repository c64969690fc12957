"""Gives each document of the mirror a file of its own. The outcome depends only on which documents there are."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from webant.job.files.originals import Original
from webant.language.file_names import folded, marked
from webant.sitewide.mirror.names import name_of
from webant.values.codec import pack, unpack

_TABLES = {
    "copies": "(url TEXT PRIMARY KEY, asked TEXT, wish TEXT, original TEXT, path TEXT, is_twin INTEGER, data BLOB)",
    "aliases": "(url TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID",
    "taken": "(folded TEXT PRIMARY KEY, spelling TEXT) WITHOUT ROWID",
}


class Copy(NamedTuple):
    url: str
    path: str
    """Inside the mirror."""
    original: Original
    is_twin: bool
    """Whether it shares its file with an equal document, as / does with /index.html."""


class Layout:
    """It lives in temporary tables. `add` and `alias` come first, then `settle`, and then the questions."""

    def __init__(self, db: sqlite3.Connection, comparable: Callable[[str], str], codec: str) -> None:
        self._db, self._comparable, self._codec = db, comparable, codec
        for name, columns in _TABLES.items():
            db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} {columns}")
            db.execute(f"DELETE FROM {name}")
        db.execute("CREATE INDEX IF NOT EXISTS temp.copies_by_path ON copies (path)")
        self.path_of = lru_cache(maxsize=20_000)(self._path_of)

    def add(self, url: str, original: Original, *, replaces: bool = False) -> None:
        key = self._comparable(url)
        wish = name_of(key, original.outline.kind, original.media_type, self._codec)
        self._db.execute(
            f"INSERT OR {'REPLACE' if replaces else 'IGNORE'} INTO copies VALUES (?, ?, ?, ?, NULL, 0, ?)",
            (key, url, wish, original.name, pack(original)),
        )

    def alias(self, url: str, target: str) -> None:
        """For a URL that redirects."""
        if (pair := (self._comparable(url), self._comparable(target)))[0] != pair[1]:
            self._db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", pair)

    def settle(self) -> None:
        """A folder goes before a file, and a URL that spells the name out before one that does not."""
        db = self._db
        for (wish,) in db.execute("SELECT wish FROM copies ORDER BY wish"):
            self._folder(wish)
        order = """SELECT rowid, url, wish, original FROM copies NOT INDEXED WHERE path IS NULL
                   ORDER BY wish, length(url) DESC, url"""
        last = ("", "", "")
        for may_mark in (False, True):
            for row, url, wish, original in db.execute(order):
                is_twin = last[:2] == (wish, original)
                path = last[2] if is_twin else self._folder(wish) + wish.rpartition("/")[2]
                while not (has_it := is_twin or self._take(path)) and may_mark:
                    folder, _, name = path.rpartition("/")
                    path = f"{folder}/{marked(name, url) if '.' in name else marked(f'{name}.', url)[:-1]}"
                if has_it:
                    db.execute("UPDATE copies SET path = ?, is_twin = ? WHERE rowid = ?", (path, is_twin, row))
                    last = (wish, original, path)

    def _take(self, path: str) -> bool:
        return bool(self._db.execute("INSERT OR IGNORE INTO taken VALUES (?, ?)", (folded(path), path)).rowcount)

    def _folder(self, wish: str) -> str:
        """Folders that differ only in case are one, with the spelling that came first."""
        spelling = ""
        pieces = wish.split("/")[:-1]
        for piece, key in zip(pieces, accumulate(map(folded, pieces), "{}/{}".format), strict=True):
            known = self._db.execute("SELECT spelling FROM taken WHERE folded = ?", (key,)).fetchone()
            if not known:
                self._take(spelling + piece)
            spelling = f"{known[0] if known else spelling + piece}/"
        return spelling

    def _path_of(self, url: str) -> str | None:
        query = """SELECT coalesce((SELECT path FROM copies WHERE url = ?1),
                   (SELECT path FROM aliases JOIN copies ON copies.url = target WHERE aliases.url = ?1))"""
        path: str | None = self._db.execute(query, (self._comparable(url),)).fetchone()[0]
        return path

    def copies(self) -> Iterator[Copy]:
        for url, path, data, is_twin in self._db.execute("SELECT asked, path, data, is_twin FROM copies ORDER BY url"):
            yield Copy(url, path, Original.restored(unpack(data)), bool(is_twin))

    def redirects(self) -> Iterator[tuple[str, str, Original]]:
        """Each URL that leads to a document at another, with that one."""
        query = """SELECT aliases.url, asked, data FROM aliases JOIN copies ON copies.url = target
                   WHERE aliases.url NOT IN (SELECT url FROM copies) ORDER BY 1"""
        for url, target, data in self._db.execute(query):
            yield url, target, Original.restored(unpack(data))

    def has_file(self, path: str) -> bool:
        return self._db.execute("SELECT 1 FROM copies WHERE path = ?", (path,)).fetchone() is not None
