package acl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
)

func TestAPlanNeedsTheRightToApplyStates(t *testing.T) {
	call := Call{Kind: wire.KindModule, Function: wire.PlanFunction, Agents: []target.Subject{{ID: "web1"}}}
	for rules, allowed := range map[string]bool{
		"['web*': [state.apply]]":                true,
		"['db*': [state.apply]]":                 false,
		"[state.plan, test.*]":                   false,
		"['*': [state.apply: {args: [webapp]}]]": false,
	} {
		written, err := yaml.Load("rules", value.Text{S: rules})
		require.NoError(t, err)
		list, err := Compile(written, nil)
		require.NoError(t, err)
		assert.Equal(t, allowed, list.Check(call) == nil, rules)
	}
}
