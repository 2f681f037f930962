-- The branches and tags of each git remote, as some server last fetched them.
CREATE TABLE git_refs (
    remote   text PRIMARY KEY,
    refs     jsonb NOT NULL,
    asked_at timestamptz NOT NULL -- when that fetch began, so that a slow one cannot replace a later one
);

-- The refs of all remotes at one moment. Many jobs share one.
CREATE TABLE git_revisions (
    id      bytea PRIMARY KEY,
    refs    jsonb NOT NULL,
    used_at timestamptz NOT NULL
);

-- The revision that a job reads. An agent's own job is here before it is in jobs.
CREATE TABLE git_pins (
    job       text PRIMARY KEY,
    revision  bytea NOT NULL,
    pinned_at timestamptz NOT NULL
);
CREATE INDEX git_pins_by_age ON git_pins (pinned_at);

-- The keys that have been imported from Salt, so that a repeated import does not bring back a deleted agent.
CREATE TABLE salt_keys (
    agent      text PRIMARY KEY,
    public_key text NOT NULL
);
