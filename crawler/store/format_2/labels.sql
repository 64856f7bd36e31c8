-- Whether a page's version or language is not its own, but was taken from its source or its neighbours.
ALTER TABLE documents ADD COLUMN inherits_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD COLUMN inherits_language INTEGER NOT NULL DEFAULT 0;
