ALTER TABLE reactions
    ADD COLUMN gate          text,        -- shared by the reactions that one debounce or rate limit counts together
    ADD COLUMN due_at        timestamptz, -- set once its gate has made it wait
    ADD COLUMN waiting_since timestamptz, -- when the first of those that it replaced began to wait
    ADD COLUMN suppressed_by text NOT NULL DEFAULT '',
    ADD COLUMN replaced_by   uuid;        -- the event whose reaction took its place
CREATE INDEX reactions_at_gate ON reactions (gate, seq) WHERE gate IS NOT NULL AND status = 'pending';
CREATE INDEX reactions_through_gate ON reactions (gate, settled_at) WHERE gate IS NOT NULL AND status = 'dispatched';
CREATE INDEX reactions_due ON reactions (due_at) WHERE due_at IS NOT NULL AND status = 'pending';

-- The rules that reactor.add has made. They follow those of the config.
CREATE TABLE reactor_rules (
    pattern text PRIMARY KEY,
    body    text NOT NULL,
    seq     bigint GENERATED ALWAYS AS IDENTITY
);

-- The next turn of each entry of the servers' schedule. Whoever moves turn on starts the job, in the same commit.
CREATE TABLE schedules (
    name       text PRIMARY KEY,
    definition text NOT NULL,
    turn       bigint NOT NULL DEFAULT 0,
    due_at     timestamptz, -- null if it is not to run again
    start_at   timestamptz, -- due_at with its splay
    ran_at     timestamptz,
    jids       text[] NOT NULL DEFAULT '{}' -- its jobs that may still run
);
