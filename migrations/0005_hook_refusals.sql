-- Deliveries that made no event. hook is a listed path, or one name for all the others.
CREATE TABLE hook_refusal_counts (
    hook  text PRIMARY KEY,
    count bigint NOT NULL
);

-- Only the latest few of each hook are kept.
CREATE TABLE hook_refusals (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hook   text NOT NULL,
    at     timestamptz NOT NULL,
    path   text NOT NULL,
    sender text NOT NULL,
    status integer NOT NULL,
    reason text NOT NULL
);
