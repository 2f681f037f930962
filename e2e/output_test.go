package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

const (
	outputPassword = "correct horse battery"
	// hold keeps a command running until the test lets it go.
	hold = "$ROOT/hold"
)

var outputTree = map[string]string{
	"etc/users":      "admin:admin-pass\npinger:pass\n",
	"pillar/top.sls": "base: {'*': [db]}", "pillar/db.sls": "db_password: " + outputPassword,
	"hold": "#!/bin/sh\nuntil rm $ROOT/go 2>/dev/null; do [ -d $ROOT ] || exit 1; sleep 0.05; done\n",
	"salt/build.sls": `
# {{ salt['cmd.run']('echo hidden-template') }}
unlogged: {cmd.run: [name: echo hidden-a, no_log: true]}
left out: {cmd.run: [name: echo hidden-b, hide_output: true]}
quiet: {cmd.run: [name: echo hidden-c, output_loglevel: quiet]}
compile:
  cmd.run:
    - name: |
        printf '\033[31mstep\033[0m %s\n##[error]x\n' $((20 + 1)); ` + hold + `; echo the$((0)) end
    - onlyif: echo hidden-condition
`,
	"salt/release.sls": `
private: {salt.function: [name: cmd.run, tgt: web, arg: ['echo hidden-step; sleep 0.5'], no_log: true]}
deploy: {salt.state: [tgt: web, sls: build]}
announce: {cmd.run: [name: 'echo told $((1 + 1)); sleep 0.5']}
`,
	"salt/reactor/release.sls": "go: {runner.state.orchestrate: [mods: release]}",
}

func TestLiveOutput(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: outputTree, Agents: map[string]Map{"web": nil},
		Server: Map{
			"reactor": []Map{{"salt/netapi/hook/release": []string{"salt://reactor/release.sls"}}},
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel"}, "pinger": []string{"test.ping"},
			}},
		},
	})
	for _, part := range []struct {
		name string
		test func(*testing.T, *Fleet)
	}{
		{"the route", testOutputRoute}, {"a cancelled state", testOutputOfACancelledState},
		{"terminals", testOutputOnTerminals}, {"a hook's run", testOutputOfAHook}, {"crashes", testOutputThroughCrashes},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, fleet.For(t)) })
	}
}

func startOnWeb(fleet *Fleet, function, argument string) string {
	argument = strings.ReplaceAll(argument, "$ROOT", fleet.Root)
	started := fleet.Low(Map{"client": "local_async", "tgt": "web", "fun": function, "arg": []string{argument}})
	return harness.Dig(started, "jid").(string)
}

// awaitOutput returns a job's output after a cursor, once that holds some words.
func awaitOutput(t *testing.T, fleet *Fleet, jid string, cursor any, words string) (text string, page any) {
	t.Helper()
	harness.Until(t, "the output has "+words, func() bool {
		text, page = "", fleet.HTTP(http.MethodGet, fmt.Sprintf("/jobs/%s/output?cursor=%v", jid, cursor), nil).JSON
		for _, piece := range harness.Dig(page, "output").([]any) {
			text += harness.Dig(piece, "text").(string)
		}
		return strings.Contains(text, words)
	})
	return text, page
}

func testOutputRoute(t *testing.T, fleet *Fleet) {
	jid := startOnWeb(fleet, "cmd.run",
		"printf 'it is correct ho'; "+hold+"; echo rse battery!; "+hold+"; echo over")
	text, page := awaitOutput(t, fleet, jid, 0, "it is ")
	assert.Equal(t, "it is ", text)
	assert.Equal(t, "web", harness.Dig(page, "slowest", 0, "agent"))
	assert.EqualValues(t, 1, harness.Dig(page, "counts", "running"))
	fleet.Write("go", "")
	text, _ = awaitOutput(t, fleet, jid, harness.Dig(page, "cursor"), "!")
	assert.Equal(t, "**********!\n", text)

	path := "/jobs/" + jid + "/output"
	login, err := fleet.Try(http.MethodPost, "/login", Map{"username": "pinger", "password": "pass", "eauth": "file"})
	require.NoError(t, err)
	pinger := *fleet
	pinger.Token = harness.Dig(login.JSON, "return", 0, "token").(string)
	assert.Equal(t, http.StatusForbidden, pinger.HTTP(http.MethodGet, path, nil).Status)
	assert.Equal(t, http.StatusForbidden, pinger.HTTP(http.MethodGet, "/traces/"+jid+"/output", nil).Status)
	assert.Equal(t, http.StatusBadRequest, fleet.HTTP(http.MethodGet, path+"?cursor=x", nil).Status)
	assert.Equal(t, http.StatusNotFound, fleet.HTTP(http.MethodGet, "/jobs/1/output", nil).Status)

	fleet.Runner("jobs.cancel", Map{"jid": jid})
	harness.Until(t, "the result has what was printed", func() bool {
		return harness.Dig(fleet.Job(jid), "Result", "web", "return") ==
			"ERROR: the job was cancelled. It had printed:\nit is **********!"
	})
	assert.Contains(t, brineOn(t, fleet, "follow", jid).Wait().Stderr, "web | it is **********!\n")
}

