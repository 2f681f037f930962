package state_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/builtin/test"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/wire"
)

// The transcripts in testdata/masterless cover what Salt does. These tests cover what they cannot show.

func newBench(t testing.TB, more ...*state.Function) *statetest.Bench {
	return statetest.New(t, append(test.States(), more...), test.Functions(), cmd.Functions())
}

func compile(t testing.TB, call *module.Call, source string) *sls.Compiled {
	high, err := sls.RenderSource(call, render.Source{
		Name: "app.sls", SLS: "app", Env: "base", Text: value.Text{S: "#!yaml\n" + source},
	}, nil)
	require.NoError(t, err)
	compiled, err := high.Compile(sls.Options{})
	require.NoError(t, err)
	return compiled
}

// apply returns the results by ID.
func apply(bench *statetest.Bench, call *module.Call, source string) map[string]*value.Dict {
	results := map[string]*value.Dict{}
	for _, result := range state.Run(call, compile(bench.T, call, source),
		state.Options{Functions: bench.States}).Results.All() {
		results[result.(*value.Dict).GetString("__id__")] = result.(*value.Dict)
	}
	return results
}

func custom(name string, plan func(*state.Step) (state.Plan, error)) *state.Function {
	return &state.Function{
		Doc: decl.Doc{Name: name}, Plan: func(step *state.Step, _ *value.Dict) (state.Plan, error) { return plan(step) },
	}
}

func TestResultsHaveSaltsShape(t *testing.T) {
	bench := newBench(t)
	results := apply(bench, bench.Call(), "a: test.nop\nb: {test.nop: [onchanges: [a]]}\nc: {test.nop: [creates: /]}")
	assert.ElementsMatch(t, []any{
		"name", "changes", "result", "comment", "__sls__", "__run_num__", "start_time", "duration", "__id__",
	}, results["a"].Keys())
	assert.Regexp(t, `^\d\d:\d\d:\d\d\.\d{6}$`, results["a"].Get("start_time"))
	assert.Equal(t, false, results["b"].Get("__state_ran__"))
	assert.Equal(t, true, results["c"].Get("skip_watch"))
	assert.Equal(t, "/ exists", results["c"].Get("comment"))
}

func TestFaultsNameTheirPlaceAndTheNearestName(t *testing.T) {
	bench := newBench(t, custom("odd.panics", func(*state.Step) (state.Plan, error) { panic("boom") }))
	results := apply(bench, bench.Call(), `function: test.npo
argument: {test.configurable_test_state: [chnages: false, check_cmd: ['true']]}
requisite: {test.nop: [require: [argumnet]]}
panics: odd.panics`)
	for id, want := range map[string]string{
		"function":  `(?s)^app.sls:2: State 'test.npo' was not found in SLS 'app'.*did you mean 'test.nop'`,
		"argument":  `^app.sls:3: .*'chnages' is unknown; did you mean 'changes'`,
		"requisite": `(?s)requisites were not found.*app.sls:4: .*did you mean 'argument'`,
		"panics":    `boom`,
	} {
		assert.Equal(t, false, results[id].Get("result"), id)
		assert.Regexp(t, want, results[id].Get("comment"))
	}
}

func TestPrereqOfStatesThatDependOnEachOther(t *testing.T) {
	states := []string{
		"drain: {test.succeed_with_changes: [prereq: [conf, service]]}",
		"conf: test.succeed_with_changes",
		"service: {test.nop: [watch: [conf]]}",
	}
	for first := range states {
		bench := newBench(t)
		results := apply(bench, bench.Call(),
			strings.Join(append(states[first:len(states):len(states)], states[:first]...), "\n"))
		for number, id := range []string{"drain", "conf", "service"} {
			assert.Equal(t, number, results[id].Get("__run_num__"))
			assert.Equal(t, true, results[id].Get("result"))
			assert.True(t, value.Truth(results[id].Get("changes")), id)
		}
	}
}

