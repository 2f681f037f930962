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
	// However many names match, this many jobs of each are read.
	fewestPerName = 20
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
	// Status is the job's, or with an Agent, how that agent's own part went.
	Status string
	// Function, User and Agent are what glob.Search takes.
	Function, User, Agent string
	Since, Until          time.Time
	// Runs picks orchestrations.
	Runs bool
	// Routine adds the steps of runs, and calls that only look something up.
	Routine bool
	Limit   int
}

// jobFinder is a search, with the names that it has found.
type jobFinder struct {
	JobSearch
	q                        Queries
	functions, users, agents []string
}

// SearchJobs lists jobs, newest first, and gives the Before that goes on from there, or "" at the end. A page can be
// short, or empty, and still not be the last.
func (q Queries) SearchJobs(ctx context.Context, search JobSearch) (jobs []Job, next string, err error) {
	f := jobFinder{JobSearch: search, q: q}
	for _, each := range []struct {
		typed, among string
		found        *[]string
	}{{f.Function, functionNames, &f.functions}, {f.User, userNames, &f.users}, {f.Agent, agentNames, &f.agents}} {
		if each.typed == "" {
			continue
		}
		if *each.found, err = q.namesLike(ctx, each.among, each.typed); err != nil || len(*each.found) == 0 {
			return nil, "", err
		}
	}
	if jobs, next, err = f.find(ctx); len(jobs) > f.Limit {
		return jobs[:f.Limit], jobs[f.Limit-1].JID, err
	}
	return jobs, next, err
}

// find goes by the narrowest index that the filters allow. It returns one job too many, or else where it stopped.
func (f jobFinder) find(ctx context.Context) (jobs []Job, next string, err error) {
	switch {
	case f.Status == JobRunning || f.Status == JobWaiting:
		return f.walk(ctx, `ended_at IS NULL`)
	case f.agents != nil:
		return f.walkNames(ctx, `tasks t`, taskHad(f.Status), `agent`, f.agents)
	case f.Runs:
		return f.walk(ctx, `kind = 'runner' AND function LIKE 'state.%'`)
	case f.Status == JobFailed || f.Status == JobCancelled:
		return f.walk(ctx, `status IN ('failed', 'cancelled')`)
	case f.functions != nil:
		return f.walkNames(ctx, `jobs`, `true`, `function`, f.functions)
	case f.users != nil:
		return f.walkNames(ctx, `jobs`, `true`, `username`, f.users)
	}
	return f.walk(ctx, `true`)
}

// span returns the terms that bound a walk's jids. A jid is its job's time.
func (f jobFinder) span(where *conditions) string {
	where.terms = []string{`true`}
	where.addText(`jid < %s`, f.Before)
	if !f.Since.IsZero() {
		where.addText(`jid >= %s`, wire.JIDAt(f.Since))
	}
	if !f.Until.IsZero() {
		where.addText(`jid <= %s`, wire.JIDAt(f.Until))
	}
	return strings.Join(where.terms, ` AND `)
}

func (f jobFinder) walk(ctx context.Context, indexed string) (jobs []Job, next string, err error) {
	var where conditions
	walk := `jobs WHERE ` + indexed + ` AND ` + f.span(&where) + ` ORDER BY jid DESC`
	walkArgs := where.args
	where.terms = nil
	if f.agents != nil {
		where.terms = []string{`EXISTS (SELECT FROM tasks t WHERE t.jid = j.jid AND ` + taskHad(f.Status) + ` AND ` +
			taskOfAgents(&where, f.agents) + ` OFFSET 0)`}
	}
	jobs, err = f.pick(ctx, fmt.Sprintf(`(SELECT * FROM %s LIMIT %d) j`, walk, rowsPerSearch), `jid DESC`, where)
	if err == nil && len(jobs) <= f.Limit {
		next, err = endOfWalk[string](ctx, f.q.db, `jid`, walk, rowsPerSearch, walkArgs)
	}
	return jobs, next, err
}

// walkNames reads the latest jids under each name in a column's index. They are complete back to the latest place at
// which one name's were cut off.
func (f jobFinder) walkNames(
	ctx context.Context, table, condition, column string, names []string,
) (jobs []Job, next string, err error) {
	var where conditions
	// With a plain = the order would be the primary key's too, and Postgres would often walk all of that instead.
	sql := fmt.Sprintf(`
		WITH found AS MATERIALIZED (
			SELECT ARRAY(
				SELECT jid FROM %s WHERE %s AND %s = ANY (ARRAY[name])
				ORDER BY %[3]s DESC, jid DESC LIMIT %d) AS jids
			FROM unnest(%s::text[]) name),
		cut AS (SELECT coalesce(max(jids[%[4]d]), '') AS jid FROM found)
		SELECT cut.jid, ARRAY(
			SELECT DISTINCT j FROM found, unnest(jids) j WHERE jids[1] >= cut.jid AND j >= cut.jid
			ORDER BY j DESC LIMIT %[6]d)
		FROM cut`,
		table, condition+` AND `+f.span(&where), column, max(scatteredPerSearch/len(names), fewestPerName),
		where.bind(names), scatteredPerSearch)
	jids, err := one(ctx, f.q.db, func(row pgx.CollectableRow) (jids []string, err error) {
		err = row.Scan(&next, &jids)
		return jids, err
	}, sql, where.args...)
	if err != nil {
		return nil, "", err
	}
	if len(jids) == scatteredPerSearch {
		next = jids[len(jids)-1]
	}
	jobs, err = f.pick(ctx, `unnest($1::text[]) WITH ORDINALITY found (jid, place),
		LATERAL (SELECT * FROM jobs WHERE jid = found.jid LIMIT 1) j`, `place`, conditions{args: []any{jids}})
	return jobs, next, err
}

// pick applies the filters that are on the jobs themselves.
func (f jobFinder) pick(ctx context.Context, from, order string, where conditions) ([]Job, error) {
	if f.agents == nil {
		where.addText(`j.status = %s`, f.Status)
	}
	if f.functions != nil {
		where.terms = append(where.terms, `j.function = ANY (`+where.bind(f.functions)+`)`)
	}
	if f.users != nil {
		where.terms = append(where.terms, `j.username = ANY (`+where.bind(f.users)+`)`)
	}
	if f.Runs {
		where.terms = append(where.terms, orchestrationJob)
	}
	if !f.Routine {
		where.terms = append(where.terms, `NOT `+routineJob)
	}
	sql := fmt.Sprintf(`SELECT %s FROM %s%s ORDER BY %s LIMIT %d`, jobColumns, from, where.clause(), order, f.Limit+1)
	return many(ctx, f.q.db, scanJob, sql, where.args...)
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
