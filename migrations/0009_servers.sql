-- The sessions that an agent's present one replaced. A request of theirs that arrives late must not count.
ALTER TABLE presence
    ADD COLUMN replaced    text[] NOT NULL DEFAULT '{}',
    ADD COLUMN replaced_at timestamptz;

-- What each server's copy of the users' files looks like: a digest by part, such as "file_roots base".
ALTER TABLE servers ADD COLUMN trees jsonb;
