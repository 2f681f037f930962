//go:build system

package system

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/testkit/testroot"
)

type suite struct {
	Init    string    `arg:"init" default:"container" help:"container or systemd."`
	Setup   string    `arg:"setup" help:"A script that prepares the root."`
	Observe string    `arg:"observe" help:"A script that prints what the states manage, beyond the usual files."`
	Cases   []example `arg:"cases,required" help:"The cases, each of which starts from what the last one left."`
}

// An example must converge, unless it has fails, unchanged or call. Its expectations are of the last state to run.
type example struct {
	Name      string        `arg:"name,required" help:"What it shows."`
	Before    string        `arg:"before" help:"A script to run first."`
	State     *value.Dict   `arg:"state" help:"One state function and a mapping of its arguments."`
	SLS       string        `arg:"sls" help:"A whole SLS file, in place of state."`
	Call      []string      `arg:"call" help:"Arguments for salt-call, in place of state."`
	Returns   decl.Optional `arg:"returns" help:"What the call returns."`
	Changes   *value.Dict   `arg:"changes" help:"Exactly what the real run reports."`
	Predicts  *value.Dict   `arg:"predicts" help:"Exactly what the dry run reports."`
	Comment   string        `arg:"comment" help:"Part of the real run's comment."`
	Warns     string        `arg:"warns" help:"Part of the real run's warnings."`
	Fails     string        `arg:"fails" help:"Part of the comment with which the real run fails."`
	Unchanged bool          `arg:"unchanged" help:"There is nothing to do."`
	Secret    string        `arg:"secret" help:"Text that no result or log may hold."`
	Check     string        `arg:"check" help:"A script that must succeed afterwards."`
}

const usualFiles = `
cd /
find etc home root opt usr/local var/spool/cron var/lib/dpkg/status -printf '%p %M %U:%G %l\n' | sort
find etc home root opt usr/local var/spool/cron var/lib/dpkg/status -type f -exec cksum {} + | sort
cd /src
`

func suites(t *testing.T) map[string]suite {
	paths, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	found := map[string]suite{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		document, err := yaml.Load(path, value.Text{S: string(text)})
		require.NoError(t, err)
		found[strings.TrimSuffix(filepath.Base(path), ".yaml")], _, err = decl.Bind[suite](nil, document.(*value.Dict))
		require.NoError(t, err, path)
	}
	return found
}

func TestStates(t *testing.T) {
	for name, s := range suites(t) {
		t.Run(name, func(t *testing.T) {
			testroot.Run(t, testroot.Init(s.Init), func(t *testing.T) {
				testroot.Sh(
					t, "mkdir -p /srv/salt /etc/salt; echo 'file_client: local' >/etc/salt/minion; salt-call test.ping\n"+s.Setup)
				observe := func(t *testing.T) []string { return strings.Split(testroot.Sh(t, usualFiles+s.Observe), "\n") }
				for _, e := range s.Cases {
					t.Run(e.Name, func(t *testing.T) { e.run(t, observe) })
				}
			})
		})
	}
}

func (e example) run(t *testing.T, observe func(*testing.T) []string) {
	testroot.Sh(t, e.Before)
	if e.Call != nil {
		returned, failed := e.saltCall(t, e.Call...)
		require.Equal(t, e.Fails != "", failed, value.Repr(returned))
		assert.Contains(t, value.Str(returned), e.Fails)
		if e.Returns.Given {
			assertSame(t, e.Returns.Value, returned)
		}
	} else {
		e.converge(t, observe)
	}
	testroot.Sh(t, e.Check)
}

func (e example) converge(t *testing.T, observe func(*testing.T) []string) {
	require.NoError(t, os.WriteFile("/srv/salt/case.sls", []byte(e.source(t)), 0o600))
	before := observe(t)
	predicted := e.apply(t, "test=True")
	require.Equal(t, before, observe(t), "the dry run changed something")
	applied := e.apply(t, "test=False")
	assert.Contains(t, applied.GetString("comment"), cmp.Or(e.Fails, e.Comment))
	assert.Contains(t, value.Str(applied.Get("warnings")), e.Warns)
	if e.Changes != nil {
		assertSame(t, e.Changes, applied.Get("changes"))
	}
	if e.Predicts != nil {
		assertSame(t, e.Predicts, predicted.Get("changes"))
	}
	require.Equal(t, e.Fails == "", applied.Get("result"), "the real run: %s", value.Repr(applied))
	switch {
	case e.Fails != "":
	case e.Unchanged:
		requireSettled(t, predicted, applied)
		require.Equal(t, before, observe(t), "a run with nothing to do changed something")
	default:
		require.Nil(t, predicted.Get("result"), "the dry run predicts no change: %s", value.Repr(predicted))
		require.NotZero(t, applied.GetDict("changes").Len(), "the real run reports no change: %s", value.Repr(applied))
		after := observe(t)
		requireSettled(t, e.apply(t, "test=True"), e.apply(t, "test=False"))
		require.Equal(t, after, observe(t), "a later run changed something")
	}
}

func requireSettled(t *testing.T, results ...*value.Dict) {
	t.Helper()
	for _, result := range results {
		require.Equal(t, true, result.Get("result"), "there should be nothing to do: %s", value.Repr(result))
		require.Zero(t, result.GetDict("changes").Len(), "there should be nothing to do: %s", value.Repr(result))
	}
}

func assertSame(t *testing.T, want, got any) {
	t.Helper()
	assert.True(t, value.Equal(want, got), "want %s\n got %s", value.Repr(want), value.Repr(got))
}

func (e example) source(t *testing.T) string {
	if e.State == nil {
		return e.SLS
	}
	function := e.State.Keys()[0]
	arguments := value.NewList()
	for name, item := range e.State.GetDict(function).All() {
		arguments.Append(value.DictOf(name, item))
	}
	text, err := yaml.Dump(value.DictOf("case", value.DictOf(function, arguments)), yaml.DumpOptions{KeepOrder: true})
	require.NoError(t, err)
	return "#!yaml\n" + text
}

// apply returns the result of the last state to run. Those before it must not fail.
func (e example) apply(t *testing.T, mode string) *value.Dict {
	returned, _ := e.saltCall(t, "state.apply", "case", mode)
	results, ok := returned.(*value.Dict)
	require.True(t, ok, value.Repr(returned))
	var last *value.Dict
	for _, key := range results.Keys() {
		if result := results.GetDict(key); result.Get("__run_num__") == results.Len()-1 {
			last = result
		} else {
			require.NotEqual(t, false, result.Get("result"), value.Repr(result))
		}
	}
	require.NotNil(t, last)
	return last
}

func (e example) saltCall(t *testing.T, arguments ...string) (returned any, failed bool) {
	var printed, logged bytes.Buffer
	command := exec.Command("salt-call",
		append([]string{"--out=json", "--retcode-passthrough", "--log-level=debug", "--"}, arguments...)...)
	command.Stdout, command.Stderr = &printed, &logged
	failed = command.Run() != nil
	if e.Secret != "" {
		assert.NotContains(t, printed.String()+logged.String(), e.Secret)
	}
	document, err := value.FromJSON(printed.Bytes())
	if err != nil {
		require.True(t, failed, "%s%s", &printed, &logged)
		return printed.String() + logged.String(), true
	}
	return document.(*value.Dict).Get("local"), failed
}
