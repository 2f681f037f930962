package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// The statuses of a job.
const (
	JobRunning   = "running"
	JobWaiting   = "waiting"
	JobSucceeded = "succeeded"
	JobFailed    = "failed"
	JobCancelled = "cancelled"
)

// Job is one call, to any number of agents.
type Job struct {
	JID string
	// Kind is one of wire's kinds of task.
	Kind       string
	Function   string
	Args       *value.List
	Kwargs     *value.Dict
	Target     any
	TargetType string
	Metadata   any
	Returners  wire.Returners
	User       string
	// Eauth is the backend that admitted the user, if they asked for the job directly.
	Eauth string
	// RetriedBy is the job that retries this one, if there is one.
	RetriedBy string
	// CancelledBy is who cancelled it, if that is known.
	CancelledBy string
	// Missing holds the ids in a list of targets that name no accepted agent.
	Missing []string
	TTL     time.Duration
	// Batch is how many tasks may be out at once, or 0 for all.
	Batch     int
	BatchWait time.Duration
	FailHard  bool
	Status    string
	// Unfinished, Failed and NotRun count tasks, each of which is in at most one of them.
	Unfinished, Failed, NotRun int
	// CauseEvent is the event that this job reacts to, if any.
	CauseEvent string
	// ParentJID is the job that asked for this one. If Step is set, that is an orchestration and this is its step.
	ParentJID, Step string
	Chain           string
	Depth           int
	CreatedAt       time.Time
	EndedAt         *time.Time
}

// Ended tells whether the job has its final status.
func (j Job) Ended() bool {
	return j.EndedAt != nil
}

// RetryOf returns the job that this one retries, or "".
func (j Job) RetryOf() string {
	metadata, _ := j.Metadata.(*value.Dict)
	return metadata.GetString("retry_of")
}

// NewJob is a job to store, with the agents that each get a task. A job with a parent joins its chain.
type NewJob struct {
	Job
	Agents []string
	// StartEvent has each agent announce that it has taken the job.
	StartEvent bool
	// Quiet leaves the job, and those that it asks for, without live output.
	Quiet bool
}

// InsertJobs stores jobs and their tasks, in order, and wakes the agents.
func (t *Tx) InsertJobs(jobs []NewJob) error {
	var values encoder
	t.queue(`
		INSERT INTO jobs (jid, kind, function, args, kwargs, target, target_type, metadata, username, missing, ttl, batch,
		                  batch_wait, failhard, unfinished, cause_event, parent_jid, step, chain, depth, eauth,
		                  start_event, returners, quiet)
		SELECT j.jid, kind, function, args, kwargs, target, target_type, metadata, username, missing::text[], ttl, batch,
		       batch_wait, failhard, unfinished, nullif(cause_event, '')::uuid, parent.jid, nullif(step, ''),
		       coalesce(parent.chain, j.chain::uuid), coalesce(parent.depth, j.depth), eauth, start_event,
		       nullif(returners, '')::json, j.quiet OR parent.quiet IS TRUE
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
		            $9::text[], $10::text[], $11::interval[], $12::int[], $13::interval[], $14::bool[], $15::int[],
		            $16::text[], $17::text[], $18::text[], $19::text[], $20::int[], $21::text[], $22::bool[],
		            $23::text[], $24::bool[])
		     j (jid, kind, function, args, kwargs, target, target_type, metadata, username, missing, ttl, batch,
		        batch_wait, failhard, unfinished, cause_event, parent_jid, step, chain, depth, eauth, start_event,
		        returners, quiet)
		LEFT JOIN LATERAL (
			SELECT jid, chain, depth, quiet FROM jobs WHERE j.parent_jid <> '' AND jid = j.parent_jid LIMIT 1) parent ON true`,
		column(jobs, func(j NewJob) string { return j.JID }),
		column(jobs, func(j NewJob) string { return j.Kind }),
		column(jobs, func(j NewJob) string { return CleanText(j.Function) }),
		column(jobs, func(j NewJob) string { return values.encode(j.Args) }),
		column(jobs, func(j NewJob) string { return values.encode(j.Kwargs) }),
		column(jobs, func(j NewJob) string { return values.encode(j.Target) }),
		column(jobs, func(j NewJob) string { return j.TargetType }),
		column(jobs, func(j NewJob) string { return values.encode(j.Metadata) }),
		column(jobs, func(j NewJob) string { return CleanText(j.User) }),
		column(jobs, func(j NewJob) string { return arrayLiteral(j.Missing) }),
		column(jobs, func(j NewJob) time.Duration { return j.TTL }),
		column(jobs, func(j NewJob) int { return j.Batch }),
		column(jobs, func(j NewJob) time.Duration { return j.BatchWait }),
		column(jobs, func(j NewJob) bool { return j.FailHard }),
		column(jobs, func(j NewJob) int { return len(j.Agents) }),
		column(jobs, func(j NewJob) string { return j.CauseEvent }),
		column(jobs, func(j NewJob) string { return CleanText(j.ParentJID) }),
		column(jobs, func(j NewJob) string { return CleanText(j.Step) }),
		column(jobs, func(j NewJob) string { return j.Chain }),
		column(jobs, func(j NewJob) int { return j.Depth }),
		column(jobs, func(j NewJob) string { return j.Eauth }),
		column(jobs, func(j NewJob) bool { return j.StartEvent }),
		column(jobs, func(j NewJob) string { return values.encodeReturners(j.Returners) }),
		column(jobs, func(j NewJob) bool { return j.Quiet }))
	t.insertTasks(jobs)
	t.keepArgumentsMasked(jobs)
	return values.err
}

