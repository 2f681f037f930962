package orchestrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

type functionStep struct {
	Name string `arg:"name,required" help:"The execution function."`
	fanned
	Args         any         `arg:"arg" help:"Its arguments, as a list."`
	Kwargs       *value.Dict `arg:"kwarg" help:"Its keyword arguments."`
	FailFunction string      `arg:"fail_function" help:"A function on the server that is given each return, and must give True."`
}

func (f functionStep) start(a *advance, index int) (*state.Result, error) {
	if a.isDryRun(index) {
		return predicted("Function %s would be executed on target %s", f.Name, value.Str(f.Target)), nil
	}
	words := value.Listify(f.Args)
	if line, isText := value.AsText(f.Args); isText {
		words = fields(line)
	}
	args, kwargs := yaml.ParseArgs(words)
	kwargs.Update(f.Kwargs)
	matched, err := f.fanOut(a, index, dispatch.Request{Function: f.Name, Args: args, Kwargs: kwargs})
	if matched || err != nil {
		return nil, err
	}
	return f.resume(a, index)
}

// fields splits a line at the author's spaces. Event text never makes another argument.
func fields(line value.Text) (words []any) {
	start := 0
	for at := 0; at <= len(line.S); at++ {
		marked := slices.ContainsFunc(line.Spans, func(span value.Span) bool { return span.Start <= at && at < span.End })
		if at == len(line.S) || strings.ContainsRune(" \t\n", rune(line.S[at])) && !marked {
			if at > start {
				words = append(words, line.Slice(start, at).Value())
			}
			start = at + 1
		}
	}
	return words
}

func (functionStep) passed(given answer) bool {
	return given.Success && given.Return.V != false
}

func (functionStep) condense(task store.Task, fits bool) (any, bool) { return keepIfItFits(task, fits) }

func (f functionStep) resume(a *advance, index int) (*state.Result, error) {
	answers, err := a.answers(index, f.condense)
	if err != nil {
		return nil, err
	}
	tally, returns := f.tally(answers, f.passed), value.NewDict()
	if len(tally.counted) == 0 {
		return tally.explain(f.nobody("No minions responded")), nil
	}
	if len(answers) == 1 && f.FailFunction == "" {
		if own := ownResult(answers[0].Return.V, len(tally.failed) == 0); own != nil &&
			(own.Verdict != state.Failed || len(tally.failed) > 0) {
			return own, nil
		}
	}
	var ran []string
	for _, each := range tally.counted {
		if own := ownResult(each.Return.V, each.Success); own == nil || own.Changed() || !each.Success ||
			f.FailFunction != "" {
			returns.Set(each.Agent, each.Return.V)
		}
		if each.Silence == "" && !each.Kept {
			ran = append(ran, each.Agent)
		}
	}
	result := &state.Result{Verdict: state.Succeeded, Comment: "Function ran successfully."}
	if tally.shortfall > 0 {
		result = failure("%s", tally.blame("Running function "+f.Name))
	}
	if returns.Len() > 0 {
		result.Changes = value.DictOf("ret", returns)
	}
	if len(ran) > 0 {
		result.Comment += fmt.Sprintf(" Function %s ran on %s.", f.Name, strings.Join(ran, ", "))
	}
	return tally.explain(result), nil
}

// ownResult reads a return that has a state's shape, and gives nil for any other.
func ownResult(returned any, succeeded bool) *state.Result {
	shaped, _ := returned.(*value.Dict)
	if !shaped.Has("result") || !shaped.Has("comment") || shaped.GetDict("changes") == nil {
		return nil
	}
	result := &state.Result{
		Verdict: state.VerdictOf(shaped.Get("result")), Changes: shaped.GetDict("changes"),
		Comment: strings.Join(value.Strings(shaped.Get("comment")), "\n"),
	}
	if !succeeded {
		result.Verdict = state.Failed
	}
	return result
}

func (o *Orchestrator) applyFailFunction(
	step *state.Step, function string, failMinions any, result *state.Result,
) error {
	var tolerated ids
	if err := tolerated.UnmarshalValue(failMinions); err != nil {
		return err
	}
	var refused []string
	for agent, kept := range result.Changes.GetDict("ret").All() {
		returned, err := o.wholeReturn(step.Context, value.Str(agent), kept)
		if err != nil {
			return fmt.Errorf("fail_function: %w", err)
		}
		verdict, err := step.Invoke(function, []any{returned}, nil)
		if err != nil {
			return fmt.Errorf("fail_function: %w", err)
		}
		if !value.Truth(verdict) && !slices.Contains(tolerated, value.Str(agent)) {
			refused = append(refused, value.Str(agent))
		}
	}
	if len(refused) > 0 {
		result.Verdict = state.Failed
		result.Comment = fmt.Sprintf("%s refused the returns of these minions: %s", function, strings.Join(refused, ", "))
	}
	return nil
}
