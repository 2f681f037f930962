package check_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/cli/check"
)

func run(t *testing.T, options check.Options) []check.Finding {
	t.Helper()
	options.Functions, options.States = check.BuiltIns()
	report, err := check.Run(t.Context(), options)
	require.NoError(t, err)
	return report.Findings
}

func findingsIn(t *testing.T, dir string) []check.Finding {
	return run(t, check.Options{
		ConfigDir: filepath.Join(dir, "etc"), Moved: map[string]string{"/srv": filepath.Join(dir, "srv")},
	})
}

// copyOf copies a tree with each file changed, and returns the findings that its comments "# want CHECK: TEXT" ask for.
func copyOf(t *testing.T, name string, change func(string) string) (dir string, wanted []check.Finding) {
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", name))))
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for i, line := range strings.Split(string(text), "\n") {
			if _, want, ok := strings.Cut(line, "# want "); ok {
				name, message, _ := strings.Cut(want, ": ")
				wanted = append(wanted, check.Finding{
					Place: check.Place{File: path, Line: i + 1}, Check: name, Message: message,
				})
			}
		}
		return os.WriteFile(path, []byte(change(string(text))), 0o600)
	}))
	return dir, wanted
}

func TestFindsWhatIsMarkedAndNothingElse(t *testing.T) {
	savings := map[string]func(string) string{
		"unix": func(text string) string { return text },
		"windows": func(text string) string {
			return "\ufeff" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n")
		},
	}
	for _, tree := range []string{"faulty", "sound"} {
		for saving, change := range savings {
			t.Run(tree+"/"+saving, func(t *testing.T) {
				dir, wanted := copyOf(t, tree, change)
				found := findingsIn(t, dir)
				for _, want := range wanted {
					at := slices.IndexFunc(found, func(f check.Finding) bool {
						return f.Place == want.Place && f.Check == want.Check && strings.Contains(f.Message, want.Message)
					})
					if assert.GreaterOrEqual(t, at, 0, "not found: %s", want) {
						found = slices.Delete(found, at, at+1)
					}
				}
				for _, extra := range found {
					t.Errorf("not wanted: %s", extra)
				}
			})
		}
	}
}

func write(t *testing.T, name, text string) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return dir
}

func TestStatesThatManageSalt(t *testing.T) {
	tree := write(t, "a.sls", `salt-minion:
  service.running: []
  pkg.installed: []
tools:
  pkg.latest:
    - pkgs: [vim, {salt-master: '3006.1'}]
retire:
  pkg.purged:
    - name: salt-minion
basalt-minion: pkg.installed
`)
	var lines []int
	for _, finding := range run(t, check.Options{Trees: []string{tree}, Skip: []string{"unsupported"}}) {
		assert.Equal(t, "manages-salt", finding.Check)
		lines = append(lines, finding.Line)
	}
	assert.Equal(t, []int{2, 3, 5}, lines)
}

func TestAConfigThatCannotServeIsAFinding(t *testing.T) {
	for text, want := range map[string]string{
		"notify: {chat: {format: slak, url: x}}\n": "master:1: notify: chat: format must be one of",
		"a: 1\nb: [\n":                               "settings",
		"reactor:\n- a: {sls: x, debounse: 1}\n":     "did you mean 'debounce'",
		"file_roots:\n  base: [/nonexistent/salt]\n": "master:2: the state tree /nonexistent/salt does not exist",
	} {
		found := run(t, check.Options{ConfigDir: write(t, "master", text)})
		require.Len(t, found, 1, text)
		assert.Contains(t, found[0].String(), want)
	}
}

func TestNothingToCheckIsAnError(t *testing.T) {
	_, err := check.Run(t.Context(), check.Options{ConfigDir: t.TempDir()})
	require.ErrorContains(t, err, "no file master or minion")
	_, err = check.Run(t.Context(), check.Options{Trees: []string{"/nonexistent"}})
	require.ErrorContains(t, err, "/nonexistent")
}

func TestTemplatesThatCallThemselvesEnd(t *testing.T) {
	tree := write(t, "a.sls",
		"{% import 'a.sls' as a %}{% macro m(x) %}{{ m(data.x) }}{{ m(tag) }}{% endmacro %}{{ m(tag) }}\n")
	assert.Empty(t, run(t, check.Options{Trees: []string{tree}}))
}

func TestAPortThatTheServersUserCannotOpen(t *testing.T) {
	dir := t.TempDir()
	settings := "file_roots: {base: [" + dir + "]}\nuser: salt\nrest_cherrypy: {port: 443}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "master"), []byte(settings), 0o600))
	found := run(t, check.Options{ConfigDir: dir})
	require.Len(t, found, 1)
	assert.Contains(t, found[0].String(), "master:2: the user 'salt' may not listen on port 443")
}

func TestATreeThatWasNotReadDoesNotPass(t *testing.T) {
	dir := write(t, "master", "file_roots: {base: []}\ngitfs_remotes: [https://example.com/states.git]\n")
	found := run(t, check.Options{ConfigDir: dir})
	require.Len(t, found, 1)
	assert.Contains(t, found[0].String(), "master:2: the states in git were not checked")
	assert.Empty(t, run(t, check.Options{ConfigDir: dir, Trees: []string{t.TempDir()}}))
}
