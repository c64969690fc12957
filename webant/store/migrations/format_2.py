"""Downloads, notes, and what each target has taken."""

from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.execute("ALTER TABLE published ADD COLUMN md5 BLOB")
    op.execute("ALTER TABLE published ADD COLUMN run INTEGER")
    op.execute(
        """CREATE TABLE notes (
               visit INTEGER NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, md5 BLOB NOT NULL,
               data BLOB NOT NULL, UNIQUE (visit, kind)
           )"""
    )
    op.execute(
        """CREATE TABLE downloads (
               url TEXT NOT NULL, folder TEXT NOT NULL, name TEXT NOT NULL, run INTEGER NOT NULL,
               etag TEXT, modified TEXT, detail BLOB, PRIMARY KEY (url, folder)
           ) WITHOUT ROWID"""
    )
    op.execute("CREATE TABLE mirrored (path TEXT PRIMARY KEY, original TEXT, recipe BLOB, stamp TEXT) WITHOUT ROWID")
    op.execute(
        """CREATE TABLE checks (
               request INTEGER PRIMARY KEY, run INTEGER NOT NULL, state TEXT NOT NULL, reason TEXT,
               since INTEGER NOT NULL
           )"""
    )
