-- Each write pays for these, so they are partial wherever they can be. A hook touches only events_not_of_jobs.
CREATE INDEX jobs_unsuccessful ON jobs (jid) WHERE status IN ('failed', 'cancelled');
CREATE INDEX jobs_orchestrations ON jobs (jid) WHERE kind = 'runner' AND function LIKE 'state.%';
CREATE INDEX jobs_by_function ON jobs (function, jid);
CREATE INDEX jobs_by_user ON jobs (username, jid);
CREATE INDEX tasks_by_agent ON tasks (agent, jid);
-- A state run that went wrong early has no outputter.
CREATE INDEX tasks_of_states ON tasks (agent, jid) WHERE outputter = 'highstate' OR ended_at IS NOT NULL AND NOT success;
CREATE INDEX events_not_of_jobs ON events (seq) INCLUDE (happened_at) WHERE origin <> 'job';
CREATE INDEX reactions_failed ON reactions (settled_at) WHERE status = 'failed';
