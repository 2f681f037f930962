package auth

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestRulesForAgentsDoNotCoverTheServersHost(t *testing.T) {
	none := module.NewRegistry()
	service := &Service{
		dispatcher: &dispatch.Dispatcher{
			BuiltIns: map[string]*module.Registry{wire.KindModule: none, wire.KindRunner: none},
		},
	}
	sees := func(rule, targetType string) bool {
		rules, err := acl.Compile(value.NewList(rule), nil)
		require.NoError(t, err)
		job := store.Job{Kind: wire.KindModule, Function: "cmd.run", TargetType: targetType}
		seen, err := service.Reader(&Identity{rules: rules}).judge(t.Context(), job, false, []target.Subject{{ID: "host"}})
		require.NoError(t, err)
		return seen
	}
	assert.True(t, sees(".*", target.Glob))
	assert.False(t, sees(".*", ""))
	assert.True(t, sees("@salt", ""))
}
