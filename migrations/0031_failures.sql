-- Only a task that ends without success pays for these.
CREATE INDEX tasks_unsuccessful ON tasks (jid, agent)
    WHERE ended_at IS NOT NULL AND NOT (status = 'returned' AND success);
CREATE INDEX tasks_unsuccessful_by_agent ON tasks (agent, jid)
    WHERE ended_at IS NOT NULL AND NOT (status = 'returned' AND success);

-- A reaction can fail its event under any status.
DROP INDEX reactions_failed;
CREATE INDEX reactions_failed ON reactions (settled_at)
    WHERE error <> '' AND replaced_by IS NULL AND suppressed_by <> 'own_run';
