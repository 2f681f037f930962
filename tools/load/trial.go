package main

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/tools/internal/rig"
)

const (
	hookSenders = 32
	hookWindow  = 3 * time.Second
	pollEvery   = 100 * time.Millisecond
)

// trial is one run. After a part has failed, the later ones do nothing.
type trial struct {
	options
	ctx      context.Context
	server   *server
	swarm    *swarm
	database *pgxpool.Pool
	joined   int
	err      error
}

func (t *trial) run() (err error) {
	if err := rig.PrintMachine(); err != nil {
		return err
	}
	if err := t.server.start(t.ctx); err != nil {
		return err
	}
	if t.database, err = pgxpool.New(t.ctx, t.server.databaseURL()); err != nil {
		return err
	}
	defer t.database.Close()
	t.memory()
	if t.highstates > 0 {
		t.realSizedWork()
		return t.err
	} else if t.plans > 0 {
		t.planAll()
		return t.err
	}
	for _, size := range []int{t.agents / 10, t.agents} {
		fmt.Printf("\n%d agents\n", size)
		t.timed(fmt.Sprint(size-t.joined, " offer keys, are accepted, get pillar"), 1, t.joining("agent-", size-t.joined))
		t.pingAll()
		t.memory()
	}
	t.timed("the first ping to all by a grain", 1, func() error {
		return t.server.ping(t.ctx, "G@kernel:Linux", t.joined)
	})
	t.idleCPU()
	t.restart()
	t.firstHighstates()
	t.memory()
	t.smallWork()
	if t.events > 0 {
		fmt.Printf("\n%d events, and %d jobs\n", t.events, t.events/20)
		t.timed("storing them", 1, func() error { return storeHistory(t.ctx, t.database, t.events) })
		t.smallWork()
		t.pingAll()
	}
	return t.err
}

func (t *trial) print(what, format string, details ...any) {
	if t.err == nil {
		fmt.Printf("  %-48s %s\n", what, fmt.Sprintf(format, details...))
	}
}

func (t *trial) processes() []int { return rig.Family(t.server.pid) }

// timed prints the median time of some work, and the mean CPU time that it costs the server and Postgres.
func (t *trial) timed(what string, times int, work func() error) {
	if t.err != nil {
		return
	}
	before := rig.CPUTime(t.processes()...)
	var taken time.Duration
	taken, t.err = rig.MedianTime(times, 0, work)
	used := (rig.CPUTime(t.processes()...) - before) / time.Duration(times)
	t.print(what, "%9.1f ms, %9.1f ms of CPU", rig.Milliseconds(taken), rig.Milliseconds(used))
}

func (t *trial) await(what, sql string, args ...any) error {
	return rig.Until(t.ctx, pollEvery, what, func() (holds bool) {
		return t.database.QueryRow(t.ctx, sql, args...).Scan(&holds) == nil && holds
	})
}

// joining makes agents' keys, and returns the work of letting them all in at once.
func (t *trial) joining(prefix string, count int) func() error {
	start, err := t.swarm.prepare(prefix, t.joined, t.joined+count)
	t.joined += count
	return func() error {
		if err != nil {
			return err
		}
		start()
		if err := t.await("all keys are offered", `SELECT count(*) = $1 FROM agents WHERE key_state = 'pending'`,
			count); err != nil {
			return err
		}
		if err := t.server.AcceptKeys(t.ctx); err != nil {
			return err
		}
		return rig.Until(t.ctx, pollEvery, "all agents have started", func() bool {
			return int(t.swarm.greeted.Load()) == t.joined
		})
	}
}

func (t *trial) pingAll() {
	t.timed(fmt.Sprint("a ping to all ", t.joined), 3, func() error { return t.server.ping(t.ctx, "*", t.joined) })
}

func (t *trial) memory() {
	if t.err == nil {
		pids := t.processes()
		t.print("memory", "server %.0f MiB (peak %.0f), Postgres %.0f MiB",
			rig.Memory(pids[0]), rig.PeakMemory(pids[0]), rig.Memory(pids[1:]...))
	}
}

func (t *trial) idleCPU() {
	if t.err == nil && retry.Sleep(t.ctx, time.Second) {
		before := rig.CPUTime(t.processes()...)
		retry.Sleep(t.ctx, t.idle)
		t.print("idle, server and Postgres", "%9.1f %% of a core",
			100*float64(rig.CPUTime(t.processes()...)-before)/float64(t.idle))
		t.memory()
	}
}

func (t *trial) restart() {
	if t.err != nil {
		return
	}
	began := time.Now()
	t.server.Stop()
	t.database.Reset()
	if t.err = t.server.start(t.ctx); t.err == nil {
		t.err = t.server.ping(t.ctx, "*", t.joined)
		t.print("from a restart until all have answered a ping", "%9.1f ms, %9.1f ms of CPU",
			rig.Milliseconds(time.Since(began)), rig.Milliseconds(rig.CPUTime(t.processes()...)))
	}
}

func (t *trial) firstHighstates() {
	join := t.joining("new-", t.newcomers)
	t.timed(fmt.Sprint(t.newcomers, " more join and finish a first highstate"), 1, func() error {
		if err := join(); err != nil {
			return err
		}
		const ended = `FROM jobs WHERE function = 'state.highstate' AND ended_at IS NOT NULL`
		if err := t.await("all highstates have ended", `SELECT count(*) >= $1 `+ended, t.newcomers); err != nil {
			return err
		}
		var succeeded int
		err := t.database.QueryRow(t.ctx, `SELECT count(*) `+ended+` AND status = 'succeeded'`).Scan(&succeeded)
		if err == nil && succeeded != t.newcomers {
			err = fmt.Errorf("%d highstates succeeded, not %d", succeeded, t.newcomers)
		}
		return err
	})
}

func (t *trial) smallWork() {
	t.timed("a ping to one", 200, func() error { return t.server.ping(t.ctx, "agent-0", 1) })
	t.timed("a hook, its reaction and that job's result", 100, func() error {
		return t.server.Post(t.ctx, "/hook/ping?wait=60", object{}, nil)
	})
	if t.err != nil {
		return
	}
	var senders errgroup.Group
	var sent atomic.Int64
	body, before, began := object{"padding": strings.Repeat("x", 1000)}, rig.CPUTime(t.processes()...), time.Now()
	for range hookSenders {
		senders.Go(func() (err error) {
			for ; err == nil && time.Since(began) < hookWindow; sent.Add(1) {
				err = t.server.Post(t.ctx, "/hook/unmatched", body, nil)
			}
			return err
		})
	}
	t.err = senders.Wait()
	count := float64(sent.Load())
	t.print("hooks of 1 kB, with a token", "%9.0f /s, %9.2f ms of CPU",
		count/time.Since(began).Seconds(), rig.Milliseconds(rig.CPUTime(t.processes()...)-before)/count)
}
