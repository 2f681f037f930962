package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// The statuses of an orchestration's step.
const (
	StepPending   = "pending"
	StepRunning   = "running"
	StepWaiting   = "waiting"
	StepSucceeded = "succeeded"
	StepFailed    = "failed"
	StepSkipped   = "skipped"
	StepCancelled = "cancelled"
)

// runNode stands in a task's agent once the task belongs to a run. No agent polls for it, and it is never lost.
const runNode = "run"

// Run is an orchestration's row, without its plan. The schema explains its fields.
type Run struct {
	JID, Agent        string
	Revision          int64
	Sequence          int
	BeganSeq, SeenSeq int64
	Watcher           int64
	WakeAt            *time.Time
	LockName          string
	Admitted          bool
	CreatedAt         time.Time
	Ended             bool
	Unapproved        bool
}

// LockedRun is a run, and the moment at which its lock was taken.
type LockedRun struct {
	Run
	Now        time.Time
	LastSeq    int64
	AgentAlive bool
	// AgentsVersion is the latest of the agents table.
	AgentsVersion int64
}

// RunStep is a step of a run. One that is pending may have none.
type RunStep struct {
	Step, Sequence       int
	ID, Function, Status string
	Changed              bool
	Comment              string
	JIDs                 []string
	StartedAt            time.Time
	EndedAt              *time.Time
	// Kept says that it ended in an earlier run, which this one retries.
	Kept  bool
	State []byte
}

// InsertRun stores a plan, and gives the job's running task to the run. It returns ErrNotFound if that task has ended.
// Until the run ends, retention spares the later events whose tags may match the globs in keptTags.
func (t *Tx) InsertRun(ctx context.Context, run Run, plan []byte, keptTags []string) error {
	_, err := one(ctx, t.db, pgx.RowTo[int64],
		`UPDATE tasks SET agent = $2 WHERE jid = $1 AND status = 'running' RETURNING id`, run.JID,
		BuiltInAgent(shownName(run.Agent), runNode))
	if run.LockName != "" {
		t.lockName(run.LockName)
	}
	t.queue(`
		INSERT INTO runs (jid, plan, agent, revision, began_seq, seen_seq, kept_tags, lock_name, admitted)
		SELECT $1, $2, $3, $4, seq, seq, $6, $5,
		       $5 = '' OR NOT EXISTS (SELECT FROM runs WHERE lock_name = $5 AND lock_name <> '' AND NOT ended)
		FROM (SELECT coalesce(max(seq), 0) AS seq FROM events) latest`,
		run.JID, string(plan), run.Agent, run.Revision, run.LockName, column(keptTags, looseLikePattern))
	return err
}

// lockName orders the transactions that join and leave the queue for a run's lock.
func (t *Tx) lockName(name string) {
	t.queue(`SELECT pg_advisory_xact_lock(hashtextextended('brine run lock ' || $1, 0))`, name)
}

const lockRuns = `
	SELECT jid, agent, revision, sequence, began_seq, seen_seq, watcher, wake_at, lock_name, admitted, created_at,
	       ended, unapproved,
	       clock_timestamp(), greatest(seen_seq, (SELECT max(seq) FROM events)),
	       EXISTS (SELECT FROM servers s WHERE s.agent = r.agent),
	       (SELECT coalesce(max(version), 0) FROM agents)
	FROM runs r WHERE `

// LockRun returns a run, which no other transaction can change until this one ends.
func (t *Tx) LockRun(ctx context.Context, jid string) (LockedRun, error) {
	if run, ok := t.ahead.takeRun(jid); ok {
		return run, nil
	}
	return one(ctx, t.db, pgx.RowToStructByPos[LockedRun], lockRuns+`jid = $1 FOR UPDATE OF r`, CleanText(jid))
}

// RunPlan returns a run's plan.
func (q Queries) RunPlan(ctx context.Context, jid string) ([]byte, error) {
	return one(ctx, q.db, pgx.RowTo[[]byte], `SELECT plan FROM runs WHERE jid = $1`, CleanText(jid))
}

