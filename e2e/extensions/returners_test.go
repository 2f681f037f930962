package extensions

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func linesOf(path string) (lines []string) {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if whole, ended := strings.CutSuffix(line, "\n"); ended {
			lines = append(lines, whole)
		}
	}
	return lines
}

// taken waits for the returner to write a line that holds part, and returns it.
func taken(t *testing.T, f *harness.Fleet, path, part string) Map {
	var line string
	harness.Until(t, path+" has "+part, func() bool {
		lines := linesOf(f.Path(path))
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, part) })
		if at >= 0 {
			line = lines[at]
		}
		return at >= 0
	})
	return decode(t, line)
}

const password = "correct-horse-battery"

func TestReturners(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, withExtension(t, harness.Spec{
		Files: map[string]string{
			"usual/.keep": "", "other/.keep": "", "archive/.keep": "",
			"etc/users":        harness.AdminUser + ":" + harness.AdminPassword + "\nann:pw\n",
			"pillar/top.sls":   "base: {'*': [db]}",
			"pillar/db.sls":    "password: " + password + "\nalt.tally: {folder: $ROOT/other}",
			"salt/orch.sls":    "test.echo:\n  salt.function: [tgt: web1, arg: [step], ret: tally, ret_config: alt]",
			"reactor/echo.sls": "echo:\n  local.test.echo: [tgt: web1, ret: tally, arg: [reaction]]",
		},
		Server: Map{
			"tally.folder": "$ROOT/archive", "master_job_cache": "tally", "event_return": "tally",
			"event_return_whitelist": []string{"salt/netapi/*"}, "event_return_blacklist": []string{"*/echo"},
			"reactor": []Map{{"salt/netapi/hook/echo": []string{"$ROOT/reactor/echo.sls"}}},
			"schedule": Map{"nightly": Map{
				"function": "test.arg", "days": 1, "run_on_start": true, "returner": "tally",
			}},
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", harness.AdminUser: []string{".*", "@runner", "@wheel", "@jobs"},
				"ann": []string{"test.*"},
			}},
		},
		Agents: map[string]Map{
			"web1": {"tally.folder": "$ROOT/usual", "schedule": Map{"beat": Map{
				"function": "test.ping", "days": 1, "run_on_start": true, "returner": "tally", "return_job": false,
			}}},
			"web2": {"tally.folder": "$ROOT/late", "return": "tally"},
		},
	}))
	for name, test := range map[string]func(*testing.T, *harness.Fleet){
		"each way to name one":           testNaming,
		"a missing one stops no job":     testMissing,
		"results outlast an agent":       testAgentCrash,
		"events outlast a server":        testServerCrash,
		"the job cache has job and ret":  testJobCache,
		"ret_kwargs is as good as root":  testRights,
		"secrets are masked for keepers": testSecrets,
	} {
		t.Run(name, func(t *testing.T) { test(t, fleet.For(t)) })
	}
}

func testNaming(t *testing.T, f *harness.Fleet) {
	require.Zero(t, f.CLI("salt", "web1", "test.echo", "cli", "--return", "tally").Code)
	ret := taken(t, f, "usual/returns", `"cli"`)
	delete(ret, "jid")
	delete(ret, "user")
	assert.Equal(t, Map{
		"id": "web1", "fun": "test.echo", "fun_args": []any{"cli"}, "return": "cli", "retcode": 0.0, "success": true,
	}, ret)
	f.CLI("salt", "web1", "test.echo", "kwargs", "--return=tally", "--return_kwargs", "{folder: "+f.Path("other")+"}")
	taken(t, f, "other/returns", `"kwargs"`)
	f.Runner("state.orchestrate", Map{"mods": "orch"})
	taken(t, f, "other/returns", `"step"`)
	f.Hook("echo", Map{})
	taken(t, f, "usual/returns", `"reaction"`)
	taken(t, f, "usual/returns", `"schedule": "beat"`)
	taken(t, f, "archive/returns", `"schedule": "nightly"`)
	called := f.Call("web1", "--return", "tally", "test.echo", "by hand")
	require.Zero(t, called.Code)
	assert.Contains(t, f.Read("usual/returns"), `"by hand"`, called.Stderr)
	assert.NotContains(t, called.Stderr, "returner", "salt-call itself hands the result over")
}

