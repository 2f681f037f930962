package environ_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/builtin/environ"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

func TestAVariableLastsForItsJobUnlessItUpdatesTheAgent(t *testing.T) {
	t.Setenv("COLOUR", "red")
	bench := statetest.New(t, environ.States(), environ.Functions(), cmd.Functions())
	invoke := func(call *module.Call, function string, args ...any) any {
		returned, err := call.Invoke(function, args, nil)
		require.NoError(t, err)
		return returned
	}
	call := bench.Call()
	invoke(call, "environ.setval", "COLOUR", "blue")
	assert.Equal(t, "blue", invoke(call, "cmd.shell", "echo $COLOUR"))
	assert.Equal(t, "red", invoke(bench.Call(), "cmd.shell", "echo $COLOUR"))
	invoke(call, "environ.setval", "COLOUR", false, true)
	assert.Equal(t, false, invoke(call, "environ.has_value", "COLOUR"))
	assert.Equal(t, "", invoke(call, "environ.get", "COLOUR"))

	assert.True(t, bench.Apply("environ.setenv", "name", "COLOUR", "value", "green", "update_minion", true).Changed())
	assert.Equal(t, "green", os.Getenv("COLOUR"))
	assert.Equal(t, state.Failed, bench.Apply("environ.setenv", "name", "COLOUR", "value", 7).Verdict)
}
