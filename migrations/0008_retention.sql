-- The newest event that has been removed. A reader whose cursor is older has missed some.
CREATE TABLE pruned_events (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    seq      bigint NOT NULL
);
INSERT INTO pruned_events (seq) VALUES (0);
