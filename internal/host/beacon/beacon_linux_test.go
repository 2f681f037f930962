package beacon

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/statetest"
	"github.com/brine-sh/brine/internal/wire"
)

func parse(t *testing.T, text string) any {
	loaded, err := yaml.Load("beacon", value.Text{S: text})
	require.NoError(t, err)
	return loaded
}

func mustConfigure(t *testing.T, name, settings string) Beacon {
	made, err := configure(statetest.New(t, nil).Call(), name, parse(t, settings))
	require.NoError(t, err)
	return made.Beacon
}

func returning(name string, result func() any) []*module.Function {
	function := &module.Function{Run: func(*module.Call, []any, *value.Dict) (any, error) { return result(), nil }}
	function.Name = name
	return []*module.Function{function}
}

func TestBadConfigurationSaysWhy(t *testing.T) {
	for _, test := range [][3]string{
		{"nothing", `[]`, "no beacon of the kind"},
		{"inotify", `[files]`, "list of mappings"},
		{"inotify", `[{interval: 5}]`, "needs files"},
		{"inotify", `[{files: {/a: {mask: [modfy]}}}]`, `/a: "modfy" is not a mask`},
		{"inotify", `[{files: {a: {}}}]`, "absolute"},
		{"memusage", `[{percent: lots}]`, "not a percentage"},
		{"memusage", `[{percent: 5}, {interval: -1}]`, "out of range"},
		{"diskusage", `[{'(': 5}]`, "bad regular expression"},
		{"load", `[{averages: {1m: 3}}]`, "lowest and a highest"},
		{"service", `[{services: [nginx]}]`, "needs services"},
		{"ps", `[]`, "processes"},
	} {
		assert.ErrorContains(t, Validate(statetest.New(t, nil).Call(), test[0], parse(t, test[1])), test[2])
	}
}

func TestReadings(t *testing.T) {
	call := statetest.New(t, nil,
		returning("status.loadavg", func() any { return value.DictOf("1-min", 1, "5-min", 2) })).Call()
	for _, test := range [][3]string{
		{"memusage", `[{percent: 0%}]`, `^\[\{'memusage': [\d.]+\}\]$`},
		{"memusage", `{percent: 101}`, `^\[\]$`},
		{"disk", `[{/: 0%}, {interval: 60}, {beacon_module: diskusage}]`, `^\[\{'diskusage': [\d.]+, 'mount': '/'\}\]$`},
		{"diskusage", `[{/: 101%}]`, `^\[\]$`},
		{"load", `[{averages: {1m: [9999, 10000]}}]`, `^\[\{'1m': [\d.]+, '5m': [\d.]+, '15m': [\d.]+\}\]$`},
		{"ps", `[{processes: {beacon.test: running, absent: stopped, missing: running}}]`, `^\[\{'beacon.test': 'Running'\}, \{'absent': 'Stopped'\}\]$`},
		{"status", `[{loadavg: [5-min]}]`, `^\[\{'data': \{'loadavg': \{'5-min': 2\}\}\}\]$`},
	} {
		readings, err := mustConfigure(t, test[0], test[1]).Check(call)
		require.NoError(t, err)
		data := value.NewList()
		for _, reading := range readings {
			data.Append(reading.Data)
		}
		assert.Regexp(t, test[2], value.Repr(data))
	}
}

func TestLoadOnChangeReportsEachCrossingOnce(t *testing.T) {
	beacon := mustConfigure(t, "load", `[{averages: {1m: [0, 2]}}, {onchangeonly: true}, {emitatstartup: false}]`).(*load)
	var counts []int
	for _, average := range []float64{3, 1, 3, 4, 1, 5} {
		counts = append(counts, len(beacon.judge([3]float64{average})))
	}
	assert.Equal(t, []int{0, 0, 1, 0, 0, 1}, counts)
}

// surroundings are an agent as its beacons see it.
type surroundings struct {
	events   chan wire.Event
	applying atomic.Bool
}

func (s *surroundings) Send(_ context.Context, event wire.Event) error { s.events <- event; return nil }
func (s *surroundings) Cause(time.Time) string                         { return "42" }
func (s *surroundings) AppliedStates(time.Time) bool                   { return s.applying.Load() }

func (s *surroundings) after(seconds time.Duration) (seen []string) {
	time.Sleep(seconds * time.Second)
	synctest.Wait()
	for len(s.events) > 0 {
		event := <-s.events
		seen = append(seen, event.Kind+" "+event.Tag+" "+value.Repr(event.Data.V)+" "+event.CauseJID)
	}
	return seen
}

func TestManager(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Bool
		agent := &surroundings{events: make(chan wire.Event, 100)}
		host := statetest.New(t, nil, returning("service.status", func() any { return running.Load() })).Host
		host.ID, host.Events = "web1", agent
		manager := NewManager(t.Context(), host, agent)
		table := parse(t, `
broken: [{}]
inotify: [{files: {`+file+`: {mask: [modify]}}}, {interval: 5}, {disable_during_state_run: true}]
service: [{services: {nginx: {onchangeonly: true, emitatstartup: false, delay: 2}}}]`).(*value.Dict)
		manager.Update(table)

		agent.applying.Store(true)
		require.NoError(t, os.WriteFile(file, []byte("by a state"), 0o600))
		assert.Empty(t, agent.after(2))
		agent.applying.Store(false)
		assert.Empty(t, agent.after(3))

		manager.Update(table)
		require.NoError(t, os.WriteFile(file, []byte("by hand"), 0o600))
		running.Store(true)
		assert.Empty(t, agent.after(2))
		assert.Equal(t, []string{
			"beacon salt/beacon/web1/service/nginx {'nginx': {'running': True}, 'service_name': 'nginx'} ",
			"beacon salt/beacon/web1/inotify/" + file + " {'path': '" + file + "', 'change': 'IN_MODIFY'} 42",
		}, agent.after(3))

		table.Set("enabled", false)
		manager.Update(table)
		running.Store(false)
		assert.Empty(t, agent.after(10))
	})
}
