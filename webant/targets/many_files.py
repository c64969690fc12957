"""A file for each record, and the list of the files that this job wrote."""

import os
import sqlite3
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import md5
from pathlib import Path

from webant.errors import Unreadable
from webant.language.file_names import FileName, folded, marked
from webant.language.file_text import FileText
from webant.language.model import Publish
from webant.language.sandbox import Rendering
from webant.reasons import Reason
from webant.targets.atomic import Replacement
from webant.targets.driver import Destination, Refusal, Row
from webant.targets.folder import OutputFolder
from webant.targets.notes import Notes
from webant.values.codec import Names, from_json, to_json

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
CREATE TABLE IF NOT EXISTS states (  -- of files that are written only once; earlier versions noted none
    folder TEXT, folded TEXT,
    state TEXT,     -- written; changing, while this job writes or removes it; or deleted, by someone else
    PRIMARY KEY (folder, folded)
) WITHOUT ROWID;
CREATE TEMP TABLE offered (
    identity TEXT UNIQUE, wanted TEXT,
    name TEXT, folded TEXT UNIQUE,  -- once it is chosen
    digest BLOB, content BLOB       -- null for a row that was refused, whose file stays
);
"""
_LEFT_OVER = """FROM files WHERE (folder, record, pattern, params) = (:folder, :record, :pattern, :params)
    AND NOT EXISTS (SELECT 1 FROM offered WHERE offered.folded = files.folded AND offered.name = files.name)
    AND folded NOT IN (SELECT folded FROM states WHERE folder = :folder AND state = 'deleted')"""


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
        others = [one for one in rule.publishes if one is not publish and one.traits.in_files]
        self._others = {(one.record, _label(one)) for one in others if one.folder == publish.folder}
        self._reserved = {folded(one.destination) for one in others if one.folder == publish.folder}
        self._naming = from_json(to_json({one: names[one] for one in name.names if one in names}))
        self._deleted: dict[str, str] = {}
        """The identity for each folded name."""
        self.removed = 0
        """How many files `finish` has removed because their records were not offered."""

    def deleted_by_others(self, *, trusts_unnoted: bool) -> set[str]:
        """The identities of the records whose files were written once and are gone. It changes nothing.

        One that is offered all the same is written again, as all are if the folder that the rule names is gone.
        `trusts_unnoted` says that the files which an earlier version of webant listed were all written.
        """
        self._deleted = {}
        if self._updates or not self._notes.exist():
            return set()

        @cache
        def counts(pattern: str, params: str) -> bool:
            folder = from_json(pattern)[0].partition("{{")[0].rpartition("/")[0]
            is_own = (self._own["record"], pattern) not in self._others
            is_own &= all(self._naming.get(name, value) == value for name, value in from_json(params).items())
            return is_own and (self._folder.path / folder).is_dir()

        query = """SELECT folded, identity, name, pattern, params FROM files LEFT JOIN states USING (folder, folded)
                   WHERE folder = :folder AND record = :record AND coalesce(state != 'changing', :trusts)"""
        with self._notes.transaction() as db:
            for key, identity, name, pattern, params in db.execute(query, self._own | {"trusts": trusts_unnoted}):
                if counts(pattern, params) and not os.path.lexists(self._folder.path / name):
                    self._deleted[key] = identity
        return set(self._deleted.values())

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
                    refusals.append(Refusal(row, Reason.of(error)))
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
            raise Unreadable(Reason("target.unwritable", location=path, error=error.strerror)) from error
        is_foreign = present is not None and self._holder(db, folded(name)) is None
        if self._updates and (
            (is_foreign and present != content and folded(name) not in self._reserved) or path.is_dir()
        ):
            raise Unreadable(Reason("target.foreign_file", path=path))

    def finish(self) -> None:
        with self._notes.transaction() as db:
            self._take_over(db)
            db.executemany(
                """REPLACE INTO states
                SELECT ?, ?, iif(EXISTS (SELECT 1 FROM offered WHERE identity = ?), 'changing', 'deleted')""",
                ((self._own["folder"], *one) for one in self._deleted.items()),
            )
            self._give_names(db)
            self._note(db, "changing", _LEFT_OVER)
        with self._notes.transaction() as db:
            self._remove_left_over(db)
            if not self._updates:
                self._leave_existing(db)
            self._note(db, "changing", "FROM offered WHERE content IS NOT NULL")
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
            self._note(db, "written", "FROM offered WHERE content IS NOT NULL")

    def _note(self, db: sqlite3.Connection, state: str, source: str) -> None:
        """For the files in `source`, which is SQL. One that may be updated has no state."""
        forget = f"DELETE FROM states WHERE folder = :folder AND +folded IN (SELECT folded {source})"
        note = f"REPLACE INTO states SELECT :folder, folded, :state {source}"
        db.execute(forget if self._updates else note, self._own | {"state": state})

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
        return key not in self._reserved and key not in self._deleted and self._holder(db, key) not in self._others

    def _remove_left_over(self, db: sqlite3.Connection) -> None:
        """A file that someone has edited stays, and is theirs from now on."""
        self.removed = 0
        query = f"SELECT name, identity NOT IN (SELECT identity FROM offered), digest, earlier {_LEFT_OVER}"
        for name, is_gone, *digests in db.execute(query, self._own):
            path = self._folder.path / name
            with suppress(NotADirectoryError):
                content = None if self._folder.obstacle(name) else _content(path)
                if content is not None and md5(content).digest() in digests:
                    path.unlink()
                    self.removed += is_gone
                    with suppress(OSError):
                        # Without their folder, the deleted files would be written again.
                        for parent in () if self._deleted else Path(name).parents[:-1]:
                            (self._folder.path / parent).rmdir()
        db.execute(f"DELETE FROM states WHERE folder = :folder AND folded IN (SELECT folded {_LEFT_OVER})", self._own)
        db.execute(f"DELETE {_LEFT_OVER}", self._own)

    def _leave_existing(self, db: sqlite3.Connection) -> None:
        for number, name, key in db.execute("SELECT rowid, name, folded FROM offered WHERE content IS NOT NULL"):
            content = _content(self._folder.path / name)
            # An empty file of this job's is what a power cut leaves.
            if content or (content is not None and self._holder(db, key) is None):
                db.execute("UPDATE offered SET content = NULL WHERE rowid = ?", [number])
                query = (
                    "REPLACE INTO states SELECT folder, folded, 'written' FROM files WHERE (folder, folded) = (?, ?)"
                )
                db.execute(query, [self._own["folder"], key])

    def close(self) -> None:
        self._notes.close()
