package orchestrate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/states"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// isRun tells whether a job of this function is an orchestration.
func isRun(kind, function string) bool {
	return kind == wire.KindRunner &&
		slices.Contains([]string{
			"state.orchestrate", "state.orch", "state.sls", "state.orchestrate_single", "state.orchestrate_high",
		}, function)
}

type renderOptions struct {
	Pillar           any    `arg:"pillar" help:"Pillar data for this run."`
	PillarEnv        string `arg:"pillarenv" help:"The environment of the pillar tree."`
	PillarEncryption string `arg:"pillar_enc" help:"How values in pillar are encrypted: gpg."`

	_ struct{} `ignored:"orchestration_jid,queue"`
}

type orchestrateArgs struct {
	Mods    any    `arg:"mods,required" help:"The SLS files: a list, or names with commas between."`
	SaltEnv string `arg:"saltenv" default:"base" help:"The environment of the state tree."`
	Test    *bool  `arg:"test" help:"Only report what would change, in every step and nested run."`
	Exclude any    `arg:"exclude" help:"SLS files or ids to leave out."`
	renderOptions
	runOptions
}

type singleArgs struct {
	Function  string      `arg:"fun,required" help:"The state function."`
	Name      any         `arg:"name,required" help:"The state's name."`
	Test      *bool       `arg:"test" help:"Only report what would change."`
	Pillar    *value.Dict `arg:"pillar,keyword" help:"Pillar data, for the step or for its agents."`
	Arguments *value.Dict `arg:"kwargs,extra" help:"The state's other arguments."`

	_ struct{} `ignored:"queue"`
}

type highArgs struct {
	Data *value.Dict `arg:"data,required" help:"The steps, as an SLS file would give them."`
	Test *bool       `arg:"test" help:"Only report what would change."`
	// Unlike an ignored argument, this refuses a pillar that is given in its place.
	Queue string `arg:"queue" help:"Has no effect: runs do not wait for each other."`
	renderOptions
	runOptions
}

type showArgs struct {
	Mods    any    `arg:"mods,required" help:"The SLS files."`
	SaltEnv string `arg:"saltenv" default:"base" help:"The environment of the state tree."`
	Test    any    `arg:"test" help:"What templates see as opts['test']."`
	renderOptions
}

// Runners returns the runners that start and steer orchestrations.
func (o *Orchestrator) Runners() []*module.Function {
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: name, Summary: summary, Example: example}
	}
	const decision = "{jid: '20260102030405060708', step: go_live}"
	return append(o.pauseRunners(),
		o.asJob(module.Declare(doc("state.orchestrate", "Run an orchestration.", "{mods: orch.deploy, lanes: 10%}"),
			o.orchestrate)).
			Alias("state.orch", "state.sls").
			Order("mods,saltenv,test,exclude,pillar,pillarenv,pillar_enc,orchestration_jid"),
		o.asJob(
			module.Declare(doc("state.orchestrate_single", "Run one step.", "{fun: salt.wheel, name: key.list_all}"),
				o.single)).
			Order("fun,name,test,queue,pillar"),
		o.asJob(
			module.Declare(doc("state.orchestrate_high", "Run steps that are given as data.",
				"{data: {ok: {test: [nop]}}}"), o.high)),
		module.Declare(doc("state.orchestrate_show_sls", "Show an orchestration as it renders, and run nothing.",
			"mods: orch.deploy"), o.show).
			Alias("state.orch_show_sls").Order("mods,saltenv,test,queue,pillar,pillarenv,pillar_enc"),
		module.Declare(doc("state.graph", "Draw an orchestration's steps in DOT, and run nothing.", "{mods: orch.deploy}"),
			func(call *module.Call, args showArgs) (any, error) { return o.inspect(call, "state.graph", args) }),
		module.Declare(doc(functionOnHost,
			"Run one part of a step on the server's host. Only an orchestration calls it.", "{step: 0, stage: work}"),
			o.runOnHost).ShownAs("highstate"),
		module.Declare(doc("jobs.approve", "Let a run go on past a salt.approval step, or a rollout to its next wave.",
			decision), o.decide(true)),
		module.Declare(doc("jobs.reject", "Fail a step that waits for an approval, which ends its run.", decision),
			o.decide(false)),
		module.Declare(doc("jobs.rollback", "Stop a salt.rollout that is under way, and roll back the agents it reached.",
			"{jid: '20260102030405060708', step: release}"), o.rollBack),
		module.Declare(doc("jobs.retry",
			"Repeat all of a job on the agents where it failed, or what is left of a run, and give the new job's id.",
			"jid: '20260102030405060708'"), o.retry),
	)
}

