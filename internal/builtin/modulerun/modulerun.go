// Package modulerun has the states that call execution functions: module.run and module.wait.
package modulerun

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// States returns the module.* states.
func States() []*state.Function {
	const example = "{name: greet, test.echo: [{text: hello}]}"
	return []*state.Function{
		state.DeclareWatching(decl.Doc{Name: "module.run", Summary: "Call execution functions. A state function that " +
			"fails or does not compile fails this state too.", Example: example},
			planRun, planRun),
		state.DeclareWatching(decl.Doc{
			Name: "module.wait", Summary: "Call execution functions when a watched state changes.", Example: example,
		}, planWait, planRun).Alias("module.watch"),
	}
}

type arguments struct {
	Name  string      `arg:"name,required" help:"In the old style, the function to call."`
	Calls *value.Dict `arg:"kwargs,extra" help:"Functions, each with a list of its arguments; or, in the old style, the one function's arguments, with m_name for its name."`
	// Returner is called at once, as in Salt, and so its failure is the state's.
	Returner string `arg:"returner" help:"A returner that gets each function's return."`
}

func planWait(*state.Step, arguments) (state.Plan, error) { return state.Plan{}, nil }

func planRun(step *state.Step, args arguments) (state.Plan, error) {
	var keys []string
	for _, key := range args.Calls.Keys() {
		if name := value.Str(key); strings.HasPrefix(name, "__") {
			args.Calls.Delete(key)
		} else {
			keys = append(keys, name)
		}
	}
	var returner *module.Function
	if args.Returner != "" {
		if step.Host.Custom == nil {
			return state.Plan{}, errors.New("this host runs no returners")
		}
		var err error
		if returner, err = step.Host.Custom.Find(step.Call, "returners", args.Returner+".returner", false); err != nil {
			return state.Plan{}, err
		}
	}
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return !strings.Contains(key, ".") }) {
		return planOldStyle(step, args.Name, args.Calls, returner)
	}
	return planNewStyle(step, args.Calls, returner)
}

// invocation is one function with its arguments.
type invocation struct {
	label    string
	function *module.Function
	args     []any
	kwargs   *value.Dict
	// returner may be nil.
	returner *module.Function
}

func resolve(step *state.Step, name string) (*module.Function, error) {
	// A suffix such as :2 lets one state call a function twice.
	bare, _, _ := strings.Cut(name, ":")
	return step.Host.Functions.Resolve(step.Call, bare)
}

func (i invocation) run(step *state.Step, succeeded func(returned any) bool) (returned any, ok bool, err error) {
	call := step.WithOwnRetcode()
	if returned, err = call.Run(i.function, i.args, i.kwargs); err != nil {
		return nil, false, err
	}
	if i.returner != nil {
		// Salt gives it as ret, though most returners read return.
		shown := step.Host.Secrets.Value(returned)
		ret := value.DictOf("id", step.Host.ID, "jid", step.Job.JID, "fun", i.label, "ret", shown, "return", shown)
		if _, err := step.WithOwnRetcode().Run(i.returner, []any{ret}, nil); err != nil {
			return nil, false, fmt.Errorf("it has run, but its returner failed: %w", err)
		}
	}
	if i.function.AppliesStates {
		// An SLS that renders to nothing has a retcode, and is no failure of the run around it.
		return returned, call.Retcode() == 0 || !value.Truth(returned), nil
	}
	if ok = succeeded(returned); ok && (call.Retcode() != 0 || !succeededDeeply(returned)) {
		step.Warn(fmt.Sprintf("%s reported a failure, which this state does not count as one, as in Salt", i.label))
	}
	return returned, ok, nil
}

// succeededPlainly is how Salt judges a function in the new style.
func succeededPlainly(returned any) bool {
	dict, _ := returned.(*value.Dict)
	code, hasCode := dict.Lookup("retcode")
	return returned != false && (!hasCode || value.Equal(code, 0))
}

// succeededDeeply is how Salt judges a function in the old style: it also looks for a result of False.
func succeededDeeply(returned any) bool {
	dict, _ := returned.(*value.Dict)
	return succeededPlainly(returned) && (dict.Get("result") == true || !holdsFailure(dict, value.MaxDepth))
}

func holdsFailure(dict *value.Dict, depth int) bool {
	return dict.Get("result") == false || depth > 0 && slices.ContainsFunc(dict.Values(), func(item any) bool {
		nested, ok := item.(*value.Dict)
		return ok && holdsFailure(nested, depth-1)
	})
}

