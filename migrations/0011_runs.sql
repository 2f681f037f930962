ALTER TABLE jobs
    ADD COLUMN eauth      text NOT NULL DEFAULT '', -- the backend that admitted its user, if a user asked for it directly
    ADD COLUMN retried_by text;                     -- the one job that retries it

-- Of several earlier retries of one job, one that has not failed counts before the latest.
UPDATE jobs j SET retried_by = r.jid
FROM (SELECT DISTINCT ON (earlier) jid, earlier
      FROM (SELECT jid, status, substring(metadata FROM '"retry_of": ?"([0-9]{20})"') AS earlier
            FROM jobs WHERE parent_jid IS NOT NULL AND metadata LIKE '%"retry\_of"%') retries
      ORDER BY earlier, status IN ('failed', 'cancelled'), jid DESC) r
WHERE j.jid = r.earlier AND r.jid > j.jid;

-- Both lists hold patterns for LIKE.
ALTER TABLE runs
    ADD COLUMN unapproved   boolean NOT NULL DEFAULT false, -- it ended without an approval that it has a step for
    ADD COLUMN awaited_tags text[] NOT NULL DEFAULT '{}',   -- an event with such a tag may move it on now
    ADD COLUMN kept_tags    text[] NOT NULL DEFAULT '{}';   -- retention spares these events while it is under way
CREATE INDEX runs_awaiting_events ON runs (jid) WHERE awaited_tags <> '{}';
UPDATE runs SET kept_tags = '{%}' WHERE NOT ended AND plan LIKE '%wait\_for\_event%';
