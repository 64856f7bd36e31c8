-- The keyword index, by passage id. It keeps no text of its own, and is given words that
-- store/words.py has already folded, so the cheap ASCII tokenizer serves every script.
CREATE VIRTUAL TABLE keywords USING fts5(title, section, text, content='', tokenize='porter ascii');
-- A crawl commits often and each commit adds a segment: merging 16 at a time rewrites them half as often.
INSERT INTO keywords (keywords, rank) VALUES ('automerge', 16), ('crisismerge', 48);

-- A passage is read through one or more windows. All are of the model that meta names as 'embedding'.
CREATE TABLE vectors (
    passage_id INTEGER PRIMARY KEY,
    signs BLOB NOT NULL,  -- for each window: the passage's id in 8 bytes, then one bit for each dimension
    windows BLOB NOT NULL  -- for each window: a unit vector of little-endian 16-bit floats
);

-- vectors.signs again, joined for runs of ids, so that a search loads a million in a few thousand reads.
CREATE TABLE sign_blocks (block INTEGER PRIMARY KEY, signs BLOB NOT NULL);
INSERT INTO meta VALUES ('embedding', NULL), ('vectors_seq', 0);

-- The query log. It copies each hit, since a refresh may replace the passage before anyone audits it.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    query TEXT,  -- NULL once a takedown has removed one of its hits
    options TEXT  -- JSON
);
CREATE TABLE search_hits (
    search_id INTEGER NOT NULL REFERENCES searches,
    rank INTEGER NOT NULL,
    document_id INTEGER NOT NULL,
    url TEXT NOT NULL,
    hit TEXT NOT NULL,  -- JSON
    PRIMARY KEY (search_id, rank)
);
