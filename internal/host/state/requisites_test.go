package state_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// These are the cases that Salt 3008 mended, for which 3006 gives no transcript worth keeping.

func TestRequisitesThatOlderSaltGetsWrong(t *testing.T) {
	bench := newBench(t)
	results := apply(bench, bench.Call(), `
loop1: {test.succeed_with_changes: [prereq: [loop2]]}
loop2: {test.succeed_with_changes: [prereq: [loop1]]}
stop: {test.succeed_with_changes: [prereq: [deploy]]}
config: test.succeed_with_changes
quiet: test.nop
deploy: {test.succeed_with_changes: [onchanges_any: [quiet, config]]}
last: {test.nop: [order: last, require: [quiet]]}
first: {test.nop: [order: first, require: [needed]]}
needed: test.nop
lost: {test.nop: [require_any: [absent]]}`)
	for _, id := range []string{"loop1", "loop2"} {
		assert.Equal(t, false, results[id].Get("result"), id)
	}
	assert.Contains(t, results["loop1"].GetString("comment")+results["loop2"].GetString("comment"), "Recursive requisite")
	assert.Contains(t, results["lost"].Get("comment"), "not found")
	for _, id := range []string{"stop", "deploy"} {
		assert.NotZero(t, results[id].GetDict("changes").Len(), id)
	}
	assert.Less(t, results["stop"].Get("__run_num__"), results["deploy"].Get("__run_num__"))
	for id, place := range map[string]int{"needed": 0, "first": 1, "last": len(results) - 1} {
		assert.Equal(t, place, results[id].Get("__run_num__"), id)
	}
}

func TestASlightChangeTriggersNothingAndHidesNoOther(t *testing.T) {
	bench := newBench(t, custom("odd.slight", func(*state.Step) (state.Plan, error) {
		plan := state.Will("", "", value.DictOf("a", 1), func() error { return nil })
		plan.Slight = true
		return plan, nil
	}))
	results := apply(bench, bench.Call(), `
before: {test.succeed_with_changes: [prereq: [slight]]}
slight: odd.slight
real: test.succeed_with_changes
onchanges: {test.succeed_with_changes: [onchanges: [slight]]}
watch: {test.nop: [watch: [slight], listen: [slight]]}
both: {test.succeed_with_changes: [onchanges: [slight, real]]}`)
	assert.Equal(t, true, results["slight"].Get("skip_req"))
	assert.NotContains(t, results, "listener_watch")
	for id, changes := range map[string]int{"before": 0, "slight": 1, "onchanges": 0, "watch": 0, "both": 1} {
		assert.Equal(t, changes, results[id].GetDict("changes").Len(), id)
	}
}

func TestParallelStates(t *testing.T) {
	const chain = "a: {odd.slow: [parallel: true]}\nb: {odd.slow: [parallel: true, require: [a]]}\n"
	const rest = "c: {odd.slow: [parallel: true]}\nd: {odd.slow: [parallel: true]}\ne: {odd.slow: [parallel: true]}\n"
	for _, c := range []struct{ limit, atOnce, seconds int }{{0, 4, 2}, {2, 2, 3}, {1, 1, 5}} {
		t.Run(fmt.Sprint("state_max_parallel ", c.limit), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var running atomic.Int32
				bench := newBench(t, custom("odd.slow", func(*state.Step) (state.Plan, error) {
					running.Add(1)
					defer running.Add(-1)
					time.Sleep(time.Second)
					return state.Plan{}, nil
				}))
				call, start := bench.Call(), time.Now()
				call.Opts().Set("state_max_parallel", c.limit)
				time.AfterFunc(time.Second/2, func() { assert.EqualValues(t, c.atOnce, running.Load()) })
				for id, result := range apply(bench, call, chain+rest) {
					assert.Equal(t, true, result.Get("result"), id)
				}
				assert.Equal(t, time.Duration(c.seconds)*time.Second, time.Since(start))
			})
		})
	}
}

func TestAParallelStateIsHeldBackByItsRequisites(t *testing.T) {
	bench := newBench(t)
	const source = "a: {test.fail_without_changes: [parallel: true]}\n" +
		"b: {test.nop: [parallel: true, require: [a], failhard: %t]}\nc: test.nop"
	for _, failHard := range []bool{false, true} {
		results := apply(bench, bench.Call(), fmt.Sprintf(source, failHard))
		assert.Contains(t, results["b"].Get("comment"), "requisite failed")
		assert.Equal(t, failHard, results["c"] == nil)
	}
}

func TestTheGraphDrawsEachRequisiteOnce(t *testing.T) {
	assert.Equal(t, `digraph {
  rankdir=LR;
  node [shape=box];
  s0 [label="a\ntest.nop\nsay \"hi\""];
  s1 [label="b\ntest.nop"];
  s0 -> s1 [label=prereq];
  s0 -> s1 [label=watch];
  "id: c" [color=red];
  "id: c" -> s1 [label=require];
}`, compile(t, newBench(t).Call(),
		"a: {test.nop: [name: say \"hi\", prereq: [b], watch_in: [test: b]]}\nb: {test.nop: [require: [c]]}").Graph())
}
