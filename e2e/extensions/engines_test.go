package extensions

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

type Map = harness.Map

func withExtension(t *testing.T, spec harness.Spec) harness.Spec {
	spec.Env = []string{"PYTHONPATH=" + harness.Repo(t, "e2e/extensions/testdata")}
	spec.Server["database_url"] = testdb.New(t)
	return spec
}

func decode(t *testing.T, text string) (decoded Map) {
	require.NoError(t, json.Unmarshal([]byte(text), &decoded), text)
	return decoded
}

// firstEvents waits for that many events of a tag, and returns their data.
func firstEvents(t *testing.T, f *harness.Fleet, tag string, count int) (data []any) {
	for event := range f.Events(tag) {
		if data = append(data, decode(t, event)["data"]); len(data) == count {
			break
		}
	}
	require.Len(t, data, count)
	return data
}

func awaitOnServer(t *testing.T, f *harness.Fleet, kind, name, state string) {
	harness.Until(t, fmt.Sprintf("the %s %s is %s", kind, name, state), func() bool {
		shown := f.Runner("salt.cmd", Map{"arg": []string{"status.extensions"}})
		return harness.Dig(shown, kind, name, "state") == state
	})
}

func TestEngines(t *testing.T) {
	t.Parallel()
	pids := t.TempDir() + "/pids"
	spec := withExtension(t, harness.Spec{
		Server: Map{"engines": []any{"reactor", Map{"hooks": Map{"engine_module": "relay", "pids": pids}}}},
		Agents: map[string]Map{"web1": {"engines": []any{Map{"greeter": Map{"needs": "$ROOT/go"}}, "absent"}}},
	})
	fleet := harness.Start(t, spec)

	t.Run("a runner fires, listens, and asks about agents", func(t *testing.T) {
		f := fleet.For(t)
		// An agent can answer before the server has recorded that it came.
		harness.Until(t, "web1 is present", func() bool { return harness.Dig(f.Runner("manage.present", nil), 0) == "web1" })
		got, err := json.Marshal(f.Runner("census.take", nil))
		require.NoError(t, err)
		assert.JSONEq(t, `{"taken": 1, "progress": "half way", "nothing": null, "keys": ["web1"], "grains": "web1",
			"listed": {"minions": ["web1"], "missing": ["nobody"]}, "connected": ["web1"]}`, string(got))
	})
	t.Run("an agent's engine is shown failing, is started again, and ends with the agent", func(t *testing.T) {
		f := fleet.For(t)
		harness.Until(t, "both failures show", func() bool {
			shown := fmt.Sprint(f.Local("web1", "status.extensions"))
			return strings.Contains(shown, "FileNotFoundError") &&
				strings.Contains(shown, "'absent.start' is not available")
		})
		doctor := harness.Spawn(t, harness.Command(t, "brine", "doctor", "-c", f.Path("agents/web1")))
		assert.Contains(t, doctor.Wait().Stdout, "greeter has been failing")
		f.Write("go", "")
		started := harness.Dig(firstEvents(t, f, "greeter/up", 1), 0, "data", "pids").([]any)
		f.Agents["web1"].Stop()
		for _, pid := range started {
			harness.Until(t, "the process ends", func() bool { return !harness.IsAlive(int(pid.(float64))) })
		}
		f.StartAgent("web1")
		f.AwaitOnline("web1")
	})
	t.Run("one of two servers runs an engine, and the other takes it over", func(t *testing.T) {
		first, second := fleet.For(t), harness.New(t, spec)
		starts := func(count int) (lines []string) {
			harness.Until(t, "the engine starts", func() bool {
				lines = linesOf(pids)
				return len(lines) >= count
			})
			return lines
		}
		pid, err := strconv.Atoi(starts(1)[0])
		require.NoError(t, err)
		second.StartServer()
		awaitOnServer(t, second, "engine", "hooks", "standby")
		second.Hook("relay", Map{"text": "one"})
		second.Hook("relay", Map{"text": "two; id"})
		assert.Equal(t, []any{"web1"}, harness.Dig(firstEvents(t, second, "relay/done", 2), 0, "up"))

		first.Server.Kill()
		first.Server = nil
		harness.Until(t, "the engine ends with its server", func() bool { return !harness.IsAlive(pid) })
		assert.Len(t, starts(2), 2)
		second.Hook("relay", Map{"text": "three"})
		var echoed []any
		for _, data := range firstEvents(t, second, "relay/done", 3) {
			echoed = append(echoed, harness.Dig(data, "echoed"))
		}
		assert.Equal(t, []any{"one", "refused", "three"}, echoed)
	})
}
