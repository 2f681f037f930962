package server

import (
	"context"
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// addCustomCode adds users' own runners, and lets custom code reach runners, the wheel and agents.
func (s *server) addCustomCode(context.Context) error {
	bridge, resolvers := s.host.Custom.(*python.Bridge), s.runners.Resolvers
	resolvers[wire.KindRunner] = bridge.Runners(resolvers[wire.KindRunner])
	bridge.Server = &python.Server{
		Resolvers: map[string]module.Resolver{
			wire.KindModule: s.host.Functions, wire.KindRunner: resolvers[wire.KindRunner], wire.KindWheel: resolvers[wire.KindWheel],
		},
		Publish: s.publish, Collect: s.collect,
	}
	s.dispatcher.MayBeReplaced = func(ctx context.Context, kind, function string) bool {
		return bridge.MayReplace(module.NewCall(ctx, s.host, module.Job{}), kind, function)
	}
	return nil
}

// publication is what salt.client.LocalClient sends.
type publication struct {
	Target     any           `arg:"tgt,required"`
	TargetType string        `arg:"tgt_type"`
	Delimiter  string        `arg:"delimiter"`
	Function   string        `arg:"fun,required"`
	Args       []any         `arg:"arg"`
	Kwargs     *value.Dict   `arg:"kwarg"`
	TTL        time.Duration `arg:"timeout"`
	Batch      string        `arg:"batch"`
	BatchWait  time.Duration `arg:"batch_wait"`
	FailHard   bool          `arg:"failhard"`
	Subset     int           `arg:"subset"`
	Metadata   any           `arg:"metadata"`
}

func (s *server) publish(call *module.Call, request *value.Dict) (any, error) {
	p, _, err := decl.Bind[publication](nil, request)
	if err != nil {
		return nil, err
	}
	args, kwargs := yaml.ParseArgs(p.Args)
	kwargs.Update(p.Kwargs)
	job, err := s.dispatcher.Start(call.Context, dispatch.Request{
		Function: p.Function, Args: args, Kwargs: kwargs, Target: p.Target, TargetType: p.TargetType, Delimiter: p.Delimiter,
		TTL: p.TTL, Batch: p.Batch, BatchWait: p.BatchWait, FailHard: p.FailHard, Subset: p.Subset, Metadata: p.Metadata,
		Caller: dispatch.Trusted(call.Job.User), ParentJID: call.Job.JID,
	})
	if _, unmatched := errors.AsType[*dispatch.NoMatchError](err); unmatched {
		return value.NewDict(), nil
	}
	return value.DictOf("jid", job.JID, "minions", job.Agents), err
}

// collect shows an agent that did not return as False, as Salt's client does.
func (s *server) collect(call *module.Call, jid string) (any, error) {
	outcome, err := s.dispatcher.Wait(call.Context, jid)
	results := value.NewDict()
	for _, task := range outcome.Tasks {
		if results.Set(task.Agent, false); task.HasResult {
			results.Set(task.Agent, value.DictOf("ret", task.Return, "retcode", task.Retcode, "jid", jid))
		}
	}
	return results, err
}
