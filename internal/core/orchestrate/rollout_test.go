package orchestrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func newRolloutRig(t testing.TB, ids ...string) *rig {
	r := newRig(t, nil, ids...)
	for _, name := range []string{"release.sls", "health.sls"} {
		require.NoError(t, os.WriteFile(filepath.Join(r.files, name), []byte("it: test.nop"), 0o600))
	}
	r.startBackground()
	return r
}

func (r *rig) startRollout(arguments ...any) string {
	usual := []any{"tgt", "web*", "sls", "release", "check", "health", "ttl", 3600}
	return r.start(nil, step("shop", "salt.rollout", append(usual, arguments...)...))
}

// apply has an agent answer its next task with one state, whose result is true, false or nil.
func (r *rig) apply(agent string, result any) {
	states := value.DictOf("test_|-it_|-it_|-nop", value.DictOf("__id__", "it", "result", result, "comment", "said"))
	r.report(agent, wire.Report{Results: r.result(agent, states, result != false)})
}

func TestARolloutStopsAtAWaveThatWasNotSeenToWork(t *testing.T) {
	r := newRolloutRig(t, "web1")
	stops := func(jid, why string) {
		outcome := r.await(jid)
		assert.Equal(t, store.JobFailed, outcome.Job.Status, why)
		assert.Contains(t, value.Str(outcome.Tasks[0].Return), why)
	}

	jid := r.startRollout()
	r.apply("web1", true)
	r.apply("web1", nil)
	stops(jid, "was only a dry run")

	jid = r.startRollout()
	r.apply("web1", true)
	r.report("web1", wire.Report{Results: r.result("web1", value.NewDict(), true)})
	stops(jid, "the check: it has no states for this agent")

	jid = r.startRollout("expect_minions", false)
	r.report("web1", wire.Report{Results: []wire.Result{{Task: r.take("web1").ID, Interrupted: true}}})
	stops(jid, "it went wrong on web1")

	jid = r.startRollout("max_failures", 1)
	r.apply("web1", true)
	_, err := r.runs.Dispatcher.Cancel(r.ctx, r.take("web1").JID, "tester")
	require.NoError(t, err)
	stops(jid, "the job of its check was cancelled")

	jid = r.startRollout("max_failures", 1)
	r.apply("web1", false)
	stops(jid, "it went wrong on every agent")
}

// BenchmarkRollout releases to many agents and checks each, on a real database. It plays the agents, one at a time.
func BenchmarkRollout(b *testing.B) {
	for _, shape := range []struct{ agents, wave int }{{100, 25}, {1000, 250}, {100, 1}, {1000, 1}} {
		b.Run(fmt.Sprint(shape.agents, " agents by ", shape.wave), func(b *testing.B) {
			var ids []string
			for i := range shape.agents {
				ids = append(ids, fmt.Sprintf("web%04d", i))
			}
			r := newRolloutRig(b, ids...)
			for b.Loop() {
				jid := r.startRollout("waves", shape.wave)
				for first := 0; first < len(ids); first += shape.wave {
					for i := range 2 * shape.wave {
						r.apply(ids[first+i%shape.wave], true)
					}
				}
				require.Equal(b, store.JobSucceeded, r.await(jid).Job.Status)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*shape.agents), "µs/agent")
		})
	}
}
