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
		last = harness.Dig(fleet.Low(harness.Map{"client": "local_async", "tgt": agent, "fun": "state.apply", "arg": arguments}), "jid").(string)
	}
	harness.Until(t, "all the runs wait", func() bool { return strings.Contains(fmt.Sprint(fleet.Local(agent, "state.running")), last) })
	assert.Contains(t, fmt.Sprint(fleet.Local(agent, "state.single", "test.nop", "x", "queue=False")), fmt.Sprint("is running as PID ", holder.PID()))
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