// SaveRun stores a locked run, and those of its steps that have changed. The globs in awaitedTags are for
// RunsToWake.
func (t *Tx) SaveRun(run Run, steps []RunStep, awaitedTags []string) {
	t.queue(`
		UPDATE runs SET agent = $2, revision = $3, sequence = $4, seen_seq = $5, watcher = $6, wake_at = $7, ended = $8,
		                unapproved = $9, awaited_tags = $10
		WHERE jid = $1`,
		run.JID, run.Agent, run.Revision, run.Sequence, run.SeenSeq, run.Watcher, run.WakeAt, run.Ended,
		run.Unapproved, column(awaitedTags, looseLikePattern))
	if len(awaitedTags) > 0 {
		t.Wake(TopicAwaitedTags)
	}
	t.SaveSteps(run, steps)
}

// SaveSteps stores steps as of the run's sequence number.
func (t *Tx) SaveSteps(run Run, steps []RunStep) {
	if len(steps) == 0 {
		return
	}
	t.queue(`
		INSERT INTO run_steps
		SELECT $1, step, $2, id, function, status, changed, comment, jids::text[], started_at, ended_at, state, kept
		FROM unnest($3::int[], $4::text[], $5::text[], $6::text[], $7::bool[], $8::text[], $9::text[], $10::timestamptz[],
		            $11::timestamptz[], $12::text[], $13::bool[])
		     s (step, id, function, status, changed, comment, jids, started_at, ended_at, state, kept)
		ON CONFLICT (jid, step) DO UPDATE SET sequence = excluded.sequence, status = excluded.status,
			changed = excluded.changed, comment = excluded.comment, jids = excluded.jids, started_at = excluded.started_at,
			ended_at = excluded.ended_at, state = excluded.state`,
		run.JID, run.Sequence,
		column(steps, func(s RunStep) int { return s.Step }),
		column(steps, func(s RunStep) string { return CleanText(s.ID) }),
		column(steps, func(s RunStep) string { return CleanText(s.Function) }),
		column(steps, func(s RunStep) string { return s.Status }),
		column(steps, func(s RunStep) bool { return s.Changed }),
		column(steps, func(s RunStep) string { return CleanText(s.Comment) }),
		column(steps, func(s RunStep) string { return arrayLiteral(s.JIDs) }),
		column(steps, func(s RunStep) time.Time { return s.StartedAt }),
		column(steps, func(s RunStep) *time.Time { return s.EndedAt }),
		column(steps, func(s RunStep) string { return string(s.State) }),
		column(steps, func(s RunStep) bool { return s.Kept }))
	t.Wake(JobTopic(run.JID))
}

const stepColumns = `step, sequence, id, function, status, changed, comment, jids, started_at, ended_at, kept`

// RunSteps returns a run's steps that changed after a sequence number, in the order of changing, without their State.
func (q Queries) RunSteps(ctx context.Context, jid string, after int) ([]RunStep, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[RunStep], `
		SELECT `+stepColumns+`, NULL::text FROM run_steps WHERE jid = $1 AND sequence > $2 ORDER BY sequence, step`,
		CleanText(jid), after)
}

// RunStates returns all of a run's steps with their State.
func (q Queries) RunStates(ctx context.Context, jid string) ([]RunStep, error) {
	return many(ctx, q.db, pgx.RowToStructByPos[RunStep],
		`SELECT `+stepColumns+`, state FROM run_steps WHERE jid = $1`, jid)
}

// RunState returns the State of one step.
func (q Queries) RunState(ctx context.Context, jid string, step int) ([]byte, error) {
	return one(ctx, q.db, pgx.RowTo[[]byte], `SELECT state FROM run_steps WHERE jid = $1 AND step = $2`, jid, step)
}

// EndedUnapproved tells whether a job is a run that ended without an approval that it has a step for.
func (q Queries) EndedUnapproved(ctx context.Context, jid string) (bool, error) {
	return one(ctx, q.db, pgx.RowTo[bool], `SELECT EXISTS (SELECT FROM runs WHERE jid = $1 AND unapproved)`, jid)
}

