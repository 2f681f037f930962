package worker_test

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/agent/worker"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/sys/procgroup"
	"github.com/brine-sh/brine/internal/wire"
)

type rig struct {
	*testing.T
	*worker.Worker
	server *server
	dir    string
	stop   func()
	grains atomic.Pointer[value.Dict]
	// functions are what tasks do, by name. Any other returns its name.
	functions map[string]func(ctx context.Context) any
	started   []string // under the server's lock
	carried   worker.Carried
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, server: newServer(), dir: t.TempDir(), functions: map[string]func(context.Context) any{
		"wait": func(ctx context.Context) any { <-ctx.Done(); return true },
	}}
	r.grains.Store(value.NewDict())
	return r
}

func (r *rig) start() {
	var err error
	r.Worker, err = worker.New(worker.Options{
		Server: r.server, Dir: r.dir, Grains: r.grains.Load, MaxResult: 4096, Grace: 200 * time.Millisecond,
		Log: slog.New(slog.DiscardHandler), Carried: r.carried,
		Reserve: func(task wire.Task) (place *turn.Place) {
			r.server.with(func() { r.started = append(r.started, task.Function) })
			if strings.HasPrefix(task.Function, "state") {
				place, _ = turn.Reserve(r.dir, turn.Holder{}, 0)
			}
			return place
		},
		Execute: func(ctx context.Context, task wire.Task) wire.Result {
			var returned any = task.Function
			if function := r.functions[task.Function]; function != nil {
				returned = function(ctx)
			}
			return wire.Result{Return: value.Box{V: returned}, Success: true}
		},
	})
	require.NoError(r, err)
	ctx, cancel := context.WithCancel(context.Background())
	done, running := make(chan error), r.Worker
	go func() { done <- running.Run(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r, <-done)
	})
	r.Cleanup(r.stop)
}

func (r *rig) until(condition func() bool) {
	r.Helper()
	require.Eventually(r, func() (met bool) {
		r.server.with(func() { met = condition() })
		return met
	}, 30*time.Second, time.Millisecond)
}

func (r *rig) result(task int64) (result wire.Result) {
	r.Helper()
	r.until(func() (known bool) {
		result, known = r.server.results[task]
		return known
	})
	return result
}

func (r *rig) arrivals(count int) (arrived []string) {
	r.Helper()
	r.until(func() bool {
		arrived = slices.Clone(r.server.arrived)
		return len(arrived) >= count
	})
	return arrived
}

func (r *rig) send(kind, tag string, data any) {
	assert.NoError(r, r.Send(r.Context(), wire.Event{Kind: kind, Tag: tag, Data: value.Box{V: data}}))
}

func (r *rig) setDown(down bool) { r.server.with(func() { r.server.down = down }) }

// crash leaves the worker behind as a kill would: the next one gets its files as they are now, and a tail torn off.
func (r *rig) crash() {
	journal, err := os.ReadFile(filepath.Join(r.dir, "journal"))
	require.NoError(r, err)
	r.setDown(true)
	r.stop()
	require.NoError(r, os.WriteFile(filepath.Join(r.dir, "journal"),
		append(journal, "\xff\xbe\x1e\xfe\x00\x00\x10"...), 0o600))
	r.setDown(false)
}

func TestRunsEachGrantedTaskOnceInOrderThroughLostAnswers(t *testing.T) {
	r := newRig(t)
	r.server.cut = map[string]int{"hello": 1, "poll": 1, "claim": 2, "report": 2}
	r.server.expired[2] = true
	r.server.add("a", "expired", "b", "c")
	r.start()
	assert.Equal(t, "c", r.result(4).Return.V)
	r.arrivals(3)
	r.stop()
	assert.Equal(t, []string{"a", "b", "c"}, r.started)
	assert.Len(t, r.server.results, 3)
}

func TestGrainsAndEventsComeBeforeTheResult(t *testing.T) {
	r := newRig(t)
	r.functions["job"] = func(context.Context) any {
		r.grains.Store(value.DictOf("role", "web"))
		r.send(wire.EventSent, "first", 1)
		r.send(wire.EventSent, "second", 2)
		return nil
	}
	r.server.add("job")
	r.start()
	assert.Equal(t, []string{"grains {'role': 'web'}", "first 1", "second 2", "result 1"}, r.arrivals(4))
}

