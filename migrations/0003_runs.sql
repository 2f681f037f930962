-- An orchestration. Its job's task belongs to the run, and no agent, from when the plan is stored.
CREATE TABLE runs (
    jid        text PRIMARY KEY,
    plan       text NOT NULL,
    agent      text NOT NULL,   -- the built-in agent that runs its runners and ordinary states
    revision   bigint NOT NULL, -- random, and new with each change, so that a server knows when its copy is current
    sequence   integer NOT NULL DEFAULT 1, -- counts the changes
    began_seq  bigint NOT NULL, -- the event cursor at its start
    seen_seq   bigint NOT NULL, -- how far its waiting steps have read the events
    watcher    bigint NOT NULL DEFAULT 0, -- the River job that keeps its timers; any other is stale
    wake_at    timestamptz,
    lock_name  text NOT NULL,
    admitted   boolean NOT NULL, -- false while it waits for its lock
    created_at timestamptz NOT NULL DEFAULT now(),
    ended      boolean NOT NULL DEFAULT false
);
CREATE INDEX runs_by_lock ON runs (lock_name, jid) WHERE NOT ended AND lock_name <> '';

-- A step has a row from when there is something to say of it.
CREATE TABLE run_steps (
    jid        text NOT NULL,
    step       integer NOT NULL,
    sequence   integer NOT NULL, -- the run's, when this row last changed
    id         text NOT NULL,
    function   text NOT NULL,
    status     text NOT NULL
               CHECK (status IN ('pending', 'running', 'waiting', 'succeeded', 'failed', 'skipped', 'cancelled')),
    changed    boolean NOT NULL,
    comment    text NOT NULL,
    jids       text[] NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz,
    state      text NOT NULL, -- all that the orchestrator knows of it
    PRIMARY KEY (jid, step)
);
CREATE INDEX run_steps_by_sequence ON run_steps (jid, sequence);
