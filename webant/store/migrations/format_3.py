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


_LIMITS = ("pages", "bytes", "errors", "seconds")
_SKIPS = {
    **{f"{name} limit": f"§limit.{name} " for name in (*_LIMITS, "depth")},
    **{
        f"the host''s {name} limit": f'§limit.of_host {{"limit":{{"code":"limit.{name}","arguments":{{}}}}}}'
        for name in _LIMITS
    },
    "the host''s level limit": "§limit.host_level ",
    "too many visits that differ only in inherited values": "§skip.variants ",
    "outside the boundary": "§skip.outside ",
    "of a kind that no filter reads": "§skip.not_a_document ",
}
"""The reasons that a run decides by become codes. The others stay as the English text that they are."""
_PRIVATE = "a private address; to let the rule reach it, add --allow "


def _with_codes() -> list[str]:
    cases = " ".join(f"WHEN '{text}' THEN '{code}'" for text, code in _SKIPS.items())
    return [
        f"UPDATE visits SET reason = CASE reason {cases} ELSE reason END WHERE state = 'skipped'",
        f"""UPDATE visits SET reason = '§skip.private {{"place":"' || substr(reason, {len(_PRIVATE) + 1}) || '"}}'
            WHERE substr(reason, 1, 18) = 'a private address;'""",
        *(
            f"""UPDATE {table} SET reason = '§common.http_status {{"status":' || substr(reason, 6) || '}}'
                WHERE substr(reason, 1, 5) = 'HTTP ' AND length(reason) = 8"""
            for table in ("visits", "checks")
        ),
    ]


def upgrade() -> None:
    for statement in (*_STATEMENTS.split(";"), *_with_codes()):
        op.execute(statement)
