package agents_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type object = harness.Map

func spec() harness.Spec {
	return harness.Spec{
		Files: map[string]string{
			"reactor/mark.sls":  "mark:\n  local.cmd.run:\n    - tgt: db1\n    - arg: ['echo {{ tag }} >> $ROOT/marks']\n",
			"reactor/start.sls": "mark:\n  local.cmd.run:\n    - tgt: db1\n    - arg: ['echo {{ data.grains.role }} >> $ROOT/starts']\n",
			"reactor/loop.sls":  "again:\n  local.cmd.run:\n    - tgt: web1\n    - arg: ['echo again >> $ROOT/looped']\n",
			"reactor/scheduled.sls": `{% if data.get('schedule') == 'tick' %}
mark: {local.cmd.run: [tgt: db1, arg: ['echo for {{ data.metadata.team }} >> $ROOT/marks']]}
{% endif %}`,
			"salt/boot.sls": "echo boot >> $ROOT/boots:\n  cmd.run\n",
			"salt/hard.sls": "first:\n  test.fail_without_changes\nsecond:\n  test.nop\n",
			"salt/manage.sls": `
tick:
  schedule.present:
    - function: cmd.run
    - job_args: ['echo tick >> $ROOT/ticks']
    - days: 1
    - run_on_start: true
    - metadata: {team: ops}
mark/waited:
  event.wait:
    - watch: [tick]
`,
			"own/mine.sls":   "from-this-host:\n  test.nop\n",
			"pillar/top.sls": "base:\n  web1: [web]\n",
			"pillar/web.sls": "mine_functions:\n  word: [{mine_function: test.echo}, private, {allow_tgt: web1}]\n",
			"looped":         "",
		},
		Server: object{
			"failhard": true,
			"peer":     object{"web1": []string{"test.echo", "schedule.add"}},
			"reactor": []object{
				{"mark/*": []string{"$ROOT/reactor/mark.sls"}},
				{"salt/job/*/ret/web1": []string{"$ROOT/reactor/scheduled.sls"}},
				{"salt/minion/db1/start": []string{"$ROOT/reactor/start.sls"}},
				{"salt/beacon/web1/inotify/*": []string{"$ROOT/reactor/loop.sls"}},
			},
		},
		Agents: map[string]object{
			"web1": {"startup_states": "sls", "sls_list": []string{"boot"}},
			"db1": {
				"file_client": "local", "file_roots": object{"base": []string{"$ROOT/own"}},
				"grains": object{"role": "database"}, "start_event_grains": []string{"role"},
			},
		},
	}
}

func TestAgents(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, spec())
	for _, test := range []struct {
		name string
		run  func(*testing.T, *harness.Fleet)
	}{
		{"start", start}, {"settings and files", settingsAndFiles}, {"peers", peers}, {"schedule", schedule},
		{"beacon loop", beaconLoop}, {"salt-call", saltCall}, {"crash", crash}, {"outage", outage},
		{"deleted key", deletedKey},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, fleet.For(t)) })
	}
}

func start(t *testing.T, fleet *harness.Fleet) {
	fleet.AwaitFile("boots", "boot")
	fleet.AwaitFile("starts", "database")
	harness.Until(t, "the mine is filled from the pillar", func() bool {
		return harness.Dig(fleet.Local("web1", "mine.get", "*", "word"), "web1", "web1") == "private"
	})
	assert.Equal(t, object{"db1": object{}}, fleet.Local("db1", "mine.get", "*", "word"))
	assert.Equal(t, harness.Dig(fleet.Wheel("key.finger_master", nil), "local", "master.pub"),
		fleet.Local("web1", "key.finger_master")["web1"])
}

func settingsAndFiles(t *testing.T, fleet *harness.Fleet) {
	assert.Len(t, fleet.Local("web1", "state.apply", "hard")["web1"], 1, "the server's failhard holds")
	assert.NotContains(t, fleet.Call("web1", "state.apply", "hard").Stdout, "second")
	assert.Contains(t, fmt.Sprint(fleet.Local("db1", "state.apply", "mine")), "from-this-host")
}

func peers(t *testing.T, fleet *harness.Fleet) {
	assert.Equal(t, object{"db1": "hi"},
		fleet.Local("web1", "publish.publish", "db1", "test.echo", "hi", "timeout=60")["web1"])
	assert.Contains(t, fleet.Local("db1", "publish.publish", "web1", "test.echo", "hi")["db1"], "not allowed")
	assert.Contains(t, fleet.Local("db1", "publish.runner", "manage.up")["db1"], "not allowed")
}

func schedule(t *testing.T, fleet *harness.Fleet) {
	applied := fleet.Call("web1", "state.apply", "manage")
	require.Zero(t, applied.Code, applied.Stdout)
	fleet.AwaitFile("marks", "mark/waited")
	fleet.AwaitFile("marks", "for ops")
	harness.Until(t, "the run is in the history", func() bool {
		return strings.Contains(fmt.Sprint(fleet.Runner("jobs.list_jobs", nil)), "echo tick")
	})
	assert.Equal(t, true, harness.Dig(fleet.Local("web1", "schedule.run_job", "tick"), "web1", "result"))
	fleet.AwaitFile("ticks", "tick\ntick")
	on := func(agent, function string, args ...any) any {
		return fleet.Local(agent, "schedule."+function, args...)[agent]
	}
	next := harness.Dig(on("web1", "show_next_fire_time", "tick"), "next_fire_time")
	assert.Equal(t, object{"comment": "Postponed Job tick in schedule.", "result": true, "changes": object{}},
		on("web1", "postpone_job", "tick", next, "2099-01-01T00:00:00"))
	status := on("web1", "job_status", "tick")
	assert.Greater(t, harness.Dig(status, "_next_fire_time"), next)
	assert.Less(t, harness.Dig(status, "_last_run"), next)

	assert.Equal(t, false, harness.Dig(on("web1", "move", "tick", "*", "timeout=60"), "result"), "web1 has it already")
	assert.Equal(t, []any{"echo tick >> " + fleet.Path("ticks")}, harness.Dig(on("db1", "is_enabled", "tick"), "args"))
	on("db1", "delete", "tick")
	assert.Equal(t, []any{"db1"}, harness.Dig(on("web1", "move", "tick", "db1", "timeout=60"), "minions"))
	assert.Empty(t, on("web1", "is_enabled", "tick"))
}