func testOutputOfACancelledState(t *testing.T, fleet *Fleet) {
	jid := startOnWeb(fleet, "state.apply", "build")
	text, page := awaitOutput(t, fleet, jid, 0, "]x")
	assert.Equal(t, "step 21\n##[error]x\n", text)
	assert.Equal(t, "compile (cmd.run)", harness.Dig(page, "slowest", 0, "state"))
	fleet.Runner("jobs.cancel", Map{"jid": jid})
	harness.Until(t, "the state's changes have what was printed", func() bool {
		return strings.Contains(fmt.Sprint(fleet.Job(jid)["Result"]), "[0m 21")
	})
}

func testOutputOnTerminals(t *testing.T, fleet *Fleet) {
	for name, words := range map[string][]string{
		"web":   {"salt", "-c", fleet.Path("etc"), "web", "state.apply", "build"},
		"local": {"salt-call", "-c", fleet.Path("agents/web"), "state.apply", "build"},
	} {
		screen, terminal := openTerminal(t)
		cmd := harness.Command(t, words[0], words[1:]...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TERM=xterm"), terminal, terminal
		process := harness.Spawn(t, cmd)
		harness.Until(t, words[0]+" shows the output", func() bool { return strings.Contains(screen(), name+" | step 21") })
		assert.Contains(t, screen(), name+" > compile (cmd.run)")
		assert.NotContains(t, screen(), "hidden")
		fleet.Write("go", "")
		assert.Zero(t, process.Wait().Code)
	}
	assert.Equal(t, Result{Stdout: "web:\n    piped\n"}, fleet.CLI("salt", "web", "cmd.run", "echo piped; sleep 0.8"))
}

func testOutputOfAHook(t *testing.T, fleet *Fleet) {
	waiting := brineOn(t, fleet, "hook", "release", "{}", "--wait")
	harness.Until(t, "the log has the output", func() bool { return strings.Contains(waiting.Stderr(), "]x") })
	fleet.Write("go", "")
	done := waiting.Wait()
	assert.Zero(t, done.Code, done)
	assert.Contains(t, done.Stderr, "web > deploy: compile (cmd.run)\nweb | step 21\nweb | ## [error]x\nweb | the0 end\n")
	assert.Contains(t, done.Stderr, " | told 2\n")
	assert.NotContains(t, done.Stderr, "hidden")

	followed := brineOn(t, fleet, "follow", jidPattern.FindString(done.Stdout)).Wait()
	assert.Contains(t, followed.Stderr, "web | step 21\n")
}

func testOutputThroughCrashes(t *testing.T, fleet *Fleet) {
	jid := startOnWeb(fleet, "cmd.run", "echo one; "+hold+"; echo two; "+hold)
	following := brineOn(t, fleet, "follow", jid)
	harness.Until(t, "the first line is shown", func() bool { return strings.Contains(following.Stderr(), "one") })
	fleet.Server.Kill()
	fleet.Write("go", "")
	fleet.StartServer()
	awaitOutput(t, fleet, jid, 0, "two")
	fleet.Agents["web"].Kill()
	fleet.StartAgent("web")
	// The output and the result come by different ways, and so in either order.
	shown := strings.Replace(following.Wait().Stderr, "web: Interrupted: the agent stopped while the job ran\n", "", 1)
	assert.Equal(t, "web | one\nweb | two\nThe job's status is failed\n", shown)
	text, _ := awaitOutput(t, fleet, jid, 0, "two")
	assert.Equal(t, "one\ntwo\n", text)
}

func brineOn(t *testing.T, fleet *Fleet, words ...string) *harness.Process {
	return harness.Spawn(t, harness.Command(t, "brine", append(words, "-c", fleet.Path("etc"))...))
}

func TestLiveOutputThroughAnotherServer(t *testing.T) {
	t.Parallel()
	spec := harness.Spec{Server: Map{"database_url": testdb.New(t)}, Files: outputTree}
	polled, other := harness.New(t, spec), harness.New(t, spec)
	polled.StartServer()
	other.StartServer()
	polled.Join("web")
	following := brineOn(t, other, "follow", startOnWeb(other, "cmd.run", "echo one; "+hold))
	harness.Until(t, "the line is shown", func() bool { return strings.Contains(following.Stderr(), "web | one\n") })
	other.Write("go", "")
	assert.Zero(t, following.Wait().Code)
}
