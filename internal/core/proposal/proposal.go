// Package proposal opens the trees that a plan's job proposes, for the agents that are running that job.
package proposal

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const (
	// A proposal is forgotten after this long without use, and at once if there are too many. It can be opened again.
	idleLife = 10 * time.Minute
	mostOpen = 100
	// openLimit bounds the fetch or the unpacking, which goes on for the others if the agent that began it leaves.
	openLimit = 5 * time.Minute
)

// Service keeps the proposals of the plans that are under way.
type Service struct {
	Store     *store.Store
	Transfers *transfer.Service
	Compiler  *host.PillarCompiler

	mutex sync.Mutex
	byJob map[string]*entry
}

type entry struct {
	open   func() (*host.Proposal, error)
	agents map[string]bool
	usedAt time.Time
}

// For returns the proposal of the job that ctx reads for. It is what the stored job names, so an agent has no say in
// it. A fault of the proposal itself has the code wire.CodeInvalid.
func (s *Service) For(ctx context.Context, agent string) (*host.Proposal, error) {
	jid := tree.ReaderOf(ctx).Job
	if known := s.admitted(jid, agent); known != nil {
		return known.open()
	}
	refusal := &wire.Failure{Code: wire.CodeRefused, Message: "only a job of `brine plan` may read a proposal"}
	task, err := s.Store.TaskOf(ctx, jid, agent)
	if errors.Is(err, store.ErrNotFound) || err == nil && task.Status != store.TaskRunning {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	job, err := s.Store.Job(ctx, jid)
	if err != nil {
		return nil, err
	} else if job.Function != wire.PlanFunction {
		return nil, refusal
	}
	return s.admit(context.WithoutCancel(ctx), job, agent).open()
}

func (s *Service) admitted(jid, agent string) *entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.byJob[jid]
	if known == nil || !known.agents[agent] || time.Since(known.usedAt) > idleLife {
		return nil
	}
	known.usedAt = time.Now()
	return known
}

func (s *Service) admit(ctx context.Context, job store.Job, agent string) *entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.byJob, func(_ string, old *entry) bool { return time.Since(old.usedAt) > idleLife })
	known := s.byJob[job.JID]
	if known == nil {
		if s.byJob == nil || len(s.byJob) >= mostOpen {
			s.byJob = map[string]*entry{}
		}
		known = &entry{
			agents: map[string]bool{}, open: sync.OnceValues(func() (*host.Proposal, error) { return s.open(ctx, job) }),
		}
		s.byJob[job.JID] = known
	}
	known.agents[agent], known.usedAt = true, time.Now()
	return known
}

func (s *Service) open(ctx context.Context, job store.Job) (*host.Proposal, error) {
	ctx, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	change := host.Change{
		Ref: job.Kwargs.GetString("ref"), SaltEnv: job.Kwargs.GetString("saltenv"),
		PillarEnv: job.Kwargs.GetString("pillarenv"),
	}
	if id := job.Kwargs.GetString("upload"); id != "" {
		folder, err := s.Transfers.Unpack(transfer.Owner{Eauth: job.Eauth, User: job.User}, id)
		if err != nil {
			return nil, &wire.Failure{Code: wire.CodeRefused, Message: err.Error()}
		}
		change.States, change.Pillar = rootsIn(folder, wire.ProposedStates), rootsIn(folder, wire.ProposedPillar)
	}
	proposal, err := s.Compiler.Propose(ctx, change)
	if err != nil {
		return nil, &wire.Failure{Code: wire.CodeInvalid, Message: err.Error()}
	}
	return proposal, nil
}

// rootsIn passes over links, which could make any folder of the server a root.
func rootsIn(upload, kind string) (folders []string) {
	parent := filepath.Join(upload, kind)
	if info, err := os.Lstat(parent); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(parent) // With no folders, the proposal is refused.
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders
}
