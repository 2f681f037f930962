// Package runner holds Salt's runners and wheel functions, which are tasks of a server's built-in agent.
package runner

import (
	"context"
	"slices"

	"github.com/brine-sh/brine/internal/builtin/saltutil"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// Server is what runners work with.
type Server struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher
	Fleet      *fleet.Fleet
	Pillars    roster.PillarCompiler
	// Host is the server's own, with execution functions.
	Host *module.Host
	// Resolvers finds the functions of each other kind of task. Fill it before the first task.
	Resolvers map[string]module.Resolver
	// PublicKey gives the server's, as a PEM block.
	PublicKey func() string
}

// Runners returns the runners of this package.
func (s *Server) Runners() []*module.Function {
	return slices.Concat(s.jobsRunners(), s.manageRunners(), s.cacheRunners(), s.treeRunners(), s.eventRunners(), s.callRunners(), testRunners(), saltutil.Runners())
}

// Wheel returns the wheel functions.
func (s *Server) Wheel() []*module.Function {
	return slices.Concat(s.keyListing(), s.keyDecisions(), s.otherWheel())
}

// Execute runs a task of the built-in agent.
func (s *Server) Execute(ctx context.Context, task wire.Task) wire.Result {
	return module.Execute(s.newCall(ctx, task.Kind, module.Job{
		JID: task.JID, Function: task.Function, Args: value.Listify(task.Args), Kwargs: task.Kwargs,
		User: task.User, Target: task.Target.V, TargetType: task.TargetType, RunJID: task.RunJID,
	}))
}

// newCall gives a function a host whose functions are of its own kind, as a runner's __salt__ holds runners.
func (s *Server) newCall(ctx context.Context, kind string, job module.Job) *module.Call {
	host := *s.Host
	if kind != wire.KindModule {
		host.Functions = s.Resolvers[kind]
	}
	return module.NewCall(ctx, &host, job)
}

// invoke calls a function of another kind within the same job. Its retcode becomes the caller's.
func (s *Server) invoke(from *module.Call, kind, name string, args []any, kwargs *value.Dict) (any, error) {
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
