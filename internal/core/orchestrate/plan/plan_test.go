package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// written is one state: its agent, if it has one, and its other arguments.
func written(id, agent string, arguments ...any) *value.Dict {
	declaration := value.NewList(value.DictOf("tgt", agent))
	for pair := range slices.Chunk(arguments, 2) {
		declaration.Append(value.DictOf(pair...))
	}
	return value.DictOf(id, value.DictOf("salt.function", declaration))
}

func build(t require.TestingT, states ...*value.Dict) (*plan.Plan, error) {
	data := value.NewDict()
	for i, each := range states {
		each.Values()[0].(*value.Dict).Values()[0].(*value.List).Append(value.DictOf("order", i+1))
		data.Update(each)
	}
	high, err := sls.FromData(data)
	require.NoError(t, err)
	compiled, err := high.Compile(sls.Options{})
	require.NoError(t, err)
	return plan.Build(compiled, value.NewDict())
}

func withLanes(p *plan.Plan, limit, maxFailures int) error {
	p.MaxFailures = maxFailures
	p.AssignLanes(func(step plan.Step) string { return step.Chunk.Low.GetString("tgt") })
	if limit == 0 {
		return nil
	}
	return p.LimitLanes(limit)
}

// play runs a plan, ending one running step at a time. It calls started for each step as it starts.
func play(
	t require.TestingT, p *plan.Plan, pick func(running []int) (int, state.Result), started func(int, []plan.Progress),
) []plan.Progress {
	progress := make([]plan.Progress, len(p.Steps))
	var running []int
	for {
		moves, over := plan.Next(p, progress)
		for _, move := range moves {
			require.Equal(t, plan.Pending, progress[move.Step].Phase, "a step moved twice")
			progress[move.Step] = move.Progress
			if move.Phase == plan.Running {
				running = append(running, move.Step)
				started(move.Step, progress)
			}
		}
		if over {
			require.Empty(t, running)
			return progress
		}
		require.NotEmpty(t, running, "the run is stuck")
		at, result := pick(running)
		progress[running[at]] = plan.Progress{Phase: plan.Ended, Result: &result}
		running = slices.Delete(running, at, at+1)
	}
}

// order plays a plan in which the oldest running step ends first, and the named ones fail.
func order(t *testing.T, p *plan.Plan, failing ...string) (ids []string, progress []plan.Progress) {
	progress = play(t, p, func(running []int) (int, state.Result) {
		step := p.Steps[running[0]]
		switch {
		case slices.Contains(failing, step.Chunk.ID):
			return 0, state.Result{}
		case step.Role == plan.Prediction:
			return 0, state.Result{Verdict: state.Pending}
		}
		return 0, state.Result{Verdict: state.Succeeded, Changes: value.DictOf("did", "it")}
	}, func(step int, _ []plan.Progress) {
		ids = append(ids, string(p.Steps[step].Role)+p.Steps[step].Chunk.ID)
	})
	return ids, progress
}

func on(ids ...string) []string { return ids }

func TestRequisitesPullAStepForwardAndListenersGoLast(t *testing.T) {
	p, err := build(t,
		written("ear", "", "listen", on("b")), written("a", "", "require", on("c")),
		written("b", ""), written("c", ""), written("drain", "", "prereq", on("b")))
	require.NoError(t, err)
	ids, _ := order(t, p)
	assert.Equal(t, on("ear", "c", "a", "predictionb", "drain", "b", "listenerlistener_ear"), ids)
}

func TestACircleIsNamed(t *testing.T) {
	_, err := build(t, written("a", "", "require", on("b")), written("b", "", "onchanges", on("a")))
	assert.ErrorContains(t, err, "the requisites form a circle: a needs b needs a")
}

func TestFailhardSkipsTheRest(t *testing.T) {
	p, err := build(t, written("a", "", "failhard", true), written("b", ""))
	require.NoError(t, err)
	ids, progress := order(t, p, "a")
	assert.Equal(t, on("a"), ids)
	assert.Equal(t, plan.Skipped, progress[1].Phase)
}

