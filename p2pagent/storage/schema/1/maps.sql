-- This agent's maps as they were built, one of the catalogue and one of the bookmarks. Later changes are not written.
CREATE TABLE maps (
    build INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL, -- of the texts that it was built from
    rows INTEGER NOT NULL,
    columns INTEGER NOT NULL
);

CREATE TABLE map_arrays (
    build INTEGER NOT NULL REFERENCES maps ON DELETE CASCADE,
    name TEXT NOT NULL,
    start INTEGER NOT NULL, -- of this piece within the array
    content BLOB NOT NULL, -- in NumPy's .npy format
    PRIMARY KEY (build, name, start)
);

CREATE INDEX hidden_documents ON documents (peer, name) WHERE hidden;

-- What each member last said of its map. The map is its message's, or NULL if it has none or that was refused.
CREATE TABLE peer_maps (
    peer TEXT PRIMARY KEY,
    asked REAL NOT NULL,
    version BLOB NOT NULL,
    includes TEXT NOT NULL, -- a JSON list of ids
    problem TEXT NOT NULL,
    map BLOB
);
