package builtin_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

func TestStatesAddBeacons(t *testing.T) {
	call, dir := dataCall(t, ""), t.TempDir()
	stop, err := control.Serve(t.Context(), call.Host.DataDir,
		func(context.Context, control.Request) (control.Reply, error) { return control.Reply{}, nil })
	require.NoError(t, err)
	t.Cleanup(stop)
	high := treetest.Load(t, `
dir: {file: [directory, name: `+dir+`, beacon: true, beacon_data: {mask: [create], interval: 5}]}
file: {file: [managed, name: `+dir+`/f, beacon: true]}
off it: {file: [managed, name: `+dir+`/g, beacon: false]}
`)
	results := invoke(t, call, "state.high", high).(*value.Dict)
	added := results.GetDict("file_|-beacon_file_|-" + dir + "/f_|-mod_beacon")
	assert.Equal(t, "beacon_inotify_"+dir+"/f", added.Get("name"))
	assert.Greater(t, added.Get("__run_num__"), 2)
	assert.Equal(t, "Not adding beacon.", results.GetDict("file_|-beacon_off it_|-"+dir+"/g_|-mod_beacon").Get("comment"))
	assert.NotContains(t, value.Repr(results), "warnings")
	treetest.Equal(t, `
beacon_inotify_`+dir+`:
  - files: {`+dir+`: {mask: [create], auto_add: true, recurse: true, exclude: []}}
  - {coalesce: false}
  - {interval: 5}
  - {beacon_module: inotify}
beacon_inotify_`+dir+`/f:
  - files: {`+dir+`/f: {mask: [create, delete, modify]}}
  - {coalesce: false}
  - {interval: 60}
  - {beacon_module: inotify}
`, invoke(t, call, "beacons.list", false))
	for _, again := range invoke(t, call, "state.high", high).(*value.Dict).Values() {
		assert.Zero(t, again.(*value.Dict).GetDict("changes").Len(), value.Repr(again))
	}
}
