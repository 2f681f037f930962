package settings_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestANodeClassifierAssignsStates(t *testing.T) {
	t.Parallel()
	const state = "{{ sls }}:\n  test.nop\n"
	classifier := object{"ext_nodes": "$ROOT/classify"}
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"classify":     "#!/bin/sh\necho \"classes: [$1, common]\"\n",
			"salt/top.sls": "base: {'*': [common]}", "salt/common.sls": state, "salt/last.sls": state,
			"salt/first.sls": state, "salt/alone.sls": state,
		},
		Server: object{"master_tops": classifier},
		Agents: map[string]object{
			"last":  nil,
			"first": {"master_tops_first": true},
			"alone": {
				"master_tops": classifier, "file_client": "local", "file_roots": object{"base": []string{"$ROOT/salt"}},
			},
		},
	})
	assert.Equal(t, object{
		"last":  object{"base": []any{"common", "last"}},
		"first": object{"base": []any{"first", "common"}},
		"alone": object{"base": []any{"common", "alone"}},
	}, fleet.Local("*", "state.show_top"))
	assert.Contains(t, fleet.Call("last", "state.apply").Stdout, "ID: last")

	fleet.Write("classify", "#!/bin/sh\necho the inventory is down >&2; exit 1\n")
	failed := fleet.CLI("salt", "last", "state.apply")
	assert.NotZero(t, failed.Code)
	assert.Contains(t, failed.Stdout, "the master_tops source 'ext_nodes' failed")
	assert.NotContains(t, failed.Stdout, "inventory")
	assert.Contains(t, fleet.Server.Stderr(), "the inventory is down")
	assert.Contains(t, fleet.Call("alone", "state.apply").Stdout, "the inventory is down")
}