func planNewStyle(step *state.Step, calls *value.Dict, returner *module.Function) (state.Plan, error) {
	var invocations []invocation
	var labels []string
	for key, given := range calls.All() {
		function, err := resolve(step, value.Str(key))
		if err != nil {
			//nolint:staticcheck // Salt's wording.
			return state.Plan{}, fmt.Errorf("Unavailable function: %s. %w", value.Str(key), err)
		}
		next := invocation{label: value.Str(key), function: function, kwargs: value.NewDict(), returner: returner}
		for _, item := range value.Listify(given) {
			// An event's mapping that stands where the author put one argument is that argument, and not keywords.
			if keywords, ok := item.(*value.Dict); ok && !value.HasMarks(value.Tuple(keywords.Keys())) {
				next.kwargs.Update(keywords)
			} else {
				next.args = append(next.args, item)
			}
		}
		invocations, labels = append(invocations, next), append(labels, next.label)
	}
	return state.Plan{
		Comment: fmt.Sprintf("Function %s to be executed.", strings.Join(labels, ", ")),
		Apply: func() (state.Outcome, error) {
			outcome, err := runAll(step, invocations)
			outcome.Extra = value.DictOf("name", labels)
			return outcome, err
		},
	}, nil
}

func runAll(step *state.Step, invocations []invocation) (state.Outcome, error) {
	outcome := state.Outcome{Changes: value.NewDict()}
	var failures, successes []string
	for _, next := range invocations {
		returned, ok, err := next.run(step, succeededPlainly)
		summary := value.Str(returned)
		if dict, isDict := returned.(*value.Dict); isDict && dict.Has("comment") {
			summary = value.Str(dict.Get("comment"))
		} else if isDict && ok {
			summary = "Success"
		} else if isDict && next.function.AppliesStates {
			summary = "a state failed"
			outcome.Changes.Set(next.label, returned)
		}
		if err != nil {
			summary = err.Error()
		}
		if ok {
			outcome.Changes.Set(next.label, returned)
			successes = append(successes, next.label+": "+summary)
		} else {
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", next.label, summary))
		}
	}
	outcome.Comment = strings.Join(append(failures, successes...), ", ")
	if len(failures) > 0 {
		return outcome, errors.New(outcome.Comment)
	}
	return outcome, nil
}

func planOldStyle(step *state.Step, name string, given *value.Dict, returner *module.Function) (state.Plan, error) {
	function, err := resolve(step, name)
	if err != nil {
		//nolint:staticcheck // Salt's wording.
		return state.Plan{}, fmt.Errorf("Module function %s is not available: %w", name, err)
	}
	next := bindOldStyle(step, function, given)
	next.returner = returner
	return state.Plan{
		Comment: fmt.Sprintf("Module function %s is set to execute", name),
		Apply: func() (state.Outcome, error) {
			returned, ok, err := next.run(step, succeededDeeply)
			if err != nil {
				//nolint:staticcheck // Salt's wording.
				return state.Outcome{}, fmt.Errorf("Module function %s threw an exception. Exception: %w", name, err)
			}
			outcome := state.Outcome{
				Comment: fmt.Sprintf("Module function %s executed", name), Changes: value.DictOf("ret", returned),
			}
			if !ok {
				err = errors.New(outcome.Comment)
			}
			return outcome, err
		},
	}, nil
}

func bindOldStyle(step *state.Step, function *module.Function, given *value.Dict) invocation {
	bound := invocation{label: function.Name, function: function, kwargs: value.NewDict()}
	var signature *decl.Signature
	restName := "args"
	if function.Signature != nil {
		if signature = function.Signature(); signature.Rest != nil {
			restName = signature.Rest.Name
		}
	}
	var rest []any
	for key, item := range given.All() {
		name := value.Str(key)
		if slices.Contains([]string{"m_name", "m_names", "m_fun", "m_state", "m_saltenv"}, name) {
			name = strings.TrimPrefix(name, "m_")
		}
		keywords, isMapping := item.(*value.Dict)
		switch declared := signature != nil && (signature.Has(name) || slices.Contains(signature.Unsupported, name)); {
		case declared:
			bound.kwargs.Set(name, item)
		case name == "kwargs" && isMapping:
			bound.kwargs.Update(keywords)
		case name == restName && (signature == nil || signature.Rest != nil):
			rest = value.Listify(item)
		case signature == nil:
			bound.kwargs.Set(name, item)
		default:
			step.Warn(fmt.Sprintf("%s has no argument '%s', so it is ignored; further keywords go under 'kwargs'",
				function.Name, name))
		}
	}
	if len(rest) > 0 && signature != nil {
		// The parameters that come before *args have to be given by position too.
		for _, name := range signature.Positional {
			item, _ := bound.kwargs.Delete(name)
			bound.args = append(bound.args, item)
		}
	}
	bound.args = append(bound.args, rest...)
	return bound
}
