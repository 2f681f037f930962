package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/jinja"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/target"
	"github.com/brine-sh/brine/internal/value"
)

type predicate func(result any) (bool, error)

// pythonNames gives Jinja, whose expressions are nearly Python's, the built-in functions that conditions use.
const pythonNames = "{% macro str(x) %}{{ x }}{% endmacro %}"

// condition reads what Salt hands to Python's eval as a Jinja expression.
func condition(ctx context.Context, expression value.Text) (predicate, error) {
	if expression.IsMarked() {
		return nil, errors.New("the condition holds text from an event, which is never run; use loop.until_no_eval")
	}
	return evaluator(ctx, expression.S, nil)
}

func evaluator(ctx context.Context, expression string, expected any) (predicate, error) {
	source := pythonNames + "{% if " + expression + " %}met{% endif %}"
	return func(result any) (bool, error) {
		vars := value.DictOf("m_ret", result, "expected", expected)
		vars.Set("len", jinja.Func(length))
		output, err := jinja.Render(ctx, "condition", source, vars, jinja.Options{})
		return strings.HasPrefix(output.Text.S, "met"), err
	}, jinja.Parse("condition", source, jinja.Options{})
}

func length(args []any, _ *value.Dict) (any, error) {
	if len(args) == 1 {
		if items, ok := value.AsSlice(args[0]); ok {
			return len(items), nil
		}
		if text, ok := value.AsString(args[0]); ok {
			return len([]rune(text)), nil
		}
		if dict, ok := args[0].(*value.Dict); ok {
			return dict.Len(), nil
		}
	}
	return nil, errors.New("len takes one list, mapping or string")
}

func comparison(call *module.Call, operator string, expected any) (predicate, error) {
	symbols := map[string]string{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
	switch {
	case symbols[operator] != "":
		return evaluator(call.Context, "m_ret "+symbols[operator]+" expected", expected)
	case operator == "contains":
		return evaluator(call.Context, "expected in m_ret", expected)
	case operator == "data.subdict_match":
		return subdictMatch(expected)
	}
	if _, err := call.Host.Functions.Resolve(call, operator); err != nil {
		return nil, fmt.Errorf(`invalid operator "%s" supplied`, operator)
	}
	return func(result any) (bool, error) {
		verdict, err := call.WithOwnRetcode().Invoke(operator, []any{result, expected}, nil)
		return value.Truth(verdict), err
	}, nil
}

// subdictMatch is the rule by which a grain target matches. The result goes under a key, since it may be a list.
func subdictMatch(expected any) (predicate, error) {
	matcher, err := target.Compile("result:"+value.Str(expected), "grain", target.Options{})
	return func(result any) (bool, error) {
		return matcher.Match(target.Subject{Grains: value.DictOf("result", result)})
	}, err
}
