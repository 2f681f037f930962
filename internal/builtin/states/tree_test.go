package states_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// machine is a masterless host, with the environments base and dev.
type machine struct {
	t    *testing.T
	root string
	host *module.Host
}

func newMachine(t *testing.T, files map[string]string) machine {
	m := machine{t: t, root: t.TempDir()}
	for name, text := range files {
		m.write(name, text)
	}
	cfg, err := config.FromDict(config.Agent, m.root, value.DictOf("id", "web1", "root_dir", m.root,
		"file_client", "local", "pillar_roots", value.DictOf("base", []string{m.root + "/pillar"}),
		"file_roots", value.DictOf("base", []string{m.root + "/base"}, "dev", []string{m.root + "/dev"})))
	require.NoError(t, err)
	m.host, err = host.Local(cfg, builtin.Functions(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return m
}

func (m machine) write(name, text string) {
	path := filepath.Join(m.root, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$ROOT", m.root)), 0o644))
}

func (m machine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.root, name))
	return strings.TrimSpace(string(text))
}

func (m machine) run(function string, keywords ...any) wire.Result {
	job := module.Job{JID: "42", Function: function, Kwargs: value.DictOf(keywords...)}
	return module.Execute(module.NewCall(m.t.Context(), m.host, job))
}

func (m machine) succeed(function string, keywords ...any) {
	m.t.Helper()
	result := m.run(function, keywords...)
	require.Zero(m.t, result.Retcode, value.Repr(result.Return.V))
}

func writes(name, contents string) string {
	return "$ROOT/" + name + ":\n  file.managed:\n    - contents: " + contents + "\n"
}

func TestARunInsideARunIsPartOfIt(t *testing.T) {
	m := newMachine(t, map[string]string{
		"base/inner.sls":    writes("out", "{{ pillar.word }}"),
		"base/old.sls":      "state.sls: {module.run: [mods: inner, queue: False]}",
		"base/new.sls":      "x: {module.run: [state.apply: [inner]]}",
		"base/parallel.sls": "x: {module.run: [state.apply: [inner], parallel: True]}",
		"base/template.sls": "{% do salt['state.sls']('inner', test=False) %}\nx: test.nop",
		"base/python.sls":   "x: own.applied",
		"base/_states/own.py": "def applied(name):\n    __salt__['state.sls']('inner')\n" +
			"    return {'name': name, 'result': True, 'changes': {}, 'comment': ''}\n",
	})
	m.succeed("saltutil.sync_states")
	for _, way := range []string{"old", "new", "parallel", "template", "python"} {
		pillar := value.DictOf("word", way)
		m.succeed("state.apply", "mods", way, "pillar", pillar, "test", true)
		m.succeed("state.apply", "mods", way, "pillar", pillar, "mock", true)
		assert.NotEqual(t, way, m.read("out"), "a dry run stays dry")
		m.succeed("state.apply", "mods", way, "pillar", pillar)
		assert.Equal(t, way, m.read("out"))
	}

	place, err := turn.Reserve(m.host.DataDir, turn.Holder{}, 0)
	require.NoError(t, err)
	defer place.Release()
	m.succeed("state.apply", "mods", "old", "pillar", value.DictOf("word", "beside"), "concurrent", true)
	assert.Equal(t, "beside", m.read("out"))
}

func TestARunInsideARunDecidesItsState(t *testing.T) {
	m := newMachine(t, map[string]string{
		"base/failing.sls": "broken: test.fail_with_changes",
		"base/empty.sls":   "",
		"base/endless.sls": "x: {module.run: [state.apply: [endless]]}",
	})
	for _, style := range []string{"x: {module.run: [state.apply: [MODS]]}", "state.sls: {module.run: [mods: MODS]}"} {
		for mods, cause := range map[string]string{
			"failing": "test_|-broken", "absent": "No matching sls", "endless": "deeper than the limit of 8",
		} {
			result := m.run("state.template_str", "tem", strings.ReplaceAll(style, "MODS", mods))
			assert.Equal(t, 2, result.Retcode, style)
			assert.Contains(t, value.Repr(result.Return.V), cause, style)
		}
		m.succeed("state.template_str", "tem", strings.ReplaceAll(style, "MODS", "empty"))
	}
}

func TestAHighstateInsideATemplateHasEveryEnvironment(t *testing.T) {
	m := newMachine(t, map[string]string{"base/top.sls": "dev: {'*': [a]}", "dev/a.sls": writes("out", "dev")})
	m.succeed("state.template_str", "tem", "state.highstate: module.run")
	assert.Equal(t, "dev", m.read("out"))
}

const hallGrain = "def hall():\n    return {'hall': 'north'}\n"

func TestAFirstHighstateHasCustomGrains(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"in the pillar": {"pillar/hall.sls": "hall: {{ grains['hall'] }}", "base/top.sls": "base: {'*': [a]}"},
		"as the target": {"base/top.sls": "base: {'G@hall:north': [a]}"},
		"as one target": {"base/top.sls": "base: {'G@hall:north': [a], 'not G@hall:north': [absent]}"},
		"in the top":    {"base/top.sls": "{% if grains['hall'] %}base: {'*': [a]}{% endif %}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, map[string]string{
				"base/_grains/hall.py": hallGrain, "base/a.sls": writes("out", "{{ pillar.hall }}"),
				"pillar/top.sls": "base: {'*': [hall]}", "pillar/hall.sls": "hall: {{ grains.get('hall') }}",
			})
			for path, text := range files {
				m.write(path, text)
			}
			assert.NotEqual(t, "north", m.run("pillar.get", "key", "hall").Return.V)
			m.succeed("state.apply")
			assert.Equal(t, "north", m.read("out"))
			assert.Equal(t, "north", m.run("pillar.get", "key", "hall").Return.V)
		})
	}
}

