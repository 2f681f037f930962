-- Values (grains, arguments, results, payloads) are text in the form of value.Encode. jsonb would reorder their
-- keys, change their numbers and refuse their NULs.

CREATE TABLE secrets (
    name  text PRIMARY KEY,
    value bytea NOT NULL
);

-- One row for each running server process.
CREATE TABLE servers (
    id        text PRIMARY KEY,
    agent     text NOT NULL, -- its built-in agent, which outlives the process
    heartbeat timestamptz NOT NULL
);

-- The latest moment at which any server was known to be up.
CREATE TABLE uptime (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    heartbeat timestamptz NOT NULL
);
INSERT INTO uptime (heartbeat) VALUES (now());

-- Servers cache the agents table, and catch up by version. Taking the next version locks this row until the commit,
-- so versions are in commit order.
CREATE TABLE fleet_version (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version  bigint NOT NULL
);
INSERT INTO fleet_version (version) VALUES (0);

-- A deleted agent keeps an empty row, so that every cache learns of the deletion.
CREATE TABLE agents (
    id             text PRIMARY KEY,
    key_state      text NOT NULL DEFAULT '' CHECK (key_state IN ('', 'pending', 'accepted', 'rejected')),
    public_key     text NOT NULL DEFAULT '',
    denied_key     text NOT NULL DEFAULT '', -- another key that was offered under this id
    grains         text,
    trusted_grains text,                     -- set by the server, over the agent's own
    version        bigint NOT NULL
);
CREATE INDEX agents_by_version ON agents (version);
CREATE INDEX agents_pending ON agents (id) WHERE key_state = 'pending';

-- Written when an agent comes or goes, not on each poll.
CREATE TABLE presence (
    agent      text PRIMARY KEY,
    server     text NOT NULL,
    online     boolean NOT NULL,
    since      timestamptz NOT NULL,
    silent_for interval NOT NULL DEFAULT '0', -- time after since when no server was up, which does not count
    session    text NOT NULL DEFAULT '',
    boot_id    text NOT NULL DEFAULT '',
    version    text NOT NULL DEFAULT '',
    capability integer NOT NULL DEFAULT 0
);

CREATE TABLE mine (
    agent             text NOT NULL,
    function          text NOT NULL,
    value             text NOT NULL,
    allow_target      text NOT NULL,
    allow_target_type text NOT NULL,
    PRIMARY KEY (agent, function)
);

-- seq is taken under a lock that lasts until the commit, so it is in commit order and serves as a cursor.
CREATE TABLE events (
    seq         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id          uuid NOT NULL UNIQUE,
    tag         text NOT NULL,
    data        text NOT NULL,
    origin      text NOT NULL,
    agent       text,             -- the agent that sent it, or that it is about
    cause_jid   text,
    chain       uuid NOT NULL,    -- shared by all that one first cause led to
    depth       integer NOT NULL, -- reactions between that first cause and this
    periodic    boolean NOT NULL,
    happened_at timestamptz NOT NULL
);
CREATE INDEX events_by_cause ON events (cause_jid) WHERE cause_jid IS NOT NULL;

-- What has been delivered once, so that a repeat gets the first answer. key is a SHA-256, to bound its size.
CREATE TABLE deliveries (
    key        bytea PRIMARY KEY,
    body_hash  bytea NOT NULL,
    answer     text NOT NULL, -- an event's id, or a jid
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX deliveries_by_age ON deliveries (created_at);

CREATE TABLE reactions (
    seq        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event_id   uuid NOT NULL,
    tag        text NOT NULL,
    sls        text NOT NULL,
    options    text NOT NULL, -- the rule's, as they were when the event came
    status     text NOT NULL DEFAULT 'pending'
               CHECK (status IN ('pending', 'dispatched', 'empty', 'failed', 'suppressed')),
    error      text NOT NULL DEFAULT '',
    jids       text[] NOT NULL DEFAULT '{}',
    settled_at timestamptz,
    UNIQUE (event_id, sls)
);
CREATE INDEX reactions_pending ON reactions (tag, seq) WHERE status = 'pending';

-- How often a file has reacted in a chain, past the chain's first event.
CREATE TABLE chain_counts (
    chain uuid NOT NULL,
    sls   text NOT NULL,
    count integer NOT NULL,
    PRIMARY KEY (chain, sls)
);

CREATE TABLE jobs (
    jid         text PRIMARY KEY,
    kind        text NOT NULL,
    function    text NOT NULL,
    args        text NOT NULL,
    kwargs      text NOT NULL,
    target      text NOT NULL,
    target_type text NOT NULL,
    metadata    text NOT NULL,
    username    text NOT NULL,
    missing     text[] NOT NULL, -- ids in a list that name no accepted agent
    ttl         interval NOT NULL,
    batch       integer NOT NULL, -- how many tasks may be out at once; 0 for all
    batch_wait  interval NOT NULL,
    failhard    boolean NOT NULL,
    status      text NOT NULL DEFAULT 'running'
                CHECK (status IN ('running', 'waiting', 'succeeded', 'failed', 'cancelled')),
    unfinished  integer NOT NULL,
    failed      integer NOT NULL DEFAULT 0,
    cause_event uuid,
    parent_jid  text, -- the job that asked for this one
    step        text, -- set if parent_jid is an orchestration, of which this is a step
    chain       uuid NOT NULL,
    depth       integer NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    ended_at    timestamptz
);
CREATE INDEX jobs_open ON jobs (jid) WHERE ended_at IS NULL;
CREATE INDEX jobs_by_event ON jobs (cause_event) WHERE cause_event IS NOT NULL;
CREATE INDEX jobs_by_parent ON jobs (parent_jid) WHERE parent_jid IS NOT NULL;

CREATE TABLE tasks (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    jid         text NOT NULL,
    agent       text NOT NULL,
    status      text NOT NULL CHECK (status IN
                ('held', 'queued', 'running', 'returned', 'expired', 'interrupted', 'lost', 'cancelled', 'skipped')),
    released_at timestamptz, -- from when it may be claimed; null while its batch is held
    deadline    timestamptz,
    session     text,
    claimed_at  timestamptz,
    ended_at    timestamptz,
    result      text,
    retcode     integer NOT NULL DEFAULT 0,
    success     boolean NOT NULL DEFAULT false,
    outputter   text NOT NULL DEFAULT '',
    truncated   boolean NOT NULL DEFAULT false,
    UNIQUE (jid, agent)
);
CREATE INDEX tasks_open ON tasks (agent, id) WHERE status IN ('queued', 'running');
CREATE INDEX tasks_held ON tasks (jid, id) WHERE status = 'held';
