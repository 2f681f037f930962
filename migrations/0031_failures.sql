-- Only a task that ends without success pays for these.
CREATE INDEX tasks_unsuccessful ON tasks (jid, agent) INCLUDE (status, claimed_at)
    WHERE ended_at IS NOT NULL AND NOT (status = 'returned' AND success);
CREATE INDEX tasks_unsuccessful_by_agent ON tasks (agent, jid)
    WHERE ended_at IS NOT NULL AND NOT (status = 'returned' AND success);

-- Failed jobs lie far apart, so the overview's chart counts them without reading their rows.
CREATE INDEX jobs_failed ON jobs (jid) INCLUDE (created_at, kind, function, parent_jid)
    WHERE status = 'failed' AND step IS NULL;

-- A reaction can fail its event under any status.
DROP INDEX reactions_failed;
CREATE INDEX reactions_failed ON reactions (settled_at)
    WHERE error <> '' AND replaced_by IS NULL AND suppressed_by <> 'own_run';

-- Set for a hook that no rule matched: what took it up all the same, or '' if nothing has.
ALTER TABLE events ADD COLUMN taken_by text;
UPDATE events e SET taken_by = '' WHERE origin = 'hook' AND NOT EXISTS (SELECT FROM reactions WHERE event_id = e.id);
CREATE INDEX events_untaken ON events (happened_at) WHERE taken_by = '';

-- The event's own, by which a list follows a chain without reading the event of each result.
ALTER TABLE reactions ADD COLUMN cause_jid text;
UPDATE reactions r SET cause_jid = e.cause_jid FROM events e WHERE e.id = r.event_id AND e.cause_jid IS NOT NULL;
CREATE INDEX reactions_by_cause ON reactions (cause_jid) WHERE cause_jid IS NOT NULL;
