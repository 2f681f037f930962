-- Who cancelled a job, if that is known.
ALTER TABLE jobs ADD COLUMN cancelled_by text;

-- The event of which reactor.replay made this one a copy.
ALTER TABLE events ADD COLUMN replay_of uuid;
CREATE INDEX events_by_original ON events (replay_of) WHERE replay_of IS NOT NULL;

-- A kept step ended in an earlier run, which this one retries.
ALTER TABLE run_steps ADD COLUMN kept boolean NOT NULL DEFAULT false;
UPDATE run_steps s SET kept = true FROM runs r WHERE r.jid = s.jid AND s.ended_at < r.created_at;

-- A step whose requisite failed never ran.
UPDATE run_steps SET status = 'skipped'
WHERE status = 'failed' AND jids = '{}' AND comment LIKE 'One or more requisite failed: %';
