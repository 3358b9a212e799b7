-- The owner's collection. Rows are never deleted, so that every change can be undone; `revision` says when
-- each last changed, so that a copy in memory can follow. Folder 0 is the root, and has no row.
CREATE TABLE bookmark_folders (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    revision INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    name TEXT NOT NULL
);

CREATE TABLE bookmark_links (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    revision INTEGER NOT NULL,
    folder INTEGER NOT NULL,
    document TEXT NOT NULL,
    added INTEGER NOT NULL,
    origin TEXT NOT NULL
);
CREATE INDEX bookmark_links_by_revision ON bookmark_links (revision);

CREATE TABLE bookmark_rules (
    id INTEGER PRIMARY KEY,
    state TEXT NOT NULL,
    revision INTEGER NOT NULL,
    folder INTEGER,
    link INTEGER,
    "grant" TEXT NOT NULL
);

CREATE TABLE bookmark_actions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    label TEXT NOT NULL,
    member TEXT NOT NULL, -- empty for the owner
    changes BLOB NOT NULL
);

-- Zones and radii: of the owner's classifier, and of one for each distinct view.
CREATE TABLE bookmark_models (name TEXT PRIMARY KEY, arrangement BLOB NOT NULL);

-- What members have sent. `about` is set for a library's answer about one local folder.
CREATE TABLE bookmark_pages (
    member TEXT NOT NULL,
    digest BLOB NOT NULL,
    about INTEGER,
    page BLOB NOT NULL,
    UNIQUE (member, digest)
);

-- The folder correlation matrix: as members answered it, and as worked out at home.
CREATE TABLE bookmark_correlations (
    folder INTEGER NOT NULL,
    member TEXT NOT NULL,
    answered INTEGER NOT NULL,
    path TEXT NOT NULL,
    degree REAL NOT NULL,
    fit REAL NOT NULL
);
CREATE INDEX bookmark_correlations_by_folder ON bookmark_correlations (folder, member);

CREATE TABLE bookmark_leads (
    folder INTEGER NOT NULL,
    member TEXT NOT NULL,
    asked INTEGER NOT NULL, -- otherwise only referred
    PRIMARY KEY (folder, member)
) WITHOUT ROWID;

CREATE TABLE bookmark_agenda (
    member TEXT PRIMARY KEY,
    due REAL NOT NULL,
    notices INTEGER NOT NULL -- of changes, since the last fetch
) WITHOUT ROWID;

-- What each member follows here, and was last told.
CREATE TABLE bookmark_followers (member TEXT PRIMARY KEY, follower BLOB NOT NULL);

CREATE TABLE bookmark_suggestions (folder INTEGER PRIMARY KEY, ranked BLOB NOT NULL);

CREATE TABLE bookmark_sent (
    member TEXT NOT NULL,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    time REAL NOT NULL,
    urls BLOB NOT NULL,
    UNIQUE (member, kind, path)
);

-- Files as they were last read, so that the next reading can be told as changes. `path` is null for an import.
CREATE TABLE bookmark_sources (
    id INTEGER PRIMARY KEY,
    path TEXT UNIQUE,
    name TEXT NOT NULL,
    top INTEGER NOT NULL, -- the folder that it lies in
    stamp TEXT NOT NULL,
    read REAL NOT NULL,
    links INTEGER NOT NULL,
    problem TEXT NOT NULL,
    reading BLOB NOT NULL
);

-- Links that `fetch` has read, and proposals of `organise` that were turned down.
CREATE TABLE bookmark_notes (kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;

-- Pages by post: what this agent has asked a member for (`outgoing` 0), and what a member has asked of it (1).
CREATE TABLE bookmark_subscriptions (
    member TEXT NOT NULL,
    outgoing INTEGER NOT NULL,
    state BLOB NOT NULL,
    PRIMARY KEY (member, outgoing)
);
