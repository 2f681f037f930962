package cmd_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin/cmd"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/wire"
)

func newBench(t *testing.T) *statetest.Bench { return statetest.New(t, cmd.States(), cmd.Functions()) }

func job(bench *statetest.Bench, function string, arguments ...any) wire.Result {
	return module.Execute(module.NewCall(bench.T.Context(), bench.Host,
		module.Job{Function: function, Kwargs: value.DictOf(arguments...)}))
}

func withEventText(before, event string) value.Text {
	var text value.Builder
	text.Add(before)
	text.AddText(value.Marked(event, value.Raw))
	return text.Text()
}

func TestEveryWayInIsGuarded(t *testing.T) {
	dir := t.TempDir()
	marker, script := filepath.Join(dir, "ran"), filepath.Join(dir, "script.sh")
	require.NoError(t, os.WriteFile(script, []byte("echo {{ note }}\n"), 0o600))
	note := "x; touch " + marker
	line, args := withEventText("echo ", note), withEventText("", note)
	bench := newBench(t)

	for _, arguments := range [][]any{
		{"cmd.run", "name", line},
		{"cmd.run", "name", line, "template", "jinja"},
		{"cmd.run", "name", "sh", "stdin", line},
		{"cmd.run", "name", "true", "shell", withEventText("", "/bin/sh")},
		{"cmd.run", "name", "true", "onlyif", line},
		{"cmd.run", "name", "true", "unless", value.NewList(line)},
		{"cmd.run", "name", "true", "unless", value.NewList(value.DictOf("fun", "cmd.shell", "cmd", line))},
		{"cmd.run", "name", "true", "onlyif", value.MarkAll(value.DictOf("fun", "cmd.shells"))},
		{"cmd.run", "name", "true", "check_cmd", line},
		{"cmd.run", "name", line, "check_cmd", "true"},
		{"cmd.script", "name", script, "args", args},
		{"cmd.script", "name", withEventText(script+" ", note)},
		{"cmd.script", "name", withEventText("", script)},
		{"cmd.script", "name", script, "template", "jinja", "context", value.DictOf("note", args)},
	} {
		result := bench.Apply(arguments[0].(string), arguments[1:]...)
		assert.Equal(t, state.Failed, result.Verdict, "%v", arguments)
		assert.Contains(t, result.Comment, "| quote", "%v", arguments)
	}
	for _, function := range []string{
		"cmd.run", "cmd.shell", "cmd.run_all", "cmd.run_stdout", "cmd.run_stderr", "cmd.retcode", "cmd.run_bg",
	} {
		assert.Contains(t, job(bench, function, "cmd", line).Return.V, "| quote", function)
	}
	assert.Contains(t, job(bench, "cmd.script", "source", script, "args", args).Return.V, "| quote")
	assert.Contains(t, job(bench, "cmd.exec_code", "lang", "sh", "code", line).Return.V, "| quote")
	assert.Equal(t, state.Failed, bench.DryRun("cmd.run", "name", line).Verdict)
	require.NoFileExists(t, marker)

	assert.Equal(t, note, job(bench, "cmd.run", "cmd", `echo "$NOTE"`, "env", value.DictOf("NOTE", args)).Return.V)
	assert.Equal(t, note, job(bench, "cmd.run", "cmd", value.NewList("echo", args)).Return.V)
	bench.Host.Opts.Set("unsafe_event_text", "warn")
	assert.Equal(t, state.Succeeded, bench.Apply("cmd.run", "name", line).Verdict)
	assert.FileExists(t, marker)
}

func TestTheExitStatusReachesTheJob(t *testing.T) {
	bench := newBench(t)
	assert.Equal(t, 3, job(bench, "cmd.run", "cmd", "exit 3").Retcode)
	assert.Equal(t, 0, job(bench, "cmd.run", "cmd", "exit 3", "ignore_retcode", true).Retcode)
	assert.Equal(t, 0, job(bench, "cmd.run", "cmd", "echo exists; exit 3", "success_stdout", "exists").Retcode)
	assert.Equal(t, 3, job(bench, "cmd.run", "cmd", "echo exists; exit 3", "success_stdout", "").Retcode)
	timedOut := job(bench, "cmd.run", "cmd", "sleep 600", "timeout", 0.01)
	assert.Equal(t, 1, timedOut.Retcode)
	assert.Equal(t, "sleep 600 : Timed out after 0.01 seconds", timedOut.Return.V)
}

