"""The files that the job has downloaded, by URL."""

from typing import NamedTuple

from webant.store.connection import Connection


class Download(NamedTuple):
    name: str
    run: int
    etag: str | None
    modified: str | None
    detail: bytes | None = None


class DownloadStore:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, url: str, folder: str) -> Download | None:
        query = "SELECT name, run, etag, modified, detail FROM downloads WHERE url = ? AND folder = ?"
        row = self._db.execute(query, (url, folder)).fetchone()
        return Download(*row) if row else None

    def put(self, url: str, folder: str, download: Download) -> None:
        query = """INSERT INTO downloads VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (url, folder)
                   DO UPDATE SET name = ?3, run = ?4, etag = ?5, modified = ?6, detail = ?7"""
        self._db.execute(query, (url, folder, *download))
