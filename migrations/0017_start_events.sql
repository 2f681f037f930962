-- Whether each agent announces that it has taken the job.
ALTER TABLE jobs ADD COLUMN start_event boolean NOT NULL DEFAULT false;
