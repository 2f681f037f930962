package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

var jidPattern = regexp.MustCompile(`\d{20}`)

func TestCommandLines(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"salt/works.sls": "fine:\n  test.succeed_with_changes\n",
			"salt/fails.sls": "broken:\n  test.fail_without_changes\n",
			// Runs until the test makes the agent's file, and then uses that up.
			"gate": "#!/bin/sh\ntouch $1/waiting\nuntil rm $1/open 2>/dev/null; do [ -d $1 ] || exit 1; sleep 0.05; done\nrm $1/waiting\necho through\n",
		},
		Agents: map[string]Map{"web1": role("web"), "web2": role("web"), "db1": role("db")},
	})
	for _, part := range []struct {
		name string
		test func(*testing.T, *Fleet)
	}{
		{"salt", testSalt}, {"failures", testSaltFailures}, {"waiting", testSaltWaiting}, {"salt-run", testSaltRun},
		{"salt-call", testSaltCall}, {"login", testLogin}, {"completion", testCompletion}, {"tables", testTables},
		{"offline", testOfflineAgent}, {"salt-key", testSaltKey},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, fleet.For(t)) })
	}
}

func testSalt(t *testing.T, fleet *Fleet) {
	assert.Equal(t, Result{Stdout: "db1:\n    True\n"}, fleet.CLI("salt", "-G", "roles:db", "test.ping"))
	assert.Equal(t, Result{Stdout: "web2: a?[2J\n"},
		fleet.CLI("salt", "-C", "web* and not L@web1", "cmd.run", `printf 'a\033[2J'`, "--out=txt"))
	assert.Equal(t, Result{Stdout: "- web1\n- web2\n"}, fleet.CLI("salt", "-E", "web.", "--preview-target"))
	assert.JSONEq(t, `{"web1": ["web"], "db1": ["db"]}`,
		fleet.CLI("salt", "--out=json", "--static", "-L", "web1, db1", "grains.get", "roles").Stdout)
	assert.Equal(t, 3, strings.Count(fleet.CLI("salt", "-b", "1", "*", "test.ping").Stdout, "True"))
	assert.Equal(t, 2, strings.Count(fleet.CLI("salt", "--subset=2", "*", "test.ping").Stdout, "True"))
	assert.Contains(t, fleet.CLI("salt", "--batch-safe-limit=3", "*", "test.ping").Stdout, "switching to batch")
	assert.Contains(t, fleet.CLI("salt", "--summary", "*", "test.ping").Stdout, "# of minions returned: 3\n")
	assert.Equal(t, 1, strings.Count(fleet.CLI("salt", "*", "sys.doc", "test.ping").Stdout, "test.ping:\n"))

	applied := fleet.CLI("salt", "web1", "state.apply", "works")
	assert.Zero(t, applied.Code)
	assert.Contains(t, applied.Stdout, "          ID: fine\n")

	started := fleet.CLI("salt", "--async", "web1", "test.echo", "later")
	require.Regexp(t, `^Executed command with job ID: \d{20}\n$`, started.Stdout)
	jid := jidPattern.FindString(started.Stdout)
	fleet.AwaitJob(jid)
	assert.Equal(t, Result{Stdout: "web1:\n    later\n"}, fleet.CLI("salt-run", "jobs.lookup_jid", jid))
}

func testSaltFailures(t *testing.T, fleet *Fleet) {
	for args, want := range map[string]Result{
		"nobody* test.ping": {
			Code: 2, Stdout: "No minions matched the target.", Stderr: "'nobody*' matches no agent",
		},
		"-L web1,typo test.ping": {
			Code: 1, Stdout: "typo:\n    Minion did not return.", Stderr: "No accepted key has the id: typo",
		},
		"-L web1,typo --async test.ping": {Code: 1, Stdout: "job ID", Stderr: "No accepted key has the id: typo"},
		"web1 test.pnig": {
			Code: 1, Stdout: "'test.pnig' is not available", Stderr: "non-zero exit code",
		},
		"web1 --static state.apply fails":       {Code: 1, Stdout: "Failed:    1", Stderr: "non-zero exit code"},
		"web* -b1 --failhard state.apply fails": {Code: 2, Stdout: "Failed:    1", Stderr: "Not run: web"},
		"-E ( test.ping":                        {Code: 1, Stderr: "("},
		"-E -L web1 test.ping":                  {Code: 2, Stderr: "pcre"},
		"web1":                                  {Code: 2, Stderr: "the function is missing"},
	} {
		done := fleet.CLI("salt", strings.Fields(args)...)
		assert.Equal(t, want.Code, done.Code, args)
		assert.Contains(t, done.Stdout, want.Stdout, args)
		assert.Contains(t, done.Stderr, want.Stderr, args)
	}
}

