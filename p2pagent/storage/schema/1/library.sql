-- Local documents have an empty peer. Numbers are never reused, since blobs hold them.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    peer TEXT NOT NULL,
    name TEXT NOT NULL,
    url TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '',
    listed INTEGER NOT NULL DEFAULT 0, -- in the catalogue here, or published by its peer
    doi TEXT NOT NULL DEFAULT '',
    collections TEXT NOT NULL DEFAULT '', -- one a line
    withdrawn INTEGER NOT NULL DEFAULT 0, -- by the catalogue
    hidden INTEGER NOT NULL DEFAULT 0, -- by the operator
    merged INTEGER NOT NULL DEFAULT 0, -- its name is an alias, and its number serves only in fingerprints
    UNIQUE (peer, name)
);
CREATE INDEX catalogued ON documents (peer) WHERE listed OR withdrawn;

-- Other ids of a local document: its handle, its files, its address.
CREATE TABLE aliases (name TEXT PRIMARY KEY, document INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX aliases_by_document ON aliases (document);

-- Ids, addresses and DOIs as a catalogue gave them. They become aliases, by the settings, before they are needed.
CREATE TABLE spellings (document INTEGER PRIMARY KEY, given TEXT NOT NULL, resolved INTEGER NOT NULL);
CREATE INDEX unresolved ON spellings (document) WHERE NOT resolved;

-- The operator puts the target at the top of the source's list, in the order of pinning.
CREATE TABLE pins (source INTEGER NOT NULL, target INTEGER NOT NULL, UNIQUE (source, target));

-- How often the widget's list on the source's page showed the target, and how often it was clicked there.
CREATE TABLE exposure (
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    shown INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    PRIMARY KEY (source, target)
) WITHOUT ROWID;

CREATE TABLE texts (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    text TEXT NOT NULL,
    subjects TEXT NOT NULL -- a JSON list
);

-- The fact text_revision rises when a title, a text or a listing changes, and only then.
CREATE VIEW text_changes AS SELECT 1;
CREATE TRIGGER text_revised INSTEAD OF INSERT ON text_changes BEGIN
    INSERT INTO facts VALUES ('text_revision', 1) ON CONFLICT DO UPDATE SET value = value + 1;
END;
CREATE TRIGGER listing_changed AFTER UPDATE ON documents
WHEN (old.title, old.listed, old.doi, old.withdrawn, old.hidden) != (new.title, new.listed, new.doi, new.withdrawn, new.hidden)
BEGIN INSERT INTO text_changes VALUES (1); END;
CREATE TRIGGER listing_deleted AFTER DELETE ON documents WHEN old.listed BEGIN INSERT INTO text_changes VALUES (1); END;
CREATE TRIGGER text_added AFTER INSERT ON texts BEGIN INSERT INTO text_changes VALUES (1); END;
CREATE TRIGGER text_changed AFTER UPDATE ON texts BEGIN INSERT INTO text_changes VALUES (1); END;

-- A local document's row of sums, or the row that a peer's document has published.
CREATE TABLE rows (document INTEGER PRIMARY KEY, revision INTEGER NOT NULL, entries BLOB NOT NULL);
CREATE INDEX rows_by_revision ON rows (revision);

-- The part of each row that came from trails since deleted. Relearning starts from it.
CREATE TABLE settled (document INTEGER PRIMARY KEY, revision INTEGER NOT NULL, entries BLOB NOT NULL);

CREATE TABLE trails (
    reader INTEGER PRIMARY KEY,
    learned INTEGER NOT NULL, -- the day on which the oldest of these visits was learned
    latest INTEGER NOT NULL,
    visits BLOB NOT NULL
);

CREATE TABLE secrets (
    generation INTEGER PRIMARY KEY AUTOINCREMENT,
    purpose TEXT NOT NULL,
    created REAL NOT NULL,
    secret BLOB NOT NULL
);

-- Fingerprints of the visits learned, so that none is learned twice.
CREATE TABLE ledger (first REAL NOT NULL, last REAL NOT NULL, generation INTEGER NOT NULL, fingerprints BLOB NOT NULL);
CREATE INDEX ledger_by_time ON ledger (last, first);

CREATE TABLE tally (fate TEXT PRIMARY KEY, lines INTEGER NOT NULL) WITHOUT ROWID;

-- How far each followed file has been read. A file is known by how it begins, whatever it is renamed to.
CREATE TABLE cursors (
    log TEXT NOT NULL,
    head_length INTEGER NOT NULL,
    head_digest BLOB NOT NULL,
    position INTEGER NOT NULL,
    moved REAL NOT NULL,
    PRIMARY KEY (log, head_length, head_digest)
) WITHOUT ROWID;

-- A reader left for a peer's site with this token.
CREATE TABLE departures (
    token BLOB PRIMARY KEY,
    reader INTEGER NOT NULL,
    mark INTEGER NOT NULL,
    time REAL NOT NULL,
    destination TEXT NOT NULL,
    handle BLOB NOT NULL UNIQUE,
    granted INTEGER NOT NULL DEFAULT 0,
    received INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX departures_by_reader ON departures (reader, time);

-- A peer asked to redeem a token, perhaps before the widget told this agent of it.
CREATE TABLE claims (
    token BLOB NOT NULL,
    peer TEXT NOT NULL,
    time REAL NOT NULL,
    created REAL NOT NULL,
    PRIMARY KEY (token, peer)
) WITHOUT ROWID;

-- A reader came from a peer's site with this token.
CREATE TABLE arrivals (
    token BLOB PRIMARY KEY,
    reader INTEGER NOT NULL,
    time REAL NOT NULL,
    issuer TEXT NOT NULL,
    created REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX arrivals_by_reader ON arrivals (reader, time);

-- Where the visits that follow an arrival are forwarded to.
CREATE TABLE routes (
    token BLOB NOT NULL REFERENCES arrivals ON DELETE CASCADE,
    peer TEXT NOT NULL,
    handle BLOB NOT NULL,
    steps INTEGER NOT NULL,
    elapsed REAL NOT NULL,
    horizon REAL NOT NULL,
    sent BLOB NOT NULL,
    PRIMARY KEY (token, peer)
) WITHOUT ROWID;

-- How far each peer's published rows have been fetched.
CREATE TABLE subscriptions (peer TEXT PRIMARY KEY, cursor BLOB NOT NULL) WITHOUT ROWID;
