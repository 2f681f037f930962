package reactions

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestEditsNeedNoRestart(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{Files: map[string]string{"reactor/a.sls": ""}})
	reacts := func(hook string) bool { return len(fleet.AwaitReactions(fleet.Hook(hook, nil))) > 0 }

	fleet.Write("etc/master.d/r.conf", "reactor: [salt/netapi/hook/one: $ROOT/reactor/a.sls]")
	harness.Until(t, "the new rule reacts", func() bool { return reacts("one") })

	for i, broken := range []string{"reactor:\n- a: [\n", "reactor: [a: {sls: a, debounce: soon}]"} {
		fleet.Write("etc/master.d/r.conf", broken)
		assert.Contains(t, awaitEvents(t, fleet, "brine/config/broken", i+1)[i]["error"], "r.conf:")
		assert.True(t, reacts("one"))
	}
	assert.Contains(t, fleet.Server.Stderr(), "the last good reactor rules")

	fleet.Write("etc/master.d/r.conf", "reactor: [salt/netapi/hook/two: $ROOT/reactor/a.sls]")
	harness.Until(t, "the mended rule reacts", func() bool { return reacts("two") })
	assert.False(t, reacts("one"))
	assert.Equal(t, false, dig(fleet.Runner("reactor.delete", Map{"event": "salt/netapi/hook/two"}), "status"))
}

func TestEventsHaveSaltsTagsAndKeys(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files:  map[string]string{"salt/f.sls": "a: {test.nop: [fire_event: true]}"},
		Server: Map{"presence_events": true, "loop_interval": 1}, Agents: map[string]Map{"web1": nil},
	})
	fleet.Local("web1", "state.apply", "f")
	fleet.Runner("test.arg", nil)
	sent := []string{"id", "cmd", "pretag", "data", "tag"}
	for pattern, keys := range map[string][]string{
		"salt/auth":                  {"result", "act", "id", "pub"},
		"salt/key":                   {"result", "act", "id"},
		"minion_start":               sent,
		"salt/minion/web1/start":     sent,
		"salt/presence/change":       {"new", "lost"},
		"salt/presence/present":      {"present"},
		"salt/job/*/new":             {"jid", "tgt_type", "tgt", "user", "fun", "arg", "minions", "missing"},
		"salt/job/*/ret/web1":        {"cmd", "id", "success", "return", "retcode", "jid", "fun", "fun_args", "user"},
		"salt/run/*/new":             {"fun", "jid", "user", "fun_args"},
		"salt/run/*/ret":             {"fun", "jid", "user", "fun_args", "return", "success"},
		"salt/state_result/*/web1/a": {"id", "cmd", "data", "tag", "jid"},
	} {
		assert.Subset(t, slices.Collect(maps.Keys(awaitEvents(t, fleet, pattern, 1)[0])), append(keys, "_stamp"), pattern)
	}
	// Only one of them is for a change.
	awaitEvents(t, fleet, "salt/presence/present", 4)
}

func TestAFullBacklogRefusesHooksAndLosesNone(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, spec(nil, Map{
		"salt/netapi/hook/slow": "$ROOT/reactor/slow.sls",
		"salt/netapi/hook/news": Map{"sls": []string{"$ROOT/reactor/late.sls", "$ROOT/reactor/mark.sls"}, "max_age": 1},
	}, Map{"max_backlog": 5}))
	fleet.Write("reactor/slow.sls", stuck)
	fleet.Write("reactor/late.sls", "{% do salt['test.sleep'](1.1) %}")
	news := fleet.Hook("news", Map{"n": 1, "file": "stale"})
	var accepted []string
	harness.Until(t, "a hook is refused", func() bool {
		reply := fleet.HTTP("POST", "/hook/slow", nil)
		if reply.Status == http.StatusOK {
			accepted = append(accepted, dig(reply.JSON, "event").(string))
			return false
		}
		require.Equal(t, http.StatusServiceUnavailable, reply.Status)
		assert.NotEmpty(t, reply.Header.Get("Retry-After"))
		assert.Contains(t, reply.Text, "max_backlog")
		return true
	})
	fleet.Write("go", "")
	for _, id := range accepted {
		assert.Equal(t, "empty", dig(fleet.AwaitReactions(id), 0, "status"))
	}
	assert.Contains(t, fleet.HTTP("GET", "/traces/"+news+"?wait", nil).Text, "max_age is 1 s")
	assert.Empty(t, marks(fleet, "stale"))
	harness.Until(t, "hooks are taken again", func() bool {
		return fleet.HTTP("POST", "/hook/slow", nil).Status == http.StatusOK
	})
}
