// Package statetest runs state functions for their packages' tests.
package statetest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/wire"
)

// Bench is a host to run states on.
type Bench struct {
	T testing.TB
	// Host has empty opts, grains and pillar, and no files. A test may replace any of them.
	Host   *module.Host
	States state.Resolver
	// Observe describes what the states manage, so that two descriptions can be compared. Tree makes one.
	Observe func() any
}

// New returns a bench with these states, and these functions for them to call.
func New(t testing.TB, states []*state.Function, functions ...[]*module.Function) *Bench {
	host := &module.Host{
		ID: "bench", Opts: value.NewDict(), DataDir: t.TempDir(), CacheDir: t.TempDir(), ConfigDir: t.TempDir(),
		Functions: module.NewRegistry(functions...), Grains: Grains{}, Pillar: Pillar{}, Log: slog.New(slog.DiscardHandler),
	}
	return &Bench{T: t, Host: host, States: state.NewRegistry(states), Observe: func() any { return nil }}
}

// Call starts a job on the bench's host.
func (b *Bench) Call() *module.Call {
	return module.NewCall(b.T.Context(), b.Host, module.Job{})
}

// Apply runs one state. Its arguments alternate between names and values.
func (b *Bench) Apply(function string, arguments ...any) state.Result {
	return b.run(false, function, arguments)
}

// DryRun runs one state in test mode, and requires that nothing changes.
func (b *Bench) DryRun(function string, arguments ...any) state.Result {
	b.T.Helper()
	before := b.Observe()
	result := b.run(true, function, arguments)
	require.Equal(b.T, before, b.Observe(), "a dry run changed something")
	return result
}

// Converges requires that a dry run predicts a change and makes none, that a real run makes it, and that neither
// kind of run then finds anything to do. It returns the result of the run that made the change.
func (b *Bench) Converges(function string, arguments ...any) state.Result {
	b.T.Helper()
	predicted := b.DryRun(function, arguments...)
	require.Equal(b.T, state.Pending, predicted.Verdict, "the dry run: %s", predicted.Comment)

	applied := b.Apply(function, arguments...)
	require.Equal(b.T, state.Succeeded, applied.Verdict, "the first run: %s", applied.Comment)
	require.True(b.T, applied.Changed(), "the first run reports no changes: %s", applied.Comment)

	after := b.Observe()
	for _, again := range []state.Result{b.DryRun(function, arguments...), b.Apply(function, arguments...)} {
		require.Equal(b.T, state.Succeeded, again.Verdict, "a later run: %s", again.Comment)
		require.False(b.T, again.Changed(), "a later run reports %s", value.Repr(again.Changes))
	}
	require.Equal(b.T, after, b.Observe(), "a later run changed something")
	return applied
}

func (b *Bench) run(test bool, function string, arguments []any) state.Result {
	call := b.Call()
	call.Opts().Set("test", test)
	subject, fun, _ := strings.Cut(function, ".")
	low := value.DictOf("name", "bench")
	low.Update(value.DictOf(arguments...))
	chunk := &sls.Chunk{State: subject, Fun: fun, ID: "bench", Env: "base", Low: low}
	return state.Executor{Call: call, Functions: b.States}.Execute(chunk, state.Proceed)
}

// Tree observes the names, modes, link targets and contents of everything under dir.
func Tree(t testing.TB, dir string) func() any {
	return func() any {
		seen := map[string]string{}
		require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			var content []byte
			if info.Mode().IsRegular() {
				content, err = os.ReadFile(path)
			}
			link, _ := os.Readlink(path)
			seen[path] = fmt.Sprintf("%v %s %x", info.Mode(), link, sha256.Sum256(content))
			return err
		}))
		return seen
	}
}

// Grains is a fixed module.GrainSource.
type Grains struct{ Dict *value.Dict }

// Current implements module.GrainSource.
func (g Grains) Current() *value.Dict { return g.Dict }

// Refresh implements module.GrainSource.
func (Grains) Refresh(context.Context) error { return nil }

// Pillar is a fixed module.PillarSource.
type Pillar struct{ Dict *value.Dict }

// Current implements module.PillarSource.
func (p Pillar) Current(context.Context) (*value.Dict, error) { return p.Dict, nil }

// Refresh implements module.PillarSource.
func (Pillar) Refresh(context.Context) error { return nil }

// Compile implements module.PillarSource.
func (p Pillar) Compile(_ context.Context, request wire.PillarRequest) (*value.Dict, error) {
	pillar := p.Dict.DeepCopy()
	pillar.Update(request.Override)
	return pillar, nil
}
