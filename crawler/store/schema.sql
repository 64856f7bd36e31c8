-- Times are seconds since the epoch. The views give them as ISO 8601 in UTC.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('seq', 0), ('horizon', 0), ('corpus_id', lower(hex(randomblob(8))));

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    seed TEXT NOT NULL,
    seed_file TEXT,
    settings TEXT NOT NULL,  -- JSON, without secrets
    ttl REAL NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0
);

-- A lane is one source as seen from one country.
CREATE TABLE lanes (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    country TEXT NOT NULL,  -- '' when none was asked for
    scope TEXT,  -- JSON: what the seed turned out to cover
    note TEXT NOT NULL DEFAULT '',  -- why its last run stopped short
    paused INTEGER NOT NULL DEFAULT 0,
    refreshing REAL,  -- when a refresh began that has not ended
    compared INTEGER NOT NULL DEFAULT 1,  -- near_duplicate_of is up to date
    UNIQUE (source_id, country)
);

-- The seen set, the queue and the refresh schedule. A row stays queued until its outcome commits.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    lane_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    kind TEXT NOT NULL,  -- page, listing, or scout: a page's HTML, read for its links alone
    via TEXT NOT NULL,  -- seed, probe, robots, sitemap, llms, link or redirect
    found_on INTEGER,
    depth INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    listed INTEGER NOT NULL,
    state TEXT NOT NULL,  -- waiting, stored, skipped or failed
    reason TEXT NOT NULL,  -- on a stored row, why its copy is stale
    queued INTEGER NOT NULL,
    lastmod REAL,
    twin TEXT,  -- the Markdown copy to fetch in its place; '' once Markdown has let this page down
    hops INTEGER NOT NULL DEFAULT 0,
    detail TEXT NOT NULL DEFAULT '',
    attempts INTEGER NOT NULL DEFAULT 0,
    visited_at REAL,
    due_at REAL,
    failing_since REAL,
    pace REAL NOT NULL DEFAULT 1,  -- the share of its TTL that it waits: less for pages seen to change
    etag TEXT,
    last_modified TEXT,
    recipe TEXT,  -- the extractor and settings that its validators vouch for
    UNIQUE (lane_id, key)
);
CREATE INDEX urls_queue ON urls (lane_id, host, priority) WHERE queued;
CREATE INDEX urls_by_listing ON urls (found_on) WHERE listed;
CREATE INDEX urls_due ON urls (lane_id, due_at) WHERE due_at IS NOT NULL;

-- Counts of urls, so that status need not read them all.
CREATE TABLE tallies (
    lane_id INTEGER, kind TEXT, state TEXT, reason TEXT, queued INTEGER, listed INTEGER, n INTEGER,
    PRIMARY KEY (lane_id, kind, state, reason, queued, listed)
) WITHOUT ROWID;
CREATE TRIGGER tally_insert AFTER INSERT ON urls BEGIN
    INSERT INTO tallies VALUES (new.lane_id, new.kind, new.state, new.reason, new.queued, new.listed, 1)
    ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER tally_update AFTER UPDATE OF kind, state, reason, queued, listed ON urls BEGIN
    UPDATE tallies SET n = n - 1 WHERE (lane_id, kind, state, reason, queued, listed)
        = (old.lane_id, old.kind, old.state, old.reason, old.queued, old.listed);
    INSERT INTO tallies VALUES (new.lane_id, new.kind, new.state, new.reason, new.queued, new.listed, 1)
    ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER tally_delete AFTER DELETE ON urls BEGIN
    UPDATE tallies SET n = n - 1 WHERE (lane_id, kind, state, reason, queued, listed)
        = (old.lane_id, old.kind, old.state, old.reason, old.queued, old.listed);
END;

-- The last good copy of a URL. Of those with one fingerprint, the best address is the page.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY REFERENCES urls,
    lane_id INTEGER NOT NULL,
    url TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    alias_of INTEGER,
    near_duplicate_of INTEGER,
    title TEXT NOT NULL,
    language TEXT,
    version TEXT,
    canonical TEXT,
    modified TEXT,
    format TEXT NOT NULL,
    content_hash TEXT NOT NULL,
    chunk_tokens INTEGER NOT NULL,
    body_tokens INTEGER NOT NULL,
    sketch BLOB NOT NULL,
    fetched_at REAL NOT NULL,
    changed_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    seq INTEGER NOT NULL  -- the feed's cursor when it was last confirmed
);
CREATE INDEX documents_by_content ON documents (lane_id, fingerprint, alias_of);
CREATE INDEX documents_by_age ON documents (lane_id, fetched_at, expires_at, alias_of);

