package file

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

// These are the arguments of Salt 3007 and 3008, for which there are no transcripts.

func (b bench) requireBytes(name, want string) {
	b.T.Helper()
	got, err := os.ReadFile(b.path(name))
	require.NoError(b.T, err)
	require.Equal(b.T, want, string(got))
}

func TestSlightChangesAreMadeAndTriggerNothing(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		argument, given any
		updated         string
		triggers        bool
	}{
		{"ignore_ordering", true, "b # x\na\n", false},
		{"ignore_ordering", true, "b # x\n a\n", true},
		{"ignore_ordering", true, "b # x\na\na\n", true},
		{"ignore_whitespace", true, "b # x\n\n a\n", false},
		{"ignore_comment_characters", "#", "# new\na\nb # y\n", false},
		{"ignore_comment_characters", value.NewList(";", "#"), "a\nc # x\n", true},
		{"ignore_ordering", false, "b # x\na\n", true},
	} {
		arguments := []any{"name", b.put("x", "a\nb # x\n"), "contents", c.updated, c.argument, c.given}
		assert.Equal(t, c.triggers, b.DryRun("file.managed", arguments...).Triggers(), c)
		assert.Equal(t, c.triggers, b.Converges("file.managed", arguments...).Triggers(), c)
		b.requireBytes("x", c.updated)
	}
	withMode := b.Converges("file.managed", "name", b.put("x", "a\nb\n"), "contents", "b\na", "mode", "0600",
		"ignore_ordering", true)
	assert.True(t, withMode.Triggers())
	b.write(b.salt+"/dir/x", "a\nb\n")
	assert.False(t, b.Converges("file.recurse", "name", b.out, "source", "salt://dir", "ignore_ordering", true).Triggers())
}

func TestDiffsOfNewFilesAndAdditions(t *testing.T) {
	b := newBench(t)
	arguments := []any{"name", b.path("new"), "contents", "one", "new_file_diff", true}
	assert.Contains(t, b.DryRun("file.managed", arguments...).Changes.Get("diff"), "+one\n")
	assert.Equal(t, hiddenDiff, b.DryRun("file.managed", append(arguments, "show_changes", false)...).Changes.Get("diff"))
	assert.Contains(t, b.Converges("file.managed", arguments...).Changes.Get("diff"), "+one\n")
	for _, function := range []string{"file.append", "file.prepend"} {
		result := b.Converges(function, "name", b.path("new"), "text", function, "show_changes", false)
		assert.Equal(t, hiddenDiff, result.Changes.Get("diff"))
	}
}

func TestKeyValueCreatesAndPrunes(t *testing.T) {
	b := newBench(t)
	b.Converges("file.keyvalue", "name", b.path("new"), "key", "a", "value", 1, "create_if_missing", true)
	b.requireBytes("new", "a=1\n")
	b.Converges("file.keyvalue", "name", b.put("old", "# note\nb=2\na=0\n"), "key", "a", "value", 1, "prune", true)
	b.requireBytes("old", "a=1\n")
}

func TestEditsKeepTheEncoding(t *testing.T) {
	b := newBench(t)
	wide := b.put("wide", "\xff\xfea\x00\n\x00")
	b.Converges("file.append", "name", wide, "text", "é", "encoding", "utf-16")
	b.Converges("file.replace", "name", wide, "pattern", "a", "repl", "ü", "encoding", "utf-16", "backup", false)
	b.Converges("file.comment", "name", wide, "regex", "^é", "encoding", "utf-16", "backup", false)
	b.requireBytes("wide", "\xff\xfe\xfc\x00\n\x00#\x00\xe9\x00\n\x00")

	narrow := b.put("narrow", "caf\xe9 au lait\n")
	for _, wrong := range [][]any{{"text", "€", "encoding", "latin-1"}, {"text", "x", "encoding", "utf-8"}} {
		assert.Equal(t, state.Failed, b.Apply("file.prepend", append(wrong, "name", narrow)...).Verdict)
	}
	b.Converges("file.prepend", "name", narrow, "text", "x", "encoding", "utf-8", "encoding_errors", "replace")
	b.requireBytes("narrow", "x\ncaf\xe9 au lait\n")
}

func TestRecurseMergesItsSources(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{
		"own/both", "own/file", "own/deep/er/x", "all/both", "all/file/under", "all/deep/er", "all/deep/more",
	} {
		b.write(b.salt+"/"+name, name)
	}
	b.Converges("file.recurse", "name", b.out, "merge", true, "clean", true,
		"source", value.NewList("salt://absent", "salt://own", "salt://gone", "salt://all"))
	for name, from := range map[string]string{"both": "own", "file": "own", "deep/er/x": "own", "deep/more": "all"} {
		b.requireBytes(name, from+"/"+name)
	}
}
