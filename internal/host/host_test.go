package host

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

func compilerFor(t *testing.T, sls string) *PillarCompiler {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"pillar/top.sls": "base: {'web*': [data]}", "pillar/data.sls": sls, "salt/values.yaml": "from: states",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	cfg, err := config.FromDict(config.Server, dir,
		value.DictOf("id", "server", "pillar_safe_render_error", false, "root_dir", dir, "shared", []string{},
			"file_roots", value.DictOf("base", []string{dir + "/salt"}),
			"pillar_roots", value.DictOf("base", []string{dir + "/pillar"})))
	require.NoError(t, err)
	server, err := ForServer(cfg, ServerParts{BuiltIns: builtin.Functions(), Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	return server.Pillars
}

func TestAPillarFileChangesNothingForOthers(t *testing.T) {
	compiler := compilerFor(t, `{% do opts.shared.append(1) %}{% do grains.roles.append('db') %}
seen: [{{ opts.id }}, {{ grains.id }}, {{ opts.shared | length }}, {{ salt['grains.get']('roles') | length }}]
tree: {{ salt['slsutil.renderer']('salt://values.yaml')['from'] }}`)
	grains := value.DictOf("id", "another", "roles", []string{"web"})
	for _, id := range []string{"web1", "web2"} {
		pillar, err := compiler.Compile(t.Context(), id, grains, wire.PillarRequest{})
		require.NoError(t, err)
		assert.Equal(t, "{'seen': ['"+id+"', '"+id+"', 1, 2], 'tree': 'states'}", value.Repr(pillar))
	}
	assert.Equal(t, "{'id': 'another', 'roles': ['web']}", value.Repr(grains))
	pillar, err := compiler.Compile(t.Context(), "db1", value.DictOf("id", "web1"), wire.PillarRequest{})
	require.NoError(t, err)
	assert.Zero(t, pillar.Len())
}

func TestWhatAPillarFileCannotDo(t *testing.T) {
	for call, cause := range map[string]string{
		"salt['grains.setval']('a', 1)": "cannot be changed here", "salt['pillar.items']()": "under way",
	} {
		_, err := compilerFor(t, "a: {{ "+call+" }}").Compile(t.Context(), "web1", nil, wire.PillarRequest{})
		assert.ErrorContains(t, err, cause)
	}
}

func TestAFailedPillarIsNotKept(t *testing.T) {
	attempts := 0
	source := NewPillar(func(context.Context, wire.PillarRequest) (*value.Dict, error) {
		attempts++
		if attempts%2 == 1 {
			return nil, errors.New("broken")
		}
		return value.DictOf("attempt", attempts), nil
	})
	_, err := source.Current(t.Context())
	require.Error(t, err)
	first, err := source.Current(t.Context())
	require.NoError(t, err)
	require.Error(t, source.Refresh(t.Context()))
	kept, err := source.Current(t.Context())
	require.NoError(t, err)
	assert.Same(t, first, kept)
	require.NoError(t, source.Refresh(t.Context()))
	latest, err := source.Current(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 4, latest.Get("attempt"))
}

func TestGrainsWriteNoStructureInThePillar(t *testing.T) {
	const role = "web\ninclude:\n  - db"
	grains := value.DictOf("role", role, "release", "22.04", "custom", value.DictOf("include", []string{"db"}))
	for _, read := range []string{"grains.role", "salt['grains.get']('role')", "salt['config.get']('role')",
		"salt['grains.item']('role').role", "salt['grains.items']().role"} {
		compiler := compilerFor(t, "role: {{ "+read+" }}\nrelease: {{ grains.release }}")
		pillar, err := compiler.Compile(t.Context(), "web1", grains, wire.PillarRequest{})
		require.NoError(t, err)
		assert.Equal(t, value.Repr(value.DictOf("role", role, "release", 22.04)), value.Repr(pillar))
		assert.False(t, value.HasMarks(value.UnmarkSelf(pillar)))
	}
	for sls, cause := range map[string]string{
		"{% for k, v in grains.custom.items() %}{{ k }}: {{ v }}{% endfor %}": "'include' must be the file's own",
		"{{ grains.custom | yaml(False) }}":                                   "'include' must be the file's own",
		"{{ grains.custom | json }}":                                          "'include' must be the file's own",
		"a: {{ salt['cmd.run']('echo ' ~ grains.role) }}":                     "refused to run",
	} {
		_, err := compilerFor(t, sls).Compile(t.Context(), "web1", grains, wire.PillarRequest{})
		assert.ErrorContains(t, err, cause, sls)
	}
}

func TestWhatAnAgentAsksForWritesNoStructureInThePillar(t *testing.T) {
	compiler := compilerFor(t, "seen: {{ pillar.get('role') }}\nenv: {{ opts.pillarenv }}")
	const text = "web\ninclude: [db]"
	override := value.DictOf("role", text, "command", value.Marked("'a b'", value.Quoted))
	pillar, err := compiler.Compile(t.Context(), "web1", nil, wire.PillarRequest{Override: override})
	require.NoError(t, err)
	assert.Equal(t, text, pillar.GetString("seen"))
	assert.Equal(t, override.Get("command"), pillar.Get("command"))

	_, err = compiler.Compile(t.Context(), "web1", nil, wire.PillarRequest{PillarEnv: text})
	assert.ErrorContains(t, err, "more than a name")
}
