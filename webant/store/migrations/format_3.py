"""Each page's last good reading, and the history of the records."""

from alembic import op

revision = "3"
down_revision = "2"

_STATEMENTS = """
ALTER TABLE visits ADD COLUMN again INTEGER NOT NULL DEFAULT 0;
ALTER TABLE visits ADD COLUMN recalled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE links ADD COLUMN repeats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE links ADD COLUMN onward INTEGER;
ALTER TABLE links ADD COLUMN profile BLOB;
ALTER TABLE links DROP COLUMN gave;
ALTER TABLE links DROP COLUMN blank_runs;
CREATE TABLE earlier (
    visit INTEGER PRIMARY KEY, source INTEGER NOT NULL, run INTEGER NOT NULL, down BLOB NOT NULL,
    across BLOB NOT NULL, onward INTEGER, profile BLOB
);
CREATE TABLE doubts (
    visit INTEGER NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, line INTEGER NOT NULL, reason TEXT NOT NULL,
    source INTEGER, is_withheld INTEGER NOT NULL, down BLOB NOT NULL, across BLOB NOT NULL
);
ALTER TABLE versions ADD COLUMN parts BLOB;
ALTER TABLE versions ADD COLUMN overwritten BLOB;
CREATE INDEX overwritten_versions ON versions (run) WHERE overwritten IS NOT NULL;
ALTER TABLE records ADD COLUMN visit INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN first_run INTEGER NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN last_run INTEGER NOT NULL DEFAULT 0;
UPDATE records SET first_run = iif(md5_before IS NULL OR run = 1, run, run - 1), last_run = run;
UPDATE records SET visit = latest.visit FROM (
    SELECT digest, visit, row_number() OVER (PARTITION BY digest ORDER BY run DESC, visit) AS number FROM sightings
) latest WHERE number = 1 AND latest.digest = records.digest;
CREATE TABLE prior_records AS SELECT * FROM records;
CREATE INDEX prior_records_of_visit ON prior_records (visit);
CREATE TABLE changes (
    run INTEGER NOT NULL, place INTEGER NOT NULL, name TEXT NOT NULL, identity TEXT NOT NULL, change TEXT NOT NULL,
    old BLOB, new BLOB, first_run INTEGER NOT NULL, last_run INTEGER NOT NULL
);
CREATE INDEX changes_of_run ON changes (run);
CREATE TABLE pending_notes (
    visit INTEGER NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL, md5 BLOB NOT NULL, data BLOB NOT NULL,
    UNIQUE (visit, kind)
);
DELETE FROM notes WHERE kind NOT IN ('index', 'mirror', 'classify', 'links')
"""


def upgrade() -> None:
    for statement in _STATEMENTS.split(";"):
        op.execute(statement)
