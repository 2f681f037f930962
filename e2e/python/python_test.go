package python

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type Map = harness.Map

var files = map[string]string{
	"salt/_modules/vault_impl.py": "def __virtual__():\n    return 'vault'\ndef seal(text):\n    return text + '_sealed'\n",
	"salt/_modules/notes.py":      "def __virtual__():\n    return 'test'\ndef echo(path, note):\n    __salt__['file.write'](path, note)\n",
	"salt/_runners/books.py": `import os, time
import salt.client, salt.config, salt.loader, salt.runner, salt.wheel

def record(text):
    return salt.loader.minion_mods(salt.config.minion_config(__opts__['conf_file']))['vault.seal'](text)

def survey():
    client = salt.client.LocalClient()
    return [
        client.cmd('web1', 'vault.seal', ['text=a'], timeout=60), client.cmd('nobody*', 'test.ping'),
        list(client.cmd_batch('web*', 'test.ping', batch=1, timeout=60)), __salt__['books.record']('b'),
        salt.wheel.WheelClient(__opts__).cmd('key.list_all')['minions'],
        salt.runner.RunnerClient(__opts__).cmd('salt.cmd', ['test.ping']), salt.client.Caller().cmd('test.ping'),
    ]

def hang(path):
    with open(path, 'w') as out:
        out.write('%d.' % os.getpid())
    time.sleep(600)
`,
	"salt/_grains/rack.py": "def rack():\n    return {'rack': 'r7'}\ndef broken():\n    raise OSError\n",
	"salt/_pillar/cmdb.py": "def ext_pillar(minion_id, pillar, site):\n    return {'place': '/'.join([site, __grains__.get('rack', ''), minion_id])}\n",
	"salt/_beacons/tick.py": `def validate(config):
    return bool(config), 'it needs a setting'

def beacon(config):
    __context__['n'] = __context__.get('n', 0) + 1
    return [{'tag': 'third', 'word': config[0]['word']}] if __context__['n'] == 3 else []
`,
	"salt/_modules/where.py": "def run():\n    return globals().get('__orchestration_jid__', 'outside')\n",
	"salt/_states/where.py": `def noted(name):
    __salt__['file.write'](name, __orchestration_jid__)
    return {'name': name, 'result': True, 'changes': {}, 'comment': ''}
`,
	"salt/orch.sls": "$ROOT/on_server: where.noted\non_agent:\n  salt.state: [tgt: web1, sls: step]\n",
	"salt/step.sls": "$ROOT/on_agent: where.noted\n",
	"reactor/direct.sls": `#!py
import salt.client
local = salt.client.LocalClient()

def run():
    local.cmd('web1', 'file.write', ['$ROOT/direct', salt['vault.seal'](data['post']['word'])], timeout=60)
    return {}
`,
	"salt/ask.sls":     "ask:\n  module.run:\n    - name: publish.runner\n    - m_fun: books.record\n    - arg: [one]\n",
	"reactor/note.sls": "#!py\ndef run():\n    return {'note': {'local.test.echo': [{'tgt': data['id']}, {'arg': ['$ROOT/noted', tag + ' ' + data['word']]}]}}\n",
}

