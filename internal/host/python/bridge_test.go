package python_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/builtin"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host"
	"github.com/brine-sh/brine/internal/host/python"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

const patience, tick = time.Minute, 10 * time.Millisecond

// site is a masterless host that has synced a copy of testdata.
type site struct {
	testing.TB
	host *module.Host
	root string
}

func newSite(t testing.TB, settings ...any) site {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root+"/salt", os.DirFS("testdata")))
	opts := value.DictOf("id", "web1", "root_dir", root, "skip_grains", true,
		"file_roots", value.DictOf("base", []string{root + "/salt"}), "pillar_roots", value.NewDict())
	opts.Update(value.DictOf(settings...))
	cfg, err := config.FromDict(config.Agent, root, opts)
	require.NoError(t, err)
	local, err := host.Local(cfg, builtin.Functions(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(local.Custom.(*python.Bridge).Close)
	s := site{t, local, root}
	s.must("saltutil.sync_all")
	return s
}

func (s site) run(ctx context.Context, function string, args ...any) wire.Result {
	ctx, end := context.WithCancel(ctx)
	defer end()
	return module.Execute(module.NewCall(ctx, s.host, module.Job{Function: function, Args: args}))
}

func (s site) must(function string, args ...any) any {
	s.Helper()
	result := s.run(s.Context(), function, args...)
	require.True(s, result.Success, value.Str(result.Return.V))
	return result.Return.V
}

func (s site) failure(function string, args ...any) string {
	s.Helper()
	result := s.run(s.Context(), function, args...)
	require.False(s, result.Success, value.Str(result.Return.V))
	return value.Str(result.Return.V)
}

func (s site) write(name, text string) {
	require.NoError(s, os.WriteFile(filepath.Join(s.root, "salt/_modules", name), []byte(text), 0o644))
}

func (s site) awaitEnd(pid any) {
	require.Eventually(s, func() bool { return syscall.Kill(pid.(int), 0) != nil }, patience, tick)
}

func TestBadCodeFailsItsOwnCall(t *testing.T) {
	s := newSite(t)
	s.write("syntax.py", "def run(:\n")
	s.write("lacking.py", "import salt.utils.vault\ndef run(): pass\n")
	s.write("leaving.py", "import sys\nsys.exit(4)\ndef run(): pass\n")
	s.write("dying.py", "import os\nos._exit(5)\ndef run(): pass\n")
	s.write("declining.py", "def __virtual__(): return False, 'no tape'\ndef run(): pass\n")
	s.must("saltutil.sync_modules")
	for function, cause := range map[string]string{
		"syntax.run":  `(?s)syntax.py", line 1.*SyntaxError`,
		"lacking.run": `'salt.utils.vault': brine's salt package does not have it`,
		"leaving.run": `sys.exit\(4\)`, "dying.run": "exit status 5", "declining.run": "no tape",
		"bad.throw": `(?s)bad.py", line \d+, in throw.*ValueError: thrown`, "bad.report": "^ERROR: disk full$",
		"bad.leave": `sys.exit\(0\)`, "bad.crash": "segmentation fault",
		"bad.unwritable": `type object, at \['a'\]\[0\]`, "bad.cycle": "contains itself",
		"bad.huge": "limit of 64 MiB", "bad.scribble": "wrote to the descriptor", "bad.retcode": "^ran$",
		"bad.ask_for_input": "EOFError",
		"bad.recurse":       "deeper than the limit", "bad.missing": "'no.such' is not available",
		"good.echo": "invalid arguments to good.echo",
	} {
		assert.Regexp(t, cause, s.failure(function), function)
		assert.Equal(t, "still", s.must("good.echo", "still"), function)
	}
	assert.Contains(t, value.Strings(s.must("sys.list_functions")), "good.echo")
}

func TestPrintingDoesNotDisturbTheResult(t *testing.T) {
	assert.Equal(t, "quiet", newSite(t).must("bad.chatter"))
}

func TestWhatACallLeavesBehindReachesNoOther(t *testing.T) {
	s := newSite(t)
	assert.Equal(t, "the right answer", s.must("bad.lose_patience"))
	assert.NotEqual(t, s.must("bad.linger"), s.must("good.pid"))
}

func TestTimeLimits(t *testing.T) {
	assert.Contains(t, newSite(t, "python_timeout", 0.2).failure("good.wait", t.TempDir()), "python_timeout")
	s := newSite(t, "python_load_timeout", 0.2)
	s.write("stuck.py", "import time\ntime.sleep(600)\ndef run(): pass\n")
	s.must("saltutil.sync_modules")
	assert.Contains(t, s.failure("stuck.run"), "python_load_timeout")
}

func TestHungCallsKeepToTheirShareAndCanBeCancelled(t *testing.T) {
	const hung, share = 150, 3
	s, folder := newSite(t, "python_max_calls", 2*share), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range hung {
		calls.Go(func() { assert.False(t, s.run(ctx, "good.wait", folder).Success) })
	}
	var started []os.DirEntry
	require.Eventually(t, func() bool {
		started, _ = os.ReadDir(folder)
		return len(started) >= share
	}, patience, tick)
	assert.Equal(t, "through Go", s.must("good.round_trip", "through Go"))
	started, _ = os.ReadDir(folder)
	assert.Len(t, started, share)
	cancel()
	calls.Wait()
	for _, each := range started {
		pid, _ := strconv.Atoi(each.Name())
		s.awaitEnd(pid)
	}
}

func TestJobsShareAProcessAndNothingElse(t *testing.T) {
	s := newSite(t)
	pid, clean := s.must("good.pid"), value.Repr(s.must("good.litter"))
	assert.Equal(t, clean, value.Repr(s.must("good.litter")))
	assert.Equal(t, pid, s.must("good.pid"))
	assert.Equal(t, "[0, 1, 2, 3, 4, 5, 6, 7]", value.Repr(s.must("good.threads")))

	first := module.NewCall(t.Context(), s.host, module.Job{})
	for want := range 3 {
		count, err := first.Invoke("good.count", nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want+1, count)
		assert.Equal(t, 1, s.must("good.count"))
	}
}

func TestAnIdleProcessEnds(t *testing.T) {
	s := newSite(t, "python_idle_timeout", 0.05)
	s.awaitEnd(s.must("good.pid"))
	assert.Equal(t, 1, s.must("good.echo", 1))
}

func TestASyncTakesEffectAtOnce(t *testing.T) {
	s := newSite(t)
	for _, version := range []int{1, 2} {
		s.write("app.py", "def version(): return "+strconv.Itoa(version))
		assert.Equal(t, "['modules.app']", value.Repr(s.must("saltutil.sync_modules")))
		assert.Equal(t, version, s.must("app.version"))
	}
	require.NoError(t, os.Remove(s.root+"/salt/_modules/app.py"))
	assert.Equal(t, 2, s.must("app.version"))
	s.must("saltutil.sync_all")
	assert.Contains(t, s.failure("app.version"), "is not available")
}

func TestWithoutPythonTheRestWorks(t *testing.T) {
	s := newSite(t, "python", "no-such-python")
	assert.Equal(t, "hi", s.must("test.echo", "hi"))
	assert.Contains(t, value.Strings(s.must("sys.list_functions")), "test.ping")
	assert.Contains(t, s.failure("good.pid"), "'no-such-python' was not found")
}

func TestABuiltInDoesNotStandInForABrokenReplacement(t *testing.T) {
	s := newSite(t)
	s.write("mine_own.py", "import no_such\ndef __virtual__():\n    return 'test'\ndef echo(text): pass\n")
	s.must("saltutil.sync_modules")
	assert.Contains(t, s.failure("test.echo", "hi"), "No module named 'no_such'")
	assert.Equal(t, true, s.must("test.ping"))
}

func TestValuesCrossWhole(t *testing.T) {
	s := newSite(t)
	sent := value.DictOf(80, []byte{0, 255}, "z", "\xff é", "a", value.NewList(nil, 1.5),
		"note", value.Marked("a;b", value.Raw))
	got := s.must("good.echo", sent)
	assert.Equal(t, value.Repr(sent), value.Repr(got))
	assert.True(t, value.HasMarks(got))
	assert.Equal(t, "{'good.echo': 'Return the argument.'}", value.Repr(s.must("sys.doc", "good.echo")))
}

func TestOutsideTextDoesNotReachAShellThroughPython(t *testing.T) {
	s := newSite(t)
	s.write("say.py", `import shlex
def bare(text): return __salt__["cmd.shell"](f"echo {text}")
def quoted(text): return __salt__["cmd.shell"]("echo " + shlex.quote(text))
def line(text, other): return "echo -n " + text
`)
	s.must("saltutil.sync_modules")
	outside := func(text string) value.Text { return value.Marked(text, value.Raw) }
	for _, note := range []string{"a; echo b", "it's $(echo b)"} {
		assert.Contains(t, s.failure("say.bare", outside(note)), "| quote")
		assert.Equal(t, note, value.Str(s.must("say.quoted", outside(note))))
		assert.Contains(t, s.failure("cmd.shell", s.must("say.line", outside(note), nil)), "| quote")
	}
	assert.Equal(t, "echo", s.must("say.bare", outside("echo")))
	assert.Equal(t, "echo -n v1", s.must("say.line", outside("v1"), outside("-")))
}

func TestHTTPQuery(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(w, r.Body)
	}))
	defer echo.Close()
	got := newSite(t).must("good.post", echo.URL).(*value.Dict)
	assert.Equal(t, "(200, {'a': 1})", value.Repr(value.Tuple{got.Get("status"), got.Get("dict")}))
}

func TestABurstOfCallsKeepsItsResultsApart(t *testing.T) {
	s := newSite(t)
	var calls sync.WaitGroup
	for number := range 100 {
		calls.Go(func() { assert.Equal(t, number, s.run(t.Context(), "good.call_back", number).Return.V) })
	}
	calls.Wait()
}

func TestPythonUnits(t *testing.T) {
	command := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "discover", "-s", "tests")
	command.Dir = "lib"
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
}

func BenchmarkWarmCall(b *testing.B) {
	for _, function := range []string{"good.echo", "good.call_back"} {
		b.Run(function, func(b *testing.B) {
			s := newSite(b)
			s.must(function, "hi")
			for b.Loop() {
				s.must(function, "hi")
			}
		})
	}
}
