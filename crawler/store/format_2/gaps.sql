-- Copies that may lack some of their page. Format 1 did not notice any, and a page's next reading does.
CREATE TABLE gaps (
    document_id INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- a NoteKind
    lane_id INTEGER NOT NULL,
    PRIMARY KEY (document_id, kind)
) WITHOUT ROWID;
CREATE INDEX gaps_by_lane ON gaps (lane_id, kind);

CREATE TRIGGER gaps_delete AFTER DELETE ON documents BEGIN
    DELETE FROM gaps WHERE document_id = old.id;
END;
