package builtin_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

// dataRoot copies testdata/data, with further settings. It gathers nothing from the machine.
func dataRoot(t *testing.T, settings string) string {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, os.DirFS("testdata/data")))
	require.NoError(t, os.Mkdir(filepath.Join(root, "conf/minion.d"), 0o755))
	settings += fmt.Sprintf(
		"\nskip_grains: true\nroot_dir: %s\nfile_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", root)
	require.NoError(t, os.WriteFile(filepath.Join(root, "conf/minion.d/test.conf"), []byte(settings), 0o644))
	return root
}

func dataHost(t *testing.T, root string) *module.Host {
	t.Helper()
	cfg, err := config.Load(config.Agent, filepath.Join(root, "conf"))
	require.NoError(t, err)
	local, err := host.Local(cfg, builtin.Functions(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return local
}

func dataCall(t *testing.T, settings string) *module.Call {
	t.Helper()
	return module.NewCall(t.Context(), dataHost(t, dataRoot(t, settings)), module.Job{})
}

func invoke(t *testing.T, call *module.Call, name string, args ...any) any {
	t.Helper()
	result, err := call.Invoke(name, args, nil)
	require.NoError(t, err)
	return result
}

// calls.jsonl was recorded from Salt 3006.0, in this order, on the same files. Each call here is a job of its own.
func TestDataFunctionsAnswerAsSalt(t *testing.T) {
	t.Setenv("BRINE_TEST_SECRET", "hunter2")
	local := dataHost(t, dataRoot(t, ""))
	recorded, err := os.ReadFile("testdata/data/calls.jsonl")
	require.NoError(t, err)
	for line := range strings.Lines(string(recorded)) {
		parsed, err := value.FromJSON([]byte(line))
		require.NoError(t, err)
		c := parsed.(*value.Dict)
		got, err := module.NewCall(t.Context(), local, module.Job{}).Invoke(c.GetString("fun"),
			value.Listify(c.Get("args")), c.GetDict("kwargs"))
		if c.Has("fails") {
			assert.Error(t, err, line)
		} else if assert.NoError(t, err, line) {
			assert.True(t, value.Equal(c.Get("want"), got), "%sgot %s", line, value.Repr(got))
		}
	}
}

func TestFormulasRelyOnSharedReferences(t *testing.T) {
	call := dataCall(t, "")
	entry, base := value.DictOf("a", 1), value.DictOf("z", 0)
	table := value.DictOf("Debian", entry, "all", base)

	assert.Same(t, entry, invoke(t, call, "grains.filter_by", table, "os_family", value.DictOf("b", 2)))
	assert.Equal(t, "{'a': 1, 'b': 2}", value.Repr(entry))
	assert.Equal(t, "{'z': 0, 'a': 1, 'b': 2, 'c': 3}",
		value.Repr(invoke(t, call, "grains.filter_by", table, "os_family", value.DictOf("c", 3), "default", "all")))
	assert.Equal(t, "{'z': 0}", value.Repr(base))
	assert.Same(t, entry, invoke(t, call, "defaults.merge", entry, base))
	assert.Same(t, entry, invoke(t, call, "slsutil.update", entry, base))
	assert.NotSame(t, entry, invoke(t, call, "slsutil.merge", entry, base))

	invoke(t, call, "pillar.get", "app").(*value.Dict).Set("added", true)
	assert.Equal(t, true, invoke(t, call, "pillar.get", "app:added"))
	assert.Empty(t, invoke(t, module.NewCall(t.Context(), call.Host, module.Job{}), "pillar.get", "app:added"))
}

func TestPillarRaiseOnMissing(t *testing.T) {
	call := dataCall(t, "pillar_raise_on_missing: true")
	_, err := call.Invoke("pillar.get", []any{"app:absent"}, nil)
	require.ErrorContains(t, err, "no key 'app:absent'")
	assert.Nil(t, invoke(t, call, "pillar.get", "app:absent", nil))
}

func TestEventTextKeepsItsMark(t *testing.T) {
	t.Setenv("BRINE_TEST_SECRET", "hunter2")
	address := value.Marked("sdb://osenv/BRINE_TEST_SECRET", value.Raw)
	call := dataCall(t, "").WithPillar(value.DictOf("note", address))
	assert.Equal(t, address, invoke(t, call, "config.get", "note"))
	for name, args := range map[string][]any{
		"hashutil.base64_b64decode": {value.Marked("JChpZCk=", value.Raw)},
		"slsutil.deserialize":       {"json", value.Marked(`{"a": "b"}`, value.Raw)},
		"slsutil.serialize":         {"json", value.NewList(address)},
		"sdb.get":                   {value.Marked("$(id)", value.Raw)},
	} {
		assert.True(t, value.HasMarks(invoke(t, call, name, args...)), name)
	}
	assert.Contains(t, value.Str(invoke(t, call, "slsutil.renderer", nil, value.Marked("{{ 1 + 1 }}", value.Raw),
		"jinja")), "{{ 1 + 1 }}")
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	root := dataRoot(t, "")
	var group sync.WaitGroup
	for i := range 8 {
		call := module.NewCall(t.Context(), dataHost(t, root), module.Job{})
		group.Go(func() {
			for name, args := range map[string][]any{"grains.append": {"seen", i}, "data.update": {i, true}} {
				_, err := call.Invoke(name, args, nil)
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	call := module.NewCall(t.Context(), dataHost(t, root), module.Job{})
	assert.Len(t, value.Listify(invoke(t, call, "grains.get", "seen")), 8)
	assert.Len(t, value.Listify(invoke(t, call, "data.keys")), 8)
}

func TestGrainsStates(t *testing.T) {
	root := dataRoot(t, "")
	bench := statetest.New(t, slices.Concat(builtin.States()...))
	bench.Host = dataHost(t, root)
	bench.Observe = func() any { return value.Repr(dataHost(t, root).Grains.Current()) }
	for _, step := range []struct {
		function  string
		arguments []any
		want      string
	}{
		{"grains.present", []any{"name", "owner|team", "value", "ops", "delimiter", "|"}, "{'team': 'ops'}"},
		{"grains.list_present", []any{
			"name", "owner:shifts", "value", []string{"day"},
		}, "{'team': 'ops', 'shifts': ['day']}"},
		{"grains.list_present", []any{
			"name", "owner:shifts", "value", []string{"day", "night"},
		}, "{'team': 'ops', 'shifts': ['day', 'night']}"},
		{"grains.list_absent", []any{"name", "owner:shifts", "value", "day"}, "{'team': 'ops', 'shifts': ['night']}"},
		{"grains.append", []any{
			"name", "owner:team", "value", "dev", "convert", true,
		}, "{'team': ['ops', 'dev'], 'shifts': ['night']}"},
		{"grains.absent", []any{"name", "owner:team", "force", true}, "{'team': None, 'shifts': ['night']}"},
		{"grains.absent", []any{"name", "owner:team", "destructive", true}, "{'shifts': ['night']}"},
	} {
		bench.Converges(step.function, step.arguments...)
		assert.Equal(t, step.want, value.Repr(bench.Host.Grains.Current().Get("owner")))
	}
	assert.Contains(t, bench.DryRun("grains.present", "name", "owner", "value", 1).Comment, "force=True")
	assert.Equal(t, "Grain does not exist", bench.Apply("grains.exists", "name", "absent").Comment)
	assert.Contains(t, bench.Apply("grains.list_absent", "name", "os", "value", "x").Comment, "not a valid list")
	assert.Contains(t, strings.Join(bench.Apply("grains.present", "name", "os", "value", "Arch").Warnings, ""),
		"'grains' setting")
}
