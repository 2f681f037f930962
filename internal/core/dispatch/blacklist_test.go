package dispatch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestTheBlacklistTakesGlobsAndRegularExpressions(t *testing.T) {
	read := func(section ...any) (Blacklist, error) {
		cfg, err := config.FromDict(config.Server, "", value.DictOf(blacklistSetting, value.DictOf(section...)))
		require.NoError(t, err)
		return ReadBlacklist(cfg)
	}
	list, err := read("users", []string{"^(?!sudo_).*$"}, "modules", []string{"*.run", "test.echo"})
	require.NoError(t, err)
	assert.NoError(t, list.check("sudo_ada", "cmd.run_all"))
	assert.ErrorIs(t, list.check("root", "test.ping"), ErrForbidden)
	assert.ErrorIs(t, list.check("sudo_ada", "cmd.run"), ErrForbidden)

	list, err = read("modules", []string{"state.apply"})
	require.NoError(t, err)
	assert.ErrorIs(t, list.check("ada", "state.plan"), ErrForbidden)

	_, err = read("users", nil, "modules", nil)
	assert.NoError(t, err)
	_, err = read("module", []string{"cmd.*"})
	assert.ErrorContains(t, err, "module")
}
