// Package treetest gives tests of the language a call on a small tree.
package treetest

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Case is a txtar archive. A section whose name has a slash is a file, under its environment: base/top.sls. The
// section "config" holds settings, and any other is the test's own.
type Case struct {
	// Call is a job of the agent web1, with the grains os: Debian and roles: [web], and an empty pillar.
	Call     *module.Call
	Sections map[string]string
}

// New writes an archive's tree to a new folder.
func New(t testing.TB, archive string, functions ...*module.Function) Case {
	t.Helper()
	dir, folders, sections := t.TempDir(), value.NewDict(), map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		env, _, isFile := strings.Cut(file.Name, "/")
		if !isFile {
			sections[file.Name] = string(file.Data)
			continue
		}
		folders.Set(env, value.NewList(filepath.Join(dir, env)))
		path := filepath.Join(dir, file.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, file.Data, 0o600))
	}
	files, err := roots.New(folders, roots.Options{})
	require.NoError(t, err)
	opts := value.DictOf("id", "web1", "file_roots", folders)
	config, _ := Load(t, sections["config"]).(*value.Dict)
	opts.Update(config)
	call := module.NewCall(context.Background(), &module.Host{
		ID: "web1", Opts: opts, ConfigDir: dir, Log: slog.New(slog.DiscardHandler),
		Functions: module.NewRegistry(functions),
		Files:     func() tree.Source { return files },
	}, module.Job{})
	return Case{
		call.WithGrains(value.DictOf("os", "Debian", "roles", []string{"web"})).WithPillar(value.NewDict()), sections,
	}
}

// Each runs a subtest for every archive in testdata.
func Each(t *testing.T, test func(t *testing.T, c Case)) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := os.ReadFile(path)
			require.NoError(t, err)
			test(t, New(t, string(archive)))
		})
	}
}

// Load reads YAML.
func Load(t testing.TB, text string) any {
	t.Helper()
	loaded, err := yaml.Load("test", value.Text{S: text})
	require.NoError(t, err)
	return loaded
}

// Equal requires a value to equal the one that a YAML text spells, in all but the order of keys.
func Equal(t testing.TB, want string, got any) {
	t.Helper()
	printed := func(v any) string {
		text, err := value.ToJSON(v, value.JSONOptions{Multiline: true, Indent: " ", SortKeys: true})
		require.NoError(t, err)
		return string(text)
	}
	require.Equal(t, printed(Load(t, want)), printed(got))
}
