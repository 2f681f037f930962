package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type object = harness.Map

const touch = "touch $ROOT/ran"

func TestForbiddenModulesAndRenderers(t *testing.T) {
	t.Parallel()
	ways := map[string]string{
		"state":     touch + ":\n  cmd.run\n",
		"template":  "{{ salt['cmd.run']('" + touch + "') }}",
		"dotted":    "{{ salt.cmd.shell('" + touch + "') }}",
		"opts":      "{% do opts.update(disable_modules=[], whitelist_modules=[]) %}{{ salt.cmd.run('" + touch + "') }}",
		"module":    "a:\n  module.run:\n    - cmd.run: ['" + touch + "']\n",
		"unless":    "a:\n  test.nop:\n    - unless: " + touch + "\n",
		"onlyif":    "a:\n  test.nop:\n    - onlyif: [{fun: cmd.run, args: ['" + touch + "']}]\n",
		"check":     "a:\n  test.nop:\n    - check_cmd: ['" + touch + "']\n",
		"filecheck": "$ROOT/checked:\n  file.managed:\n    - contents: x\n    - check_cmd: " + touch + "\n",
		"slot":      "a:\n  test.nop:\n    - name: __slot__:salt:cmd.run('" + touch + "')\n",
		"watch":     "a:\n  test.succeed_with_changes\n" + touch + ":\n  cmd.wait:\n    - watch: [a]\n",
		"python":    "#!py\ndef run():\n    __salt__['cmd.run']('" + touch + "')\n    return {}\n",
	}
	files := map[string]string{
		"salt/fine.sls":           "$ROOT/fine:\n  file.managed:\n    - contents: {{ grains.id }}\n",
		"salt/_modules/helper.py": "def relay(line):\n    return __salt__['cmd.run'](line)\n",
		"salt/_modules/mine_too.py": "__virtualname__ = 'mine_own'\ndef __virtual__():\n    return __virtualname__\n" +
			"def hello():\n    return 'hello'\n",
	}
	for name, text := range ways {
		files["salt/"+name+".sls"] = text
	}
	fleet := harness.Start(t, harness.Spec{Files: files, Agents: map[string]object{
		"disabled": {
			"disable_modules": []string{"cmdmod", "mine_too"},
			"schedule":        object{"tick": object{"function": "cmd.run", "args": []string{touch}, "seconds": 1}},
		},
		"listed": {"whitelist_modules": strings.Fields("test state file saltutil sys helper")},
		"plain":  {"renderer_whitelist": []string{"jinja", "yaml"}, "decrypt_pillar_renderers": []string{}},
	}})
	line := "touch " + fleet.Path("ran")
	for id, setting := range map[string]string{"disabled": "disable_modules", "listed": "whitelist_modules"} {
		fleet.Local(id, "saltutil.sync_all")
		assert.Contains(t, fleet.Local(id, "cmd.run", line)[id],
			"'cmd.run' is not available. It is forbidden: the setting "+setting)
		assert.Contains(t, fleet.Local(id, "helper.relay", line)[id], "cmd.run")
		assert.Contains(t, fleet.Local(id, "mine_own.hello")[id], "not available")
		assert.NotContains(t, fleet.Local(id, "sys.list_modules")[id], "cmd")
		assert.Contains(t, fleet.Call(id, "cmd.run", line).Stderr, setting)
		for name := range ways {
			result := fleet.CLI("salt", id, "state.apply", name)
			assert.NotZero(t, result.Code, "%s on %s", name, id)
			assert.Regexp(t, setting+"|no module 'cmd'", result.Stdout, "%s on %s", name, id)
			require.NoFileExists(t, fleet.Path("ran"), "%s on %s", name, id)
		}
		assert.Zero(t, fleet.CLI("salt", id, "state.apply", "fine").Code)
	}
	harness.Until(t, "the schedule has tried", func() bool {
		return strings.Contains(fleet.Agents["disabled"].Stderr(), "disable_modules")
	})

	assert.Zero(t, fleet.CLI("salt", "plain", "state.apply", "fine").Code)
	assert.Contains(t, fmt.Sprint(fleet.Local("plain", "state.apply", "python")), "'py' is not in renderer_whitelist")
	rendered := fleet.Call("plain", "slsutil.renderer", "string={}", "default_renderer=json", "--no-parse", "string")
	assert.Contains(t, rendered.Stderr, "'json' is not in renderer_whitelist")
	decrypted := fleet.Call("plain", "state.apply", "fine", "pillar={a: b}", "pillar_enc=gpg")
	assert.Contains(t, decrypted.Stdout+decrypted.Stderr, "decrypt_pillar_renderers")
	assert.NoFileExists(t, fleet.Path("ran"))
}