-- Apart from documents, so that resetting a clock does not rewrite the text.
CREATE TABLE texts (id INTEGER PRIMARY KEY REFERENCES documents, anchors TEXT NOT NULL, markdown TEXT NOT NULL);

-- A passage belongs to no page. It lives while it occurs somewhere, and is cited at its best occurrence.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a vector cannot meet the wrong text
    hash BLOB NOT NULL UNIQUE,
    seq INTEGER NOT NULL,
    left_seq INTEGER NOT NULL,  -- its seq when it last left a source or country
    document_id INTEGER NOT NULL,
    anchor TEXT,
    title TEXT NOT NULL,
    section TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_seq ON passages (seq);

CREATE TABLE occurrences (
    document_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    passage_id INTEGER NOT NULL,
    section TEXT NOT NULL,
    anchor TEXT,
    PRIMARY KEY (document_id, position)
) WITHOUT ROWID;
CREATE INDEX occurrences_by_passage ON occurrences (passage_id);

CREATE TABLE tombstones (hash BLOB PRIMARY KEY, seq INTEGER NOT NULL UNIQUE, at REAL NOT NULL) WITHOUT ROWID;

-- A removal, or a rewrite that may prove to be one, waiting for the end of its refresh.
CREATE TABLE pending (
    id INTEGER PRIMARY KEY REFERENCES urls,
    lane_id INTEGER NOT NULL,
    since REAL NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,
    fingerprint BLOB,
    replacement TEXT  -- JSON
);

CREATE TABLE robots (
    origin TEXT, country TEXT, fetched_at REAL NOT NULL, body BLOB NOT NULL, PRIMARY KEY (origin, country)
);
CREATE TABLE hosts (host TEXT PRIMARY KEY, backoff REAL NOT NULL, not_before REAL NOT NULL) WITHOUT ROWID;

-- Takedowns. `addresses` is a JSON list of the keys that the target covered, aliases and twins included.
CREATE TABLE forgotten (target TEXT PRIMARY KEY, kind TEXT NOT NULL, addresses TEXT NOT NULL, at REAL NOT NULL);

CREATE TABLE runs (id INTEGER PRIMARY KEY, command TEXT NOT NULL, started_at REAL NOT NULL, ended_at REAL);
CREATE TABLE run_counts (
    lane_id INTEGER, run_id INTEGER,
    added INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    lost INTEGER NOT NULL DEFAULT 0,  -- the removals that count towards a hold
    at REAL,
    PRIMARY KEY (lane_id, run_id)
) WITHOUT ROWID;

CREATE VIEW pages AS
SELECT d.id AS document_id, d.url,
    (SELECT json_group_array(url) FROM (
        SELECT a.url FROM documents a
        WHERE a.lane_id = d.lane_id AND a.fingerprint = d.fingerprint AND a.alias_of = d.id ORDER BY a.url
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

-- Every place where a passage occurs in a page.
CREATE VIEW citations AS
SELECT o.passage_id, o.document_id, o.position, d.url, o.anchor, d.title, o.section,
    s.name AS source, nullif(l.country, '') AS country, d.language, d.version, d.fetched_at, d.near_duplicate_of
FROM occurrences o
JOIN documents d ON d.id = o.document_id
JOIN lanes l ON l.id = d.lane_id
JOIN sources s ON s.id = l.source_id
WHERE d.alias_of IS NULL;

CREATE VIEW chunks AS
SELECT p.id AS passage_id, p.seq,
    -- A version 8 UUID made of the hash.
    lower(printf('%s-%s-8%s-8%s-%s', hex(substr(p.hash, 1, 4)), hex(substr(p.hash, 5, 2)),
        substr(hex(substr(p.hash, 7, 2)), 2), substr(hex(substr(p.hash, 9, 2)), 2), hex(substr(p.hash, 11, 6))
    )) AS id,
    d.url, p.anchor, s.name AS source, nullif(l.country, '') AS country, p.title, p.section, p.text, p.tokens,
    lower(hex(p.hash)) AS content_hash,
    strftime('%Y-%m-%dT%H:%M:%SZ', d.fetched_at, 'unixepoch') AS fetched_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', d.expires_at, 'unixepoch') AS expires_at,
    d.language, d.version
FROM passages p
JOIN documents d ON d.id = p.document_id
JOIN lanes l ON l.id = d.lane_id
JOIN sources s ON s.id = l.source_id;
