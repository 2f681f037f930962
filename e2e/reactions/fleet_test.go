package reactions

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type (
	Fleet = harness.Fleet
	Map   = harness.Map
)

var dig = harness.Dig

// mark appends the hook's n to the file that it names, unless it asks to be passed over.
const mark = `{% if not data.post.get('pass') %}
mark:
  local.cmd.run:
    - tgt: web1
    - arg: ["echo {{ data.post.n }} >> $ROOT/{{ data.post.file }}"]
{% endif %}
`

// spec gives each of hooks a reactor file and a rule, both by its name.
func spec(hooks map[string]string, rules Map, server Map) harness.Spec {
	s := harness.Spec{
		Files: map[string]string{"reactor/mark.sls": mark}, Server: Map{}, Agents: map[string]Map{"web1": nil},
	}
	var all []Map
	for name, text := range hooks {
		s.Files["reactor/"+name+".sls"] = text
		all = append(all, Map{"salt/netapi/hook/" + name: "$ROOT/reactor/" + name + ".sls"})
	}
	for pattern, body := range rules {
		all = append(all, Map{pattern: body})
	}
	maps.Copy(s.Server, server)
	s.Server["reactor"] = all
	return s
}

func marking(options Map) Map {
	rule := Map{"sls": "$ROOT/reactor/mark.sls"}
	maps.Copy(rule, options)
	return rule
}

func brine(t *testing.T, fleet *Fleet, args ...string) harness.Result {
	t.Helper()
	return harness.Spawn(t, harness.Command(t, "brine", append(args, "-c", fleet.Path("etc"))...)).Wait()
}

// verdict waits for all that an event or a job caused.
func verdict(fleet *Fleet, id string) any {
	return dig(fleet.HTTP("GET", "/traces/"+id+"?wait=90", nil).JSON, "verdict")
}

func marks(fleet *Fleet, file string) []string { return strings.Fields(fleet.Read(file)) }

// awaitEvents returns the data of the first events whose tags match, from the beginning of the history.
func awaitEvents(t *testing.T, fleet *Fleet, pattern string, count int) (events []Map) {
	t.Helper()
	for text := range fleet.Events(pattern) {
		var event struct{ Data Map }
		require.NoError(t, json.Unmarshal([]byte(text), &event))
		if events = append(events, event.Data); len(events) == count {
			break
		}
	}
	require.Len(t, events, count, pattern)
	return events
}

func subtests(t *testing.T, fleet *Fleet, tests map[string]func(*testing.T, *Fleet)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, fleet.For(t)) })
	}
}