func TestBlackout(t *testing.T) {
	t.Parallel()
	const frozen = "minion_blackout: True\nminion_blackout_whitelist: [test.ping]\n"
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{"pillar/top.sls": "base:\n  web1: [freeze]\n", "pillar/freeze.sls": frozen},
		Agents: map[string]object{"web1": {
			"schedule": object{"tick": object{"function": "cmd.run", "args": []string{touch}, "seconds": 1}},
		}},
	})
	echo := func() any { return fleet.Local("web1", "test.echo", "hello")["web1"] }
	assert.Contains(t, echo(), "ERROR executing 'test.echo': Minion in blackout mode")
	harness.Until(t, "the schedule has tried", func() bool {
		return strings.Contains(fleet.Agents["web1"].Stderr(), "blackout")
	})
	assert.Zero(t, fleet.Call("web1", "test.echo", "hello").Code, "as in Salt, it does not bind the host's own root")

	fleet.Agents["web1"].Stop()
	fleet.Write("pillar/freeze.sls", "{{ broken")
	fleet.StartAgent("web1")
	assert.Contains(t, echo(), "blackout", "a pillar that does not compile lifts nothing")
	assert.NoFileExists(t, fleet.Path("ran"))

	fleet.Write("pillar/freeze.sls", "{}")
	fleet.Local("web1", "saltutil.refresh_pillar")
	assert.Equal(t, "hello", echo())

	fleet.Write("agents/web1/grains", "minion_blackout: True")
	fleet.Local("web1", "saltutil.refresh_grains")
	assert.Contains(t, echo(), "blackout")
	fleet.Write("agents/web1/grains", "{}")
	fleet.Local("web1", "saltutil.refresh_pillar")
	assert.Equal(t, "hello", echo())

	fleet.Agents["web1"].Stop()
	fleet.Write("pillar/freeze.sls", frozen)
	jid := strings.TrimSpace(fleet.CLI("salt", "--async", "web1", "file.touch", fleet.Path("queued")).Stdout)
	fleet.StartAgent("web1")
	assert.Contains(t, fmt.Sprint(fleet.AwaitJob(jid[strings.LastIndex(jid, " ")+1:])), "blackout")
	assert.NoFileExists(t, fleet.Path("queued"))
}

func TestAnAgentIsSignedByItsGrain(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Files:  map[string]string{"server/signed/serial": "1234\n"},
		Server: object{"autosign_grains_dir": "$ROOT/server/signed"},
		Agents: map[string]object{"web1": {"grains": object{"serial": 1234}, "autosign_grains": []string{"serial"}}},
	})
	fleet.StartServer()
	fleet.StartAgent("web1")
	fleet.AwaitKey("web1", "minions")
}

func TestARefusedSettingStopsEveryProgram(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Files:  map[string]string{"etc/minion": "root_dir: $ROOT/agent\nmaster_type: disable\nsudo_user: deploy\n"},
		Server: object{"fileserver_backend": []string{"s3fs"}},
	})
	for _, test := range []struct{ command, want string }{
		{"server", "'fileserver_backend' cannot be honoured"},
		{"check", "'fileserver_backend' cannot be honoured"},
		{"agent", "minion:3: 'sudo_user' cannot be honoured"},
		{"call test.ping", "minion:3: 'sudo_user' cannot be honoured"},
		{"check", "minion:3: 'sudo_user' cannot be honoured"},
		{"doctor", "minion:3: 'sudo_user' cannot be honoured"},
	} {
		args := append(strings.Fields(test.command), "-c", fleet.Path("etc"))
		result := harness.Spawn(t, harness.Command(t, "brine", args...)).Wait()
		assert.Equal(t, 1, result.Code, test.command)
		assert.Contains(t, result.Stdout+result.Stderr, test.want, test.command)
	}
	trial := harness.Spawn(t, harness.Command(t, "brine", "dev", fleet.Path("etc"))).Wait()
	assert.Contains(t, trial.Stderr, "'fileserver_backend' cannot be honoured")
}

func TestForbiddenStatesAndLimitedJobs(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"salt/write.sls": "$ROOT/ran:\n  file.touch\n",
			"salt/plain.sls": "#!json\n{\"a\": {\"test.nop\": []}}",
		},
		Agents: map[string]object{
			"disabled": {"disable_states": []string{"file"}, "renderer_blacklist": []string{"json"}},
			"listed": {
				"whitelist_state_modules": []string{"test"}, "process_count_max": 1, "grains_refresh_pre_exec": true,
			},
		},
	})
	for id, setting := range map[string]string{"disabled": "disable_states", "listed": "whitelist_state_modules"} {
		result := fleet.CLI("salt", id, "state.apply", "write")
		assert.NotZero(t, result.Code, id)
		assert.Contains(t, result.Stdout, setting)
	}
	assert.NoFileExists(t, fleet.Path("ran"))
	assert.Contains(t, fmt.Sprint(fleet.Local("disabled", "state.apply", "plain")), "forbidden by renderer_blacklist")
	assert.Zero(t, fleet.CLI("salt", "listed", "state.apply", "plain").Code)

	fleet.Write("agents/listed/grains", "role: db")
	assert.Equal(t, "db", fleet.Local("listed", "grains.get", "role")["listed"])

	// The folder is a lock, which a second job at the same time would fail to take.
	alone := fmt.Sprintf("mkdir %s && sleep 0.2 && rmdir %[1]s", fleet.Path("lock"))
	var jobs []*harness.Process
	for range 3 {
		jobs = append(jobs, fleet.SpawnCLI("salt", "listed", "cmd.run", alone))
	}
	for _, job := range jobs {
		result := job.Wait()
		assert.Zero(t, result.Code, result.Stdout)
	}
}
