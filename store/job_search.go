package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/jackc/pgx/v5"
)

// A search walks one index from its cursor, and reads no more rows than this, so that no mix of filters is slow.
const (
	rowsPerSearch = 25_000
	// The jobs of one agent, function or user lie apart, and each costs a page.
	scatteredPerSearch = 5_000
)

// routineJob holds for the jobs that would drown a list: a run's steps, and calls that only look something up.
const routineJob = `(j.step IS NOT NULL OR j.function IN ('saltutil.find_job', 'saltutil.running')
	OR j.parent_jid IS NOT NULL AND j.function = 'test.ping'
	OR j.kind <> 'module' AND j.function IN (
		'jobs.lookup_jid', 'jobs.list_job', 'jobs.print_job', 'jobs.exit_success', 'jobs.list_jobs', 'jobs.list_jobs_filter',
		'jobs.last_run', 'jobs.active', 'manage.status', 'manage.up', 'manage.down', 'manage.present', 'manage.not_present',
		'manage.versions', 'cache.grains', 'cache.pillar', 'cache.mine', 'mine.get', 'doc.runner', 'doc.wheel', 'config.values',
		'minions.connected', 'key.list_all', 'key.list', 'key.name_match', 'key.print', 'key.finger', 'key.finger_master'))`

const orchestrationJob = `j.kind = 'runner' AND j.function LIKE 'state.%'
	AND j.function IN ('state.orchestrate', 'state.orch', 'state.sls', 'state.orchestrate_single', 'state.orchestrate_high')`

// JobSearch picks jobs for a person to read. A zero field picks all, but for Routine.
type JobSearch struct {
	// Before is a jid: only older jobs are listed.
	Before string
	Status string
	// Function may hold * and ?.
	Function     string
	User, Agent  string
	Since, Until time.Time
	// Runs picks orchestrations.
	Runs bool
	// Routine adds the steps of runs, and calls that only look something up.
	Routine bool
	Limit   int
}

// SearchJobs lists jobs, newest first, and gives the Before that goes on from there, or "" at the end. A page can be
// short, or empty, and still not be the last.
func (q Queries) SearchJobs(ctx context.Context, search JobSearch) (jobs []Job, next string, err error) {
	var where conditions
	walk, order, length := search.walk(&where)
	walkArgs := where.args
	where.terms = nil
	where.addText(`j.status = %s`, search.Status)
	where.addText(`j.function LIKE %s`, likePattern(search.Function))
	where.addText(`j.username = %s`, search.User)
	if search.Runs {
		where.terms = append(where.terms, orchestrationJob)
	}
	if !search.Routine {
		where.terms = append(where.terms, `NOT `+routineJob)
	}
	from := fmt.Sprintf(`(SELECT * FROM %s LIMIT %d) j`, walk, length)
	if search.Agent != "" {
		from = fmt.Sprintf(`(SELECT jid FROM %s LIMIT %d) t, LATERAL (SELECT * FROM jobs WHERE jid = t.jid LIMIT 1) j`,
			walk, length)
		order = `t.jid DESC`
	}
	sql := fmt.Sprintf(`SELECT %s FROM %s%s ORDER BY %s LIMIT %d`, jobColumns, from, where.clause(), order, search.Limit+1)
	if jobs, err = many(ctx, q.db, scanJob, sql, where.args...); err != nil {
		return nil, "", err
	}
	if len(jobs) > search.Limit {
		return jobs[:search.Limit], jobs[search.Limit-1].JID, nil
	}
	next, err = endOfWalk[string](ctx, q.db, `jid`, walk, length, walkArgs)
	return jobs, next, err
}

