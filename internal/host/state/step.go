package state

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Step is one state in a run, as its function sees it.
type Step struct {
	*module.Call
	// ID, SLS and Env say where the state was declared. A saltenv argument replaces Env.
	ID, SLS, Env string
	// Low is the whole declaration, requisites and global arguments included.
	Low *value.Dict
	// Chunk is the compiled state. Its requisites are indexes into Chunks.
	Chunk *sls.Chunk

	functions Resolver
	history   History
	warnings  []string
	// content is the hash of all that Want was given, which the states inside this one add to.
	content *[]byte
	// sources are those that WantSource has been given.
	sources []string
}

// History is what a state can see of the run around it.
type History interface {
	// Chunks lists all the run's states.
	Chunks() []*sls.Chunk
	// ResultOf returns a state's result, if it has finished.
	ResultOf(chunk *sls.Chunk) (Result, bool)
}

// Warn adds a warning to the state's result.
func (s *Step) Warn(warning string) {
	s.warnings = append(s.warnings, warning)
}

// DryRun tells whether this is test mode. Only a planner that sets Plan.Result needs to know.
func (s *Step) DryRun() bool {
	return isDryRun(s.Call)
}

func isDryRun(call *module.Call) bool {
	return value.Truth(call.Opts().Get("test"))
}

// Chunks lists all the run's states.
func (s *Step) Chunks() []*sls.Chunk {
	if s.history == nil {
		return nil
	}
	return s.history.Chunks()
}

// ResultOf returns another state's result, if it has finished.
func (s *Step) ResultOf(chunk *sls.Chunk) (Result, bool) {
	if s.history == nil {
		return Result{}, false
	}
	return s.history.ResultOf(chunk)
}

// Requisites returns the states that this one names under any of kinds, the _in forms included.
func (s *Step) Requisites(kinds ...sls.Kind) []*sls.Chunk {
	chunks := s.Chunks()
	if len(chunks) == 0 {
		return nil
	}
	var named []*sls.Chunk
	for _, kind := range kinds {
		for _, index := range s.Chunk.Requisites[kind] {
			named = append(named, chunks[index])
		}
	}
	return named
}

// Plan plans another state function as part of this state, which gets its warnings.
func (s *Step) Plan(function string, kwargs *value.Dict) (Plan, error) {
	other, err := s.functions.Resolve(s.Call, function)
	if err != nil {
		return Plan{}, err
	}
	return other.Plan(s, kwargs)
}

// Functions finds the state functions of the run.
func (s *Step) Functions() Resolver {
	return s.functions
}

// Perform plans and carries out another state function. It passes over the engine's own arguments among kwargs, which
// custom states hand on with the rest.
func (s *Step) Perform(function *Function, kwargs *value.Dict) Result {
	inner := *s
	inner.warnings = nil
	plan, err := function.Plan(&inner, argumentsOf(kwargs, function))
	if err != nil {
		return failure("%v", err)
	}
	result := inner.CarryOut(plan)
	result.Warnings = append(result.Warnings, inner.warnings...)
	return result
}

// CarryOut turns a plan into a result: it applies the plan, unless this is a dry run.
func (s *Step) CarryOut(plan Plan) Result {
	result, _ := s.carryOut(plan)
	return result
}

func (s *Step) carryOut(plan Plan) (Result, error) {
	result, err := s.resultOf(plan)
	result.blind = plan.Blind
	if plan.Slight && result.Changed() {
		result.Extra = result.Extra.Clone()
		result.Extra.Set(skipRequisites, true)
	}
	return result, err
}

func (s *Step) resultOf(plan Plan) (Result, error) {
	switch {
	case plan.Result != nil:
		return *plan.Result, nil
	case plan.Apply == nil:
		return Result{Verdict: Succeeded, Comment: plan.Comment}, nil
	case s.DryRun():
		return Result{Verdict: Pending, Comment: plan.Comment, Changes: plan.Changes}, nil
	}
	outcome, err := plan.Apply()
	result := Result{Verdict: Succeeded, Comment: outcome.Comment, Changes: outcome.Changes, Extra: outcome.Extra}
	if err != nil {
		result.Verdict, result.Comment = Failed, err.Error()
	}
	return result, err
}
