"""Finds what belongs in the mirror: the noted pages, and the downloads that they use."""

import sqlite3
from collections.abc import Iterable, Iterator


class MirrorStore:
    """`folder` is the one that the mirror's downloads are stored under."""

    def __init__(self, db: sqlite3.Connection, folder: str) -> None:
        self._db, self._folder = db, folder

    def begin(self) -> None:
        for table in ("wanted", "named"):
            self._db.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table} (value TEXT UNIQUE)")
            self._db.execute(f"DELETE FROM {table}")

    def pages(self, run: int) -> Iterator[tuple[int, str]]:
        """Each visit with the URL that it asked for: the run's starts first, and the latest read before older ones."""
        query = """SELECT id, visits.url FROM notes JOIN visits ON id = notes.visit
                   LEFT JOIN (SELECT visit AS key, min(start) AS start FROM starts WHERE run = ? GROUP BY 1) USING (key)
                   WHERE kind = 'mirror' ORDER BY start NULLS LAST, (SELECT run FROM links WHERE visit = id) DESC,
                       depth, visits.url != notes.url, length(visits.url), visits.url, key"""
        return self._db.execute(query, (run,))

    def want(self, urls: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", ((url,) for url in urls))

    def wanted(self) -> Iterator[tuple[str, bytes]]:
        """The URL and detail of each that has been downloaded, also of those that are wanted meanwhile."""
        query = """SELECT wanted.rowid, url, detail FROM wanted CROSS JOIN downloads ON url = value AND folder = ?
                   WHERE wanted.rowid > ? ORDER BY 1 LIMIT 1"""
        last = 0
        while row := self._db.execute(query, (self._folder, last)).fetchone():
            last, url, detail = row
            yield url, detail

    def forget_unwanted(self, run: int) -> None:
        """Those of this run stay, since a visit that was cut off may still want them."""
        query = "DELETE FROM downloads WHERE folder = ? AND run < ? AND url NOT IN (SELECT value FROM wanted)"
        self._db.execute(query, (self._folder, run))
        self._db.execute("INSERT OR IGNORE INTO named SELECT name FROM downloads WHERE folder = ?", (self._folder,))

    def name(self, original: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO named VALUES (?)", (original,))

    def is_named(self, name: str) -> bool:
        """After `forget_unwanted`: whether a download has this original, or it was given to `name`."""
        return self._db.execute("SELECT 1 FROM named WHERE value = ?", (name,)).fetchone() is not None