// walk returns the rows to go through, newest first, by the narrowest index that the filters allow.
func (s JobSearch) walk(where *conditions) (rows, order string, length int) {
	table, order, length := `jobs j`, `jid DESC`, rowsPerSearch
	// With a plain = the order would be the primary key's too, and Postgres would often walk all of that instead.
	by := func(column, wanted string) {
		where.addText(column+` = ANY (ARRAY[%s::text])`, wanted)
		order, length = column+` DESC, jid DESC`, scatteredPerSearch
	}
	switch {
	case s.Agent != "":
		table, length = `tasks`, scatteredPerSearch
		where.addText(`agent = %s`, s.Agent)
	case s.Status == JobRunning || s.Status == JobWaiting:
		where.terms = []string{`ended_at IS NULL`}
	case s.Runs:
		where.terms = []string{`kind = 'runner' AND function LIKE 'state.%'`}
	case s.Status == JobFailed || s.Status == JobCancelled:
		where.terms = []string{`status IN ('failed', 'cancelled')`}
	case s.Function != "" && !strings.ContainsAny(s.Function, "*?"):
		by(`function`, s.Function)
	case s.User != "":
		by(`username`, s.User)
	}
	where.addText(`jid < %s`, s.Before)
	if !s.Since.IsZero() {
		where.addText(`jid >= %s`, wire.JIDAt(s.Since))
	}
	if !s.Until.IsZero() {
		where.addText(`jid <= %s`, wire.JIDAt(s.Until))
	}
	return table + where.clause() + ` ORDER BY ` + order, order, length
}

// endOfWalk returns the key of the last row that a search read, or zero if the rows ran out before it.
func endOfWalk[K any](ctx context.Context, db database, key, walk string, length int, args []any) (K, error) {
	last, err := one(ctx, db, pgx.RowTo[K],
		fmt.Sprintf(`SELECT %s FROM %s OFFSET %d LIMIT 1`, key, walk, length-1), args...)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return last, err
}

// TaskGroup is the tasks of one job that stand alike and have the very same result.
type TaskGroup struct {
	// First is the id of one of them.
	First  int64
	Agents []string
	// Status is skipped for tasks that were cancelled before they began, too.
	Status    string
	Succeeded bool
	// Size is that of the stored result, in bytes.
	Size int
}

// TaskGroups returns a job's tasks, or one agent's, with failures first and successes last. Long results are not read,
// so each is a group of its own.
func (q Queries) TaskGroups(ctx context.Context, jid, agent string) ([]TaskGroup, error) {
	var where conditions
	where.addText(`jid = %s`, jid)
	where.addText(`split_part(agent, '/', 1) = %s`, agent)
	return many(ctx, q.db, pgx.RowToStructByPos[TaskGroup], `
		SELECT min(id), array_agg(split_part(agent, '/', 1) ORDER BY id), CASE status WHEN 'held' THEN 'queued' ELSE status END,
		       status = 'returned' AND success, max(size)
		FROM (SELECT id, agent, success, retcode, truncated, `+resultSize+` AS size,
		             CASE WHEN status = 'cancelled' AND claimed_at IS NULL THEN 'skipped' ELSE status END AS status,
		             (CASE WHEN `+resultSize+` > 500 THEN '#' || id ELSE result END) COLLATE "C" AS likeness
		      FROM tasks t`+where.clause()+` OFFSET 0) t -- OFFSET keeps the results themselves out of the sort.
		GROUP BY likeness, status, success, retcode, truncated
		ORDER BY status = 'returned' AND success, status IN ('held', 'queued', 'running'), min(id)`, where.args...)
}

// LastTasksOf returns each agent's latest ended task among state runs of these functions, without its Return.
func (q Queries) LastTasksOf(ctx context.Context, agents, functions []string) ([]Task, error) {
	return many(ctx, q.db, scanTask, `
		SELECT `+withoutResult+` FROM unnest($1::text[]) a (id), LATERAL (
			SELECT t.* FROM (
				SELECT * FROM tasks WHERE agent = a.id AND (outputter = 'highstate' OR ended_at IS NOT NULL AND NOT success)
				ORDER BY jid DESC LIMIT 200) t
			WHERE (SELECT function FROM jobs WHERE jid = t.jid) = ANY ($2) ORDER BY t.jid DESC LIMIT 1) t`,
		agents, functions)
}
