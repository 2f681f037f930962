package web

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

func TestALongWaitLeavesRoomForTheWork(t *testing.T) {
	const day = 24 * time.Hour
	squeezed := newAxis(day+30*time.Second, []period{
		{day + 20*time.Second, day + 30*time.Second}, {0, 20 * time.Second}, {0, time.Second},
	})
	assert.True(t, squeezed.squeezed)
	assert.Equal(t, []tick{{0, "0 s"}, {23, "10 s"}, {46, "20 s"}, {69, "24 h"}, {92, "24 h"}}, squeezed.ticks())

	for _, working := range [][]period{nil, {{0, day}}} {
		even := newAxis(day, working)
		assert.False(t, even.squeezed)
		assert.Equal(t, []float64{0, 46, 92}, []float64{
			even.across(-time.Hour), even.across(day / 2), even.across(2 * day),
		})
	}
}

func TestALanesStepsStayTogetherBetweenOtherSteps(t *testing.T) {
	var steps []orchestrate.StepView
	for i, lane := range []string{"a", "b", "a", "", "", "b", "a", "b"} {
		steps = append(steps, orchestrate.StepView{RunStep: store.RunStep{Step: i}, Lane: lane})
	}
	var order []int
	for _, step := range byLane(steps) {
		order = append(order, step.Step)
	}
	assert.Equal(t, []int{0, 2, 1, 3, 4, 5, 7, 6}, order)
}

func TestAgentsAreGroupedByAllButTiming(t *testing.T) {
	var groups []store.TaskGroup
	var tasks []store.Task
	for i, each := range []struct {
		agent, stdout string
		success       bool
	}{{"a", "same", true}, {"b", "other", true}, {"c", "same", true}, {"d", "same", false}} {
		state := value.DictOf("result", each.success, "duration", float64(i),
			"changes", value.DictOf("pid", i, "stdout", each.stdout))
		groups = append(groups, store.TaskGroup{First: int64(i), Agents: []string{each.agent}})
		tasks = append(tasks, store.Task{
			ID: int64(i), Status: store.TaskReturned, Success: each.success,
			Return: value.DictOf("cmd_|-x_|-x_|-run", state),
		})
	}
	merged, used := mergeAlike(groups, tasks)
	var shown []string
	for _, each := range merged {
		shown = append(shown, each.Status+" "+strings.Join(each.Agents, ""))
	}
	assert.Equal(t, []string{"failed d", "changed ac", "changed b"}, shown)
	assert.Equal(t, 4, used)
}

func TestAPageKeepsToItsBudgetAndSpendsItOnFailures(t *testing.T) {
	results := value.NewDict()
	for i := range 20_000 {
		results.Set("test_|-"+number(i)+"_|-x_|-nop",
			value.DictOf("__run_num__", i, "result", i < 19_999, "comment", strings.Repeat("x", 800)))
	}
	run := describeStates(statesIn(results), newBudget())
	require.Len(t, run.Notable, 1)
	assert.Equal(t, "19,999", run.Notable[0].ID)
	assert.Equal(t, []statusCount{{"ok", 19_999}, {"failed", 1}}, run.Tally)
	assert.Less(t, len(run.Folded), 1000)
	assert.Equal(t, 19_999, len(run.Folded)+run.Omitted)

	shown := newBudget().data(results)
	assert.True(t, shown.Cut)
	assert.Less(t, len(shown.Text), bytesPerText+10)
}

func TestALoginLeadsOnlyIntoTheDashboard(t *testing.T) {
	d := &dashboard{base: "/salt/ui"}
	for next, want := range map[string]string{
		"": "/salt/ui/", "/jobs?status=failed": "/salt/ui/jobs?status=failed", "https://elsewhere.invalid/x": "/salt/ui/x",
		"/../../..//elsewhere.invalid": "/salt/ui/elsewhere.invalid",
		`/\elsewhere.invalid`:          "/salt/ui/%5Celsewhere.invalid", "%zz": "/salt/ui/",
		"/jobs?token=stale&user=ada#top": "/salt/ui/jobs?user=ada#top", "/login?once=x": "/salt/ui/",
	} {
		assert.Equal(t, want, d.within(next), next)
	}
}

func TestStatesAreShownInTheOrderInWhichTheyRan(t *testing.T) {
	returned, err := value.Decode(
		[]byte(
			`{"test_|-b_|-b_|-nop": {"result": true, "__run_num__": 1}, "test_|-a_|-a_|-nop": {"result": true, "__run_num__": 0}}`))
	require.NoError(t, err)
	states := statesIn(returned)
	require.Len(t, states, 2)
	assert.Equal(t, []string{"a", "b"}, []string{states[0].ID, states[1].ID})
}
