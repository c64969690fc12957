"""Writes the mirror's files, and knows which are its own and still as it left them."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from webant.errors import Trouble
from webant.job.files.originals import ORIGINALS
from webant.reasons import Reason
from webant.store.connection import Connection, transaction
from webant.targets.atomic import Replacement


def _stamp(path: Path) -> str | None:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


class Files:
    """Paths are inside the job folder. Its methods raise OSError and Trouble."""

    def __init__(self, db: Connection, job: Path) -> None:
        self._db, self._job = db, job
        self._check_folder = lru_cache(maxsize=1000)(self._refuse_links)

    def drop_edited(self) -> None:
        """Who edits a linked file in place edits its original, which then has to be fetched again."""
        for path, name, stamp in self._db.execute("SELECT path, original, stamp FROM mirrored WHERE original != ''"):
            if _stamp(self._job / path) != stamp and (original := self._job / ORIGINALS / name).is_file():
                with original.open("rb") as file:
                    is_edited = hashlib.file_digest(file, "md5").hexdigest() != name
                if is_edited:
                    original.unlink()

    def claim(self, paths: Iterable[str]) -> None:
        """Before they are written, so that a kill leaves no file that is never removed."""
        with transaction(self._db):
            self._db.executemany(
                "INSERT INTO mirrored (path) VALUES (?) ON CONFLICT DO NOTHING", ((path,) for path in paths)
            )

    def remove_others(self, is_wanted: Callable[[str], bool]) -> None:
        for (path,) in self._db.execute("SELECT path FROM mirrored"):
            if not is_wanted(path):
                file = self._inside(path)
                for one in (file, file.with_name(f".{file.name}.part")):
                    if one.is_file():
                        one.unlink()
                with suppress(OSError):
                    for folder in Path(path).parents[:-2]:
                        (self._job / folder).rmdir()
                self._db.execute("DELETE FROM mirrored WHERE path = ?", (path,))

    def is_current(self, path: str, recipe: bytes) -> bool:
        known = self._db.execute("SELECT recipe, stamp FROM mirrored WHERE path = ?", (path,)).fetchone()
        return bool(known == (recipe, _stamp(self._job / path)))

    def write(self, path: str, recipe: bytes, fill: Callable[[BinaryIO], object]) -> None:
        with Replacement(self._inside(path), durable=False) as replacement:
            fill(replacement.file)
        self._written(path, recipe, "")

    def link(self, path: str, recipe: bytes, name: str) -> None:
        """The original itself, or a copy where the file system has no hard links."""
        file, original = self._inside(path), self._job / ORIGINALS / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        try:
            file.hardlink_to(original)
        except OSError:
            with original.open("rb") as source:
                self.write(path, recipe, lambda target: shutil.copyfileobj(source, target))
        else:
            self._written(path, recipe, name)

    def _written(self, path: str, recipe: bytes, original: str) -> None:
        row = (path, original, recipe, _stamp(self._job / path))
        query = """INSERT INTO mirrored VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (path) DO UPDATE SET original = ?2, recipe = ?3, stamp = ?4"""
        self._db.execute(query, row)

    def _inside(self, path: str) -> Path:
        self._check_folder(path.rpartition("/")[0])
        return self._job / path

    def _refuse_links(self, folder: str) -> None:
        if not (self._job / folder).resolve().is_relative_to((self._job / folder.partition("/")[0]).resolve()):
            raise Trouble(Reason("sitewide.outside_mirror", path=self._job / folder))