func TestABrokenPillarOrTopFileCostsNoCustomCode(t *testing.T) {
	m := newMachine(t, map[string]string{
		"base/top.sls": "dev: {'*': [a]}", "dev/_grains/hall.py": hallGrain, "dev/a.sls": "x: test.nop",
		"pillar/top.sls": "base: {'*': [hall]}", "pillar/hall.sls": "hall: {{ grains['hall'] }}",
	})
	m.succeed("state.apply")
	m.write("base/top.sls", "{{ absent.key }}")
	assert.Equal(t, 2, m.run("state.apply").Retcode)
	m.write("pillar/hall.sls", "{{ absent.key }}")
	assert.Equal(t, 5, m.run("state.apply").Retcode)
	assert.Equal(t, "north", m.host.Grains.Current().Get("hall"))
}

func TestARequestWaitsUntilItIsRun(t *testing.T) {
	m := newMachine(t, map[string]string{
		"base/a.sls": writes("out", "{{ pillar.password }}"), "base/echo.sls": "echo {{ pillar.note }}: cmd.run",
	})
	m.succeed("state.request", "mods", "a", "pillar", value.DictOf("password", "correct-horse"), "test", false)
	m.succeed("state.request", "mods", "a", "name", "other", "pillar", value.DictOf("password", "x"))
	m.succeed("state.run_request", "test", true)
	assert.Empty(t, m.read("out"))
	waiting := func() []string {
		return value.Strings(value.Tuple(m.run("state.check_request").Return.V.(*value.Dict).Keys()))
	}
	assert.Equal(t, []string{"default", "other"}, waiting())
	assert.NotZero(t, m.run("state.run_request", "mods", "echo").Retcode, "a request's files are fixed")

	m.succeed("state.run_request")
	assert.Equal(t, "correct-horse", m.read("out"))
	assert.Equal(t, []string{"other"}, waiting())
	assert.Equal(t, false, m.run("state.clear_request", "name", "default").Return.V)
	m.succeed("state.clear_request")
	assert.Empty(t, waiting())

	m.run("state.request", "mods", "echo", "pillar", value.DictOf("note", value.MarkAll("a; touch "+m.root+"/ran")))
	assert.Equal(t, 2, m.run("state.run_request").Retcode, "an event's text stays marked")
	assert.NoFileExists(t, m.root+"/ran")
}
