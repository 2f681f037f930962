-- What may be worth a message. A row commits with the fact itself, and goes in the commit that makes its messages.
CREATE TABLE notices (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind       text NOT NULL,
    about      text NOT NULL, -- an event's id, or a jid
    lane       text NOT NULL, -- shared by those of one flood, which then holds up no other
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now()
);

-- What a destination has been told about one subject that has failed.
CREATE TABLE troubles (
    destination text NOT NULL,
    subject     text NOT NULL,
    state       text NOT NULL,
    due_at      timestamptz, -- when it next has something to do by itself
    changed_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (destination, subject)
);
CREATE INDEX troubles_due ON troubles (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE messages (
    seq         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id          text NOT NULL UNIQUE,
    destination text NOT NULL,
    kind        text NOT NULL,
    thread      text NOT NULL, -- a destination gets the messages of one thread in order
    body        text NOT NULL,
    status      text NOT NULL CHECK (status IN ('pending', 'delivered', 'given_up')),
    round       integer NOT NULL DEFAULT 0, -- counts redeliveries; a River job of an earlier round is stale
    tries       integer NOT NULL DEFAULT 0, -- in this round
    log         jsonb NOT NULL DEFAULT '[]', -- the latest tries
    created_at  timestamptz NOT NULL DEFAULT now(),
    next_try_at timestamptz NOT NULL DEFAULT now(),
    give_up_at  timestamptz NOT NULL,
    ended_at    timestamptz
);
CREATE INDEX messages_by_thread ON messages (destination, thread, seq);
CREATE INDEX messages_undelivered ON messages (destination, status, kind) WHERE status <> 'delivered';
