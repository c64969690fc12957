-- Times are ISO 8601 in UTC, and an order is the JSON of an Order.
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);

-- Each version of a rule that an order was given for.
CREATE TABLE rules (digest TEXT PRIMARY KEY, source BLOB NOT NULL);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    "order" TEXT NOT NULL,
    timing TEXT NOT NULL,
    webhook TEXT,  -- the name of the secret that holds its URL
    due TEXT       -- null while it is paused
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
    pid INTEGER,   -- of the process that supervises it
    remote TEXT,   -- the JSON of its project and job id on a scrapyd node
    exit_code INTEGER,
    cause TEXT,
    figures TEXT,
    webhook TEXT,  -- due, sent or failed: see Launch.webhook
    webhook_fault TEXT
);
CREATE INDEX launches_by_job ON launches (job, id);
CREATE INDEX launches_by_schedule ON launches (schedule, id);
CREATE INDEX launches_by_state ON launches (state);
CREATE INDEX launches_by_webhook ON launches (webhook);
