package faults_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// awaitQuiet waits until all work has ended. It gives up only when none has for a long time.
func awaitQuiet(c *cluster) {
	for before, movedAt := "", time.Now(); ; time.Sleep(200 * time.Millisecond) {
		c.reviveAll()
		open := rowsOf[struct{ What string }](c, `
			SELECT concat_ws(' ', 'reaction', seq) FROM reactions WHERE status = 'pending' UNION ALL
			SELECT concat_ws(' ', 'job', jid, function) FROM jobs WHERE ended_at IS NULL UNION ALL
			SELECT concat_ws(' ', 'task', jid, agent, status) FROM tasks WHERE ended_at IS NULL UNION ALL
			SELECT concat_ws(' ', 'run', jid, wake_at) FROM runs WHERE NOT ended ORDER BY 1`)
		if len(open) == 0 {
			return
		}
		if now := fmt.Sprint(open); now != before {
			before, movedAt = now, time.Now()
		}
		if time.Since(movedAt) > harness.Patience {
			assert.Fail(c.t, "work is stuck", "%.3000s", before)
			return
		}
	}
}

// checkHooks wants one event for each hook, one job for each event, and each tag's jobs in the order of its events.
func checkHooks(c *cluster, acknowledged map[int]string) {
	type hook struct {
		Event, Tag, Status, Error string
		JIDs, Jobs                []string
		Task                      *int64
	}
	var stored []string
	lastTask := map[string]int64{}
	for _, each := range rowsOf[hook](c, `
		SELECT e.id::text, e.tag, coalesce(r.status, 'none'), coalesce(r.error, ''), r.jids,
		       ARRAY(SELECT jid FROM jobs WHERE cause_event = e.id), (SELECT min(id) FROM tasks WHERE jid = r.jids[1])
		FROM events e LEFT JOIN reactions r ON r.event_id = e.id WHERE e.origin = 'hook' ORDER BY e.seq`) {
		stored = append(stored, each.Event)
		require.Equal(c.t, "dispatched", each.Status, "%+v", each)
		require.Len(c.t, each.Jobs, 1, "%+v", each)
		require.Equal(c.t, each.Jobs, each.JIDs)
		require.Greater(c.t, *each.Task, lastTask[each.Tag], "out of order: %+v", each)
		lastTask[each.Tag] = *each.Task
	}
	answered := slices.Sorted(maps.Values(acknowledged))
	slices.Sort(stored)
	require.Equal(c.t, answered, stored, "the events are not those that were acknowledged")
	assert.Empty(c.t, rowsOf[struct{ Tag string }](c,
		`SELECT tag FROM events WHERE tag LIKE 'passed/%' GROUP BY tag HAVING count(*) > 1`),
		"an agent's event was stored twice")
	assert.Empty(c.t, rowsOf[struct{ JID string }](c, `
		SELECT jid FROM jobs j WHERE (SELECT count(*) FROM events WHERE cause_jid = jid AND origin = 'job') <>
		                             1 + (SELECT count(*) FROM tasks WHERE jid = j.jid)`),
		"each job has one event for its start and one for each task's end")
	c.t.Logf("%d hooks", len(stored))
}

type endedJob struct {
	JID, Function, Arguments, Parent, Step, Status, Agent, TaskStatus, Result string
}

var (
	commandWork = regexp.MustCompile(`command-\d+`)
	runNumber   = regexp.MustCompile(`"number"\D+(\d+)`)
)

// checkJobs holds each status against the log that the work itself wrote.
func checkJobs(c *cluster) {
	text, err := os.ReadFile(filepath.Join(c.root, "log"))
	require.NoError(c.t, err)
	log := map[string]int{}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		log[line]++
		assert.Equal(c.t, 1, log[line], "work ran twice: %s", line)
	}
	jobs := rowsOf[endedJob](c, `
		SELECT j.jid, function, args || kwargs, coalesce(parent_jid, ''), coalesce(step, ''), j.status, agent, t.status, coalesce(result, '')
		FROM jobs j JOIN tasks t USING (jid) ORDER BY jid`)
	steps, outcomes := map[string][]endedJob{}, map[string]int{}
	for _, job := range jobs {
		steps[job.Parent] = append(steps[job.Parent], job)
		outcomes[job.Function+" "+job.TaskStatus+" "+job.Status]++
		// No limit on time is near, so only a kill may keep a task from returning.
		if job.TaskStatus != "returned" {
			assert.Equal(c.t, "interrupted", job.TaskStatus, "%+v", job)
			assert.NotEqual(c.t, "steady", job.Agent, "%+v", job)
		}
	}
	for _, job := range steps[""] {
		if job.Function == "cmd.run" {
			checkWork(c, log, job, commandWork.FindString(job.Arguments))
		} else if strings.Contains(job.Arguments, "rollout") {
			outcomes["rollout "+checkRollout(c, log, job, steps[job.JID])]++
		} else {
			checkRun(c, log, job, steps[job.JID])
		}
	}
	assert.Positive(c.t, outcomes["cmd.run returned succeeded"])
	assert.Positive(c.t, outcomes["rollout rolled back"])
	c.t.Logf("jobs: %v", outcomes)
}

