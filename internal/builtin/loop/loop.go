// Package loop holds the states that wait for a function to give some result.
package loop

import (
	"errors"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/sys/retry"
)

type loopArgs struct {
	Name    string        `arg:"name,required" help:"The function to call."`
	Period  time.Duration `arg:"period" default:"1" help:"Seconds between calls."`
	Timeout time.Duration `arg:"timeout" default:"60" help:"Seconds to keep calling."`
}

// States returns the loop states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "loop.until", Summary: "Call a function until its result meets a condition. The condition is a " +
				"Jinja expression, and may not hold event text. It also has is None, is True, is False, len, str, " +
				"int, float, bool, list, any and all. It has no comprehensions and no __salt__.",
			Example: "{name: file.file_exists, m_args: [/run/app.pid], condition: m_ret == True}",
		}, planUntil),
		state.Declare(decl.Doc{
			Name: "loop.until_no_eval", Summary: "Call a function until it gives the expected result.",
			Example: "{name: file.file_exists, args: [/run/app.pid], expected: true}",
		}, planUntilNoEval),
	}
}

// repeat returns how many calls it made, and whether the last one's result was accepted.
func (a loopArgs) repeat(
	step *state.Step, args []any, kwargs *value.Dict, accept predicate,
) (calls int, met bool, err error) {
	met, err = retry.Until(step.Context, a.Timeout, a.Period, func() (bool, error) {
		calls++
		result, err := step.WithOwnRetcode().Invoke(a.Name, args, kwargs.Clone())
		if err != nil {
			return false, fmt.Errorf("%s failed: %w", a.Name, err)
		}
		return accept(result)
	})
	return calls, met, err
}

func planUntil(step *state.Step, args struct {
	loopArgs
	Condition value.Text  `arg:"condition,required" help:"An expression on m_ret, the function's result."`
	Args      []any       `arg:"m_args" help:"The function's arguments."`
	Kwargs    *value.Dict `arg:"m_kwargs" help:"Its keyword arguments."`
}) (state.Plan, error) {
	accept, badCondition := condition(step.Context, args.Condition)
	_, err := step.Host.Functions.Resolve(step.Call, args.Name)
	return state.Will("The execution module "+args.Name+" will be run", "Condition "+args.Condition.S+" was met",
		nil, func() error {
			_, met, err := args.repeat(step, args.Args, args.Kwargs, accept)
			if err == nil && !met {
				err = errors.New("timed out while waiting for condition " + args.Condition.S)
			}
			return err
		}), errors.Join(badCondition, err)
}

func planUntilNoEval(step *state.Step, args struct {
	loopArgs
	Expected any           `arg:"expected,required,nullable" help:"What to compare the result with."`
	Operator string        `arg:"compare_operator" default:"eq" help:"eq, ne, lt, le, gt, ge, contains, is_, is_not, data.subdict_match, or a function of the result and expected."`
	InitWait time.Duration `arg:"init_wait" help:"Seconds to wait before the first call."`
	Args     []any         `arg:"args" help:"The function's arguments."`
	Kwargs   *value.Dict   `arg:"kwargs" help:"Its keyword arguments."`
}) (state.Plan, error) {
	accept, badOperator := comparison(step.Call, args.Operator, args.Expected)
	_, err := step.Host.Functions.Resolve(step.Call, args.Name)
	comment := fmt.Sprintf(`Would have waited for "%s" to produce "%s".`, args.Name, value.Str(args.Expected))
	return state.Plan{Comment: comment, Apply: func() (state.Outcome, error) {
		if err := retry.Pause(step.Context, args.InitWait); err != nil {
			return state.Outcome{}, err
		}
		calls, met, err := args.repeat(step, args.Args, args.Kwargs, accept)
		if err == nil && !met {
			err = fmt.Errorf("call did not produce the expected result after %d attempts", calls)
		}
		if err != nil {
			return state.Outcome{}, err
		}
		return state.Outcome{Comment: fmt.Sprintf("Call provided the expected results in %d attempts", calls)}, nil
	}}, errors.Join(badOperator, err)
}