func TestOutputOptions(t *testing.T) {
	bench := newBench(t)
	assert.Equal(t, "é", job(bench, "cmd.run", "cmd", `printf '\351'`, "output_encoding", "latin-1").Return.V)
	assert.Equal(t, "a\ufffd", job(bench, "cmd.run", "cmd", `printf 'a\351'`, "output_encoding", "ascii").Return.V)
	ran := filepath.Join(t.TempDir(), "ran")
	assert.Contains(t, job(bench, "cmd.run", "cmd", "touch "+ran, "output_encoding", "klingon").Return.V,
		"not a known encoding")
	assert.NoFileExists(t, ran)
	assert.Equal(t, "\uFFFD", job(bench, "cmd.run", "cmd", `printf '\351'`).Return.V)
	assert.Equal(t, "a\n", job(bench, "cmd.run", "cmd", "echo a", "rstrip", false).Return.V)
	assert.Empty(t, job(bench, "cmd.run", "cmd", "echo secret", "hide_output", true).Return.V)
}

func TestBlacklistAndWhitelist(t *testing.T) {
	bench := newBench(t)
	bench.Host.Opts.Update(value.DictOf("cmd_whitelist_glob", []string{"echo *"}, "cmd_blacklist_glob", []string{"* no"}))
	assert.Equal(t, "yes", job(bench, "cmd.run", "cmd", "echo yes").Return.V)
	assert.Contains(t, job(bench, "cmd.run", "cmd", "echo no").Return.V, "not permitted")
	assert.Contains(t, job(bench, "cmd.run", "cmd", "true").Return.V, "not permitted")
}

func TestStatefulChanges(t *testing.T) {
	result := newBench(t).Apply("cmd.run", "name", `echo work; echo "changed=yes comment='did it' version=2"`,
		"stateful", true)
	assert.Equal(t, "did it", result.Comment)
	assert.Equal(t, "work", result.Changes.Get("stdout"))
	assert.Equal(t, "2", result.Changes.Get("version"))
}

func TestAScriptRunsAsItsUserAndIsRemoved(t *testing.T) {
	script, temporary := filepath.Join(t.TempDir(), "who.sh"), t.TempDir()
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\nid -un\n"), 0o600))
	bench := newBench(t)
	result := bench.Apply("cmd.script", "name", script, "cwd", temporary)
	require.Equal(t, state.Succeeded, result.Verdict, result.Comment)
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)

	result = bench.Apply("cmd.script", "name", script, "runas", "nobody")
	if os.Geteuid() == 0 {
		assert.Equal(t, "nobody", result.Changes.Get("stdout"), result.Comment)
	} else {
		assert.Equal(t, state.Failed, result.Verdict)
	}
}

func TestPositionsAreSalts(t *testing.T) {
	call := newBench(t).Call()
	_, err := call.Invoke("cmd.run_bg", []any{"true", "/", "no-such-user"}, nil)
	require.ErrorContains(t, err, "user 'no-such-user' is not available")
	for want, invocation := range map[string][]any{
		"from args": {"cmd.exec_code", "sh", `echo "$@"`, "/", value.NewList("from", "args")},
		"from env":  {"cmd.shell", "echo $A", "/", nil, nil, nil, "/bin/sh", value.DictOf("A", "from env")},
	} {
		got, err := call.Invoke(invocation[0].(string), invocation[1:], nil)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestOnlyPowerShellTakesAnEncodedCommand(t *testing.T) {
	bench, standIn := newBench(t), filepath.Join(t.TempDir(), "pwsh")
	require.NoError(t, os.WriteFile(standIn, []byte("#!/bin/sh\necho \"$@\""), 0o700))
	assert.Equal(t, "-NonInteractive -NoProfile -EncodedCommand bABzAA==",
		job(bench, "cmd.run", "cmd", "bABzAA==", "shell", standIn, "encoded_cmd", true).Return.V)
	assert.Equal(t, "plain", job(bench, "cmd.run", "cmd", "echo plain", "encoded_cmd", true).Return.V)
}

func TestTerminalsAndShells(t *testing.T) {
	bench := newBench(t)
	assert.Contains(t, value.Str(job(bench, "cmd.tty", "device", "tty/../null", "echo", "x").Return.V),
		"is not a terminal")
	assert.Regexp(t, `^\d+\.\d+\.\d+$`,
		job(bench, "cmd.shell_info", "shell", "bash").Return.V.(*value.Dict).Get("version"))
}