func checkWork(c *cluster, log map[string]int, job endedJob, work string) {
	if job.TaskStatus == "returned" && work != "" {
		assert.Equal(c.t, 1, log["end "+work], "it returned, but %s never ended: %+v", work, job)
	}
	succeeded := job.TaskStatus == "returned" && !strings.HasSuffix(work, "7")
	assert.Equal(c.t, map[bool]string{true: "succeeded", false: "failed"}[succeeded], job.Status, "%+v", job)
}

// checkRun wants the steps in order, each once, up to the first that failed and no further.
func checkRun(c *cluster, log map[string]int, run endedJob, steps []endedJob) {
	n := runNumber.FindStringSubmatch(run.Arguments)[1]
	going := run.TaskStatus == "returned"
	for _, planned := range []struct{ step, work string }{
		{"first", "first-" + n + "-0"}, {"announce", ""}, {"pause", ""}, {"second", "second-" + n},
		{"third", "third-" + n + "-0"},
	} {
		if !going {
			assert.Zero(c.t, log["begin "+planned.work], "%s ran after a failure: %+v", planned.work, run)
			continue
		}
		if !assert.True(c.t, len(steps) > 0 && steps[0].Step == planned.step, "the step %s is missing: %+v",
			planned.step, run) {
			return
		}
		checkWork(c, log, steps[0], planned.work)
		going, steps = steps[0].Status == "succeeded", steps[1:]
	}
	assert.Empty(c.t, steps, "%+v", run)
	assert.Equal(c.t, going, run.Status == "succeeded", "%+v", run)
}

// checkRollout wants each wave and its check once, in order, up to the first that failed, and then a rollback of just
// the agents that were reached. It returns how the rollout ended.
func checkRollout(c *cluster, log map[string]int, run endedJob, tasks []endedJob) string {
	n := runNumber.FindStringSubmatch(run.Arguments)[1]
	if run.TaskStatus != "returned" {
		assert.Empty(c.t, tasks, "%+v", run)
		return "never began"
	}
	var reached []string
	going := true
	for _, agent := range agentIDs {
		work := "wave-" + agent + "-" + n + "-0"
		if !going {
			assert.Zero(c.t, log["begin "+work], "%s ran after a failure: %+v", work, run)
			continue
		}
		reached = append(reached, agent)
		for _, sls := range []string{`["wave"]`, `["health"]`} {
			if going {
				require.True(c.t, len(tasks) > 0 && tasks[0].Agent == agent && strings.HasPrefix(tasks[0].Arguments, sls),
					"%s is missing on %s: %+v %+v", sls, agent, run, tasks)
				going, tasks = tasks[0].Status == "succeeded", tasks[1:]
			}
		}
		assert.True(c.t, !going || log["end "+work] == 1, "it passed, but %s never ended: %+v", work, run)
	}
	assert.Equal(c.t, going, run.Status == "succeeded", "%+v", run)
	if going {
		assert.Empty(c.t, tasks, "%+v", run)
		return "succeeded"
	}
	var rolledBack []string
	for _, task := range tasks {
		assert.Contains(c.t, task.Arguments, `"back"`)
		assert.True(c.t, task.TaskStatus != "returned" || log["end back-"+task.Agent+"-"+n+"-0"] == 1, "%+v", task)
		rolledBack = append(rolledBack, task.Agent)
	}
	assert.ElementsMatch(c.t, reached, rolledBack, "%+v", run)
	return "rolled back"
}
