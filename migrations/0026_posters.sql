-- The user who posted a hook, as backend:name. They may read why what it caused has failed.
ALTER TABLE events ADD COLUMN poster text;
CREATE INDEX events_by_poster ON events (poster, seq) WHERE poster IS NOT NULL;