func TestOutboxOutlastsARestart(t *testing.T) {
	r := newRig(t)
	r.functions["job"] = func(context.Context) any {
		r.setDown(true)
		r.send(wire.EventSent, "news", value.Marked("007", value.Raw))
		return "done"
	}
	r.server.add("job")
	r.start()
	r.until(func() bool { return r.server.down })
	r.stop()
	r.setDown(false)
	r.start()
	assert.Equal(t, []string{"news 007", "result 1"}, r.arrivals(2))
	assert.True(t, r.result(1).Success)
	assert.True(t, value.HasMarks(r.server.events[0].Data.V))
	assert.Equal(t, []int64{1}, r.server.hellos[1].Holding)
}

func TestTaskCutOffByACrashIsInterruptedAndItsProcessesEnd(t *testing.T) {
	r := newRig(t)
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	sleeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, sleeper.Start())
	r.functions["command"] = func(ctx context.Context) any {
		defer procgroup.Started(ctx, sleeper.Process.Pid)()
		<-ctx.Done()
		return nil
	}
	r.server.add("command")
	r.start()
	require.Eventually(t, func() bool { return len(r.Jobs()) == 1 && len(r.Jobs()[0].Groups) == 1 }, 30*time.Second,
		time.Millisecond)
	r.crash()
	// Even a server that has lost the claim cannot make it run again.
	r.server.with(func() { r.server.claimed, r.server.cut["report"] = map[int64]string{}, 3 })
	r.start()
	assert.True(t, r.result(1).Interrupted)
	require.ErrorContains(t, sleeper.Wait(), "killed")
	r.until(func() bool { return r.server.claimed[1] != "" })
	r.stop()
	assert.Equal(t, []string{"command"}, r.started)
}

func TestStopLetsShortWorkReport(t *testing.T) {
	r := newRig(t)
	stopping := make(chan struct{})
	r.functions["short"] = func(context.Context) any { <-stopping; return "done" }
	r.server.add("short", "wait")
	r.start()
	r.until(func() bool { return len(r.started) == 2 })
	close(stopping)
	r.stop()
	assert.True(t, r.server.results[1].Success)
	assert.True(t, r.server.results[2].Interrupted)
	assert.False(t, r.server.results[2].Success)
}

func TestCancelledAndKilledJobsFail(t *testing.T) {
	r := newRig(t)
	r.server.add("wait", "wait")
	r.server.cancel = []int64{1}
	r.start()
	assert.Equal(t, wire.Result{Task: 1, Return: value.Box{V: "ERROR: the job was cancelled"}, Retcode: 1}, r.result(1))
	r.until(func() bool { return len(r.started) == 2 })
	assert.False(t, r.Signal("unknown", syscall.SIGKILL))
	assert.True(t, r.Signal("jid2", syscall.SIGKILL))
	assert.Equal(t, "ERROR: the job was ended by signal 9", r.result(2).Return.V)
}

func TestOddResultsAreCutOrExplained(t *testing.T) {
	r := newRig(t)
	r.functions["long"] = func(context.Context) any {
		return value.DictOf("out", strings.Repeat("é", 9000), "result", false)
	}
	r.functions["wide"] = func(context.Context) any { return value.From(make([]int, 9000)) }
	r.functions["cycle"] = func(context.Context) any {
		list := value.NewList()
		list.Append(list)
		return list
	}
	r.functions["panic"] = func(context.Context) any { panic("oops") }
	r.server.add("long", "wide", "cycle", "panic")
	r.start()
	for task := int64(1); task <= 2; task++ {
		encoded, err := value.Encode(r.result(task).Return.V)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(encoded), 4096)
		assert.True(t, r.result(task).Truncated)
	}
	long := r.result(1).Return.V.(*value.Dict)
	assert.Equal(t, false, long.Get("result"))
	assert.Regexp(t, `^é+\n\[\d+ more bytes were cut\]$`, long.Get("out"))
	assert.Contains(t, r.result(3).Return.V, "cannot be sent")
	assert.Contains(t, r.result(4).Return.V, "oops")
	require.ErrorContains(t,
		r.Send(t.Context(), wire.Event{Tag: "big", Data: value.Box{V: strings.Repeat("x", 5000)}}), "max_result_size")
}

