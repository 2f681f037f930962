package mine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/mine"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestMineWithoutAServer(t *testing.T) {
	echo := &module.Function{Run: func(_ *module.Call, args []any, kwargs *value.Dict) (any, error) {
		return value.NewList(append(args, kwargs.Values()...)...), nil
	}}
	echo.Name = "echo.all"
	b := statetest.New(t, nil, mine.Functions(), []*module.Function{echo})
	b.Host.ID = "web1"
	functions, err := yaml.Load("minion", value.Text{S: `
no.such: []
echo.all: {word: hi}
alias: [{mine_function: echo.all}, 1, {n: 2}, {allow_tgt: 'web*'}]`})
	require.NoError(t, err)
	b.Host.Opts.Set("mine_functions", functions)
	call := func(function string, args ...any) string {
		result, err := b.Call().Invoke(function, args, nil)
		require.NoError(t, err)
		return value.Repr(result)
	}

	_, err = b.Call().Invoke("mine.update", nil, nil)
	require.ErrorContains(t, err, "the mine function no.such failed")
	assert.Equal(t, "{'web1': [1, 2]}", call("mine.get", "web*", "alias"))
	assert.Equal(t, "{}", call("mine.get", "db*", "alias"))
	assert.Equal(t, "{}", call("mine.get", "*", "alias", "glob", true))
	assert.Equal(t, "{'echo.all': {'word': 'hi'}, 'alias': {'echo.all': [1, {'n': 2}]}}", call("mine.valid"))
	call("mine.send", "echo.all", "sent")
	assert.Equal(t, "{'alias': {'web1': [1, 2]}, 'echo.all': {'web1': ['sent']}}",
		call("mine.get", "*", "alias,echo.all,other"))
	call("mine.delete", "alias")
	assert.Equal(t, "{'echo.all': {'web1': ['sent']}}", call("mine.get", "*", value.NewList("alias", "echo.all")))
	call("mine.flush")
	assert.Equal(t, "{}", call("mine.get", "*", "echo.all"))
}
