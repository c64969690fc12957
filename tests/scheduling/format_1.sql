CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE rules (digest TEXT PRIMARY KEY, source BLOB NOT NULL);
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    "order" TEXT NOT NULL,
    timing TEXT NOT NULL,
    webhook TEXT,
    due TEXT
);
CREATE TABLE launches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    action TEXT NOT NULL,
    "order" TEXT NOT NULL,
    schedule INTEGER REFERENCES schedules ON DELETE SET NULL,
    state TEXT NOT NULL,
    queued TEXT NOT NULL,
    started TEXT,
    ended TEXT,
    pid INTEGER,
    remote TEXT,
    exit_code INTEGER,
    cause TEXT,
    figures TEXT,
    webhook TEXT,
    webhook_fault TEXT
);
CREATE INDEX launches_by_job ON launches (job, id);
CREATE INDEX launches_by_schedule ON launches (schedule, id);
CREATE INDEX launches_by_state ON launches (state);
CREATE INDEX launches_by_webhook ON launches (webhook);
INSERT INTO settings VALUES ('cap', 2);
INSERT INTO schedules VALUES (1, 'nightly', '{"allow": [], "concurrency": null, "database": null, "delay": null, "digest": "00000000000000000000000000000000", "fresh": false, "job": "teas", "node": null, "params": {"site": "https://teas.example/"}, "params_file": null, "rule": "teas", "secrets": {"key": "mine"}, "workers": null}', '{"seconds": null, "cron": "0 3 * * *", "zone": "Asia/Shanghai"}', 'ops', '2027-01-02T19:00:00.000+00:00');
INSERT INTO launches VALUES (1, 'teas', 'run', '{"allow": [], "concurrency": null, "database": null, "delay": null, "digest": "00000000000000000000000000000000", "fresh": false, "job": "teas", "node": null, "params": {"site": "https://teas.example/"}, "params_file": null, "rule": "teas", "secrets": {"key": "mine"}, "workers": null}', 1, 'complete', '2027-01-01T19:00:00.412+00:00', '2027-01-01T19:00:00.431+00:00', '2027-01-01T19:00:04.907+00:00', 4182, NULL, 0, NULL, '{"run": 1, "seconds": 3.1, "pages": {"read": 14}, "records": {"new": 12}, "problems": {}}', NULL, NULL);
PRAGMA user_version = 1;
