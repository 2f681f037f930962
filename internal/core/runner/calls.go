package runner

import (
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

type cmdArgs struct {
	Function string      `arg:"fun,required" help:"The execution function."`
	Args     []any       `arg:"args,rest" help:"Its arguments."`
	Kwargs   *value.Dict `arg:"kwargs,extra" help:"Its keyword arguments."`

	_ struct{} `ignored:"with_pillar"`
}

type executeArgs struct {
	Target     any           `arg:"tgt,required" help:"The agents to run it on."`
	Function   string        `arg:"fun,required" help:"The execution function."`
	Args       []any         `arg:"arg" help:"Its arguments."`
	Timeout    time.Duration `arg:"timeout" default:"5" help:"Seconds that an agent has to take the task."`
	TargetType string        `arg:"tgt_type" default:"glob" help:"The kind of target."`
	Kwargs     *value.Dict   `arg:"kwarg" help:"Its keyword arguments."`
	wire.Returners

	_ struct{} `unsupported:"jid"`
}

type runnerCallArgs struct {
	Name   string      `arg:"name,required" help:"The runner."`
	Args   []any       `arg:"arg" help:"Its arguments."`
	Kwargs *value.Dict `arg:"kwarg" help:"Its keyword arguments."`
	Full   bool        `arg:"full_return" help:"Give its result under return, beside fun, jid, user and success."`
	Other  *value.Dict `arg:"kwargs,extra" help:"More keyword arguments."`

	_ struct{} `unsupported:"jid" ignored:"saltenv"`
}

type wheelCallArgs struct {
	Name   string      `arg:"name,required" help:"The wheel function."`
	Args   []any       `arg:"args,rest" help:"Its arguments."`
	Kwargs *value.Dict `arg:"kwargs,extra" help:"Its keyword arguments."`
}

type configGetArgs struct {
	Key       string `arg:"key,required" help:"The setting, or a path into one."`
	Default   any    `arg:"default" default:"\"\"" help:"What to return if it is not set."`
	Delimiter string `arg:"delimiter" default:":" help:"What separates the parts of a path."`
}

func (s *Service) callRunners() []*module.Function {
	documenting := func(name, summary, kind string) *module.Function {
		return module.Declare(doc(name, summary, ""), func(c *module.Call, _ module.NoArgs) (any, error) {
			// sys.doc describes the functions of the host that it runs on.
			describe := s.Dispatcher.BuiltIns[wire.KindModule].Lookup("sys.doc")
			return s.newCall(c.Context, kind, c.Job).Run(describe, nil, nil)
		})
	}
	return []*module.Function{
		module.Declare(doc("salt.cmd", "Run an execution function on the server's host.", "fun: test.ping"),
			func(c *module.Call, a cmdArgs) (any, error) {
				return s.Invoke(c, wire.KindModule, a.Function, a.Args, a.Kwargs)
			}),
		module.Declare(doc("salt.execute", "Run an execution function on agents, and show what each returned.",
			"{tgt: web*, fun: test.ping}"),
			func(c *module.Call, a executeArgs) (any, error) {
				args, kwargs := yaml.ParseArgs(a.Args)
				kwargs.Update(a.Kwargs)
				return s.runOnAgents(c, dispatch.Request{
					Function: a.Function, Args: args, Kwargs: kwargs, Target: a.Target,
					TargetType: a.TargetType, TTL: a.Timeout, Returners: a.Returners,
				})
			}).Order("tgt,fun,arg,timeout,tgt_type,ret,jid,kwarg"),
		module.Declare(doc("config.get", "Show one of the server's settings.", "key: file_roots:base"), getSetting),
		documenting("doc.execution", "Describe every execution function.", wire.KindModule),
		documenting("doc.runner", "Describe every runner.", wire.KindRunner),
		documenting("doc.wheel", "Describe every wheel function.", wire.KindWheel),
	}
}

// runOnAgents fails the runner unless the job succeeded everywhere. An agent that did not return shows as False.
func (s *Service) runOnAgents(call *module.Call, request dispatch.Request) (any, error) {
	outcome, err := s.Dispatcher.Run(call.Context, onBehalf(call, request))
	if outcome.Job.Status != store.JobSucceeded {
		call.SetRetcode(1)
	}
	returns := value.NewDict()
	for _, task := range outcome.Tasks {
		returns.Set(task.Agent, false)
	}
	returns.Update(outcome.Returns())
	return returns, err
}

// Invoker is a Service.
type Invoker interface {
	Invoke(from *module.Call, kind, name string, args []any, kwargs *value.Dict) (any, error)
	Publish(call *module.Call, request *value.Dict) (any, error)
	Collect(call *module.Call, jid string) (any, error)
}

// TemplateFunctions are the execution functions that reach the server's own: for pillar, reactors and orchestrations.
func TemplateFunctions(s Invoker) []*module.Function {
	return append(askFunctions(s),
		module.Declare(doc("saltutil.runner", "Call a runner, on the server or on a masterless host.", "name: manage.up"),
			func(c *module.Call, a runnerCallArgs) (any, error) {
				kwargs := a.Kwargs.Clone()
				kwargs.Update(a.Other)
				if a.Full {
					result, err := invokeInFull(s, c, wire.KindRunner, a.Name, a.Args, kwargs)
					return markAgentsText(a.Name, result), err
				}
				result, err := s.Invoke(c, wire.KindRunner, a.Name, a.Args, kwargs)
				return markAgentsText(a.Name, result), err
			}).Order("name,arg,kwarg,full_return,saltenv,jid"),
		module.Declare(doc("saltutil.wheel",
			"Call a wheel function, and give its result under return. It works on the server only.", "name: key.list_all"),
			func(c *module.Call, a wheelCallArgs) (any, error) {
				return invokeInFull(s, c, wire.KindWheel, a.Name, a.Args, a.Kwargs)
			}),
	)
}

// invokeInFull is Invoke with the result in the mapping that Salt calls the full return.
func invokeInFull(s Invoker, from *module.Call, kind, name string, args []any, kwargs *value.Dict) (any, error) {
	call := from.WithOwnRetcode()
	result, err := s.Invoke(call, kind, name, args, kwargs)
	if call.Retcode() != 0 {
		from.SetRetcode(call.Retcode())
	}
	return value.DictOf("fun", kind+"."+name, "jid", from.Job.JID, "user", from.Job.User,
		"return", result, "success", call.Retcode() == 0), err
}

// getSetting refuses a secret, since a template would take the text that hides it for the value.
func getSetting(call *module.Call, args configGetArgs) (any, error) {
	found, ok := value.Traverse(call.Opts(), args.Key, args.Delimiter)
	if !ok {
		return args.Default, nil
	}
	shown, _ := value.Traverse(secret.HideInSettings(call.Opts()), args.Key, args.Delimiter)
	if !value.Equal(shown, found) {
		return nil, fmt.Errorf(
			"'%s' holds a secret, which the job history may not; in a template, call the function config.get", args.Key)
	}
	return found, nil
}
