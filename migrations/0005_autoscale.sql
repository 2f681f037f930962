-- The instances of Auto Scaling groups. A terminated one keeps its row, so that a late message cannot revive it.
CREATE TABLE instances (
    id            text PRIMARY KEY,
    account       text NOT NULL,
    region        text NOT NULL,
    group_name    text NOT NULL,
    agent         text NOT NULL,
    phase         text NOT NULL CHECK (phase IN
                  ('unmanaged', 'launching', 'enrolled', 'configuring', 'configured', 'failed', 'adopted', 'terminated')),
    phase_since   timestamptz NOT NULL,
    problem       text NOT NULL,   -- why it failed, or what it waits for
    public_key    text NOT NULL,   -- the one key that it has enrolled with
    host_key      text NOT NULL,   -- its SSH host key, from the first login
    grain         text,            -- the aws grain
    jids          text[] NOT NULL, -- its first job, and the retries of that
    actions       jsonb NOT NULL,  -- the lifecycle hooks that hold it
    drain_jid     text NOT NULL,
    drain_since   timestamptz,     -- set while the drain runs
    gone          boolean NOT NULL,
    leaving_since timestamptz,     -- when a hook let it go on to be terminated
    missing_since timestamptz,     -- when EC2 first failed to list it
    turn          bigint NOT NULL  -- of the River jobs that tend it, only the one with this number goes on
);
CREATE UNIQUE INDEX instances_by_agent ON instances (agent) WHERE phase <> 'terminated';

-- When each entry of the setting autoscale was first in force. What ran before then is not a new instance.
CREATE TABLE autoscale_rules (
    name  text PRIMARY KEY,
    since timestamptz NOT NULL DEFAULT now()
);