func patching(t *testing.T, agents ...string) *plan.Plan {
	var states []*value.Dict
	for _, agent := range agents {
		states = append(states, written("patch-"+agent, agent), written("reboot-"+agent, agent),
			written("undo-"+agent, agent, "onfail", on("patch-"+agent)))
	}
	p, err := build(t, append(states, written("report", ""))...)
	require.NoError(t, err)
	return p
}

func TestAFailureEndsItsLaneAndNoNewOneStarts(t *testing.T) {
	p := patching(t, "a", "b", "c")
	require.NoError(t, withLanes(p, 2, 1))
	ids, progress := order(t, p, "patch-a")
	assert.Equal(t, on("patch-a", "patch-b", "undo-a", "reboot-b", "report"), ids)
	assert.Equal(t, "Not run, because 'patch-a' failed on a", progress[1].Result.Comment)
	assert.Contains(t, progress[6].Result.Comment, "max_failures is 1")
	assert.Equal(t, state.Failed, progress[7].Result.Verdict)
}

func TestMaxFailuresLetsLaterLanesStart(t *testing.T) {
	p := patching(t, "a", "b")
	require.NoError(t, withLanes(p, 1, 2))
	ids, _ := order(t, p, "patch-a")
	assert.Equal(t, on("patch-a", "undo-a", "patch-b", "reboot-b", "report"), ids)
}

func TestALanesFailureOutlastsAStepBetween(t *testing.T) {
	p, err := build(t, written("drain-a", "a"), written("drain-b", "b"), written("all", ""), written("patch-a", "a"),
		written("patch-b", "b"))
	require.NoError(t, err)
	require.NoError(t, withLanes(p, 0, 1))
	ids, _ := order(t, p, "drain-a")
	assert.Equal(t, on("drain-a", "drain-b", "all", "patch-b"), ids)
}

func TestALimitThatCouldNeverBeKeptIsRefused(t *testing.T) {
	p, err := build(t, written("a1", "a"), written("b1", "b"), written("a2", "a", "require", on("b1")))
	require.NoError(t, err)
	assert.ErrorContains(t, withLanes(p, 1, 1), "a2: it needs 'b1' in a later lane")
}

func TestARetryKeepsWhatSucceededButNotItsHandlers(t *testing.T) {
	p, err := build(t, written("build", ""), written("deploy", ""), written("undo", "", "onfail", on("deploy")),
		written("log", ""))
	require.NoError(t, err)
	_, progress := order(t, p, "deploy")
	assert.Equal(t, []bool{true, false, false, true}, plan.Keepable(p, progress))
}

func drawPlan(t *rapid.T) *plan.Plan {
	kinds := []string{"require", "require_any", "watch", "onchanges", "onfail", "onfail_all", "prereq", "listen"}
	states := make([]*value.Dict, rapid.IntRange(1, 14).Draw(t, "steps"))
	for i := range states {
		arguments := []any{
			"parallel", rapid.Bool().Draw(t, "parallel"), "failhard", rapid.IntRange(0, 9).Draw(t, "failhard") == 9,
		}
		for _, kind := range rapid.SliceOfNDistinct(rapid.SampledFrom(kinds), 0, min(i, 2), rapid.ID).Draw(t, "kinds") {
			arguments = append(arguments, kind, on(fmt.Sprint("s", rapid.IntRange(0, i-1).Draw(t, "on"))))
		}
		if rapid.IntRange(0, 9).Draw(t, "approval") == 9 {
			states[i] = approval(fmt.Sprint("s", i), arguments...)
			continue
		}
		states[i] = written(fmt.Sprint("s", i),
			rapid.SampledFrom([]string{"a", "b", "c", "d", ""}).Draw(t, "agent"), arguments...)
	}
	p, err := build(t, states...)
	if err == nil && rapid.Bool().Draw(t, "lanes") {
		err = withLanes(p, rapid.IntRange(0, 3).Draw(t, "limit"), rapid.IntRange(0, 2).Draw(t, "max_failures"))
	}
	if err != nil {
		// It is refused before any step starts.
		return &plan.Plan{}
	}
	return p
}

