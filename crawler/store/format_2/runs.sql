-- What format 2 changes in the record of runs.

ALTER TABLE runs ADD COLUMN ending TEXT;  -- NULL until it ends
ALTER TABLE runs ADD COLUMN detail TEXT NOT NULL DEFAULT '';  -- of a crash, the error
UPDATE runs SET ending = iif(ended_at IS NULL, 'interrupted', 'finished');

ALTER TABLE run_counts ADD COLUMN visited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_counts ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;  -- of those visits
