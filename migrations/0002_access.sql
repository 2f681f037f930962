-- A row for each session and API token that is valid. The token itself is a JWT that names the row, and is not kept.
CREATE TABLE tokens (
    id         text PRIMARY KEY,
    eauth      text NOT NULL, -- the backend that admitted the user, or 'token' for an API token
    username   text NOT NULL, -- for an API token, its name
    grants     text NOT NULL, -- what a login learnt (groups, computers), or an API token's rules; as value.Encode
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    used_at    timestamptz
);
CREATE UNIQUE INDEX tokens_by_name ON tokens (username) WHERE eauth = 'token';
CREATE INDEX tokens_by_expiry ON tokens (expires_at);

CREATE TABLE audit (
    seq         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    happened_at timestamptz NOT NULL DEFAULT now(),
    eauth       text NOT NULL,
    username    text NOT NULL,
    address     text NOT NULL,
    action      text NOT NULL,
    allowed     boolean NOT NULL,
    detail      text NOT NULL,
    jid         text
);
CREATE INDEX audit_by_job ON audit (jid) WHERE jid IS NOT NULL;
CREATE INDEX audit_by_age ON audit USING brin (happened_at);
