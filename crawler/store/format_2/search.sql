-- What format 2 changes in the search index.

-- FTS5 scores each match in turn, which is too slow to rank a million passages exhaustively.
-- index/keywords.py explains the tables that replace it, and index/postings.py their bytes.
DROP TABLE keywords;
CREATE TABLE segments (until INTEGER PRIMARY KEY, slots BLOB NOT NULL);
CREATE TABLE buckets (
    segment INTEGER NOT NULL,  -- its `until`
    number INTEGER NOT NULL,
    stems TEXT NOT NULL,
    postings BLOB NOT NULL,
    UNIQUE (segment, number)
);
INSERT INTO meta VALUES ('keywords_seq', 0);

-- What each page defines, and its title. `position` is that of the passage, as in occurrences.
CREATE TABLE definitions (
    document_id INTEGER NOT NULL,
    name TEXT NOT NULL,  -- '' for the title
    position INTEGER NOT NULL,
    key TEXT NOT NULL,  -- see index/names.py
    anchor TEXT NOT NULL,
    PRIMARY KEY (document_id, name, position)
) WITHOUT ROWID;
CREATE INDEX definitions_by_key ON definitions (key);
CREATE TRIGGER definitions_delete AFTER DELETE ON documents BEGIN
    DELETE FROM definitions WHERE document_id = old.id;
END;

CREATE INDEX documents_by_version ON documents (lane_id, version) WHERE version IS NOT NULL;
