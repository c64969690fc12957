"""A file for each record, and the list of the files that this job wrote."""

import sqlite3
import stat
from collections.abc import Sequence
from contextlib import suppress
from hashlib import md5
from pathlib import Path

from webant.errors import Unreadable
from webant.language.file_names import FileName, folded, marked
from webant.language.file_text import FileText
from webant.language.model import Publish
from webant.language.sandbox import Rendering
from webant.targets.atomic import Replacement
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.folder import OutputFolder
from webant.targets.notes import Notes
from webant.values.codec import Names, to_json

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    folder TEXT,    -- empty for the job folder, which may be moved
    folded TEXT, name TEXT,
    record TEXT, pattern TEXT,  -- which <publish> wrote it
    params TEXT,    -- the values of those that choose names or records
    identity TEXT,
    digest BLOB, earlier BLOB,  -- of what it was last given and before, since a crash may come between
    PRIMARY KEY (folder, folded)
) WITHOUT ROWID;
CREATE TEMP TABLE offered (
    identity TEXT UNIQUE, wanted TEXT,
    name TEXT, folded TEXT UNIQUE,  -- once it is chosen
    digest BLOB, content BLOB       -- null for a row that was refused, whose file stays
);
"""


def _label(publish: Publish) -> str:
    return to_json([publish.destination, publish.condition and publish.condition.source]).decode()


def _content(path: Path) -> bytes | None:
    """None if nothing is there. A link or a folder gives what no template does."""
    try:
        return path.read_bytes() if stat.S_ISREG(path.lstat().st_mode) else b"\0"
    except FileNotFoundError:
        return None


class ManyFiles:
    """Names are given out at the end, when it shows which records are gone. A record keeps the name that it has."""

    def __init__(self, destination: Destination, name: FileName, text: FileText, names: Names) -> None:
        publish, rule = destination.publish, destination.rule
        self._folder, self._name, self._text, self._names = OutputFolder(destination), name, text, names
        self._notes = Notes(destination.job, _SCHEMA)
        self._updates = publish.updates
        place = self._folder.real(destination.folder)
        choosing = name.names | (publish.condition.names if publish.condition else frozenset())
        self._own = {
            "folder": "" if place == self._folder.real(destination.job) else place,
            "record": publish.record,
            "pattern": _label(publish),
            "params": to_json({one: names[one] for one in sorted(choosing) if one in names}).decode(),
        }
        others = [one for one in rule.publishes if one is not publish and one.driver in ("file", "template")]
        self._others = {(one.record, _label(one)) for one in others if one.folder == publish.folder}
        self._reserved = {folded(one.destination) for one in others if one.folder == publish.folder}

    def write(self, rows: Sequence[tuple[Row, Names]]) -> list[Refusal]:
        refusals = []
        with self._notes.transaction() as db:
            for row, own in rows:
                names = {**self._names, **own}
                try:
                    name = self._name.fill(names)
                    content = "".join(self._text.pieces(names, Rendering("utf-8", False))).encode()
                    self._check(db, name, content)
                    values = [row.identity, name, md5(content).digest(), content]
                    db.execute("INSERT OR REPLACE INTO offered VALUES (?, ?, NULL, NULL, ?, ?)", values)
                except Unreadable as error:
                    refusals.append(Refusal(row, str(error)))
                    db.execute("INSERT OR IGNORE INTO offered (identity) VALUES (?)", [row.identity])
        return refusals

    def _holder(self, db: sqlite3.Connection, key: str) -> tuple[str, str] | None:
        query = "SELECT record, pattern FROM files WHERE folder = ? AND folded = ?"
        holder: tuple[str, str] | None = db.execute(query, [self._own["folder"], key]).fetchone()
        return holder

    def _check(self, db: sqlite3.Connection, name: str, content: bytes) -> None:
        if reason := self._folder.obstacle(name):
            raise Unreadable(reason)
        path = self._folder.path / name
        try:
            present = _content(path)
        except OSError as error:
            raise Unreadable(f"{path} cannot be written: {error.strerror}") from error
        is_foreign = present is not None and self._holder(db, folded(name)) is None
        if self._updates and (
            (is_foreign and present != content and folded(name) not in self._reserved) or path.is_dir()
        ):
            raise Unreadable(f"{path} is there already, and this job did not write it; remove it to have it replaced")

    def finish(self) -> None:
        with self._notes.transaction() as db:
            self._take_over(db)
            self._give_names(db)
            self._remove_left_over(db)
            if not self._updates:
                self._leave_existing(db)
            db.execute(
                """INSERT INTO files
                SELECT :folder, folded, name, :record, :pattern, :params, identity, digest, NULL
                FROM offered WHERE content IS NOT NULL
                ON CONFLICT DO UPDATE SET name = excluded.name, record = :record, pattern = :pattern, params = :params,
                    identity = excluded.identity, digest = excluded.digest,
                    earlier = CASE WHEN digest = excluded.digest THEN earlier ELSE digest END""",
                self._own,
            )
        with self._notes.transaction() as db:
            for name, content in db.execute("SELECT name, content FROM offered WHERE content IS NOT NULL"):
                if _content(path := self._folder.file(name)) != content:
                    # The next run compares every file, and mends what a power cut has torn.
                    with Replacement(path, durable=False) as replacement:
                        replacement.file.write(content)

    def _take_over(self, db: sqlite3.Connection) -> None:
        """The files of a <publish> of this record that the rule no longer has, such as this one before an edit."""
        query = "SELECT DISTINCT pattern FROM files WHERE folder = :folder AND record = :record AND pattern != :pattern"
        for (old,) in db.execute(query, self._own).fetchall():
            if (self._own["record"], old) not in self._others:
                db.execute(
                    "UPDATE files SET pattern = :pattern, params = :params "
                    "WHERE (folder, record, pattern) = (:folder, :record, :old)",
                    self._own | {"old": old},
                )

    def _give_names(self, db: sqlite3.Connection) -> None:
        mine = "files.folder = :folder AND record = :record AND pattern = :pattern"
        earlier = (
            f"SELECT offered.rowid, identity, wanted, files.name FROM files JOIN offered USING (identity) WHERE {mine}"
        )
        give = "UPDATE OR IGNORE offered SET name = ?, folded = ? WHERE rowid = ? AND name IS NULL"
        for number, identity, wanted, had in db.execute(earlier, self._own):
            choices = (had,) if wanted is None else (wanted, marked(wanted, identity))
            for name in choices:
                if folded(name) == folded(had) and folded(name) not in self._reserved:
                    db.execute(give, [name, folded(name), number])
        for number, identity, name in db.execute(
            "SELECT rowid, identity, wanted FROM offered WHERE name IS NULL AND wanted IS NOT NULL ORDER BY rowid"
        ):
            while not (self._is_free(db, folded(name)) and db.execute(give, [name, folded(name), number]).rowcount):
                name = marked(name, identity)

    def _is_free(self, db: sqlite3.Connection, key: str) -> bool:
        return key not in self._reserved and self._holder(db, key) not in self._others

    def _remove_left_over(self, db: sqlite3.Connection) -> None:
        """A file that someone has edited stays, and is theirs from now on."""
        left_over = """FROM files WHERE (folder, record, pattern, params) = (:folder, :record, :pattern, :params)
            AND NOT EXISTS (SELECT 1 FROM offered WHERE offered.folded = files.folded AND offered.name = files.name)"""
        for name, *digests in db.execute(f"SELECT name, digest, earlier {left_over}", self._own):
            path = self._folder.path / name
            with suppress(NotADirectoryError):
                content = None if self._folder.obstacle(name) else _content(path)
                if content is not None and md5(content).digest() in digests:
                    path.unlink()
                    with suppress(OSError):
                        for parent in Path(name).parents[:-1]:
                            (self._folder.path / parent).rmdir()
        db.execute(f"DELETE {left_over}", self._own)

    def _leave_existing(self, db: sqlite3.Connection) -> None:
        for number, name, key in db.execute("SELECT rowid, name, folded FROM offered WHERE content IS NOT NULL"):
            content = _content(self._folder.path / name)
            # An empty file of this job's is what a power cut leaves.
            if content or (content is not None and self._holder(db, key) is None):
                db.execute("UPDATE offered SET content = NULL WHERE rowid = ?", [number])

    def close(self) -> None:
        self._notes.close()