func TestAFailedPrereqHoldsBackWhatRequiresItsTarget(t *testing.T) {
	bench := newBench(t)
	results := apply(bench, bench.Call(), `drain: {test.fail_without_changes: [prereq: [deploy]]}
deploy: test.succeed_with_changes
announce: {test.nop: [require: [deploy]]}`)
	assert.Equal(t, false, results["announce"].Get("result"))
}

func TestAnyGraphGivesEachStateOneResultAndRunsNoneEarly(t *testing.T) {
	bench := newBench(t)
	kinds := []sls.Kind{sls.Require, sls.RequireAny, sls.Watch, sls.Prereq, sls.OnChanges, sls.OnFail, sls.OnFailAll}
	rapid.Check(t, func(t *rapid.T) {
		chunks := make([]*sls.Chunk, rapid.IntRange(1, 6).Draw(t, "states"))
		for i := range chunks {
			fun := rapid.SampledFrom([]string{"nop", "succeed_with_changes", "fail_without_changes"}).Draw(t, "function")
			low := value.DictOf("name", "x", "parallel", rapid.Bool().Draw(t, "parallel"))
			chunks[i] = &sls.Chunk{
				Index: i, State: "test", Fun: fun, ID: fmt.Sprint(i), Low: low, Requisites: map[sls.Kind][]int{},
			}
		}
		for range rapid.IntRange(0, 8).Draw(t, "requisites") {
			from, to := rapid.SampledFrom(chunks).Draw(t, "from"), rapid.SampledFrom(chunks).Draw(t, "to")
			kind := rapid.SampledFrom(kinds).Draw(t, "kind")
			from.Requisites[kind] = append(from.Requisites[kind], to.Index)
			if kind == sls.Prereq {
				to.Requisites[sls.Prerequired] = append(to.Requisites[sls.Prerequired], from.Index)
			}
		}
		results := state.Run(bench.Call(), &sls.Compiled{Chunks: chunks}, state.Options{Functions: bench.States}).Results
		require.Equal(t, len(chunks), results.Len())
		for _, chunk := range chunks {
			result := results.GetDict(chunk.Tag())
			for _, index := range chunk.Requisites[sls.Require] {
				if required := results.GetDict(chunks[index].Tag()); value.Truth(result.Get("changes")) {
					require.Equal(t, true, required.Get("result"))
					require.Less(t, required.Get("__run_num__"), result.Get("__run_num__"))
				}
			}
		}
	})
}

func TestParallelStatesOverlap(t *testing.T) {
	meeting := make(chan bool)
	bench := newBench(t, custom("odd.meets", func(*state.Step) (state.Plan, error) {
		select {
		case meeting <- true:
		case <-meeting:
		}
		return state.Plan{}, nil
	}))
	results := apply(bench, bench.Call(), "a: {odd.meets: [parallel: true]}\nb: odd.meets")
	assert.Equal(t, true, results["a"].Get("__parallel__"))
}

func TestACancelledRunFailsAndGoesNoFurther(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	bench := newBench(t, custom("odd.cancels", func(*state.Step) (state.Plan, error) {
		cancel()
		return state.Plan{}, nil
	}))
	results := apply(bench, bench.Call().WithContext(ctx), "a: odd.cancels\nb: test.nop\nc: test.nop")
	assert.Equal(t, false, results["b"].Get("result"))
	assert.NotContains(t, results, "c")
}

func TestReloadPillar(t *testing.T) {
	bench := newBench(t)
	call := bench.Call()
	compiled := compile(t, call, "a: {test.nop: [reload_pillar: true]}\nb: {test.check_pillar: [present: fresh]}")
	for _, fault := range []error{nil, errors.New("no vault")} {
		report := state.Run(call, compiled, state.Options{
			Functions:    bench.States,
			ReloadPillar: func(*module.Call) (*value.Dict, error) { return value.DictOf("fresh", 1), fault },
		})
		assert.Equal(t, fault != nil, report.Failed)
		assert.Equal(t, fault == nil, report.Results.Has(compiled.Chunks[1].Tag()))
	}
}

