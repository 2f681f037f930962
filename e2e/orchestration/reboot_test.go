package orchestration

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// Each agent's shutdown command is a script that notes its arguments. The test then plays the machine.
func startRebootable(t *testing.T, ids ...string) bench {
	spec := harness.Spec{
		Files: map[string]string{}, Agents: map[string]Map{}, Server: Map{"nodegroups": Map{"web": "web*"}},
	}
	for _, id := range ids {
		spec.Files[id+".shutdown"] = "#!/bin/sh\necho \"" + id + " $*\" >> $ROOT/shutdowns\n"
		spec.Files[id+".boot"] = "first"
		spec.Agents[id] = Map{"shutdown_command": "$ROOT/" + id + ".shutdown", "boot_id_file": "$ROOT/" + id + ".boot"}
	}
	return bench{harness.Start(t, spec), t}
}

func (b bench) boot(id, bootID string) {
	b.Agents[id].Kill()
	b.Write(id+".boot", bootID)
	b.StartAgent(id)
	b.AwaitOnline(id)
}

func TestReboots(t *testing.T) {
	t.Parallel()
	b := startRebootable(t, "web1", "web2")

	jid := b.start("{% for id in ['web1', 'web2'] %}\n{{ id }}: {salt.reboot: [tgt: {{ id }}]}\n{% endfor %}",
		Map{"lanes": 1})
	b.AwaitFile("shutdowns", "web1 -r now\n")
	b.boot("web1", "first")
	assert.Equal(t, "web1 -r now\n", b.Read("shutdowns"), "an agent that only restarted keeps its lane's place")
	b.boot("web1", "second")
	b.AwaitFile("shutdowns", "web2 -r now\n")
	b.boot("web2", "second")
	assert.Equal(t, Map{"rebooted": []any{"web2"}}, b.await(jid, "succeeded")["web2"]["changes"])
	assert.Equal(t, "web1 -r now\nweb2 -r now\n", b.Read("shutdowns"))

	_, steps, _ := b.run("stays up: {salt.reboot: [tgt: web1, timeout: 0.5]}")
	assert.Equal(t, "web1 was not back from a new boot within 0.5 seconds", steps["stays up"]["comment"])

	// The machine goes down the moment it is told to, and the state run has still reported.
	b.Write("web2.shutdown", "#!/bin/sh\necho down >> $ROOT/down; kill -9 $PPID\n")
	b.write("_patch", "reboot: {module.run: [name: system.reboot]}\n"+first)
	jid = b.start("patch: {salt.state: [tgt: web2, sls: $SELF_patch]}", nil)
	b.AwaitFile("down", "down")
	b.boot("web2", "third")
	b.await(jid, "succeeded")
	assert.Equal(t, "down\n", b.Read("down"))
	assert.Equal(t, []string{"ran"}, b.logged())

	// Each agent of a nodegroup patches, then reboots by a salt-call in the background.
	b.Write("shutdowns", "")
	b.Write("web2.shutdown", b.Read("web1.shutdown"))
	code, steps, stderr := b.run(`
{% for id in salt.saltutil.runner('cache.mine', tgt='web', tgt_type='nodegroup').keys() %}
patch-{{ id }}: {salt.function: [name: test.ping, tgt: {{ id }}]}
reboot-{{ id }}:
  salt.function: [name: cmd.run_bg, tgt: {{ id }}, arg: ['`+harness.Program(t,
		"salt-call")+` -c $ROOT/agents/{{ id }} system.reboot 1']]
{% endfor %}`, "lanes=True")
	assert.Zero(t, code, stderr)
	assert.Len(t, steps, 4)
	b.AwaitFile("shutdowns", "web1 -r 1\nweb1 -r 1\n")
}
