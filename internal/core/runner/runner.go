// Package runner holds Salt's runners and wheel functions, which are tasks of a server's built-in agent.
package runner

import (
	"context"

	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/drift"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/join"
	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/core/notify"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/core/reactor"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Parts are what runners work with.
type Parts struct {
	Store       *store.Store
	Roster      *roster.Roster
	Dispatcher  *dispatch.Dispatcher
	Fleet       *fleet.Fleet
	Certificate *fleet.Certificate
	// Host is the server's own, with execution functions.
	Host    *module.Host
	Pillars *host.PillarCompiler
	Python  *python.Bridge
	// These declare runners of their own.
	Runs      *orchestrate.Orchestrator
	Reactor   *reactor.Reactor
	Autoscale *autoscale.Service
	Joining   *join.Tokens
	Refusals  *monitor.Refusals
	Notify    *notify.Service
	Drift     *drift.Service
}

// Service runs the tasks of a server's built-in agent.
type Service struct {
	Parts
	resolvers map[string]module.Resolver
}

// New returns the runners and wheel functions, with users' own runners among them.
func New(p Parts) *Service {
	s := &Service{Parts: p}
	s.resolvers = map[string]module.Resolver{
		wire.KindModule: p.Host.Functions, wire.KindRunner: p.Python.Runners(s.runners()), wire.KindWheel: s.wheel(),
	}
	return s
}

// Resolver implements module.Resolvers.
func (s *Service) Resolver(kind string) module.Resolver { return s.resolvers[kind] }

// Execute runs a task of the built-in agent.
func (s *Service) Execute(ctx context.Context, task wire.Task) wire.Result {
	return module.Execute(s.newCall(ctx, task.Kind, module.Job{
		JID: task.JID, Function: task.Function, Args: value.Listify(task.Args), Kwargs: task.Kwargs,
		User: task.User, Target: task.Target.V, TargetType: task.TargetType, RunJID: task.RunJID,
	}))
}

// newCall gives a function a host whose functions are of its own kind, as a runner's __salt__ holds runners.
func (s *Service) newCall(ctx context.Context, kind string, job module.Job) *module.Call {
	host := *s.Host
	host.Functions = s.resolvers[kind]
	return module.NewCall(ctx, &host, job)
}

// Invoke calls a function of another kind within the same job. Its retcode becomes the caller's.
func (s *Service) Invoke(from *module.Call, kind, name string, args []any, kwargs *value.Dict) (any, error) {
	call := s.newCall(from.Context, kind, from.Job)
	result, err := call.Invoke(name, args, kwargs)
	if call.Retcode() != 0 {
		from.SetRetcode(call.Retcode())
	}
	return result, err
}

func doc(name, summary, example string) decl.Doc {
	return decl.Doc{Name: name, Summary: summary, Example: example}
}

// onBehalf fills in who asks for a job that a runner starts.
func onBehalf(call *module.Call, request dispatch.Request) dispatch.Request {
	request.Caller, request.ParentJID = dispatch.Trusted(call.Job.User), call.Job.JID
	return request
}