func TestOneBadItemBlocksNoOther(t *testing.T) {
	r := newRig(t)
	r.server.down = true
	r.server.reject = func(report wire.Report) error {
		for _, event := range report.Events {
			if code, bad := map[string]string{"invalid": wire.CodeInvalid, "trips": ""}[event.Tag]; bad {
				return &wire.Failure{Code: code, Message: "no"}
			}
		}
		if slices.ContainsFunc(report.Results, func(result wire.Result) bool { return result.Return.V == "bad" }) {
			return &wire.Failure{Code: wire.CodeInvalid, Message: "too deep"}
		}
		return nil
	}
	r.start()
	for _, tag := range []string{"a", "invalid", "trips", "b"} {
		r.send(wire.EventSent, tag, 0)
	}
	r.setDown(false)
	assert.Equal(t, []string{"a 0", "b 0"}, r.arrivals(2))
	r.server.add("bad")
	assert.Contains(t, r.result(1).Return.V, "too deep")
	r.server.with(func() { r.server.reject = nil })
	assert.Equal(t, "trips 0", r.arrivals(4)[3], "what only tripped the server up is kept")
}

func TestOfflineKeepsTheLatestBeaconEventPerTag(t *testing.T) {
	r := newRig(t)
	r.server.down = true
	r.start()
	for i, stamp := range []string{"2030-01-01T00:00:00.000001", "2030-01-01T00:00:01.000001"} {
		r.send(wire.EventBeacon, "file", i)
		r.send(wire.EventPeriodic, "status/"+stamp, i)
		r.send(wire.EventSent, "sent", i)
	}
	r.setDown(false)
	assert.Equal(t, []string{"sent 0", "file 1", "status/2030-01-01T00:00:01.000001 1", "sent 1"}, r.arrivals(4))
	assert.Positive(t, r.server.events[0].Age)
}

func TestOwnJobsReachTheHistoryEvenAfterACrash(t *testing.T) {
	r := newRig(t)
	r.start()
	r.StartOwn(wire.Task{JID: "1", Function: "quiet"}, control.Own{Quiet: true})
	r.StartOwn(wire.Task{JID: "2", Function: "wait", Args: value.NewList("x")}, control.Own{Schedule: "nightly"})
	require.Eventually(t, func() bool { return len(r.Jobs()) == 1 }, 30*time.Second, time.Millisecond)
	r.crash()
	r.start()
	r.arrivals(1)
	r.stop()
	require.Len(t, r.server.events, 1)
	job := wire.OwnJobOf(r.server.events[0])
	assert.Equal(t, []any{"2", "nightly", []any{"x"}, true}, []any{
		job.JID, job.Schedule, job.Args.Items, job.Result.Interrupted,
	})
}

func TestRunsThatNeverBeganOutliveARestart(t *testing.T) {
	for name, restart := range map[string]func(*rig){"clean": func(r *rig) { r.stop() }, "crash": (*rig).crash} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var ran []string // under the server's lock
			for _, name := range []string{"state 1", "state 2", "state 3", "state given up", "state 4"} {
				r.functions[name] = func(ctx context.Context) any {
					r.server.with(func() { ran = append(ran, name) })
					if name == "state 1" || name == "state 2" {
						<-ctx.Done()
					}
					return name
				}
				r.server.add(name)
			}
			r.server.add("ping")
			r.start()
			r.result(6)
			r.until(func() bool { return len(ran) == 1 })
			restart(r)
			r.start()
			r.until(func() bool { return len(ran) == 2 && len(r.started) == 10 })
			restart(r)
			r.server.with(func() { r.server.expired[4] = true })
			r.start()
			assert.True(t, r.result(1).Interrupted)
			assert.True(t, r.result(2).Interrupted)
			assert.True(t, r.result(5).Success)
			r.stop()
			assert.Equal(t, []string{"state 1", "state 2", "state 3", "state 4"}, ran)
		})
	}
}

func TestARunDoesNotBeginDuringAStop(t *testing.T) {
	r := newRig(t)
	ended := make(chan struct{})
	r.functions["state first"] = func(context.Context) any { <-ended; return true }
	r.server.add("state first", "state second", "ping")
	r.start()
	r.result(3)
	go r.stop()
	require.Eventually(t, func() bool { return len(r.Jobs()) <= 1 }, 30*time.Second, time.Millisecond)
	close(ended)
	r.stop()
	r.server.with(func() { assert.NotContains(t, r.server.results, int64(2)) })
	r.start()
	assert.Equal(t, "state second", r.result(2).Return.V)
}