type sentTags []string

func (s *sentTags) Send(_ context.Context, event wire.Event) error {
	*s = append(*s, event.Tag)
	return wire.CheckTag("bench", event.Tag)
}

func TestEvents(t *testing.T) {
	bench, sent := newBench(t), &sentTags{}
	bench.Host.Events = sent
	call := module.NewCall(t.Context(), bench.Host, module.Job{JID: "7"})
	apply(bench, call, "a: {test.nop: [fire_event: true]}\nb: {test.nop: [fire_event: app/done]}\nc: test.nop")
	call.Opts().Set("state_events", true)
	apply(bench, call, "d: test.nop")
	assert.Equal(t, &sentTags{
		"salt/state_result/7/bench/a", "salt/state_result/7/bench/app/done", "salt/job/7/prog/bench/0",
	}, sent)
}

func TestGuardsAndSlotsAreNeverPassedOver(t *testing.T) {
	bench := newBench(t)
	for cause, arguments := range map[string][]any{
		"a slot reads":           {"comment", "__slot__:test.echo(x)"},
		"test.ecko":              {"comment", "__slot__:salt:test.ecko(x)"},
		"which is not text":      {"comment", "__slot__:salt:test.ping() ~ x"},
		"3 is neither a command": {"onlyif", 3},
		"unless: ":               {"unless", "true", "cwd", "/absent/folder"},
	} {
		result := bench.Apply("test.succeed_with_changes", arguments...)
		assert.Equal(t, false, result.Verdict.Value(), cause)
		assert.Contains(t, result.Comment, cause)
	}
	assert.False(t, bench.Apply("test.succeed_with_changes", "onlyif", false).Changed())
	assert.False(t, bench.Apply("test.succeed_with_changes", "unless", true).Changed())
	assert.True(t, bench.Apply("test.succeed_with_changes", "onlyif", true, "unless", false).Changed())
}

func TestEventTextIsNeverASlot(t *testing.T) {
	bench := newBench(t)
	comment := func(before, event, after string) string {
		var text value.Builder
		text.Add(before)
		text.AddText(value.Marked(event, value.Raw))
		text.Add(after)
		return bench.Apply("test.succeed_without_changes", "comment", text.Text()).Comment
	}
	assert.Equal(t, "__slot__:salt:test.echo(x)", comment("", "__slot__:salt:test.echo(x)", ""))
	assert.Equal(t, "__slot__:salt:test.echo(x)", comment("__slot__:salt:", "test.echo", "(x)"))
	assert.Equal(t, "a), text='b ~ c", comment("__slot__:salt:test.echo(", "a), text='b ~ c", ")"))
	assert.Equal(t, "xy", comment("__slot__:salt:test.echo(x) ~ ", "y", ""))
}

func TestParseResult(t *testing.T) {
	result, err := state.ParseResult(value.DictOf("name", "n", "result", nil, "changes", value.DictOf("a", 1),
		"comment", []string{"x", "y"}))
	require.NoError(t, err)
	assert.Equal(t, state.Pending, result.Verdict)
	assert.Equal(t, "x\ny", result.Comment)
	_, err = state.ParseResult(value.DictOf("name", "n", "changes", value.NewDict(), "comment", ""))
	assert.ErrorContains(t, err, "'result'")
}

func BenchmarkRun200NoOps(b *testing.B) {
	bench := newBench(b)
	source := "s0: test.nop\n"
	for i := 1; i < 200; i++ {
		source += fmt.Sprintf("s%d: {test.nop: [require: [s%d]]}\n", i, i-1)
	}
	call := bench.Call()
	compiled := compile(b, call, source)
	for b.Loop() {
		require.False(b, state.Run(call, compiled, state.Options{Functions: bench.States}).Failed)
	}
}