// asJob makes a run a job of its own when a template or another runner calls for one, since a run takes over its job.
func (o *Orchestrator) asJob(function *module.Function) *module.Function {
	begin := function.Run
	function.Run = func(call *module.Call, args []any, kwargs *value.Dict) (any, error) {
		// A call from inside the run's own template has that job too, but is not its task.
		if isRun(wire.KindRunner, call.Job.Function) && call.Context.Value(beginning{}) == nil {
			return begin(call.WithContext(context.WithValue(call.Context, beginning{}, true)), args, kwargs)
		}
		outcome, err := o.Dispatcher.Run(call.Context, dispatch.Request{
			Kind: wire.KindRunner, Function: function.Name, Args: args, Kwargs: kwargs,
			Caller: dispatch.Trusted(call.Job.User), ParentJID: call.Job.JID,
		})
		if err != nil {
			return nil, err
		}
		task := outcome.Tasks[0]
		if task.Status != store.TaskReturned {
			return nil, errors.New(dispatch.WhyNoReturn(task))
		}
		call.SetRetcode(task.Retcode)
		return task.Return, nil
	}
	return function.ShownAs("highstate")
}

type beginning struct{}

func (r renderOptions) source(test *bool) states.Source {
	return states.Source{Test: test, Pillar: r.Pillar, PillarEnv: r.PillarEnv, PillarEncryption: r.PillarEncryption}
}

func (o *Orchestrator) orchestrate(call *module.Call, args orchestrateArgs) (any, error) {
	source := args.source(args.Test)
	source.Mods, source.SaltEnv, source.Exclude = args.Mods, args.SaltEnv, args.Exclude
	return o.begin(call, source, args.runOptions, false)
}

func (o *Orchestrator) high(call *module.Call, args highArgs) (any, error) {
	source := args.source(args.Test)
	source.High = args.Data
	return o.begin(call, source, args.runOptions, true)
}

func (o *Orchestrator) single(call *module.Call, args singleArgs) (any, error) {
	subject, function, _ := strings.Cut(args.Function, ".")
	declaration := value.NewList(function)
	source := states.Source{Test: args.Test, High: value.DictOf(args.Name, value.DictOf(subject, declaration))}
	if args.Pillar != nil && (args.Function == "salt.state" || args.Function == "salt.rollout") {
		args.Arguments.Set("pillar", args.Pillar)
	} else if args.Pillar != nil {
		source.Pillar = args.Pillar
	}
	for key, item := range args.Arguments.All() {
		declaration.Append(value.DictOf(key, item))
	}
	return o.begin(call, source, runOptions{}, true)
}

func (o *Orchestrator) show(from *module.Call, args showArgs) (any, error) {
	shown, err := o.inspect(from, "state.show_sls", args)
	return value.DictOf(o.Host.ID, shown), err
}

// inspect has an execution function render an orchestration on the server's host.
func (o *Orchestrator) inspect(from *module.Call, function string, args showArgs) (any, error) {
	call := module.NewCall(from.Context, o.Host, from.Job)
	shown, err := call.Invoke(function, []any{args.Mods}, value.DictOf(
		"saltenv", args.SaltEnv, "test", args.Test, "pillar", args.Pillar, "pillarenv", args.PillarEnv,
		"pillar_enc", args.PillarEncryption))
	from.SetRetcode(call.Retcode())
	return shown, err
}
