-- An agent's request that is too large for a proxy waits here in parts, since each may reach another server. A part
-- that a crash loses is sent again.
CREATE UNLOGGED TABLE request_parts (
    agent      text NOT NULL,
    request    text NOT NULL,
    number     integer NOT NULL,
    data       bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (agent, request, number)
);