func gated(fleet *Fleet) []string {
	return []string{"cmd.run", fleet.Path("gate") + " {{ grains.scratch }}", "template=jinja", "--out=txt"}
}

func awaitAtGate(t *testing.T, fleet *Fleet, agent string) {
	harness.Until(t, agent+" is at the gate", func() bool {
		_, err := os.Stat(fleet.Path("scratch/" + agent + "/waiting"))
		return err == nil
	})
}

func testSaltWaiting(t *testing.T, fleet *Fleet) {
	salt := fleet.SpawnCLI("salt", append([]string{"web*"}, gated(fleet)...)...)
	fleet.Write("scratch/web2/open", "")
	harness.Until(t, "the first result is printed before the second exists", func() bool {
		return salt.Stdout() == "web2: through\n"
	})
	awaitAtGate(t, fleet, "web1")
	fleet.CrashServer()
	fleet.Write("scratch/web1/open", "")
	assert.Equal(t, Result{Stdout: "web2: through\nweb1: through\n"}, salt.Wait(), "the wait outlives the server")

	salt = fleet.SpawnCLI("salt", append([]string{"web1", "--show-jid"}, gated(fleet)...)...)
	harness.Until(t, "the job has started", func() bool { return jidPattern.MatchString(salt.Stderr()) })
	jid := jidPattern.FindString(salt.Stderr())
	salt.Signal(syscall.SIGINT)
	done := salt.Wait()
	assert.Equal(t, 130, done.Code)
	assert.Contains(t, done.Stderr, "salt-run jobs.lookup_jid "+jid)
	fleet.Write("scratch/web1/open", "")
	assert.Equal(t, "succeeded", fleet.AwaitJob(jid)["Status"], "Ctrl-C ends only the wait")
}

func testSaltRun(t *testing.T, fleet *Fleet) {
	assert.Equal(t, Result{Stdout: "- db1\n- web1\n- web2\n"}, fleet.CLI("salt-run", "manage.up"))
	assert.Contains(t, fleet.CLI("salt-run", "-d", "manage.up").Stdout, "manage.up:\n")
	missing := fleet.CLI("salt-run", "manage.pu")
	assert.NotZero(t, missing.Code)
	assert.Contains(t, missing.Stdout+missing.Stderr, "'manage.pu' is not available")

	watch := fleet.SpawnCLI("salt-run", "state.event", "salt/netapi/*", "count=1")
	harness.Until(t, "the watcher sees a hook", func() bool {
		fleet.Hook("seen", Map{"n": 1})
		return watch.Ended()
	})
	assert.Regexp(t, `^salt/netapi/hook/seen\t\{.*"post": \{"n": 1\}.*\}\n$`, watch.Wait().Stdout)
}

func testSaltCall(t *testing.T, fleet *Fleet) {
	assert.Equal(t, Result{Stdout: "local: unlisted\n"},
		fleet.Call("web1", "--out=txt", "--no-return-event", "test.echo", "unlisted"))
	assert.Contains(t, fleet.Call("web1", "state.apply", "works", "pillar={from: salt-call}").Stdout,
		"Succeeded: 1 (changed=1)")
	history := func() string { return fleet.HTTP("GET", "/jobs", nil).Text }
	harness.Until(t, "the call is in the job history", func() bool {
		return strings.Contains(history(), `"from": "salt-call"`)
	})
	assert.NotContains(t, history(), "unlisted")
}

func testLogin(t *testing.T, fleet *Fleet) {
	home := t.TempDir()
	remote := func(stdin string, env []string, args ...string) Result {
		cmd := harness.Command(t, "brine", args...)
		cmd.Env, cmd.Stdin = append(append(cmd.Env, "XDG_CONFIG_HOME="+home), env...), strings.NewReader(stdin)
		return harness.Spawn(t, cmd).Wait()
	}
	pong, ping := Result{Stdout: "web1:\n    True\n"}, []string{"cmd", "-t", "90", "web1", "test.ping"}
	withURL := []string{"BRINE_URL=" + fleet.URL}

	assert.Contains(t, remote("", withURL, ping...).Stderr, "brine login")
	assert.Equal(t, pong, remote("", append(withURL, "BRINE_TOKEN="+fleet.Token), ping...))
	assert.Equal(t, pong, remote("", withURL,
		append(ping, "-a", "file", "--username", harness.AdminUser, "--password", harness.AdminPassword)...))

	assert.Equal(t, 1, remote(harness.AdminUser+"\nwrong\n", nil, "login", "-a", "file", fleet.URL).Code)
	require.Contains(t, remote(harness.AdminUser+"\n"+harness.AdminPassword+"\n", nil, "login", "-a", "file",
		fleet.URL).Stdout, "Logged in to "+fleet.URL+" as admin")
	saved, err := os.Stat(home + "/brine/login.json")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), saved.Mode())
	assert.Equal(t, pong, remote("", nil, ping...))

	elsewhere := "BRINE_URL=" + strings.Replace(fleet.URL, "127.0.0.1", "localhost", 1)
	assert.Contains(t, remote("", []string{elsewhere}, ping...).Stderr, "brine login",
		"the token goes only to the URL that gave it")

	assert.Equal(t, Result{}, remote("", nil, "logout"))
	assert.NoFileExists(t, home+"/brine/login.json")
}

