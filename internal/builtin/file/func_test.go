package file

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

// testdata/masterless/run/custom-file-steps.txtar has what Salt answers. These tests cover what it cannot show.

func (b bench) invoke(function string, args ...any) any {
	b.T.Helper()
	result, err := b.Call().Invoke(function, args, nil)
	require.NoError(b.T, err)
	return result
}

func (b bench) invokeWith(function string, keywords ...any) (any, error) {
	return b.Call().Invoke(function, nil, value.DictOf(keywords...))
}

func TestManageFileChecksTheHashAndKeepsAnEarlierFailure(t *testing.T) {
	b := newBench(t)
	path, source := b.put("f", "old"), b.put("source", "new")
	returned, err := b.invokeWith("file.manage_file", "name", path, "source", source, "source_sum",
		value.DictOf("hash_type", "md5", "hsum", strings.Repeat("0", 32)))
	require.NoError(t, err)
	assert.Equal(t, false, returned.(*value.Dict).Get("result"))
	assert.Equal(t, "old", b.read("f"))

	returned, err = b.invokeWith("file.manage_file", "name", path, "source", source, "ret",
		value.DictOf("result", false, "comment", "it broke"))
	require.NoError(t, err)
	assert.Equal(t, false, returned.(*value.Dict).Get("result"))
	assert.Equal(t, "it broke", returned.(*value.Dict).Get("comment"))

	perms := b.invoke("file.check_perms", path, nil, "no-such-user").(value.Tuple)[0].(*value.Dict)
	assert.Equal(t, false, perms.Get("result"))
	assert.Equal(t, "user no-such-user is not available", perms.Get("comment"))
}

func TestChownToMinusOneChangesNothing(t *testing.T) {
	b := newBench(t)
	assert.Nil(t, b.invoke("file.chown", b.put("f", ""), -1, -1))
}

func TestRenderingsAreRemovedOnceUsed(t *testing.T) {
	b := newBench(t)
	got := b.invoke("file.get_managed", b.path("f"), "jinja", b.put("source", "{{ 6 * 7 }}")).(value.Tuple)
	b.invoke("file.manage_file", b.path("f"), got[0], nil, b.path("source"), got[1])
	assert.Equal(t, "42", b.read("f"))
	assert.NoFileExists(t, value.Str(got[0]))
}

func TestFindPassesNamesAsData(t *testing.T) {
	b := newBench(t)
	path := b.put("-a b'; $(touch ran)", "text")
	found, err := b.invokeWith("file.find", "path", b.out, "type", "f", "exec", "cat {}")
	require.NoError(t, err)
	assert.Equal(t, value.NewList("cat "+path+":\ntext\n"), found)

	_, err = b.invokeWith("file.find", "path", b.out, "type", "f", "exec", "sh -c 'cat {}'")
	require.ErrorContains(t, err, "as code")
	found, err = b.invokeWith("file.find", "path", b.out, "type", "f", "exec", `sh -c 'cat "$1"' sh {}`)
	require.NoError(t, err)
	assert.Contains(t, value.Repr(found), "text")
}

func TestFindRunsNothingInATest(t *testing.T) {
	b := newBench(t)
	path := b.put("f", "text")
	found, err := b.invokeWith("file.find", "path", b.out, "type", "f", "exec", "rm {}", "test", true)
	require.NoError(t, err)
	assert.Equal(t, value.NewList(path), found)
	assert.FileExists(t, path)
}

func TestGetManagedHandsOutNoSourceToBeRemoved(t *testing.T) {
	b := newBench(t)
	source := b.put("source", "text")
	got := b.invoke("file.get_managed", b.path("f"), nil, source).(value.Tuple)
	assert.Empty(t, got[0])
	b.invoke("file.manage_file", b.path("f"), got[0], nil, source, got[1])
	assert.Equal(t, "text", b.read("f"))
}

func TestANewPrivateFileReportsNoMode(t *testing.T) {
	b := newBench(t)
	for mode, reported := range map[string]any{"0600": nil, "0640": "0640"} {
		returned, err := b.invokeWith("file.manage_file", "name", b.path(mode), "contents", "x", "mode", mode)
		require.NoError(t, err)
		assert.Equal(t, reported, returned.(*value.Dict).GetDict("changes").Get("mode"))
	}
}

func TestEventTextCannotCommandSed(t *testing.T) {
	b := newBench(t)
	path := b.put("f", "true")
	for argument, text := range map[string]string{"flags": "e", "after": `\/;e`} {
		keywords := value.DictOf("path", path, "before", "true", "after", "x")
		keywords.Set(argument, value.Marked(text, value.Raw))
		_, err := b.Call().Invoke("file.sed", nil, keywords)
		require.ErrorContains(t, err, "event")
	}
	assert.Equal(t, "true", b.read("f"))
}

func TestPreserveInodeReachesHardLinks(t *testing.T) {
	b := newBench(t)
	require.NoError(t, os.Link(b.put("f", "a one z"), b.path("twin")))
	for _, word := range []string{"longer", "s"} {
		_, err := b.invokeWith("file.replace", "path", b.path("f"), "pattern", " .* ", "repl", " "+word+" ",
			"preserve_inode", true)
		require.NoError(t, err)
		assert.Equal(t, "a "+word+" z", b.read("twin"))
	}
}

func TestBackupsOfADirectory(t *testing.T) {
	b := newBench(t)
	for _, text := range []string{"1", "2", "3"} {
		b.Apply("file.managed", "name", b.path("my_app.conf"), "contents", text, "backup", "minion")
	}
	assert.Equal(t, 2, b.invoke("file.list_backups_dir", b.out).(*value.Dict).GetDict("my_app.conf").Len())
}

func TestOpenFiles(t *testing.T) {
	b := newBench(t)
	file, err := os.Open(b.put("f", ""))
	require.NoError(t, err)
	defer file.Close()
	assert.Equal(t, value.NewList(os.Getpid()), b.invoke("file.open_files").(*value.Dict).Get(file.Name()))
}

func TestDiffOfTemplates(t *testing.T) {
	b := newBench(t)
	b.Host.Opts.Set("obfuscate_templates", true)
	assert.Equal(t, obfuscatedDiff, b.invoke("file.get_diff", b.put("a", "1"), b.put("b", "2"), "base", true, true, true))
}

func TestEastAsianEncodings(t *testing.T) {
	b := newBench(t)
	b.Converges("file.managed", "name", b.path("f"), "contents", "日本😀", "encoding", "Shift_JIS",
		"encoding_errors", "replace")
	assert.Equal(t, "\x93\xfa\x96\x7b?\n", b.read("f"))
}

func TestPrependCanMindWhitespace(t *testing.T) {
	b := newBench(t)
	arguments := []any{"name", b.put("f", "a  b\n"), "text", "a b"}
	assert.False(t, b.Apply("file.prepend", arguments...).Changed())
	b.Converges("file.prepend", append(arguments, "ignore_whitespace", false)...)
}
