// Package operations checks what an operator does over the years: watching, backing up, pruning and rotating.
package operations

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

type Map = harness.Map

func start(t *testing.T, server Map, agents ...string) *harness.Fleet {
	t.Parallel()
	spec := harness.Spec{
		Files: map[string]string{
			"mark.sls":       "mark: {local.cmd.run: [tgt: web1, arg: ['echo {{ data.post.n }} >> $ROOT/marks']]}",
			"salt/gated.sls": "before: {salt.function: [name: test.ping, tgt: web1]}\nask: {salt.approval: []}",
		},
		Server: Map{"reactor": []Map{{"salt/netapi/hook/mark": "$ROOT/mark.sls"}}},
		Agents: map[string]Map{},
	}
	for key, setting := range server {
		spec.Server[key] = setting
	}
	for _, id := range agents {
		spec.Agents[id] = nil
	}
	return harness.Start(t, spec)
}

func brine(t *testing.T, f *harness.Fleet, command, dir string, args ...string) harness.Result {
	return harness.Spawn(t, harness.Command(t, "brine", append([]string{command, "-c", f.Path(dir)}, args...)...)).Wait()
}

// react posts a hook, and returns its event and its job once that has ended.
func react(f *harness.Fleet, n int) (event, jid string) {
	event = f.Hook("mark", Map{"n": n})
	jid = harness.Dig(f.AwaitReactions(event), 0, "jids", 0).(string)
	f.AwaitJob(jid)
	return event, jid
}

func startGated(t *testing.T, f *harness.Fleet) string {
	jid := harness.Dig(f.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "mods": "gated"}), "jid").(string)
	harness.Until(t, "the run waits", func() bool { return f.Job(jid)["Status"] == "waiting" })
	return jid
}

func TestWatching(t *testing.T) {
	f := start(t, nil, "web1")
	react(f, 1)
	for path, want := range map[string]int{
		"/healthz": http.StatusOK, "/readyz": http.StatusOK, "/metrics": http.StatusUnauthorized,
	} {
		reply, err := f.Try(http.MethodGet, path, nil)
		require.NoError(t, err)
		assert.Equal(t, want, reply.Status, path)
	}
	for _, line := range []string{
		`brine_reactions_total{status="dispatched"} 1`, `brine_hook_seconds_count{code="200"} 1`,
		`brine_jobs_total{kind="module",status="succeeded"}`, `brine_jobs_total{kind="wheel",status="cancelled"} 0`,
		"brine_agents_online 1", "brine_backlog 0", "brine_database_up 1",
	} {
		harness.Until(t, line, func() bool {
			return strings.Contains(f.HTTP(http.MethodGet, "/metrics", nil).Text, "\n"+line)
		})
	}

	for _, dir := range []string{"etc", "agents/web1"} {
		healthy := brine(t, f, "doctor", dir)
		assert.Zero(t, healthy.Code, healthy.Stdout)
		assert.Contains(t, healthy.Stdout, "ok       clock")
	}
	f.Wheel("key.reject", Map{"match": "web1", "include_accepted": true})
	assert.Contains(t, brine(t, f, "doctor", "agents/web1").Stdout, "brine key -a web1")
	f.Server.Stop()
	for dir, remedy := range map[string]string{
		"etc": "systemctl start brine-server", "agents/web1": "check master and master_port",
	} {
		sick := brine(t, f, "doctor", dir)
		assert.Equal(t, 1, sick.Code)
		assert.Contains(t, sick.Stdout, remedy)
	}
	f.Write("etc/master.d/bad.conf", "peer_run: {'*': [x]}")
	assert.Equal(t, 1, strings.Count(brine(t, f, "doctor", "etc").Stdout, "bad.conf:1"))
}

func TestABackupMovesToAnotherDatabaseAndRepeatsNothing(t *testing.T) {
	f := start(t, nil, "web1")
	event, jid := react(f, 1)
	open := startGated(t, f)
	saved := brine(t, f, "backup", "etc", f.Path("brine.dump"))
	require.Zero(t, saved.Code, saved.Stderr)
	info, err := os.Stat(f.Path("brine.dump"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Contains(t, brine(t, f, "restore", "etc", f.Path("brine.dump")).Stderr, "stop the server first")
	f.Server.Stop()
	assert.Contains(t, brine(t, f, "restore", "etc", f.Path("brine.dump")).Stderr, "the database is not empty")

	for _, resume := range []bool{false, true} {
		f.Write("etc/master.d/database.conf", fmt.Sprintf("database_url: '%s'", testdb.New(t)))
		assert.Contains(t, brine(t, f, "restore", "etc", f.Path("mark.sls")).Stderr, "pg_restore failed")
		restored := brine(t, f, "restore", "etc", fmt.Sprint("--resume=", resume), f.Path("brine.dump"))
		require.Zero(t, restored.Code, restored.Stderr)
		f.StartServer()
		f.AwaitOnline("web1")
		assert.Equal(t, "succeeded", f.Job(jid)["Status"])
		assert.Equal(t, jid, harness.Dig(f.AwaitReactions(event), 0, "jids", 0))
		if resume {
			f.Runner("jobs.approve", Map{"jid": open})
			assert.Equal(t, "succeeded", f.AwaitJob(open)["Status"])
		} else {
			assert.Equal(t, "cancelled", f.Job(open)["Status"])
		}
		f.Server.Stop()
	}
	assert.Equal(t, "1\n", f.Read("marks"))
}

func TestRetentionGoesOnBesideARunThatWaits(t *testing.T) {
	f := start(t, Map{"keep_jobs_seconds": 0.001}, "web1")
	oldEvent, oldJob := react(f, 1)
	open := startGated(t, f)
	laterEvent, laterJob := react(f, 2)
	// History is pruned when a server becomes River's leader, and hourly after that.
	f.Server.Stop()
	f.StartServer()
	for _, path := range []string{
		"/events/" + oldEvent, "/stream/jobs/" + oldJob, "/events/" + laterEvent, "/stream/jobs/" + laterJob,
	} {
		harness.Until(t, path+" is gone", func() bool {
			return f.HTTP(http.MethodGet, path, nil).Status == http.StatusNotFound
		})
	}
	assert.Equal(t, http.StatusGone, f.HTTP(http.MethodGet, "/events", nil, "Last-Event-ID", "1").Status)
	f.Runner("jobs.approve", Map{"jid": open})
	assert.Equal(t, "succeeded", f.AwaitJob(open)["Status"])
}

func TestKeysRotateWithoutAVisit(t *testing.T) {
	f := start(t, nil, "web1", "away")
	serverHolds := func(id string) any { return harness.Dig(f.Wheel("key.finger", Map{"match": id}), "minions", id) }
	before := serverHolds("web1")
	rotated := f.Local("web1", "key.rotate")["web1"]
	assert.NotEqual(t, before, rotated)
	assert.Equal(t, rotated, serverHolds("web1"))
	byCall := f.Call("web1", "--out=txt", "key.rotate")
	assert.Contains(t, byCall.Stdout, serverHolds("web1"))
	assert.Equal(t, serverHolds("web1"), f.Local("web1", "key.finger")["web1"])

	f.Agents["away"].Stop()
	f.Wheel("key.rotate_master", nil)
	latest := f.Wheel("key.rotate_master", nil)
	f.CrashServer()
	f.StartAgent("away")
	f.AwaitOnline("web1", "away")
	assert.Equal(t, Map{"web1": latest, "away": latest}, f.Local("*", "key.finger_master"))
	assert.Empty(t, harness.Dig(f.Wheel("key.list_all", nil), "minions_denied"))
}
