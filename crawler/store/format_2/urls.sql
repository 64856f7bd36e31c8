-- What format 2 changes in the frontier. store/rows.py describes each column of urls.

ALTER TABLE urls RENAME COLUMN pace TO ttl_share;
ALTER TABLE urls RENAME COLUMN recipe TO extraction;
ALTER TABLE urls ADD COLUMN form TEXT NOT NULL DEFAULT 'own';
ALTER TABLE urls ADD COLUMN other_etag TEXT;
ALTER TABLE urls ADD COLUMN other_last_modified TEXT;
ALTER TABLE urls ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE urls ADD COLUMN is_temporary INTEGER NOT NULL DEFAULT 0;

-- Format 1 took all Markdown on trust, and wrote '' for a page that it read as HTML.
UPDATE urls SET twin = url WHERE twin IS NULL AND listed AND state = 'stored' AND kind = 'page'
    AND (url LIKE '%.md' OR url LIKE '%.mdx');
UPDATE urls SET twin = nullif(twin, ''), form = iif(twin != '' AND state = 'stored', 'trusted', 'own')
WHERE twin IS NOT NULL;

-- A scout read a page's HTML for its links, in a row of its own. A comparison now does that in the page's row.
CREATE TEMP TABLE scouted (scout INTEGER PRIMARY KEY, page INTEGER, queued INTEGER);
INSERT INTO scouted
WITH RECURSIVE steps (scout, step, queued, hops) AS (
    SELECT id, found_on, queued, 0 FROM urls WHERE kind = 'scout'
    UNION ALL
    SELECT scout, found_on, steps.queued, steps.hops + 1 FROM steps JOIN urls ON id = step
    WHERE kind = 'scout' AND steps.hops < 20
)
SELECT scout, step, steps.queued FROM steps JOIN urls ON id = step WHERE kind != 'scout';
UPDATE urls SET queued = 1, attempts = 0, priority = 3, extraction = '', form = iif(form = 'trusted', 'compared', form)
WHERE state = 'stored' AND id IN (SELECT page FROM scouted WHERE queued);
UPDATE urls SET found_on = (SELECT page FROM scouted WHERE scout = urls.found_on)
WHERE found_on IN (SELECT scout FROM scouted);
DELETE FROM urls WHERE kind = 'scout';
DELETE FROM tallies WHERE kind = 'scout';
DROP TABLE scouted;

-- Format 1 dated the failure of a copy whose host was given up, though the copy itself was never asked for.
UPDATE urls SET failing_since = NULL WHERE queued AND failing_since > coalesce(visited_at, 0);
-- What failed, and the seed of a source that gave nothing, are now probed before they are due.
UPDATE urls SET failing_since = visited_at
WHERE failing_since IS NULL AND state IN ('failed', 'skipped') AND reason != 'redirect'
    AND (via = 'seed' OR state = 'failed' AND reason NOT IN ('too_large', 'too_complex', 'unreadable'));

DROP INDEX urls_queue;
CREATE INDEX urls_queue ON urls (lane_id, host, priority, visited_at) WHERE queued;
CREATE INDEX urls_failing ON urls (lane_id) WHERE failing_since IS NOT NULL;

-- How many pages a lane had when its refresh began: what a mass removal is measured against.
ALTER TABLE lanes ADD COLUMN pages_before INTEGER;
-- Format 1 does not say whether the user or the site put a copy out of scope, so such copies stay until --prune.
UPDATE lanes SET scope = json_set(scope, '$.rescoped', json('true')) WHERE scope IS NOT NULL;

CREATE TABLE set_aside (
    lane_id INTEGER NOT NULL,
    host TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    since REAL NOT NULL,
    probed_at REAL NOT NULL,
    probe_at REAL NOT NULL,
    PRIMARY KEY (lane_id, host)
) WITHOUT ROWID;
