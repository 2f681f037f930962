package runner

import (
	"errors"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

type askArgs struct {
	Target     any         `arg:"tgt,required" help:"The agents to run it on."`
	Function   string      `arg:"fun,required" help:"The execution function."`
	Args       any         `arg:"arg" help:"Its arguments."`
	Timeout    any         `arg:"timeout" help:"Seconds that an agent has to take the task. The default is the setting timeout."`
	TargetType string      `arg:"tgt_type" alias:"expr_form" default:"glob" help:"The kind of target."`
	Returner   string      `arg:"ret" help:"The returners that get the results too."`
	Kwargs     *value.Dict `arg:"kwarg" help:"Its keyword arguments."`
	SSH        bool        `arg:"ssh" help:"Must be false: there is no salt-ssh."`
	Batch      any         `arg:"batch,keyword" help:"A number or a percentage of the agents to run it on at once."`
	BatchWait  any         `arg:"batch_wait,keyword" help:"Seconds before a place in the batch is used again."`
	FailHard   bool        `arg:"failhard,keyword" help:"Start no more of the batch after a failure."`
	Subset     any         `arg:"subset,keyword" help:"Run it on this many of the agents, picked at random."`
	Delimiter  string      `arg:"delimiter,keyword" help:"What separates the keys in a grain or pillar target."`
	Metadata   any         `arg:"metadata,keyword" help:"Data to store with the job."`
	Expect     bool        `arg:"expect_minions,keyword" help:"Show an agent that did not return as {failed: True}."`

	_ struct{} `unknown:"warn" ignored:"full_return,gather_job_timeout,show_jid,verbose" unsupported:"raw,jid"`
}

func askFunctions(s Invoker) []*module.Function {
	const example = "{tgt: web*, fun: grains.get, arg: [role]}"
	return []*module.Function{
		module.Declare(doc("saltutil.cmd",
			"Run a function on agents, and give each one's result under ret. It works on the server only.", example),
			func(c *module.Call, a askArgs) (any, error) { return a.ask(s, c) }),
		module.Declare(doc("saltutil.cmd_iter", "Like saltutil.cmd, as a list with a mapping for each agent.", example),
			func(c *module.Call, a askArgs) (any, error) {
				answers, err := a.ask(s, c)
				each := value.NewList()
				for agent, answer := range answers.All() {
					each.Append(value.DictOf(agent, answer))
				}
				return each, err
			}),
	}
}

func (a askArgs) request(call *module.Call) *value.Dict {
	request := value.DictOf("tgt", a.Target, "fun", a.Function, "arg", value.Listify(a.Args),
		"timeout", call.Opts().Get("timeout"))
	for name, given := range value.DictOf("timeout", a.Timeout, "tgt_type", a.TargetType, "ret", a.Returner,
		"kwarg", a.Kwargs, "batch", a.Batch, "batch_wait", a.BatchWait, "failhard", a.FailHard, "subset", a.Subset,
		"delimiter", a.Delimiter, "metadata", a.Metadata).All() {
		if value.Truth(given) {
			request.Set(name, given)
		}
	}
	// From a pillar file it may hold one agent's grains, which are about to reach others.
	return value.ExportSelf(request).(*value.Dict)
}

func (a askArgs) ask(s Invoker, call *module.Call) (*value.Dict, error) {
	if a.SSH {
		return nil, errors.New("there is no salt-ssh: only agents can be asked")
	}
	started, err := s.Publish(call, a.request(call))
	if err != nil {
		return nil, err
	}
	answers, jid := value.NewDict(), started.(*value.Dict).GetString("jid")
	if jid == "" {
		return answers, nil
	}
	collected, err := s.Collect(call, jid)
	if err != nil {
		return nil, err
	}
	for agent, result := range collected.(*value.Dict).All() {
		if answer, returned := result.(*value.Dict); returned {
			answers.Set(agent, answer)
		} else if a.Expect {
			answers.Set(agent, value.DictOf("failed", true))
		} else {
			call.Host.Log.Warn("an agent did not answer saltutil.cmd", "agent", agent, "jid", jid)
		}
	}
	return value.MarkFrom(value.FromMachine, answers).(*value.Dict), nil
}
