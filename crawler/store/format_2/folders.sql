-- A page of a local folder goes by the address that it is cited at. `file` is its path below the folder.
ALTER TABLE urls ADD COLUMN file TEXT NOT NULL DEFAULT '';
CREATE INDEX urls_by_file ON urls (lane_id, file) WHERE file != '';
