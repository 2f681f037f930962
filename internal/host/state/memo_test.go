package state_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

// memoBench has a state whose comment lists the settings that were taken out of it.
func memoBench(t *testing.T) *statetest.Bench {
	plan := func(step *state.Step, args struct {
		Name     string   `arg:"name"`
		Settings []string `arg:"settings"`
	}) (state.Plan, error) {
		memo := step.Memo("thing", args.Name)
		memo.Keep(args.Settings)
		return state.Plan{Comment: value.Repr(value.From(memo.Dropped(args.Settings)))}, nil
	}
	return statetest.New(t, []*state.Function{state.Declare(decl.Doc{Name: "thing.present"}, plan)})
}

func TestAMemoBelongsToOneStatesRealRuns(t *testing.T) {
	b := memoBench(t)
	b.Apply("thing.present", "settings", []string{"a", "b"})
	assert.Equal(t, "['a', 'b']", b.DryRun("thing.present").Comment)

	namesake := &sls.Chunk{State: "thing", Fun: "present", ID: "bench", SLS: "other", Low: value.DictOf("name", "bench")}
	assert.Equal(t, "[]", state.Executor{Call: b.Call(), Functions: b.States}.Execute(namesake, state.Proceed).Comment)

	assert.Equal(t, "['b']", b.Apply("thing.present", "settings", []string{"a"}).Comment)
	assert.Equal(t, "[]", b.Apply("thing.present", "settings", []string{"a"}).Comment)
}

func TestAMemoThatCannotBeKeptFailsNoState(t *testing.T) {
	b := memoBench(t)
	require.NoError(t, os.WriteFile(filepath.Join(b.Host.DataDir, "applied"), nil, 0o600))
	result := b.Apply("thing.present", "settings", []string{"a"})
	assert.Equal(t, state.Succeeded, result.Verdict)
	require.Len(t, result.Warnings, 2)
	assert.Contains(t, result.Warnings[1], "could not be noted")
}