func testMissing(t *testing.T, f *harness.Fleet) {
	assert.Equal(t, Map{"web1": true},
		f.Low(Map{"client": "local", "tgt": "web1", "fun": "test.ping", "ret": "absent"}))
	harness.Until(t, "it shows by name", func() bool {
		shown := harness.Dig(f.Local("web1", "status.extensions"), "web1", "returner", "absent", "error")
		return strings.Contains(fmt.Sprint(shown), "'absent.returner' is not available")
	})
	called := f.Call("web1", "--return", "absent", "test.ping")
	assert.Zero(t, called.Code)
	assert.Contains(t, called.Stderr, "'absent.returner' is not available")
	assert.Contains(t, f.CLI("salt", "web1", "test.ping", "--return", "../x").Stderr, "not the name of a returner")
}

func testAgentCrash(t *testing.T, f *harness.Fleet) {
	for _, word := range []string{"poison", "kept"} {
		assert.Equal(t, Map{"web2": word}, f.Local("web2", "test.echo", word))
	}
	harness.Until(t, "the failure is logged", func() bool {
		return strings.Contains(f.Agents["web2"].Stderr(), `error="the folder is away"`)
	})
	f.Agents["web2"].Kill()
	f.Write("late/.keep", "")
	f.StartAgent("web2")
	taken(t, f, "late/returns", `"kept"`)
}

func testServerCrash(t *testing.T, f *harness.Fleet) {
	f.Hook("before", Map{})
	taken(t, f, "archive/events", "hook/before")
	require.NoError(t, os.Rename(f.Path("archive"), f.Path("away")))
	refused := f.Hook("odd", Map{"text": "poison"})
	f.Hook("after", Map{})
	awaitOnServer(t, f, "event_return", "tally", "failing")
	f.Server.Kill()
	require.NoError(t, os.Rename(f.Path("away"), f.Path("archive")))
	f.StartServer()
	taken(t, f, "archive/events", "hook/after")
	assert.Equal(t, "brine/returner/refused", taken(t, f, "archive/events", refused)["tag"])
	assert.Equal(t, 1, strings.Count(f.Read("archive/events"), "hook/before"))
	assert.NotRegexp(t, "salt/job|hook/echo", f.Read("archive/events"))
	f.AwaitOnline("web1", "web2")
}

func testJobCache(t *testing.T, f *harness.Fleet) {
	f.Local("web1", "test.echo", "cached")
	jid := taken(t, f, "archive/returns", `"cached"`)["jid"].(string)
	assert.Equal(t, []any{"web1"}, decode(t, f.Read("archive/"+jid))["minions"])
}

func testRights(t *testing.T, f *harness.Fleet) {
	chunk := Map{
		"eauth": "file", "username": "ann", "password": "pw", "client": "local", "tgt": "web1", "fun": "test.ping",
		"ret": "tally",
	}
	assert.Equal(t, http.StatusOK, f.HTTP(http.MethodPost, "/run", []Map{chunk}).Status)
	chunk["ret_kwargs"] = Map{"folder": f.Path("other")}
	assert.Contains(t, fmt.Sprint(f.HTTP(http.MethodPost, "/run", []Map{chunk}).JSON), "ret_kwargs needs")
}

func testSecrets(t *testing.T, f *harness.Fleet) {
	assert.Equal(t, Map{"web1": password},
		f.Low(Map{"client": "local", "tgt": "web1", "fun": "pillar.get", "arg": "password", "ret": "tally"}))
	for _, path := range []string{"usual/returns", "archive/returns"} {
		assert.Equal(t, "**********", taken(t, f, path, "pillar.get")["return"])
	}
}
