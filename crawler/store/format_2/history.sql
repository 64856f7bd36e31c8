-- What format 2 changes in what is kept of each page.

-- A new database counts its cursors from a random origin, so that it can tell them from another's.
-- They have 15 digits, which JavaScript and spreadsheets still hold exactly.
INSERT INTO meta SELECT 'origin', iif(value, 0, (100000 + abs(random() % 900000)) * 1000000000)
FROM meta WHERE key = 'seq';

ALTER TABLE documents ADD COLUMN added_at REAL;  -- NULL where format 1 cannot tell
ALTER TABLE documents ADD COLUMN failing INTEGER NOT NULL DEFAULT 0;  -- its last visit failed, or found it gone
ALTER TABLE documents ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;  -- it was failing when the last run ended
ALTER TABLE documents ADD COLUMN recite INTEGER NOT NULL DEFAULT 0;  -- the end of the run ranks it again
ALTER TABLE documents ADD COLUMN unredacted INTEGER NOT NULL DEFAULT 0;  -- it is older than a redact rule
ALTER TABLE lanes ADD COLUMN redact TEXT NOT NULL DEFAULT '[]';  -- JSON: the rules that its earlier texts obey
ALTER TABLE lanes ADD COLUMN reextracted_at REAL;
CREATE INDEX documents_to_recite ON documents (lane_id) WHERE recite;

-- Format 1 cited by address alone.
UPDATE documents SET recite = 1,
    failing = (SELECT failing_since IS NOT NULL FROM urls WHERE urls.id = documents.id),
    added_at = iif(lane_id IN (SELECT lane_id FROM run_counts WHERE changed), NULL, changed_at);

-- What a URL's copy was before it last changed, or was removed.
CREATE TABLE earlier_texts (
    id INTEGER PRIMARY KEY REFERENCES urls,
    ended_at REAL NOT NULL,
    began_at REAL NOT NULL,
    content_hash TEXT NOT NULL,
    title TEXT NOT NULL,
    markdown BLOB  -- zlib; NULL where it may not be kept
);
CREATE INDEX earlier_texts_by_age ON earlier_texts (ended_at);

-- A page as it was served, for `crawler reextract`.
CREATE TABLE bodies (
    id INTEGER PRIMARY KEY REFERENCES urls,
    was_empty INTEGER NOT NULL,  -- no content was found in it, so it is not the body of the stored copy
    url TEXT NOT NULL,
    headers TEXT NOT NULL,  -- JSON
    rendered INTEGER NOT NULL,
    data BLOB NOT NULL,  -- gzip as the site sent it, or else zstd
    -- The same of the page's published Markdown, where that was compared with it and kept.
    twin_url TEXT,
    twin_headers TEXT,
    twin_data BLOB
);

-- A URL's past goes with its row, whose id may be used again.
CREATE TRIGGER past_delete AFTER DELETE ON urls BEGIN
    DELETE FROM earlier_texts WHERE id = old.id;
    DELETE FROM bodies WHERE id = old.id;
END;
-- An owner may opt out after the copy has gone.
CREATE TRIGGER past_opt_out AFTER UPDATE OF reason ON urls WHEN new.reason IN ('robots', 'noindex', 'noai') BEGIN
    UPDATE earlier_texts SET title = '', markdown = NULL WHERE id = new.id;
END;
-- With no copy, a body is of use only while its page is left out as empty.
CREATE TRIGGER body_unwanted AFTER UPDATE OF reason ON urls
WHEN new.state IN ('skipped', 'failed') AND new.reason NOT IN ('empty', 'needs_browser') BEGIN
    DELETE FROM bodies WHERE id = new.id;
END;

-- As in format 1, but it finds a page's aliases by their fingerprint.
DROP VIEW pages;
CREATE VIEW pages AS
SELECT d.id AS document_id, d.url,
    (SELECT json_group_array(url) FROM (
        SELECT a.url FROM documents a
        WHERE a.lane_id = d.lane_id AND a.fingerprint = d.fingerprint AND a.id != d.id ORDER BY a.url
    )) AS aliases,
    s.name AS source, nullif(l.country, '') AS country, d.title, d.language, d.version, t.markdown,
    d.chunk_tokens, d.content_hash,
    strftime('%Y-%m-%dT%H:%M:%SZ', d.fetched_at, 'unixepoch') AS fetched_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', d.changed_at, 'unixepoch') AS changed_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', d.expires_at, 'unixepoch') AS expires_at,
    d.modified, d.canonical,
    (SELECT url FROM documents WHERE id = d.near_duplicate_of) AS near_duplicate_of,
    nullif(u.reason, '') AS stale, u.etag, u.last_modified
FROM documents d
JOIN texts t ON t.id = d.id
JOIN urls u ON u.id = d.id
JOIN lanes l ON l.id = d.lane_id
JOIN sources s ON s.id = l.source_id
WHERE d.alias_of IS NULL;

-- The feed's cursor when each passage got its vector, so that a feed with vectors carries the late ones too.
CREATE TABLE embeddings (passage_id INTEGER PRIMARY KEY, seq INTEGER NOT NULL UNIQUE);
CREATE TRIGGER embedding_insert AFTER INSERT ON vectors BEGIN
    UPDATE meta SET value = value + 1 WHERE key = 'seq';
    INSERT OR REPLACE INTO embeddings SELECT new.passage_id, value FROM meta WHERE key = 'seq';
END;
CREATE TRIGGER embedding_delete AFTER DELETE ON vectors BEGIN
    DELETE FROM embeddings WHERE passage_id = old.passage_id;
END;
