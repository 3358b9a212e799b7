CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE groups (id TEXT PRIMARY KEY, digest BLOB NOT NULL, roster BLOB NOT NULL);

CREATE TABLE invitations (
    secret_hash BLOB PRIMARY KEY,
    group_id TEXT NOT NULL,
    admin INTEGER NOT NULL,
    expires REAL NOT NULL,
    used_by TEXT
) WITHOUT ROWID;

CREATE TABLE outbox (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    member TEXT NOT NULL,
    group_id TEXT NOT NULL,
    id BLOB NOT NULL,
    expires INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX outbox_by_member ON outbox (member, position);

-- Messages already applied, remembered until they would be refused as expired anyway.
CREATE TABLE received (
    expires INTEGER NOT NULL,
    sender TEXT NOT NULL,
    id BLOB NOT NULL,
    PRIMARY KEY (expires, sender, id)
) WITHOUT ROWID;

CREATE TABLE contacts (
    member TEXT PRIMARY KEY,
    paused INTEGER NOT NULL DEFAULT 0,
    reached REAL,
    problem TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    retry_at REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;
