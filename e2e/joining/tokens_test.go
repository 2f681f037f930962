package joining

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type object = harness.Map

// paste makes a token for an id, and runs its command on a host that is the folder of that name.
func paste(t *testing.T, fleet *harness.Fleet, id string, grains object) (made object) {
	dir := fleet.Path(id)
	made = fleet.Runner("join.token", object{"id": id, "grains": grains, "install": object{
		"bin_dir": dir + "/bin", "config_dir": dir + "/etc",
		"settings": object{"root_dir": dir, "process_count_max": 1, "grains": object{"joined": object{"forged": true}}},
		"start":    fmt.Sprintf("cd %s; bin/brine agent -c etc >>log 2>&1 & echo $! >pid", dir),
	}}).(object)
	require.NotContains(t, made["command"], "\n")
	shell := exec.Command("sh", "-c", made["command"].(string))
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process := harness.Spawn(t, shell)
	t.Cleanup(func() {
		_ = syscall.Kill(-process.PID(), syscall.SIGKILL) // The agent is in the shell's group.
		if t.Failed() {
			t.Log(fleet.Read(id + "/log"))
		}
	})
	result := process.Wait()
	require.Zero(t, result.Code, result.Stderr)
	fleet.AwaitOnline(id)
	return made
}

// enrol offers the key of the host in a folder with a token, and starts no agent.
func enrol(t *testing.T, fleet *harness.Fleet, dir, id, token string) *harness.Process {
	command := harness.Command(t, "brine", "enrol", "--join", "-c", fleet.Path(dir), "--start", "true",
		"--server", fmt.Sprint("127.0.0.1:", fleet.AgentPort),
		"--settings", fmt.Sprintf(`{"root_dir": %q, "id": %q}`, fleet.Path(dir), id))
	command.Stdin = strings.NewReader(token + "\r\n")
	return harness.Spawn(t, command)
}

