-- The key that a browser's visits go under, as the log or a beacon last had it.
CREATE TABLE namesakes (
    browser INTEGER NOT NULL,
    reader INTEGER NOT NULL,
    mark INTEGER NOT NULL,
    first REAL NOT NULL,
    last REAL NOT NULL,
    by_beacon INTEGER NOT NULL,
    PRIMARY KEY (browser, by_beacon)
) WITHOUT ROWID;
CREATE INDEX namesakes_by_reader ON namesakes (reader);

-- The views that beacons reported, so that a log which is learned later does not count them again.
CREATE TABLE beacon_prints (time INTEGER NOT NULL, print INTEGER NOT NULL, PRIMARY KEY (time, print)) WITHOUT ROWID;

-- Counts by day since 1970: visits, lists shown and clicks, and with a peer's id, what it was sent.
CREATE TABLE traffic (
    peer TEXT NOT NULL,
    what TEXT NOT NULL,
    day INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (peer, what, day)
) WITHOUT ROWID;

-- How results fared in the live test, by where they came from. The sums are over ratings (r) and strengths (s).
CREATE TABLE trials (
    origin TEXT PRIMARY KEY,
    shown INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    ratings INTEGER NOT NULL,
    r REAL NOT NULL,
    rr REAL NOT NULL,
    s REAL NOT NULL,
    ss REAL NOT NULL,
    rs REAL NOT NULL
) WITHOUT ROWID;

CREATE TABLE harvests (
    source TEXT PRIMARY KEY,
    since TEXT NOT NULL, -- the day from which to ask next
    began TEXT NOT NULL, -- the day on which an unfinished harvest began, by the source's clock
    token TEXT NOT NULL, -- where that one goes on
    whole INTEGER NOT NULL, -- whether it asks for everything
    finished REAL NOT NULL,
    finished_whole REAL NOT NULL,
    problem TEXT NOT NULL
) WITHOUT ROWID;

-- What each source has delivered. A record waits here until its harvest is complete.
CREATE TABLE harvested (
    source TEXT NOT NULL,
    identifier TEXT NOT NULL,
    document TEXT NOT NULL, -- as of the last complete harvest
    stamp TEXT NOT NULL,
    waiting TEXT,
    UNIQUE (source, identifier)
);
