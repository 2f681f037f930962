-- Tokens with which hosts join. One that has ended is kept for a while, so that a host can be told why it is refused.
CREATE TABLE join_tokens (
    id          text PRIMARY KEY,
    secret_hash bytea NOT NULL,
    agent       text NOT NULL,    -- an id, or a glob
    grains      text NOT NULL,    -- the joined grain
    uses        integer NOT NULL,
    created_by  text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    expires_at  timestamptz NOT NULL,
    revoked     boolean NOT NULL DEFAULT false
);

-- A token admits a key once, so that an agent whose key is deleted does not let itself in again.
CREATE TABLE joins (
    token       text NOT NULL REFERENCES join_tokens ON DELETE CASCADE,
    fingerprint text NOT NULL,
    agent       text NOT NULL,
    PRIMARY KEY (token, fingerprint)
);
