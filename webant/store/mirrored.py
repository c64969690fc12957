"""Finds what belongs in the mirror: the noted pages, and the downloads that they use."""

from collections.abc import Iterable, Iterator

from webant.store.connection import Connection, scratch
from webant.store.downloads import DownloadStore


class MirrorStore:
    """`folder` is the one that the mirror's downloads are stored under."""

    def __init__(self, db: Connection, folder: str) -> None:
        self._db, self._scratch, self._folder = db, scratch(db), folder

    def begin(self) -> None:
        for table in ("wanted", "named"):
            self._scratch.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table} (value TEXT UNIQUE)")
            self._scratch.execute(f"DELETE FROM {table}")

    def pages(self, run: int) -> Iterator[tuple[int, str]]:
        """Each visit with the URL that it asked for: the run's starts first, and the latest read before older ones."""
        query = """SELECT id, visits.url FROM notes JOIN visits ON id = notes.visit
                   LEFT JOIN (SELECT visit AS key, min(start) AS start FROM starts WHERE run = ? GROUP BY 1) firsts
                   USING (key)
                   WHERE kind = 'mirror' ORDER BY start NULLS LAST, (SELECT run FROM links WHERE visit = id) DESC,
                       depth, visits.url != notes.url, length(visits.url), visits.url, key"""
        return iter(self._db.execute(query, (run,)))

    def want(self, urls: Iterable[str]) -> None:
        self._scratch.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", ((url,) for url in urls))

    def wanted(self) -> Iterator[tuple[str, bytes]]:
        """The URL and detail of each that has been downloaded, also of those that are wanted meanwhile."""
        query = "SELECT rowid, value FROM wanted WHERE rowid > ? ORDER BY 1 LIMIT 1"
        last, downloads = 0, DownloadStore(self._db)
        while row := self._scratch.execute(query, (last,)).fetchone():
            last, url = row
            if (download := downloads.get(url, self._folder)) and download.detail:
                yield url, download.detail

    def forget_unwanted(self, run: int) -> None:
        """Those of this run stay, since a visit that was cut off may still want them."""
        for url, name, last in self._db.execute(
            "SELECT url, name, run FROM downloads WHERE folder = ?", (self._folder,)
        ):
            if last >= run or self._scratch.execute("SELECT 1 FROM wanted WHERE value = ?", (url,)).fetchone():
                self.name(name)
            else:
                self._db.execute("DELETE FROM downloads WHERE url = ? AND folder = ?", (url, self._folder))

    def name(self, original: str) -> None:
        self._scratch.execute("INSERT OR IGNORE INTO named VALUES (?)", (original,))

    def is_named(self, name: str) -> bool:
        """After `forget_unwanted`: whether a download has this original, or it was given to `name`."""
        return self._scratch.execute("SELECT 1 FROM named WHERE value = ?", (name,)).fetchone() is not None
