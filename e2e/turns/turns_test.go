// Package turns checks the order of state runs on a real agent, with salt-call beside it.
package turns

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const agent = "web1"

func TestStateRunsTakeTurns(t *testing.T) {
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]harness.Map{agent: {}},
		Files: map[string]string{
			// The command lasts as long as the salt-call that started it.
			"salt/hold.sls":   "hold: {cmd.run: [name: 'echo held > $ROOT/held; while kill -0 $PPID; do sleep 0.05; done']}",
			"salt/note.sls":   "note: {cmd.run: [name: 'echo {{ pillar.number }} >> $ROOT/order']}",
			"salt/nested.sls": "nested: {cmd.run: [name: '{{ pillar.call }} state.single test.nop inner']}",
		},
	})
	call := []string{"-c", fleet.Path("agents/" + agent)}
	holder := harness.Spawn(t, harness.Command(t, "salt-call", append(call, "state.apply", "hold")...))
	fleet.AwaitFile("held", "held")

	var last string
	for number := range 5 {
		arguments := []any{"note", fmt.Sprintf("pillar={number: %d}", number)}
		last = harness.Dig(fleet.Low(harness.Map{
			"client": "local_async", "tgt": agent, "fun": "state.apply", "arg": arguments,
		}), "jid").(string)
	}
	harness.Until(t, "all the runs wait", func() bool {
		return strings.Contains(fmt.Sprint(fleet.Local(agent, "state.running")), last)
	})
	assert.Contains(t, fmt.Sprint(fleet.Local(agent, "state.single", "test.nop", "x", "queue=False")),
		fmt.Sprint("is running as PID ", holder.PID()))
	assert.Contains(t, fmt.Sprint(fleet.Local(agent, "state.single", "test.nop", "x", "concurrent=True")), "Success!")
	require.Empty(t, fleet.Read("order"))

	holder.Kill()
	fleet.AwaitJob(last)
	assert.Equal(t, "0\n1\n2\n3\n4\n", fleet.Read("order"))

	pillar := fmt.Sprintf("pillar={call: '%s %s'}", harness.Program(t, "salt-call"), strings.Join(call, " "))
	nested := fmt.Sprint(fleet.Local(agent, "state.apply", "nested", pillar))
	assert.Contains(t, nested, "started from inside")
	assert.Contains(t, nested, "result:false")
}

func TestWaitingRunsOutliveARestartAndReadNothingStale(t *testing.T) {
	fleet := harness.Start(t, harness.Spec{Agents: map[string]harness.Map{agent: {}}, Files: map[string]string{
		"pillar/top.sls":  "base: {'*': [word]}",
		"pillar/word.sls": "word: old",
		"salt/say.sls":    "echo old {{ pillar.word }} {{ pillar.run }} >> $ROOT/said: cmd.run",
		"salt/hold.sls":   "echo held > $ROOT/held; sleep 600: cmd.run",
	}})
	apply := func(mods, run string) string {
		arguments := []any{mods, "queue=True", "pillar={run: " + run + "}"}
		started := fleet.Low(harness.Map{"client": "local_async", "tgt": agent, "fun": "state.apply", "arg": arguments})
		return harness.Dig(started, "jid").(string)
	}
	holding := apply("hold", "none")
	fleet.AwaitFile("held", "held")
	apply("say", "first")
	cancelled, last := apply("say", "cancelled"), apply("say", "last")
	harness.Until(t, "all the runs wait", func() bool {
		return strings.Contains(fmt.Sprint(fleet.Local(agent, "state.running")), last)
	})

	fleet.Agents[agent].Stop()
	fleet.Runner("jobs.cancel", harness.Map{"jid": cancelled})
	fleet.Write("pillar/word.sls", "word: new")
	fleet.Write("salt/say.sls", "echo new {{ pillar.word }} {{ pillar.run }} >> $ROOT/said: cmd.run")
	fleet.StartAgent(agent)
	assert.Equal(t, "succeeded", fleet.AwaitJob(last)["Status"])
	assert.Equal(t, "interrupted", harness.Dig(fleet.AwaitJob(holding), "Statuses", agent))
	assert.Equal(t, "new new first\nnew new last\n", fleet.Read("said"))
}
