-- When a pause was written down. If that lies in the future, the clock has been set back since.
-- A `host` of the form '*.example.com' holds the pause of a whole domain.
ALTER TABLE hosts ADD COLUMN saved_at REAL NOT NULL DEFAULT 0;