func testCompletion(t *testing.T, fleet *Fleet) {
	complete := func(program string, words ...string) string {
		return harness.Spawn(t, harness.Command(t, program,
			append([]string{"__complete", "-c", fleet.Path("etc")}, words...)...)).Wait().Stdout
	}
	assert.Contains(t, complete("salt", "web1", "test.p"), "test.ping\t")
	assert.Contains(t, complete("salt-call", "cmd.run", ""), "cwd=\t")
	assert.Contains(t, complete("salt-run", "--out", ""), "highstate\n")
	harness.Until(t, "agents are offered", func() bool {
		return strings.Contains(complete("salt", ""), "db1\nweb1\nweb2\n")
	})
	assert.Contains(t, harness.Spawn(t, harness.Command(t, "brine", "completion", "bash")).Wait().Stdout,
		"__start_salt-key")
}

func testOfflineAgent(t *testing.T, fleet *Fleet) {
	fleet.Agents["db1"].Stop()
	done := fleet.CLI("salt", "-t", "0.5", "db1", "test.ping")
	assert.Equal(t, Result{
		Code:   1,
		Stdout: "db1:\n    Minion did not return. [Not connected]\n",
		Stderr: "ERROR: No return from: db1\nERROR: Minions returned with non-zero exit code\n",
	}, done)

	screen, terminal := openTerminal(t)
	cmd := harness.Command(t, "salt", append([]string{"-c", fleet.Path("etc"), "*"}, gated(fleet)[:3]...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TERM=xterm", "NO_COLOR="), terminal, terminal
	fleet.Write("scratch/web2/open", "")
	harness.Spawn(t, cmd)
	harness.Until(t, "the progress line names who is awaited", func() bool {
		return strings.Contains(screen(), "1 of 3 done; busy: web1; offline: db1")
	})
	assert.Contains(t, screen(), "\x1b[0;32mthrough\x1b[0;0m")
	fleet.Write("scratch/web1/open", "")
}

func testSaltKey(t *testing.T, fleet *Fleet) {
	key := func(answer string, args ...string) Result {
		cmd := harness.Command(t, "salt-key", append([]string{"-c", fleet.Path("etc")}, args...)...)
		cmd.Stdin = strings.NewReader(answer)
		return harness.Spawn(t, cmd).Wait()
	}
	fleet.StartAgent("new1")
	fleet.AwaitKey("new1", "minions_pre")
	assert.Equal(t, Result{
		Stdout: "Accepted Keys:\ndb1\nweb1\nweb2\nDenied Keys:\nUnaccepted Keys:\nnew1\nRejected Keys:\n",
	}, key(""))
	finger := strings.TrimSpace(fleet.Call("new1", "--local", "--out=newline_values_only", "key.finger").Stdout)
	assert.Equal(t, Result{Stdout: "Unaccepted Keys:\nnew1:  " + finger + "\n"}, key("", "-f", "new1"))
	assert.Contains(t, key("", "-F").Stdout, "Local Keys:\nmaster.pub:  ")
	assert.Contains(t, key("", "-p", "new1").Stdout, "BEGIN PUBLIC KEY")

	assert.Equal(t, 1, key("", "-a", "new1").Code, "silence is no yes")
	assert.NotContains(t, key("n\n", "-A").Stdout, "accepted.")
	assert.NotContains(t, key("\n", "-D").Stdout, "deleted.")
	assert.Contains(t, key("", "-y", "-r", "new*").Stdout, "Key for minion new1 rejected.\n")
	assert.Equal(t, Result{Code: 1, Stderr: "The key glob 'new1' does not match any unaccepted keys.\n"},
		key("", "-y", "-a", "new1"))
	assert.Equal(t, Result{
		Stdout: "The following keys are going to be accepted:\nRejected Keys:\nnew1\nProceed? [n/Y] Key for minion new1 accepted.\n",
	},
		key("\n", "-a", "new1", "--include-rejected"))
	assert.Zero(t, key("", "-yA").Code)
	assert.Equal(t, Result{}, key("", "-qy", "-d", "db1,web2"))
	assert.JSONEq(t, `{"minions": ["new1", "web1"]}`, key("", "-l", "acc", "--out=json").Stdout)
}
