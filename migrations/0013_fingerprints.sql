-- Hashes by which every server finds the secrets in the history, to mask them where it shows them. Only a secret that
-- already stands in stored data, such as a job's arguments, has one. xact is the transaction that stored them.
CREATE TABLE fingerprints (
    xact      bigint NOT NULL DEFAULT pg_current_xact_id()::text::bigint,
    stored_at timestamptz NOT NULL DEFAULT now(),
    prints    bytea NOT NULL
);
CREATE INDEX ON fingerprints (xact);