func (e *encoder) encodeReturners(returners wire.Returners) string {
	if len(returners.Ret) == 0 && returners.RetConfig == "" && returners.RetKwargs.Len() == 0 {
		return ""
	}
	encoded, err := json.Marshal(returners)
	e.err = cmp.Or(e.err, err)
	return string(encoded)
}

const returnersColumn = `coalesce(j.returners, '{}')`

const jobColumns = `j.jid, j.kind, j.function, j.args, j.kwargs, j.target, j.target_type, j.metadata, j.username,
	j.missing, j.ttl, j.batch, j.batch_wait, j.failhard, j.status, j.unfinished, j.failed - j.not_run, j.not_run,
	coalesce(j.cause_event::text, ''), coalesce(j.parent_jid, ''), coalesce(j.step, ''), j.chain, j.depth,
	j.created_at, j.ended_at, j.eauth, coalesce(j.retried_by, ''), coalesce(j.cancelled_by, ''), ` + returnersColumn

func scanJob(row pgx.CollectableRow) (j Job, err error) {
	err = row.Scan(&j.JID, &j.Kind, &j.Function, decoded(&j.Args), decoded(&j.Kwargs), decoded(&j.Target), &j.TargetType,
		decoded(&j.Metadata), &j.User, &j.Missing, &j.TTL, &j.Batch, &j.BatchWait, &j.FailHard, &j.Status, &j.Unfinished,
		&j.Failed, &j.NotRun, &j.CauseEvent, &j.ParentJID, &j.Step, &j.Chain, &j.Depth, &j.CreatedAt, &j.EndedAt,
		&j.Eauth, &j.RetriedBy, &j.CancelledBy, &j.Returners)
	return j, err
}

// Job returns the job with that jid.
func (q Queries) Job(ctx context.Context, jid string) (Job, error) {
	return one(ctx, q.db, scanJob, `SELECT `+jobColumns+` FROM jobs j WHERE jid = $1`, CleanText(jid))
}

// JobAge returns how long ago a job was made, by the database's clock.
func (q Queries) JobAge(ctx context.Context, jid string) (time.Duration, error) {
	return one(ctx, q.db, pgx.RowTo[time.Duration], `SELECT now() - created_at FROM jobs WHERE jid = $1`, CleanText(jid))
}

// MarkRetried records a job's one retry. It returns ErrNotFound if the job has one already.
func (t *Tx) MarkRetried(ctx context.Context, jid, retry string) error {
	_, err := one(ctx, t.db, pgx.RowTo[string],
		`UPDATE jobs SET retried_by = $2 WHERE jid = $1 AND retried_by IS NULL RETURNING jid`, jid, retry)
	return err
}

