package loop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/builtin/loop"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestLoops(t *testing.T) {
	calls := 0
	b := statetest.New(t, loop.States(), []*module.Function{
		module.Declare(decl.Doc{Name: "my.count"}, func(*module.Call, module.NoArgs) (any, error) {
			calls++
			return value.NewList(value.DictOf("n", calls)), nil
		}),
	})
	b.Observe = func() any { return calls }
	for _, each := range [][]any{
		{"loop.until", "condition", "len(m_ret) == 1 and str(m_ret[0]['n']) == '3'"},
		{"loop.until", "condition", "m_ret is not None and all([int(m_ret[0].n) > float('2.5'), 'is None' != 'is none', bool(m_ret) is True])"},
		{"loop.until_no_eval", "expected", []any{value.DictOf("n", 3)}},
		{"loop.until_no_eval", "expected", value.DictOf("n", 3), "compare_operator", "contains"},
		{"loop.until_no_eval", "expected", "0:n:3", "compare_operator", "data.subdict_match"},
	} {
		calls = 0
		function, arguments := each[0].(string), append(each[1:], "name", "my.count", "period", 0, "timeout", 5)
		assert.Equal(t, state.Pending, b.DryRun(function, arguments...).Verdict)
		result := b.Apply(function, arguments...)
		assert.Equal(t, state.Succeeded, result.Verdict, result.Comment)
		assert.Equal(t, 3, calls)
	}
	for want, each := range map[string][]any{
		"timed out":          {"loop.until", "condition", "m_ret == None"},
		"text from an event": {"loop.until", "condition", value.Marked("True", value.Raw)},
		"after 1 attempts":   {"loop.until_no_eval", "expected", nil},
		"expected result":    {"loop.until_no_eval", "expected", nil, "compare_operator", "is_"},
		"invalid operator":   {"loop.until_no_eval", "expected", 1, "compare_operator", "near"},
	} {
		result := b.Apply(each[0].(string), append(each[1:], "name", "my.count", "timeout", 0)...)
		assert.Equal(t, state.Failed, result.Verdict)
		assert.Contains(t, result.Comment, want)
	}
}
