package runner

import (
	"errors"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// publication is what salt.client.LocalClient sends.
type publication struct {
	Target     any           `arg:"tgt,required"`
	TargetType string        `arg:"tgt_type"`
	Delimiter  string        `arg:"delimiter"`
	Function   any           `arg:"fun,required"`
	Args       []any         `arg:"arg"`
	Kwargs     *value.Dict   `arg:"kwarg"`
	TTL        time.Duration `arg:"timeout"`
	Batch      string        `arg:"batch"`
	BatchWait  time.Duration `arg:"batch_wait"`
	FailHard   bool          `arg:"failhard"`
	Subset     int           `arg:"subset"`
	Metadata   any           `arg:"metadata"`
	wire.Returners
}

// Publish implements python.Server.
func (s *Service) Publish(call *module.Call, request *value.Dict) (any, error) {
	p, _, err := decl.Bind[publication](nil, request)
	if err != nil {
		return nil, err
	}
	asked := dispatch.Request{
		Target: p.Target, TargetType: p.TargetType,
		Delimiter: p.Delimiter, TTL: p.TTL, Batch: p.Batch, BatchWait: p.BatchWait, FailHard: p.FailHard,
		Subset: p.Subset, Metadata: p.Metadata, Caller: dispatch.Trusted(call.Job.User), ParentJID: call.Job.JID,
		Returners: p.Returners,
	}
	parse := func(words []any) ([]any, *value.Dict) { return yaml.ParseArgs(words) }
	if err := asked.ReadCalls(p.Function, p.Args, p.Kwargs, parse); err != nil {
		return nil, err
	}
	job, err := s.Dispatcher.Start(call.Context, asked)
	if _, unmatched := errors.AsType[*dispatch.NoMatchError](err); unmatched {
		return value.NewDict(), nil
	}
	return value.DictOf("jid", job.JID, "minions", job.Agents), err
}

// Collect implements python.Server. It shows an agent that did not return as False, as Salt's client does.
func (s *Service) Collect(call *module.Call, jid string) (any, error) {
	outcome, err := s.Dispatcher.Wait(call.Context, jid)
	results := value.NewDict()
	for _, task := range outcome.Tasks {
		results.Set(task.Agent, false)
		if task.HasResult {
			result := value.DictOf("ret", task.Return, "retcode", dispatch.Retcode(task), "jid", jid)
			if task.Outputter != "" {
				result.Set("out", task.Outputter)
			}
			results.Set(task.Agent, result)
		}
	}
	return results, err
}