func TestCustomCode(t *testing.T) {
	fleet := harness.Start(t, harness.Spec{
		Files: files,
		Server: Map{
			"runner_dirs": []string{"$ROOT/salt/_runners"}, "peer_run": Map{"web1": []string{`books\.record`}},
			"peer": Map{"web1": []string{"test.sleep"}}, "ext_pillar": []Map{{"cmdb": "north"}},
			"reactor": []Map{
				{"salt/beacon/*/tick/third": []string{"$ROOT/reactor/note.sls"}}, {
					"salt/netapi/hook/direct": []string{"$ROOT/reactor/direct.sls"},
				},
			},
		},
		Agents: map[string]Map{"web1": nil, "web2": nil},
	})
	assert.Equal(t, []any{"pillar.cmdb"}, fleet.Runner("saltutil.sync_pillar", nil))
	assert.Equal(t, []any{"modules.notes", "modules.vault_impl", "modules.where"},
		harness.Dig(fleet.Local("*", "saltutil.sync_all"), "web1", "modules"))

	t.Run("a state calls a runner, which loads a module", func(t *testing.T) {
		f := fleet.For(t)
		state := harness.Dig(f.Local("web1", "state.sls", "ask"), "web1", "module_|-ask_|-publish.runner_|-run")
		assert.Equal(t, Map{"ret": "one_sealed"}, harness.Dig(state, "changes"), state)
		jobs := f.Runner("jobs.list_jobs", Map{"search_function": "*books.record"}).(Map)
		require.Len(t, jobs, 1)
		for _, job := range jobs {
			assert.Contains(t, harness.Dig(job, "User"), "web1")
		}
		assert.Regexp(t, "^ERROR: .*peer_run", f.Local("web2", "publish.runner", "books.record", "x")["web2"])
	})
	t.Run("a caller's timeout ends only its wait", func(t *testing.T) {
		f := fleet.For(t)
		assert.Empty(t, f.Local("web1", "publish.publish", "web2", "test.sleep", 2, "timeout=0.01")["web1"])
		jobs := f.Runner("jobs.list_jobs", Map{"search_function": "test.sleep"}).(Map)
		require.Len(t, jobs, 1)
		for jid := range jobs {
			assert.Equal(t, "succeeded", f.AwaitJob(jid)["Status"])
		}
	})
	t.Run("a runner reaches agents, runners and the wheel", func(t *testing.T) {
		got, err := json.Marshal(fleet.For(t).Runner("books.survey", nil))
		require.NoError(t, err)
		assert.JSONEq(
			t, `[{"web1": "a_sealed"}, {}, [{"web1": true}, {"web2": true}], "b_sealed", ["web1", "web2"], true, true]`, string(got))
	})
	t.Run("custom grains reach the server and its external pillar", func(t *testing.T) {
		got := fleet.For(t).Low(Map{
			"client": "local", "tgt": "G@rack:r7 and web2", "tgt_type": "compound", "fun": "pillar.get", "arg": "place",
		})
		assert.Equal(t, Map{"web2": "north/r7/web2"}, got)
	})
	t.Run("a beacon sets off a py reactor, which calls a replaced function", func(t *testing.T) {
		f := fleet.For(t)
		assert.Contains(t, fmt.Sprint(f.Local("web2", "beacons.add", "tick", []Map{{"interval": 1}})), "it needs a setting")
		f.Local("web2", "beacons.add", "tick", []Map{{"word": "tock"}, {"interval": 0.05}})
		f.AwaitFile("noted", "salt/beacon/web2/tick/third tock")
	})
	t.Run("the server's synced code serves reactors and orchestrations", func(t *testing.T) {
		f := fleet.For(t)
		assert.Equal(t, []any{"states.where"}, harness.Dig(f.Runner("saltutil.sync_all", nil), "states"))
		f.Hook("direct", Map{"word": "c"})
		f.AwaitFile("direct", "c_sealed")
		jid := harness.Dig(f.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "mods": "orch"}), "jid").(string)
		info := f.AwaitJob(jid)
		require.Equal(t, "succeeded", info["Status"], info)
		assert.Equal(t, []string{jid + "\n", jid + "\n"}, []string{f.Read("on_server"), f.Read("on_agent")})
		assert.Equal(t, Map{"web1": "outside"}, f.Local("web1", "where.run"))
	})
	t.Run("a hung runner ends with its job, and with its server", func(t *testing.T) {
		f := fleet.For(t)
		for name, end := range map[string]func(jid any){
			"cancelled": func(jid any) { f.Runner("jobs.cancel", Map{"jid": jid}) },
			"crashed":   func(any) { f.CrashServer() },
		} {
			job := f.Low(Map{"client": "runner_async", "fun": "books.hang", "path": f.Path(name)})
			f.AwaitFile(name, ".")
			var pid int
			_, err := fmt.Sscanf(f.Read(name), "%d.", &pid)
			require.NoError(t, err)
			end(harness.Dig(job, "jid"))
			harness.Until(t, "Python ends", func() bool { return !harness.IsAlive(pid) })
		}
	})
}