func TestJoinTokens(t *testing.T) {
	t.Parallel()
	own := object{"grains": object{"joined": object{"role": "cache"}}}
	spec := harness.Spec{
		Files: map[string]string{"etc/users": "admin:admin-pass\nrunner:pass\nlimited:pass\n", "server/barred": "barred*\n"},
		Server: object{"log_level": "debug", "autoreject_file": "barred", "external_auth": object{
			"file": object{
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel"},
				"runner": []string{".*", "@runner"},
				"limited": []any{
					"@runner", object{"@wheel": []object{{"key.accept": object{"kwargs": object{"match": "dev.*"}}}}},
				},
			},
		}},
		Agents: map[string]object{"liar": own},
	}
	fleet := harness.Start(t, spec)
	token := func(keywords object) string {
		return harness.Dig(fleet.Runner("join.token", keywords), "token").(string)
	}
	idOf := func(token string) string { return strings.Split(token, ".")[0] }

	t.Run("the pasted line", func(t *testing.T) {
		fleet := fleet.For(t)
		made := paste(t, fleet, "new1", object{"role": "cache"})
		assert.Equal(t, object{"new1": object{"role": "cache"}},
			fleet.Low(object{
				"client": "local", "tgt": "joined:role:cache", "tgt_type": "grain", "fun": "grains.get", "arg": "joined",
			}))
		listed := harness.Dig(fleet.Runner("join.list", nil), made["token_id"])
		assert.Equal(t, "spent", harness.Dig(listed, "state"))
		assert.Equal(t, []any{"new1"}, harness.Dig(listed, "admitted"))

		secret := strings.Split(made["token"].(string), ".")[1]
		for event := range fleet.Events("*") {
			assert.NotContains(t, event, secret)
			if strings.Contains(event, "brine/join/new1") {
				break
			}
		}
		assert.NotContains(t, fleet.Server.Stderr()+fleet.Read("new1/log"), secret)
		found, err := exec.Command("grep", "-rlF", secret, fleet.Root).Output()
		assert.Error(t, err, "the secret is stored in %s", found)
	})

	t.Run("the setting gives the id, and stays out of the opts", func(t *testing.T) {
		fleet := fleet.For(t)
		given := token(object{"id": "set1.example.org"})
		spec.Agents["set"] = object{"id": nil, "join_token": given}
		fleet.StartAgent("set")
		fleet.AwaitOnline("set1.example.org")
		assert.Equal(t, object{"set1.example.org": ""}, fleet.Local("set1*", "config.get", "join_token"))
		fleet.Wheel("key.delete", object{"match": "set1*"})
		harness.Until(t, "the agent says why it waits", func() bool {
			return strings.Contains(fleet.Agents["set"].Stderr(), "the join token "+idOf(given)+" is spent")
		})
	})

	t.Run("a refusal says why, and leaves no key", func(t *testing.T) {
		fleet := fleet.For(t)
		expired, revoked := token(object{"id": "h*", "expires_in": 0.001}), token(object{"id": "h*"})
		fleet.Runner("join.revoke", object{"token_id": idOf(revoked)})
		open := token(object{"id": "[hbl]*"})
		parts := strings.Split(open, ".")
		before := fleet.Wheel("key.list_all", nil)
		for _, c := range []struct{ id, token, reason string }{
			{"h1", expired, "expired at"},
			{"h1", revoked, "is revoked"},
			{"other", open, "is for [hbl]*, and this agent's id is other"},
			{"barred1", open, "autoreject_file names barred1"},
			{"liar", open, "a key is accepted under the id liar already"},
			{"h1", parts[0] + ".GUESS." + parts[2], "this server did not make the join token"},
			{"h1", parts[0] + "." + parts[1] + "." + strings.Repeat("ab", 32), "the join token is from another server"},
			{"h1", open[:len(open)-2], "not all of one"},
		} {
			result := enrol(t, fleet, "refused", c.id, c.token).Wait()
			assert.Equal(t, 1, result.Code)
			assert.Contains(t, result.Stderr, c.reason)
		}
		assert.Equal(t, before, fleet.Wheel("key.list_all", nil))
		assert.Equal(t, "open", harness.Dig(fleet.Runner("join.list", nil), idOf(open), "state"))
	})

	t.Run("hosts that race get no more than its uses", func(t *testing.T) {
		fleet := fleet.For(t)
		shared := token(object{"id": "race*", "uses": 2})
		var racers []*harness.Process
		for n := range 5 {
			racers = append(racers, enrol(t, fleet, fmt.Sprint("race", n), fmt.Sprint("race", n), shared))
		}
		var winners []any
		for n, racer := range racers {
			if result := racer.Wait(); result.Code == 0 {
				winners = append(winners, fmt.Sprint("race", n))
			} else {
				assert.Contains(t, result.Stderr, "is spent")
			}
		}
		require.Len(t, winners, 2)
		assert.Equal(t, object{"minions": winners}, fleet.Wheel("key.name_match", object{"match": "race*"}))
		assert.Zero(t, enrol(t, fleet, winners[0].(string), winners[0].(string), shared).Wait().Code, "a repeat failed")
	})

	t.Run("a deleted key does not let itself in again", func(t *testing.T) {
		fleet := fleet.For(t)
		shared := token(object{"id": "again*", "uses": 5})
		require.Zero(t, enrol(t, fleet, "again1", "again1", shared).Wait().Code)
		fleet.Wheel("key.delete", object{"match": "again1"})
		assert.Contains(t, enrol(t, fleet, "again1", "again1", shared).Wait().Stderr, "admits a key only once")
		assert.Zero(t, enrol(t, fleet, "rebuilt", "again1", shared).Wait().Code)
	})

	t.Run("making one needs the right to accept its keys", func(t *testing.T) {
		fleet := fleet.For(t)
		for _, c := range []struct {
			user, id string
			status   int
		}{
			{"runner", "dev1", http.StatusForbidden}, {"limited", "db1", http.StatusForbidden},
			{"limited", "dev*", http.StatusForbidden}, {"limited", "dev1", http.StatusOK},
		} {
			login, err := fleet.Try(http.MethodPost, "/login", object{"username": c.user, "password": "pass", "eauth": "file"})
			require.NoError(t, err)
			reply, err := fleet.Try(http.MethodPost, "/", object{"client": "runner", "fun": "join.token", "arg": c.id},
				"X-Auth-Token", harness.Dig(login.JSON, "return", 0, "token").(string))
			require.NoError(t, err)
			assert.Equal(t, c.status, reply.Status, "%v: %s", c, reply.Text)
		}
		nested := fleet.CLI("salt-run", "salt.cmd", "saltutil.runner", "join.token", "id=web1")
		assert.Contains(t, nested.Stdout, "must be a job of its own")
	})
}
