"""The files that the job has downloaded, by URL."""

import sqlite3
from typing import NamedTuple


class Download(NamedTuple):
    name: str
    run: int
    etag: str | None
    modified: str | None
    detail: bytes | None = None


class DownloadStore:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, url: str, folder: str) -> Download | None:
        query = "SELECT name, run, etag, modified, detail FROM downloads WHERE url = ? AND folder = ?"
        row = self._db.execute(query, (url, folder)).fetchone()
        return Download(*row) if row else None

    def put(self, url: str, folder: str, download: Download) -> None:
        self._db.execute("INSERT OR REPLACE INTO downloads VALUES (?, ?, ?, ?, ?, ?, ?)", (url, folder, *download))
