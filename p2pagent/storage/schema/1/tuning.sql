-- Each document's nearest by text. It can always be made again from the catalogue.
CREATE TABLE text_rows (document INTEGER PRIMARY KEY, revision INTEGER NOT NULL, entries BLOB NOT NULL);

-- Memory vectors, kept only while the setting `recommender` is "holographic".
CREATE TABLE holograms (document INTEGER PRIMARY KEY, vector BLOB NOT NULL);
