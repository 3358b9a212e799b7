-- Sealed envelopes, held for members who could not be reached.
CREATE TABLE mail (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    recipient TEXT NOT NULL,
    group_id TEXT NOT NULL,
    sender TEXT NOT NULL,
    id BLOB NOT NULL,
    expires INTEGER NOT NULL,
    envelope BLOB NOT NULL,
    UNIQUE (recipient, sender, id)
);