func lanesUnderWay(p *plan.Plan, progress []plan.Progress) (count int) {
	ran, open := map[int]bool{}, map[int]bool{}
	for i, step := range p.Steps {
		ran[step.Lane] = ran[step.Lane] || progress[i].Phase != plan.Pending && progress[i].Phase != plan.Skipped &&
			!progress[i].Inherited
		open[step.Lane] = open[step.Lane] || progress[i].Phase < plan.Ended
	}
	for lane := range ran {
		if lane != 0 && ran[lane] && open[lane] {
			count++
		}
	}
	return count
}

// play itself checks that no step starts twice and that every run ends.
func TestEveryRunKeepsItsOrderAndItsLimitsAndEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			p := drawPlan(t)
			pick := func(running []int) (int, state.Result) {
				verdict := rapid.SampledFrom([]state.Verdict{
					state.Succeeded, state.Succeeded, state.Pending, state.Failed,
				}).Draw(t, "verdict")
				return rapid.IntRange(0, len(running)-1).Draw(t, "ends"), state.Result{
					Verdict: verdict, Changes: value.DictOf("did", "it"),
				}
			}
			play(t, p, pick, func(started int, progress []plan.Progress) {
				step := p.Steps[started]
				for _, edge := range step.Requisites {
					require.GreaterOrEqual(t, progress[edge.Step].Phase, plan.Ended, "started before a requisite")
					if edge.Kind == sls.Require {
						require.NotEqual(t, state.Failed, progress[edge.Step].Result.Verdict,
							"started after a failed requisite")
					}
				}
				for i, earlier := range p.Steps[:started] {
					require.False(t, plan.Halts(earlier, progress[i]) && !step.HandlesFailure(),
						"step %d started without approval", started)
					if earlier.Lane == 0 && !earlier.Parallel || earlier.Lane != 0 &&
						(step.Lane == 0 || p.Lanes[step.Lane-1].Agent == p.Lanes[earlier.Lane-1].Agent) {
						require.GreaterOrEqual(t, progress[i].Phase, plan.Ended,
							"step %d started before step %d had ended", started, i)
					}
				}
				if p.LaneLimit > 0 {
					require.LessOrEqual(t, lanesUnderWay(p, progress), p.LaneLimit)
				}
			})
		}
	})
}

func approval(id string, arguments ...any) *value.Dict {
	return value.DictOf(id, value.DictOf("salt.approval", written(id, "", arguments...).GetDict(id).Get("salt.function")))
}

func TestWithoutItsApprovalOnlyOnfailStepsStart(t *testing.T) {
	p, err := build(t,
		written("build", ""), written("ear", "", "listen", on("build")), approval("ask", "require", on("build")),
		written("deploy", "a"), written("check", "a", "require", on("deploy")),
		written("undo", "a", "onfail", on("deploy", "check")), written("tell", "", "onfail", on("ask")))
	require.NoError(t, err)
	require.NoError(t, withLanes(p, 0, 1))
	ids, progress := order(t, p, "ask")
	assert.Equal(t, on("build", "ear", "ask", "tell"), ids)
	assert.Equal(t, "Not run, because 'ask' was not approved", progress[3].Result.Comment)
	assert.True(t, plan.LacksApproval(p, progress))

	ids, _ = order(t, p, "build")
	assert.Equal(t, on("build", "ear", "tell"), ids, "nobody was asked")
	_, progress = order(t, p, "deploy")
	assert.False(t, plan.LacksApproval(p, progress))
}
