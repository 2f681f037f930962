package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
)

type predicate func(result any) (bool, error)

// condition reads what Salt hands to Python's eval as a Jinja expression.
func condition(ctx context.Context, expression value.Text) (predicate, error) {
	if expression.IsMarked() {
		return nil, errors.New("the condition holds text from an event, which is never run; use loop.until_no_eval")
	}
	return evaluator(ctx, expression.S, nil)
}

func evaluator(ctx context.Context, expression string, expected any) (predicate, error) {
	source := "{% if " + asJinja(expression) + " %}met{% endif %}"
	return func(result any) (bool, error) {
		vars := pythonFunctions()
		vars.Update(value.DictOf("m_ret", result, "expected", expected))
		output, err := jinja.Render(ctx, "condition", source, vars, jinja.Options{})
		return strings.HasPrefix(output.Text.S, "met"), err
	}, jinja.Parse("condition", source, jinja.Options{})
}

func comparison(call *module.Call, operator string, expected any) (predicate, error) {
	expressions := map[string]string{"eq": "m_ret == expected", "ne": "m_ret != expected", "lt": "m_ret < expected",
		"le": "m_ret <= expected", "gt": "m_ret > expected", "ge": "m_ret >= expected", "contains": "expected in m_ret",
		"is": "m_ret is sameas(expected)", "is_not": "m_ret is not sameas(expected)"}
	switch expression := expressions[strings.Trim(operator, "_")]; {
	case expression != "":
		return evaluator(call.Context, expression, expected)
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
