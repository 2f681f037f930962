-- The returners that a job names, as wire.Returners, or NULL.
ALTER TABLE jobs ADD COLUMN returners json;

-- How far each returner that the server feeds has got in the events.
CREATE TABLE event_cursors (
    name text PRIMARY KEY,
    seq  bigint NOT NULL
);
