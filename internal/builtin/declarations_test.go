package builtin_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/builtin/manual"
	"github.com/brine-sh/brine/internal/cli/check"
	"github.com/brine-sh/brine/internal/core/orchestrate"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/wire"
)

var writeReference = flag.Bool("write-reference", false, "write docs/reference instead of checking it")

func entries() (all []manual.Entry) {
	functions, _ := check.BuiltIns()
	for kind, client := range map[string]string{wire.KindModule: "", wire.KindRunner: "runner", wire.KindWheel: "wheel"} {
		for _, function := range functions[kind].All() {
			entry := manual.OfFunction(function)
			entry.Client = client
			all = append(all, entry)
		}
	}
	for _, function := range slices.Concat(append(slices.Clip(builtin.States()), orchestrate.States())...) {
		all = append(all, manual.OfState(function))
	}
	return all
}

func TestEverythingIsDocumented(t *testing.T) {
	for _, entry := range entries() {
		assert.NotEmpty(t, entry.Summary, "%s has no summary", entry.Name)
		for _, param := range entry.Params() {
			assert.NotEmpty(t, param.Help, "%s has no help for '%s'", entry.Name, param.Name)
		}
	}
}

func TestEveryExampleBinds(t *testing.T) {
	for _, entry := range entries() {
		arguments, err := entry.ExampleArguments()
		if !assert.NoError(t, err) || !assert.NotNil(t, entry.Signature, entry.Name) {
			continue
		}
		if entry.IsState {
			arguments = asTheEngineGives(entry, arguments)
		}
		warnings, err := entry.Signature.Check(nil, arguments)
		assert.NoError(t, err, "the example of %s", entry.Name)
		assert.Empty(t, warnings, "the example of %s", entry.Name)
	}
}

// asTheEngineGives drops global arguments, and names the state after its id.
func asTheEngineGives(entry manual.Entry, written *value.Dict) *value.Dict {
	given := value.DictOf("name", "example")
	given.Update(written)
	for _, key := range given.Keys() {
		if name := value.Str(key); (name == "name" || state.IsGlobalArgument(name)) && !entry.Signature.Has(name) {
			given.Delete(key)
		}
	}
	return given
}

func TestReferenceIsCurrent(t *testing.T) {
	const folder = "../../docs/reference"
	pages := manual.Pages(entries())
	paths, err := filepath.Glob(filepath.Join(folder, "*.md"))
	require.NoError(t, err)
	var stale []string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		if page, ok := pages[filepath.Base(path)]; ok && page == string(content) {
			delete(pages, filepath.Base(path))
		} else if !ok && manual.IsGenerated(string(content)) {
			stale = append(stale, path)
		}
	}
	if !*writeReference {
		assert.Zero(t, len(pages)+len(stale), "pages of docs/reference are out of date: run go generate ./internal/builtin")
		return
	}
	require.NoError(t, os.MkdirAll(folder, 0o755))
	for name, page := range pages {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(page), 0o644))
	}
	for _, path := range stale {
		require.NoError(t, os.Remove(path))
	}
}
