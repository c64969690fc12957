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
               etag TEXT, modified TEXT, PRIMARY KEY (url, folder)
           ) WITHOUT ROWID"""
    )
