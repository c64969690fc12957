CREATE TABLE job (
    salt BLOB NOT NULL                    -- for the stand-ins of secrets
);
INSERT INTO job VALUES (randomblob(16));

CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    rule TEXT NOT NULL,                   -- digest of the rule
    params TEXT NOT NULL,                 -- digest of the params
    started TEXT NOT NULL,
    finished TEXT,
    exit_code INTEGER,
    wish TEXT,                            -- pause or stop, from another process
    filled BLOB,                          -- how full each field was, if the run can be compared with
    progress BLOB NOT NULL                -- see runs.Progress
);

-- What the last run was started with, secrets aside: see runs.Launch.
CREATE TABLE launch (
    data BLOB NOT NULL
);

-- A visit's row lasts across runs; `run` is the last one that met it.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,          -- hash of request, page and inherited values
    request INTEGER NOT NULL,             -- hash of the request alone
    run INTEGER NOT NULL,
    state TEXT NOT NULL,                  -- waiting, leased, read, dead, refused, failed or skipped
    reason TEXT,
    origin TEXT NOT NULL,
    url TEXT NOT NULL,
    page TEXT NOT NULL,
    depth INTEGER NOT NULL,
    parent INTEGER,                       -- key of the visit that led here
    line INTEGER NOT NULL,                -- of the start or follow that led here
    decided_by INTEGER,                   -- the line that had it skipped
    provisional INTEGER NOT NULL,         -- whether another link to it may undo that
    detail BLOB,                          -- method, body, headers, inherited values: see visits._detail
    may_pass INTEGER NOT NULL DEFAULT 0,  -- whether its failure is worth another try
    documents INTEGER NOT NULL DEFAULT 0,
    bytes INTEGER NOT NULL DEFAULT 0,
    replayed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX frontier ON visits (run, origin, depth) WHERE state = 'waiting';
CREATE INDEX variants ON visits (request) WHERE detail IS NOT NULL;

CREATE TABLE starts (
    run INTEGER NOT NULL,
    start INTEGER NOT NULL,
    combination INTEGER NOT NULL,
    step INTEGER NOT NULL,
    visit INTEGER NOT NULL,               -- its key
    PRIMARY KEY (run, start, combination, step)
) WITHOUT ROWID;

-- Arrays of visit keys, in document order: links to later pages of the rule, and all others.
CREATE TABLE links (
    visit INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    down BLOB NOT NULL,
    across BLOB NOT NULL,
    gave INTEGER NOT NULL,                -- what the page usually gives: 2 records, 1 only links, 0 nothing
    blank_runs INTEGER NOT NULL DEFAULT 0,  -- for how many runs in a row it has given less, up to three
    fingerprint TEXT                      -- of the page's results, if it is in a paging chain
);

-- What a visit read and gave when it was last read in full, to be replayed while that is unchanged.
CREATE TABLE memories (
    visit INTEGER PRIMARY KEY,
    recipe TEXT NOT NULL,                 -- digest of the rule, the params and webant's version
    checked REAL NOT NULL,                -- Unix time
    documents BLOB NOT NULL,
    results BLOB NOT NULL
);

-- The other URLs that a visit asked for: hops of redirects, and links of open and more.
CREATE TABLE detours (
    visit INTEGER NOT NULL,
    url TEXT NOT NULL,
    line INTEGER                          -- of the open or more; null for a redirect of the visit itself
);
CREATE INDEX detours_of_visit ON detours (visit);

-- Each distinct record, once. `digest` is the MD5 of what was read, and `md5` that of `data`, which is what the
-- pipelines made of it.
CREATE TABLE versions (
    digest BLOB NOT NULL UNIQUE,
    run INTEGER NOT NULL,
    name TEXT NOT NULL,
    identity TEXT NOT NULL,               -- its key as a JSON object
    md5 BLOB NOT NULL,
    data BLOB NOT NULL
);

-- Where each was seen, duplicates included.
CREATE TABLE sightings (
    run INTEGER NOT NULL,
    visit INTEGER NOT NULL,
    position INTEGER NOT NULL,
    digest BLOB NOT NULL,
    PRIMARY KEY (run, visit, position)
) WITHOUT ROWID;

-- The job's records, as of the last time a run ended or was stopped.
CREATE TABLE records (
    name TEXT NOT NULL,
    identity TEXT NOT NULL,
    key TEXT NOT NULL,                    -- the names and types of the key fields, or ''
    digest BLOB NOT NULL,
    md5 BLOB NOT NULL,
    md5_before BLOB,                      -- when `run` began
    run INTEGER NOT NULL,                 -- the last that saw it
    place INTEGER NOT NULL,               -- in that run's order
    rivals INTEGER NOT NULL,              -- other records of that run with this key
    claims TEXT NOT NULL,                 -- digests of the params under which the site still had it
    missing_since TEXT,                   -- when the last of those claims ended
    PRIMARY KEY (name, identity)
) WITHOUT ROWID;

CREATE TABLE problems (
    run INTEGER NOT NULL,
    visit INTEGER NOT NULL,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    line INTEGER NOT NULL,
    message TEXT NOT NULL,
    record TEXT,
    data BLOB
);
CREATE INDEX problems_of_visit ON problems (run, visit);

-- The rows that this job has put in each live target, so that it never removes another's.
CREATE TABLE published (
    target TEXT NOT NULL,
    identity TEXT NOT NULL,
    round INTEGER NOT NULL,
    md5 BLOB,                             -- of the row, once a target that cannot compare has taken it
    run INTEGER,                          -- in which it did
    PRIMARY KEY (target, identity)
) WITHOUT ROWID;

-- What <index>, <mirror>, <classify> and <links> have noted about a visit's page: see notes.NoteStore.
CREATE TABLE notes (
    visit INTEGER NOT NULL,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,                    -- after redirects
    md5 BLOB NOT NULL,                    -- of the data
    data BLOB NOT NULL,
    UNIQUE (visit, kind)
);

-- The files that have been downloaded, and what the server gave to ask whether they have changed.
CREATE TABLE downloads (
    url TEXT NOT NULL,
    folder TEXT NOT NULL,                 -- the folder param, or '' for the job's own
    name TEXT NOT NULL,                   -- its MD5 and an extension
    run INTEGER NOT NULL,                 -- the last that asked the server
    etag TEXT,
    modified TEXT,
    detail BLOB,                          -- for a file of the mirror: see mirror.originals.Original
    PRIMARY KEY (url, folder)
) WITHOUT ROWID;

-- The files that <mirror> has written, so that it removes no other and writes none twice.
CREATE TABLE mirrored (
    path TEXT PRIMARY KEY,                -- in the job folder
    original TEXT,
    recipe BLOB,                          -- digest of all that went into it
    stamp TEXT                            -- its size and time when it was written
) WITHOUT ROWID;

-- What <links> has found at each address.
CREATE TABLE checks (
    request INTEGER PRIMARY KEY,          -- as in visits
    run INTEGER NOT NULL,
    state TEXT NOT NULL,                  -- sound, broken or unchecked
    reason TEXT,
    since INTEGER NOT NULL                -- the run that first found this state
);