// Outcome returns a job and, if it has ended, its tasks with their results.
func (s *Store) Outcome(ctx context.Context, jid string) (job Job, tasks []Task, err error) {
	err = s.readByKeys(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT `+jobColumns+` FROM jobs j WHERE jid = $1`,
			CleanText(jid)).Query(func(rows pgx.Rows) (err error) {
			job, err = pgx.CollectOneRow(rows, scanJob)
			return notFound(err)
		})
		batch.Queue(`
		SELECT `+withResult+
			` FROM tasks t WHERE jid = $1 AND (SELECT ended_at IS NOT NULL FROM jobs WHERE jid = $1) ORDER BY id`,
			CleanText(jid)).Query(collect(&tasks, scanTask))
	})
	return job, tasks, err
}

// JobFilter picks jobs. A zero field picks all.
type JobFilter struct {
	// Before is a jid: only older jobs are listed. It is the cursor for paging.
	Before string
	// Status is the job's, or with an Agent, how that agent's own part went.
	Status string
	// Open picks the jobs that have not ended.
	Open bool
	// Function may hold * and ?.
	Function     string
	User         string
	Agent        string
	ParentJID    string
	Since, Until time.Time
	Limit        int
}

// Jobs lists jobs, newest first.
func (q Queries) Jobs(ctx context.Context, filter JobFilter) ([]Job, error) {
	var where conditions
	where.addText(`jid < %s`, filter.Before)
	if filter.Agent == "" {
		where.addText(`status = %s`, filter.Status)
	}
	where.addText(`function LIKE %s`, likePattern(filter.Function))
	where.addText(`username = %s`, filter.User)
	where.addText(`parent_jid = %s`, filter.ParentJID)
	where.addText(`EXISTS (SELECT FROM tasks t WHERE t.jid = j.jid AND t.agent = %s AND `+taskHad(filter.Status)+`)`,
		filter.Agent)
	if filter.Open {
		where.terms = append(where.terms, `ended_at IS NULL`)
	}
	// A jid is its job's time, so the primary key serves for ranges.
	if !filter.Since.IsZero() {
		where.addText(`jid >= %s`, wire.JIDAt(filter.Since))
	}
	if !filter.Until.IsZero() {
		where.addText(`jid <= %s`, wire.JIDAt(filter.Until))
	}
	sql := `SELECT ` + jobColumns + ` FROM jobs j` + where.clause() + ` ORDER BY jid DESC LIMIT nullif(` +
		where.bind(filter.Limit) + `, 0)`
	return many(ctx, q.db, scanJob, sql, where.args...)
}

// countEnded is the statement that takes tasks off their jobs' counts, and gives a job whose last task has ended its
// final status. It reads the tasks from a relation `ended` (jid, succeeded, cancelled).
const countEnded = `
	UPDATE jobs j SET
		unfinished = j.unfinished - e.ended,
		failed = j.failed + e.failed,
		not_run = j.not_run + e.not_run,
		ended_at = CASE WHEN j.unfinished = e.ended THEN now() END,
		status = CASE WHEN j.unfinished > e.ended THEN j.status
		              WHEN j.status = 'cancelled' OR e.cancelled THEN 'cancelled'
		              WHEN j.failed + e.failed > 0 OR cardinality(j.missing) > 0 THEN 'failed'
		              ELSE 'succeeded' END
	FROM (SELECT jid, count(*) AS ended, count(*) FILTER (WHERE NOT succeeded) AS failed,
	             count(*) FILTER (WHERE not_run) AS not_run, bool_or(cancelled) AS cancelled
	      FROM ended GROUP BY jid) e
	WHERE j.jid = ANY (ARRAY(SELECT jid FROM ended)) AND j.jid = e.jid`

// CountEnded takes ended tasks off their jobs' counts, and returns those jobs, locked.
func (t *Tx) CountEnded(ctx context.Context, ended []Task) ([]Job, error) {
	jobs, err := many(ctx, t.db, scanJob, `
		WITH ended (jid, succeeded, cancelled, not_run) AS (
			SELECT * FROM unnest($1::text[], $2::bool[], $3::bool[], $4::bool[]))`+
		countEnded+` RETURNING `+jobColumns,
		column(ended, func(task Task) string { return task.JID }),
		column(ended, Task.Succeeded),
		column(ended, func(task Task) bool { return task.Status == TaskCancelled }),
		column(ended, Task.NotRun))
	t.wakeFollowers(jobs)
	return jobs, err
}

func (t *Tx) wakeFollowers(counted []Job) {
	for _, job := range counted {
		t.Wake(JobTopic(job.JID))
		if job.Ended() {
			t.Wake(JobEndTopic(job.JID))
		}
	}
}