func beaconLoop(t *testing.T, fleet *harness.Fleet) {
	fleet.Write("pillar/web.sls", "beacons:\n  inotify: [{files: {$ROOT/looped: {mask: [modify]}}}, {interval: 0.2}]\n")
	require.Equal(t, true, fleet.Local("web1", "saltutil.refresh_pillar")["web1"])
	fleet.Write("replacement", "")
	require.NoError(t, os.Rename(fleet.Path("replacement"), fleet.Path("looped")))
	harness.Until(t, "the reactor stops the loop", func() bool {
		return strings.Contains(fleet.Server.Stderr(), "suppressed")
	})
	assert.GreaterOrEqual(t, strings.Count(fleet.Read("looped"), "again"), 10)
}

// sleep starts a job whose command has a child, and returns its jid and that child.
func sleep(t *testing.T, fleet *harness.Fleet, file string) (jid string, pid int) {
	started := fleet.Low(object{
		"client": "local_async", "tgt": "web1", "fun": "cmd.run", "arg": []string{
			"sleep 600 & echo $! > " + fleet.Path(file) + "; wait",
		},
	})
	fleet.AwaitFile(file, "\n")
	pid, err := strconv.Atoi(strings.TrimSpace(fleet.Read(file)))
	require.NoError(t, err)
	jid = fmt.Sprint(harness.Dig(started, "jid"))
	harness.Until(t, "the agent knows the command", func() bool {
		return harness.Dig(fleet.Local("web1", "saltutil.find_job", jid), "web1", "child_pids") != nil
	})
	return jid, pid
}

func saltCall(t *testing.T, fleet *harness.Fleet) {
	jid, pid := sleep(t, fleet, "termed")
	assert.Contains(t, fleet.Call("web1", "saltutil.is_running", "cmd.*").Stdout, jid)
	assert.Contains(t, fleet.Call("web1", "saltutil.term_all_jobs").Stdout, "Signal 15 sent to job "+jid)
	assert.Equal(t, "failed", fleet.AwaitJob(jid)["Status"])
	harness.Until(t, "the command's child ends", func() bool { return !harness.IsAlive(pid) })

	require.Zero(t, fleet.Call("web1", "grains.setval", "colour", "red").Code)
	assert.Equal(t, object{"web1": "red"}, fleet.Low(object{
		"client": "local", "tgt": "colour:red", "tgt_type": "grain", "fun": "grains.get", "arg": "colour",
	}))
}

func crash(t *testing.T, fleet *harness.Fleet) {
	jid, pid := sleep(t, fleet, "orphan")
	fleet.Agents["web1"].Kill()
	require.True(t, harness.IsAlive(pid))
	fleet.StartAgent("web1")
	assert.Equal(t, object{"web1": "interrupted"}, fleet.AwaitJob(jid)["Statuses"])
	harness.Until(t, "the command's child ends", func() bool { return !harness.IsAlive(pid) })
	fleet.AwaitFile("ticks", "tick\ntick\ntick")
}

func outage(t *testing.T, fleet *harness.Fleet) {
	fleet.Server.Stop()
	assert.Zero(t, fleet.Call("web1", "event.send", "mark/with-agent").Code)
	fleet.Agents["web1"].Stop()
	assert.Zero(t, fleet.Call("web1", "event.send", "mark/alone").Code)
	assert.NotZero(t, fleet.Call("web1", "state.apply", "boot").Code)
	fleet.StartServer()
	assert.Zero(t, fleet.Call("web1", "event.send", "mark/later").Code)
	fleet.AwaitFile("marks", "mark/alone")
	fleet.StartAgent("web1")
	fleet.AwaitOnline("web1")
	fleet.Local("web1", "event.send", "mark/last")
	for _, tag := range []string{"mark/last", "mark/later", "mark/with-agent", "mark/alone"} {
		fleet.AwaitFile("marks", tag)
		assert.Equal(t, 1, strings.Count(fleet.Read("marks"), tag), tag)
	}
}

func deletedKey(t *testing.T, fleet *harness.Fleet) {
	fleet.Wheel("key.delete", object{"match": "web1"})
	fleet.AwaitKey("web1", "minions_pre")
	assert.Contains(t, fleet.Call("web1", "pillar.items").Stderr, "is pending")
	fleet.Wheel("key.accept", object{"match": "web1"})
	fleet.AwaitOnline("web1")
}

func TestAgentWithoutAServer(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{Agents: map[string]object{"alone": {
		"master_type": "disable", "file_client": "local",
		"schedule": object{
			"tick": object{"function": "cmd.run", "args": []string{"echo tick >> $ROOT/ticks"}, "seconds": 0.1},
		},
	}}})
	fleet.StartAgent("alone")
	fleet.AwaitFile("ticks", "tick\ntick")
	fleet.StartAgent("alone")
	assert.Contains(t, fleet.Agents["alone"].Wait().Stderr, "another agent is already running")
}
