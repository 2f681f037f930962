package orchestrate

import (
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// What a run does on the server's host is a task of the built-in agent, so that it is claimed and journalled, and a
// crash never repeats it.
const (
	functionOnHost     = "state.orchestrate_step"
	keyFilledArguments = "filled_arguments"
)

// ordinaryStep is any state but the salt.* ones.
type ordinaryStep struct{}

func (ordinaryStep) start(a *advance, index int) (*state.Result, error) {
	return nil, a.startOnHost(index, stageWork, nil)
}

func (ordinaryStep) resume(a *advance, index int) (*state.Result, error) {
	return a.resultFromHost(index)
}

type onHostArgs struct {
	ID     string      `arg:"id" help:"The step's id."`
	Step   int         `arg:"step,required" help:"The step's place in the plan."`
	Stage  string      `arg:"stage,required" help:"gate, work or check."`
	React  bool        `arg:"react" help:"A watched step changed."`
	Result *value.Dict `arg:"result" help:"The result to check."`
}

func (a *advance) startOnHost(index int, next stage, result *state.Result) error {
	starting, chunk := a.edit(index), a.Steps[index].Chunk
	starting.attempt = attempt{
		Stage: next, Work: starting.Work, Missing: starting.Missing, PillarsFailed: starting.PillarsFailed,
		Arguments: starting.Arguments,
	}
	arguments := value.DictOf("id", chunk.ID, "step", index, "stage", string(next), "react", starting.React)
	if result != nil {
		arguments.Set("result", result.Dict(without(chunk, "no_log"), index))
	}
	_, err := a.dispatch(index, dispatch.Request{
		Kind: wire.KindRunner, Function: functionOnHost, Kwargs: arguments, TTL: serverTaskTTL,
	})
	return err
}

func (a *advance) resultFromHost(index int) (*state.Result, error) {
	tasks, err := a.tasksOf(index, keepWhole, a.steps[index].Latest[0])
	if err != nil {
		return nil, err
	}
	if tasks[0].Status != store.TaskReturned {
		return failure("%s", dispatch.WhyNoReturn(tasks[0])), nil
	}
	byTag, _ := tasks[0].Return.(*value.Dict)
	if byTag.Has(keyFilledArguments) {
		return &state.Result{Verdict: state.Succeeded, Extra: byTag}, nil
	}
	if byTag.Len() != 1 {
		return nil, errors.New(value.Str(tasks[0].Return))
	}
	return parseResult(byTag.Values()[0])
}

// parseResult drops the keys that the run itself gives a result.
func parseResult(returned any) (*state.Result, error) {
	result, err := state.ParseResult(returned)
	for _, key := range []string{"__sls__", "__id__", "__run_num__", "start_time", "duration"} {
		result.Extra.Delete(key)
	}
	return &result, err
}

// runOnHost is the task. It runs one state of the stored plan; retries and requisites are the run's affair.
func (o *Orchestrator) runOnHost(from *module.Call, args onHostArgs) (any, error) {
	var script *script
	err := o.throughOutage(from, func() (err error) {
		script, err = o.scriptOf(from.Context, o.Store.Queries, from.Job.RunJID)
		return err
	})
	if errors.Is(err, store.ErrNotFound) || err == nil && (args.Step < 0 || args.Step >= len(script.Steps)) {
		return nil, fmt.Errorf("only an orchestration can call %s, for a step of its own", functionOnHost)
	} else if err != nil {
		return nil, err
	}
	planned := script.Steps[args.Step]
	executor := state.Executor{Call: o.callFor(from, script, planned), History: historyOf(script.Steps, nil)}
	executor.Functions = state.ResolverFor(executor.Call, o.States)
	chunk := without(planned.Chunk, "retry")
	switch stage(args.Stage) {
	case stageGate:
		chunk, executor.Functions = without(chunk, "check_cmd"), standIn(chunk, passArguments)
	case stageCheck:
		chunk, executor.Functions = without(chunk, "onlyif", "unless", "creates"), standIn(chunk, o.recheck(args.Result))
	}
	var result state.Result
	switch {
	case planned.Role == plan.Listener:
		result = executor.Notify(chunk)
	case args.React:
		result = executor.Execute(chunk, state.React)
	default:
		result = executor.Execute(chunk, state.Proceed)
	}
	if result.Verdict == state.Failed {
		from.SetRetcode(1)
	}
	if result.Extra.Has(keyFilledArguments) {
		// The step will work from these, so they must not be masked as part of a state's result.
		return value.DictOf(keyFilledArguments, result.Extra.Get(keyFilledArguments)), nil
	}
	return value.DictOf(chunk.Tag(), result.Dict(chunk, args.Step)), nil
}

func (o *Orchestrator) callFor(from *module.Call, script *script, planned plan.Step) *module.Call {
	call := module.NewCall(from.Context, o.Host, from.Job).WithPillar(script.Pillar.DeepCopy())
	call.Opts().Update(value.DictOf("test", script.Test || planned.Role == plan.Prediction, "saltenv", script.SaltEnv))
	if script.PillarEnv != "" {
		call.Opts().Set("pillarenv", script.PillarEnv)
	}
	return call
}

func without(chunk *sls.Chunk, keys ...string) *sls.Chunk {
	bare := *chunk
	bare.Low = chunk.Low.DeepCopy()
	for _, key := range keys {
		bare.Low.Delete(key)
	}
	return &bare
}

// standIn lets the state engine do all that it does around a state, with planner in the place of a salt.* function.
func standIn(chunk *sls.Chunk, planner state.Planner) state.Resolver {
	known := kinds()[chunk.Function()]
	return state.NewRegistry([]*state.Function{{Doc: known.Doc, Signature: known.signature, Plan: planner}})
}

// passArguments is reached only if the conditions allow, and gets the arguments with their slots filled.
func passArguments(_ *state.Step, arguments *value.Dict) (state.Plan, error) {
	return state.Plan{
		Result: &state.Result{Verdict: state.Succeeded, Extra: value.DictOf(keyFilledArguments, arguments)},
	}, nil
}

// recheck hands back the result of a step's work, after its fail_function has judged each agent's return.
func (o *Orchestrator) recheck(worked *value.Dict) state.Planner {
	return func(step *state.Step, arguments *value.Dict) (state.Plan, error) {
		result, err := parseResult(worked)
		if judge := arguments.GetString("fail_function"); err == nil && judge != "" {
			err = o.applyFailFunction(step, judge, arguments.Get("fail_minions"), result)
		}
		return state.Plan{Result: result}, err
	}
}
