package states_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/wire"
)

func newHost(t *testing.T) *module.Host {
	host := statetest.New(t, nil).Host
	host.Functions = builtin.Functions()
	return host
}

func single(t *testing.T, host *module.Host, function string, arguments ...any) wire.Result {
	job := module.Job{JID: "42", Function: "state.single", Args: []any{function, "x"}, Kwargs: value.DictOf(arguments...)}
	return module.Execute(module.NewCall(t.Context(), host, job))
}

func TestSLSNeedsMods(t *testing.T) {
	assert.ErrorContains(t, builtin.Functions().Lookup("state.sls").Check(nil, value.DictOf("test", true)), "'mods'")
}

type brokenPillar struct{ statetest.Pillar }

func (brokenPillar) Compile(context.Context, wire.PillarRequest) (*value.Dict, error) {
	return nil, errors.New("secrets.sls:3: no such key")
}

func TestRetcodes(t *testing.T) {
	host := newHost(t)
	assert.Equal(t, 0, single(t, host, "test.nop", "unless", "exit 3").Retcode)
	assert.Equal(t, 1, single(t, host, "test.npo").Retcode)
	assert.Equal(t, 2, single(t, host, "test.fail_with_changes").Retcode)
	host.Pillar = brokenPillar{}
	result := single(t, host, "test.nop")
	assert.Equal(t, 5, result.Retcode)
	assert.Contains(t, value.Str(result.Return.V), "secrets.sls:3")
}

func TestTestModeComesFromTheArgumentThenFromPillar(t *testing.T) {
	host := newHost(t)
	host.Pillar = statetest.Pillar{Dict: value.DictOf("test", true)}
	assert.Equal(t, 0, single(t, host, "test.fail_with_changes").Retcode)
	assert.Equal(t, 2, single(t, host, "test.fail_with_changes", "test", false).Retcode)
}

func TestQueueFalseAndConcurrent(t *testing.T) {
	host := newHost(t)
	place, err := turn.Reserve(host.DataDir, turn.Holder{JID: "7", Function: "state.apply"}, 0)
	require.NoError(t, err)
	defer place.Release()
	refused := single(t, host, "test.nop", "queue", false)
	assert.Equal(t, 1, refused.Retcode)
	assert.Contains(t, value.Str(refused.Return.V), "with jid 7")
	assert.Equal(t, 0, single(t, host, "test.nop", "concurrent", true).Retcode)
}

func TestCompileErrorsHideLogins(t *testing.T) {
	const address = "https://fred:hunter2@example.com/a.git"
	for _, source := range []string{
		address + ": foo", address + ": {{ nope.x }}", address + ": test.nop\n" + address + ": test.nop",
	} {
		job := module.Job{JID: "42", Function: "state.template_str", Args: []any{source}}
		result := module.Execute(module.NewCall(t.Context(), newHost(t), job))
		assert.Equal(t, 1, result.Retcode)
		assert.Contains(t, value.Repr(result.Return.V), "https://<redacted>@example.com/a.git")
		assert.NotContains(t, value.Repr(result.Return.V), "hunter2")
	}
}
