package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

func TestLoginsInNamesStayOutOfResults(t *testing.T) {
	bench := newBench(t, cmd.States()...)
	call := bench.Call()
	report := state.Run(call, compile(t, call, `
https://fred:hunter2@example.com/a: test.fail_without_changes
mirrors:
  test.succeed_with_changes:
    - names: [https://hunter2@example.com/b, https://fred:hunter2b@example.com/b]
echo postgres://fred:hunter2@db/app: cmd.run
held back: {test.nop: [require: [https://fred:hunter2@example.com/a]]}
follows: {test.succeed_with_changes: [onchanges: [test: https://hunter2@example.com/b]]}
lost: {test.nop: [require: [https://fred:hunter2@example.com/typo]]}
https://fred:hunter2@example.com/c: {test.nop: [listen: [mirrors]]}
`), state.Options{Functions: bench.States})

	assert.NotContains(t, value.Repr(report.Results), "hunter2")
	assert.Equal(t, 9, report.Results.Len())
	for _, hidden := range []string{"<redacted>", "<redacted-2>"} {
		assert.Equal(t, "https://<redacted>@example.com/b",
			report.Results.GetDict("test_|-mirrors_|-https://"+hidden+"@example.com/b_|-succeed_with_changes").Get("name"))
	}
	assert.Equal(t, "One or more requisite failed: app.https://<redacted>@example.com/a",
		report.Results.GetDict("test_|-held back_|-held back_|-nop").Get("comment"))
	assert.NotZero(t, report.Results.GetDict("test_|-follows_|-follows_|-succeed_with_changes").GetDict("changes").Len())
}

func TestHidingLoginsKeepsTheFourPartsOfAKey(t *testing.T) {
	const tag = "test_|-http://localhost:80_|-fred@example.com_|-nop"
	results := secret.HideNamedLogins(value.DictOf(tag, value.NewDict()))
	assert.Equal(t, []any{tag}, results.Keys())
}