// SetWaiting shows a job that has not ended as waiting for a person, or as running again.
func (t *Tx) SetWaiting(jid string, waiting bool) {
	t.queue(
		`UPDATE jobs SET status = CASE WHEN $2 THEN 'waiting' ELSE 'running' END WHERE jid = $1 AND ended_at IS NULL`,
		jid, waiting)
}

// RunTask returns the id and the agent of the task that belongs to a run, for its result.
func (t *Tx) RunTask(ctx context.Context, jid string) (TaskClaim, error) {
	return one(ctx, t.db, pgx.RowToStructByPos[TaskClaim], `SELECT id, agent, '' FROM tasks WHERE jid = $1`, jid)
}

// AdmitNext gives a lock that no run holds to the one that has waited longest, and returns it, or ErrNotFound.
func (t *Tx) AdmitNext(ctx context.Context, lockName string) (string, error) {
	t.lockName(lockName)
	return one(ctx, t.db, pgx.RowTo[string], `
		WITH queue AS (SELECT jid, admitted FROM runs WHERE lock_name = $1 AND lock_name <> '' AND NOT ended)
		UPDATE runs SET admitted = true
		WHERE jid = (SELECT min(jid) FROM queue) AND NOT EXISTS (SELECT FROM queue WHERE admitted)
		RETURNING jid`, lockName)
}

// LocksAbove returns the lock's name, or "", of each run that a job is nested in.
func (q Queries) LocksAbove(ctx context.Context, jid string) ([]string, error) {
	return many(ctx, q.db, pgx.RowTo[string], `
		WITH RECURSIVE above (jid) AS (
			SELECT parent_jid FROM jobs WHERE jid = $1
			UNION SELECT (SELECT parent_jid FROM jobs WHERE jid = above.jid) FROM above WHERE jid IS NOT NULL)
		SELECT lock_name FROM runs WHERE jid = ANY (ARRAY(SELECT jid FROM above)) AND NOT ended`, jid)
}

// WakeUps is one look for the runs that events may move on.
type WakeUps struct {
	JIDs []string
	// UpTo is the last event that it covered, and AnyAwaits says whether any run awaits events at all.
	UpTo      int64
	AnyAwaits bool
}

// RunsToWake finds the runs that await a tag like that of an event after a cursor, which they have not seen. It adds
// those that are more than mostBehind events behind, so that none ever has many to read.
func (s *Store) RunsToWake(ctx context.Context, after, mostBehind int64) (found WakeUps, err error) {
	err = s.readByKeys(ctx, func(batch *pgx.Batch) {
		batch.Queue(`
			WITH awaiting AS (SELECT jid, awaited_tags, seen_seq FROM runs WHERE awaited_tags <> '{}'),
			latest AS (SELECT coalesce(max(seq), 0) AS seq FROM events),
			news AS MATERIALIZED (
				SELECT tag, max(seq) AS seq FROM events
				WHERE seq > (SELECT greatest($1, min(seen_seq)) FROM awaiting HAVING count(*) > 0) GROUP BY tag),
			heard AS MATERIALIZED (
				SELECT pattern, (SELECT max(seq) FROM news WHERE tag LIKE pattern) AS seq
				FROM (SELECT DISTINCT unnest(awaited_tags) FROM awaiting) p (pattern))
			SELECT ARRAY(SELECT jid FROM awaiting, unnest(awaited_tags) pattern JOIN heard USING (pattern)
			WHERE heard.seq > seen_seq
			             UNION SELECT jid FROM awaiting WHERE seen_seq < latest.seq - $2),
			       latest.seq, EXISTS (SELECT FROM awaiting)
			FROM latest`, after, mostBehind,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&found.JIDs, &found.UpTo, &found.AnyAwaits) })
	})
	return found, err
}

// EventsLike returns the next events in a range of the cursor whose tags may match any of the globs.
func (q Queries) EventsLike(ctx context.Context, after, upTo int64, globs []string) ([]Event, error) {
	return many(ctx, q.db, scanEvent, `
		SELECT `+eventColumns+` FROM events e WHERE seq > $1 AND seq <= $2 AND tag LIKE ANY ($3) ORDER BY seq LIMIT $4`,
		after, upTo, column(globs, looseLikePattern), eventsPerRead)
}
