package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A job's results are read along with its tasks only if they are this small in all.
const smallResults = "1048576"

// runsAhead holds the two reads that moving a run on begins with. StoreResults sends them with its own statements,
// which saves each step two round trips.
type runsAhead struct {
	runs  []LockedRun
	tasks []Task
}

// endedSteps picks the steps' jobs that the tasks in the first parameter have just ended.
const endedSteps = `FROM jobs WHERE jid = ANY (` + jobsOfTasks + `) AND step IS NOT NULL AND ended_at = now()`

func selectTasksWithSmallResults(jids string) string {
	result := `CASE WHEN sum(` + resultSize + `) OVER (PARTITION BY t.jid) <= ` + smallResults + ` THEN t.result END`
	return `SELECT ` + taskColumns(result) + ` FROM tasks t WHERE jid = ANY (` + jids + `) ORDER BY id`
}

func (t *Tx) readAheadForRuns(tasks []int64) {
	t.queue(lockRuns+`jid = ANY (ARRAY(SELECT parent_jid `+endedSteps+`)) ORDER BY jid FOR UPDATE OF r`, tasks).
		Query(collect(&t.ahead.runs, pgx.RowToStructByPos[LockedRun]))
	t.queue(selectTasksWithSmallResults(`ARRAY(SELECT jid `+endedSteps+`)`), tasks).
		Query(collect(&t.ahead.tasks, scanTask))
}

// takeRun gives a run only once, since its caller goes on to change it.
func (r *runsAhead) takeRun(jid string) (LockedRun, bool) {
	at := slices.IndexFunc(r.runs, func(run LockedRun) bool { return run.JID == jid })
	if at < 0 {
		return LockedRun{}, false
	}
	run := r.runs[at]
	r.runs = slices.Delete(r.runs, at, at+1)
	return run, true
}

// TasksWithSmallResults returns the tasks of jobs that have ended. Those of a job whose results are large lack their
// Return.
func (q Queries) TasksWithSmallResults(ctx context.Context, jids ...string) ([]Task, error) {
	return many(ctx, q.db, scanTask, selectTasksWithSmallResults(`$1`), jids)
}

// TasksWithSmallResults asks the database only if StoreResults has not read them.
func (t *Tx) TasksWithSmallResults(ctx context.Context, jids ...string) ([]Task, error) {
	var known []Task
	for _, task := range t.ahead.tasks {
		if len(jids) == 1 && task.JID == jids[0] {
			known = append(known, task)
		}
	}
	if known != nil {
		return known, nil
	}
	return t.Queries.TasksWithSmallResults(ctx, jids...)
}
