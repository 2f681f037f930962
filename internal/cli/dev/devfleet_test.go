package dev

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestARealConfigLendsItsRulesAndNothingThatLeadsOutside(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	tree := t.TempDir()
	require.NoError(t, os.WriteFile(tree+"/master", []byte(`
root_dir: /real
cachedir: /real/cache
interface: 0.0.0.0
database_url: postgres:///real
autoscale: [{groups: ['*']}]
notify: {oncall: {url: "https://real.example"}}
rest_cherrypy: {port: 443, webhook_disable_auth: True}
reactor: [{'salt/netapi/hook/any/*': [a.sls]}, {salt/netapi/hook/ci/done: [b.sls]}]
`), 0o644))
	require.NoError(t, os.WriteFile(tree+"/minion", []byte("master: real\ngrains: {site: north}\n"), 0o644))

	fleet, err := New(tree, 0)
	require.NoError(t, err)
	assert.Equal(t, "ci/done", fleet.FirstHook())
	assert.Equal(t, []string{tree}, value.Strings(fleet.Server.Opts.GetDict("file_roots").Get("base")))
	assert.NotRegexp(t, `/real|autoscale|0\.0\.0\.0|webhook_disable_auth`, value.Repr(fleet.Server.Opts))
	assert.Equal(t, loopback, fleet.Agents[2].Opts.Get("master"))
	assert.Equal(t, "{'roles': ['db'], 'scratch': '"+fleet.Dir+"/scratch/db1', 'site': 'north'}",
		value.Repr(fleet.Agents[2].Opts.Get("grains")))
}
