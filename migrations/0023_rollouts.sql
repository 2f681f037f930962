-- What one rollout applied. Retention leaves these two tables alone, since a rollback may need them years later.
CREATE TABLE releases (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    jid  text NOT NULL,  -- its run
    call text NOT NULL,  -- the state function and its arguments
    refs jsonb NOT NULL  -- as in git_revisions
);
CREATE INDEX releases_by_name ON releases (name);

-- The release that an agent last got from a successful rollout of each name.
CREATE TABLE agent_releases (
    agent   text NOT NULL,
    name    text NOT NULL,
    release bigint NOT NULL,
    PRIMARY KEY (agent, name)
);
CREATE INDEX agent_releases_by_release ON agent_releases (release);

-- Those of a job's failed tasks that were skipped or cancelled before their agents took them.
ALTER TABLE jobs ADD COLUMN not_run integer NOT NULL DEFAULT 0;
UPDATE jobs j SET not_run = t.count
FROM (SELECT jid, count(*) FROM tasks WHERE status IN ('skipped', 'cancelled') AND claimed_at IS NULL GROUP BY jid) t
WHERE j.jid = t.jid;
