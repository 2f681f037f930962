package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

// swarm is many agents in one process. Each has its own key and connection, and uses the real client and the real
// functions. It has no journal, which is work for an agent's own machine.
type swarm struct {
	ctx          context.Context
	stop         func()
	address, dir string
	model        *module.Host
	running      sync.WaitGroup
	greeted      atomic.Int64
}

func newSwarm(ctx context.Context, address string) (s *swarm, err error) {
	s = &swarm{address: address}
	s.ctx, s.stop = context.WithCancel(ctx)
	// The agents' files stay off the disk that the database is measured on.
	if s.dir, err = os.MkdirTemp("/dev/shm", "brine-load-"); err != nil {
		return nil, err
	}
	cfg, err := config.FromDict(config.Agent, s.dir, value.DictOf("root_dir", s.dir, "id", "model"))
	if err == nil {
		s.model, err = host.Local(cfg, builtin.Functions(), slog.New(slog.DiscardHandler))
	}
	return s, err
}

func (s *swarm) remove() {
	s.stop()
	s.running.Wait()
	_ = os.RemoveAll(s.dir)
}

// prepare makes agents with their keys, and returns what starts them all.
func (s *swarm) prepare(prefix string, from, to int) (start func(), err error) {
	agents := make([]*agent, to-from)
	for i := range agents {
		if agents[i], err = s.newAgent(fmt.Sprint(prefix, from+i)); err != nil {
			return nil, err
		}
	}
	return func() {
		for _, each := range agents {
			s.running.Go(func() { each.run(s.ctx, func() { s.greeted.Add(1) }) })
		}
	}, nil
}

type agent struct {
	client  *remote.Client
	host    module.Host
	session string
}

type fixedGrains struct{ grains *value.Dict }

func (g fixedGrains) Current() *value.Dict        { return g.grains }
func (fixedGrains) Refresh(context.Context) error { return nil }

func (s *swarm) newAgent(id string) (a *agent, err error) {
	dir := filepath.Join(s.dir, id)
	grains := s.model.Grains.Current().Clone()
	grains.Update(value.DictOf("id", id, "scratch", dir))
	a = &agent{host: *s.model, session: rand.Text()}
	a.host.ID, a.host.DataDir, a.host.CacheDir, a.host.Grains = id, dir, dir, fixedGrains{grains}
	a.client, err = remote.New(remote.Options{
		ID: id, Addresses: []string{s.address}, Identity: identity.In(dir), CacheDir: dir,
		Grains: a.host.Grains.Current, RetryLimit: 2 * time.Minute, Lasting: true, Log: s.model.Log,
	})
	if err != nil {
		return nil, err
	}
	a.host.Server, a.host.Files, a.host.Pillar = a.client, a.client.Files, host.NewPillar(a.client.Pillar)
	return a, nil
}

func (a *agent) run(ctx context.Context, greeted func()) {
	defer a.client.Close()
	insist(ctx, func() error {
		return a.client.Hello(ctx, wire.Hello{
			Session: a.session, Capability: wire.Capability, Grains: a.host.Grains.Current(),
		})
	})
	// An agent fetches its pillar as it starts, for its beacons and its schedule.
	insist(ctx, func() error { return a.host.Pillar.Refresh(ctx) })
	greeted()
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for ctx.Err() == nil {
		for _, task := range a.take(ctx) {
			jobs.Go(func() { a.execute(ctx, task) })
		}
	}
}

func (a *agent) take(ctx context.Context) []wire.Task {
	var work wire.Work
	insist(ctx, func() (err error) {
		work, err = a.client.Poll(ctx, wire.Poll{Session: a.session})
		return err
	})
	if len(work.Tasks) == 0 {
		return nil
	}
	claim := wire.Claim{Session: a.session}
	for _, task := range work.Tasks {
		claim.Tasks = append(claim.Tasks, task.ID)
	}
	var grant wire.Grant
	insist(ctx, func() (err error) {
		grant, err = a.client.Claim(ctx, claim)
		return err
	})
	return slices.DeleteFunc(work.Tasks, func(task wire.Task) bool { return !slices.Contains(grant.Tasks, task.ID) })
}

// planning limits the agents that plan at once. They share one heap, which a thousand plans would take to 11 GB.
var planning = make(chan struct{}, 100)

func (a *agent) execute(ctx context.Context, task wire.Task) {
	if task.Function == "state.plan" {
		planning <- struct{}{}
		defer func() { <-planning }()
	}
	job := module.Job{JID: task.JID, Function: task.Function, Args: value.Listify(task.Args), Kwargs: task.Kwargs}
	result := module.Execute(module.NewCall(ctx, &a.host, job))
	result.Task = task.ID
	insist(ctx, func() error {
		_, err := a.client.Report(ctx, wire.Report{Results: []wire.Result{result}})
		return err
	})
}

// insist repeats a request at a real agent's pace.
func insist(ctx context.Context, request func() error) {
	for delay := (retry.Backoff{}); request() != nil && delay.Wait(ctx); {
	}
}
