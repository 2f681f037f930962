package orchestration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestPillarTargetsInTheMine(t *testing.T) {
	t.Parallel()
	mining := Map{"mine_functions": Map{"test.ping": []any{}}}
	const role = "{% do salt['file.append']('$ROOT/compiles', grains.id) %}\nrole: "
	f := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"compiles":         "",
			"pillar/top.sls":   "base: {'*': [role, peers]}",
			"pillar/role.sls":  role + "{{ grains.id[:-1] }}",
			"pillar/peers.sls": "peers: {{ salt.saltutil.runner('mine.get', tgt='I@role:db', fun='test.ping', tgt_type='compound') | list }}",
			"salt/lb.sls":      "x: {test.show_notification: [text: 'found {{ salt['mine.get']('role:db', 'test.ping', 'pillar') | length }}']}",
		},
		Agents: map[string]Map{"db1": mining, "db2": mining, "web1": mining, "web2": mining},
	})
	f.Local("*", "mine.update")
	// After a restart the server has no agent's last pillar.
	f.CrashServer()
	assert.Equal(t, []any{"db1", "db2"}, harness.Dig(f.Local("web1", "pillar.items"), "web1", "peers"))

	f.Write("pillar/role.sls", role+"db")
	f.Write("compiles", "")
	for id, result := range f.Local("*", "state.apply", "lb") {
		assert.Contains(t, fmt.Sprint(result), "found 4", id)
	}
	assert.LessOrEqual(t, len(strings.Fields(f.Read("compiles"))), 2*4,
		"an agent's own, and at most one more for all readers")

	_, steps, _ := bench{f, t}.run("all: {salt.function: [name: test.ping, tgt: 'role:db', tgt_type: pillar]}")
	assert.Len(t, harness.Dig(steps["all"], "changes", "ret"), 4)
}
