-- In a job of several functions, the retcode of each return in the result, in its order.
ALTER TABLE tasks ADD COLUMN retcodes integer[];

-- Where an orchestration is to pause or stop. It is apart from runs, since it may be set while the plan is rendered.
CREATE TABLE run_pauses (
    jid    text PRIMARY KEY,
    pauses text NOT NULL
);
