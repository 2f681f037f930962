-- How each agent stands against its latest highstate. A run that finds nothing new changes only the times.
CREATE TABLE drift (
    agent       text PRIMARY KEY,
    status      text NOT NULL CHECK (status IN ('right', 'drifted', 'pending', 'failed', 'unseen')),
    drifted     boolean NOT NULL,     -- any state has drifted, even if another has failed
    pattern     text NOT NULL,        -- shared by agents on which the same states are wrong in the same way
    wrong       integer NOT NULL,     -- the number of findings
    checked_at  timestamptz,          -- its latest whole highstate
    heard_at    timestamptz NOT NULL, -- its latest state run,
    surveyed_at timestamptz NOT NULL, -- and the same by the agent's clock
    findings    text NOT NULL,        -- the states that are not right, as JSON
    marks       bytea NOT NULL        -- for each state, keyed hashes of what the host last had
) WITH (fillfactor = 70);
CREATE INDEX drift_drifted ON drift (agent) WHERE drifted;

-- The real changes of states. A row needs nothing of its job, which it outlives.
CREATE TABLE state_changes (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    agent        text NOT NULL,
    changed_at   timestamptz NOT NULL DEFAULT now(),
    kind         text NOT NULL CHECK (kind IN ('intended', 'corrective')),
    failed       boolean NOT NULL,
    state_id     text NOT NULL,
    name         text NOT NULL,
    function     text NOT NULL,
    sls          text NOT NULL,
    source       text NOT NULL,
    jid          text NOT NULL,
    job_function text NOT NULL,
    username     text NOT NULL,
    event        text NOT NULL,
    commit       text NOT NULL,
    changes      text NOT NULL
);
CREATE INDEX state_changes_by_agent ON state_changes (agent, id);
CREATE INDEX state_changes_by_age ON state_changes (changed_at);
