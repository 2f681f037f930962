-- What tasks printed while they ran. A row's place counts the bytes that were ever stored, up to its own end. So it is
-- a reader's cursor, and also tells which rows are the oldest beyond the limit on all of them.
CREATE TABLE output (
    place   bigint PRIMARY KEY,
    jid     text NOT NULL,
    task    bigint NOT NULL,
    number  integer NOT NULL, -- among the task's pieces, from 1
    through integer NOT NULL, -- the size of the task's pieces, up to this one
    state   text NOT NULL,
    source  text NOT NULL,
    text    text NOT NULL,
    UNIQUE (task, number)
);
CREATE INDEX output_by_job ON output (jid, place);

-- Its one row is locked by whoever adds output, so that places rise in the order of commits.
CREATE TABLE output_end (place bigint NOT NULL);
INSERT INTO output_end VALUES (0);

-- A task has a row here from its first output to its last.
CREATE UNLOGGED TABLE progress (
    task  bigint PRIMARY KEY,
    jid   text NOT NULL,
    state text NOT NULL -- the one under way
);

-- A quiet job belongs to a step with no_log, and has no live output.
ALTER TABLE jobs ADD COLUMN quiet boolean NOT NULL DEFAULT false;
