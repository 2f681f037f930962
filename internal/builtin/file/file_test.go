package file

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/testkit/statetest"
)

// bench runs states on the files under out, with a state tree under salt.
type bench struct {
	*statetest.Bench
	out, salt string
}

func newBench(t testing.TB) bench {
	b := bench{Bench: statetest.New(t, States(), Functions()), out: t.TempDir(), salt: t.TempDir()}
	roots, err := roots.New(value.DictOf("base", []string{b.salt}), roots.Options{})
	require.NoError(t, err)
	b.Host.Files, b.Host.CacheDir, b.Host.Log = func() tree.Source {
		return roots
	}, t.TempDir(), slog.New(slog.DiscardHandler)
	b.Observe = statetest.Tree(t, b.out)
	return b
}

func (b bench) path(name string) string { return filepath.Join(b.out, name) }

func (b bench) write(path, text string) string {
	require.NoError(b.T, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(b.T, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (b bench) put(name, text string) string { return b.write(b.path(name), text) }

func (b bench) read(name string) string {
	data, err := os.ReadFile(b.path(name))
	require.NoError(b.T, err)
	return string(data)
}

func (b bench) stat(name string) fs.FileInfo {
	info, err := os.Lstat(b.path(name))
	require.NoError(b.T, err)
	return info
}

// refuses requires that a state fails for a cause, and changes nothing.
func (b bench) refuses(cause, function string, arguments ...any) state.Result {
	b.T.Helper()
	before := b.Observe()
	result := b.Apply(function, arguments...)
	assert.Equal(b.T, state.Failed, result.Verdict)
	assert.Contains(b.T, result.Comment, cause)
	assert.Equal(b.T, before, b.Observe())
	return result
}

func TestATemplateIsNeverReplacedByItsResult(t *testing.T) {
	const refusal = "Source file cannot be the same as destination"
	b := newBench(t)
	template := b.put("t", "{{ 1 }}")
	require.NoError(t, os.Symlink(template, b.path("link")))
	for _, pair := range [][2]string{
		{template, template}, {template, "file://" + template}, {b.path("link"), template}, {template, b.path("link")},
	} {
		b.refuses(refusal, "file.managed", "name", pair[0], "source", pair[1], "template", "jinja")
	}
	inTree := b.write(filepath.Join(b.salt, "app/t"), "{{ 1 }}")
	b.refuses(refusal, "file.recurse", "name", filepath.Dir(inTree), "source", "salt://app", "template", "jinja")

	b.Converges("file.managed", "name", template, "source", template, "mode", 600)
	b.Converges("file.managed", "name", b.path("link"), "source", template, "template", "jinja", "follow_symlinks", false)
	assert.Equal(t, "{{ 1 }}", b.read("t"))
}

func TestStatesConverge(t *testing.T) {
	const text = "one\n#two\n"
	cases := []struct {
		function  string
		arguments []any
		want      string
	}{
		{"managed", []any{"contents", "new", "mode", 600}, "new\n"},
		{"managed", []any{"source", "salt://t.j2", "template", "jinja", "context", value.DictOf("n", 2)}, "n=2\n"},
		{"serialize", []any{"dataset", value.DictOf("a", 1)}, "a: 1\n"},
		{"decode", []any{"encoded_data", "aGk="}, "hi"},
		{"append", []any{"text", "three"}, text + "three\n"},
		{"prepend", []any{"text", "#two", "header", true}, "#two\n" + text},
		{"replace", []any{"pattern", "^o(ne)", "repl", `\1w`}, "new\n#two\n"},
		{"line", []any{"mode", "ensure", "after", "one", "content", "new"}, "one\nnew\n#two\n"},
		{"keyvalue", []any{"key", "a", "value", 1, "append_if_not_found", true}, text + "a=1\n"},
		{"blockreplace", []any{
			"marker_start", "<", "marker_end", ">", "content", "x", "prepend_if_not_found", true,
		}, "<\nx\n>\n" + text},
		{"comment", []any{"regex", "(?i)^ONE"}, "#one\n#two\n"},
		{"uncomment", []any{"regex", "^two$"}, "one\ntwo\n"},
	}
	for _, c := range cases {
		t.Run(c.function, func(t *testing.T) {
			b := newBench(t)
			b.write(b.salt+"/t.j2", "n={{ n }}\n")
			b.Converges("file."+c.function, append([]any{"name", b.put("f", text)}, c.arguments...)...)
			assert.Equal(t, c.want, b.read("f"))
		})
	}
}

func TestStatesOfEntriesConverge(t *testing.T) {
	b := newBench(t)
	b.write(b.salt+"/tree/sub/f", "x")
	b.Converges("file.directory", "name", b.path("a/b"), "makedirs", true)
	b.Converges("file.recurse", "name", b.path("a"), "source", "salt://tree", "clean", true)
	b.Converges("file.directory", "name", b.path("a"), "dir_mode", 700, "file_mode", 600, "recurse", []string{"mode"})
	b.Converges("file.symlink", "name", b.path("link"), "target", "a")
	b.Converges("file.symlink", "name", b.path("link"), "target", "a/sub")
	b.Converges("file.hardlink", "name", b.path("hard"), "target", b.path("a/sub/f"))
	b.Converges("file.copy", "name", b.path("copy"), "source", b.path("a"))
	b.Converges("file.rename", "name", b.path("moved"), "source", b.path("copy"))
	b.Converges("file.symlink", "name", b.path("moved"), "target", "a", "force", true)
	b.Converges("file.absent", "name", b.path("link")+"/")
	assert.Equal(t, "x", b.read("moved/sub/f"))
	assert.NoDirExists(t, b.path("a/b"))
	b.Observe = statetest.Tree(t, b.Host.CacheDir)
	b.Converges("file.cached", "name", "salt://tree/sub/f")
	b.Converges("file.not_cached", "name", "salt://tree/sub/f")
	assert.FileExists(t, b.salt+"/tree/sub/f")
}

func TestDiffs(t *testing.T) {
	large := strings.Repeat("line\n", hostfs.MaxDiffSize/4)
	for _, c := range []struct {
		old, want string
		show      bool
	}{
		{"old\n", "--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n", true},
		{"old\n", "<show_changes=False>", false},
		{"\x00", "Replace binary file with text file", true},
		{large, "Replace large file", true},
	} {
		b := newBench(t)
		result := b.Apply("file.managed", "name", b.put("f", c.old), "contents", "new", "show_changes", c.show)
		assert.Equal(t, c.want, result.Changes.Get("diff"))
	}
}

func TestOwnersAreSetAndKept(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	b := newBench(t)
	b.Apply("file.managed", "name", b.path("d/f"), "contents", "a", "user", 1234, "group", "4321", "mode", 4750,
		"makedirs", true)
	b.Apply("file.replace", "name", b.path("d/f"), "pattern", "a", "repl", "b")
	for name, mode := range map[string]string{"d": "0750", "d/f": "4750", "d/f.bak": "4750"} {
		assert.Equal(t, hostfs.Perms{User: 1234, Group: 4321}, hostfs.PermsOf(b.stat(name)).WithMode(hostfs.Mode{}), name)
		assert.Equal(t, mode, hostfs.ModeOf(b.stat(name)).String(), name)
	}
	require.NoError(t, os.Symlink(b.put("outside", ""), b.path("d/link")))
	b.Apply("file.directory", "name", b.path("d"), "user", 7, "recurse", []string{"user"})
	assert.Equal(t, hostfs.Perms{User: 7, Group: 4321, Mode: hostfs.Mode{Bits: 0o4750, Set: true}},
		hostfs.PermsOf(b.stat("d/f")))
	assert.Equal(t, 0, hostfs.PermsOf(b.stat("outside")).User)
}

func TestMissingAccountFailsOnlyTheRealRun(t *testing.T) {
	b := newBench(t)
	arguments := []any{"name", b.put("f", "old"), "contents", "new", "user", "no-such-user"}
	assert.Equal(t, "no-such-user", b.DryRun("file.managed", arguments...).Changes.Get("user"))
	b.refuses("user no-such-user is not available", "file.managed", arguments...)
}

func TestBadInputLosesNothing(t *testing.T) {
	b := newBench(t)
	file := b.put("d/f", "old\n")
	b.write(b.salt+"/tree/a", "fine")
	b.write(b.salt+"/tree/b", "{{ nowhere }}")
	b.refuses("octal mode", "file.managed", "name", file, "mode", 999)
	b.refuses("check_cmd execution failed\nno good", "file.managed", "name", file, "contents", "new", "check_cmd",
		"echo no good; false")
	b.refuses("leads out of the state tree", "file.managed", "name", file, "source", "salt://a/../../x")
	b.refuses("nowhere", "file.recurse", "name", b.path("d"), "source", "salt://tree", "template", "jinja", "clean", true)
	b.refuses("does not exist", "file.recurse", "name", b.path("d"), "source", "salt://tre", "clean", true)
	b.refuses("bad regular expression", "file.replace", "name", file, "pattern", "(", "repl", "")
	b.refuses("marker_end", "file.blockreplace", "name", file, "marker_end", "END", "content", "END",
		"append_if_not_found", true)
	b.refuses("holds, the source", "file.copy", "name", b.path("d"), "source", file, "force", true)
	b.refuses("holds, the source", "file.rename", "name", file, "source", file, "force", true)
	b.refuses("which the link would replace", "file.symlink", "name", b.path("d"), "target", "d/f", "force", true)
	b.refuses("first_of_decade", "file.retention_schedule", "name", b.path("d"), "retain",
		value.DictOf("first_of_decade", 1))
	assert.Contains(t, b.DryRun("file.absent", "name", "//.").Comment, "refusing")
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	b := newBench(t)
	file := b.put("f", "old\n")
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	b.refuses("file too large", "file.managed", "name", file, "contents", strings.Repeat("x", 2<<20))
	b.refuses("file too large", "file.append", "name", file, "text", strings.Repeat("x", 2<<20))
}

func TestEventTextIsNeverTemplateSource(t *testing.T) {
	b := newBench(t)
	var contents value.Builder
	contents.Add("{{ 1 + 1 }} {{ note }} ")
	contents.AddText(value.Marked("{{ 7 * 7 }}", value.Raw))
	b.Apply("file.managed", "name", b.path("f"), "contents", contents.Text(), "template", "jinja", "context",
		value.DictOf("note", value.Marked("{{ 3 }}", value.Raw)))
	assert.Equal(t, "2 {{ 3 }} {{ 7 * 7 }}\n", b.read("f"))
}

func TestCleanKeepsExcludedFilesInStrayDirectories(t *testing.T) {
	b := newBench(t)
	b.put("old/a.keep", "")
	b.put("old/b", "")
	result := b.Converges("file.directory", "name", b.out, "clean", true, "exclude_pat", "*.keep")
	assert.Equal(t, []string{b.path("old/b")}, value.Strings(result.Changes.Get("removed")))
}

func TestCleanDoesNotReachThroughALinkThatReplacesADirectory(t *testing.T) {
	b := newBench(t)
	b.write(b.salt+"/tree/real/f", "kept")
	require.NoError(t, os.Symlink("real", b.salt+"/tree/link"))
	b.put("link/f", "stray")
	b.Converges("file.recurse", "name", b.out, "source", "salt://tree", "clean", true, "keep_symlinks", true,
		"force_symlinks", true)
	assert.Equal(t, "kept", b.read("link/f"))
}

func TestLinkThatIsNotFollowedKeepsItsTargetsMode(t *testing.T) {
	b := newBench(t)
	require.NoError(t, os.Symlink(b.put("target", ""), b.path("link")))
	b.Apply("file.managed", "name", b.path("link"), "mode", 666, "follow_symlinks", false)
	assert.Equal(t, "0644", hostfs.ModeOf(b.stat("target")).String())
}

func TestFalsePatternSelectsEverything(t *testing.T) {
	b := newBench(t)
	b.write(b.salt+"/tree/f", "x")
	b.Converges("file.recurse", "name", b.out, "source", "salt://tree", "include_pat", false, "clean", true)
	assert.Equal(t, "x", b.read("f"))
}

func TestTidiedGoesByTheLimitsGiven(t *testing.T) {
	b := newBench(t)
	b.put("d/new", "")
	for _, path := range []string{b.put("d/old", ""), b.path("d")} {
		require.NoError(t, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	}
	result := b.Converges("file.tidied", "name", b.out, "age", 7, "rmdirs", true, "time_comparison", "mtime")
	assert.Equal(t, []string{b.path("d/old")}, value.Strings(result.Changes.Get("removed")))
}

func TestEditsKeepABOMAndCRLF(t *testing.T) {
	b := newBench(t)
	file := b.put("f", "\uFEFFa=1\r\n  b\r\n")
	b.Converges("file.keyvalue", "name", file, "key", "a", "value", 2)
	b.Converges("file.line", "name", file, "mode", "ensure", "after", "b", "content", "c")
	b.Converges("file.comment", "name", file, "regex", "^a=2$")
	assert.Equal(t, "\uFEFF#a=2\r\n  b\r\n  c\r\n", b.read("f"))
}

func TestBackupCanBeRestored(t *testing.T) {
	b := newBench(t)
	file := b.put("f", "old")
	b.Apply("file.managed", "name", file, "contents", "new", "backup", "minion")
	_, err := b.Call().Invoke("file.restore_backup", []any{file, 0}, nil)
	require.NoError(t, err)
	assert.Equal(t, "old", b.read("f"))
	listed, err := b.Call().Invoke("file.list_backups", []any{file}, nil)
	require.NoError(t, err)
	assert.Equal(t, 2, listed.(*value.Dict).Len())
}

func TestAttributeLettersAreTheKernelsBits(t *testing.T) {
	for letter, bit := range map[string]uint32{
		"i": 0x10, "a": 0x20, "d": 0x40, "A": 0x80, "j": 0x4000, "T": 0x20000, "C": 0x800000, "P": 0x20000000,
	} {
		flags, err := parseAttrs(letter + "e")
		require.NoError(t, err)
		assert.Equal(t, bit, flags, letter)
	}
}

func BenchmarkManagedTemplateThatIsInPlace(b *testing.B) {
	host := newBench(b)
	host.write(host.salt+"/t.j2", "{% for i in range(20) %}option{{ i }} = {{ port }}\n{% endfor %}")
	arguments := value.DictOf("name", host.path("f"), "source", "salt://t.j2", "template", "jinja",
		"context", value.DictOf("port", 80), "mode", 644, "user", os.Geteuid())
	step, managed := &state.Step{Call: host.Call(), Env: "base"}, managedState()
	for b.Loop() {
		plan, err := managed.Plan(step, arguments)
		if err == nil && plan.Apply != nil {
			_, err = plan.Apply()
		}
		require.NoError(b, err)
	}
}

func TestAPatchThatDoesNotApplySaysWhereItsRejectsAre(t *testing.T) {
	b := newBench(t)
	file, rejects := b.put("f", "other\n"), b.path("rejects")
	diff := b.put("diff", "--- f\n+++ f\n@@ -1 +1 @@\n-old\n+new\n")
	result := b.Apply("file.patch", "name", file, "source", diff, "reject_file", rejects)
	assert.Equal(t, state.Failed, result.Verdict)
	assert.Contains(t, result.Comment, "saving rejects to file "+rejects)
	assert.Contains(t, b.read("rejects"), "+new")
	assert.Equal(t, "other\n", b.read("f"))
}
