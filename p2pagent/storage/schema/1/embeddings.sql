-- Sentence embeddings, as 16-bit floats, under a hash of the model's name and the text.
CREATE TABLE embeddings (position INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, vector BLOB NOT NULL);
