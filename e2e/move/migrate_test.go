package move

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/wire"
)

func saltKey(t *testing.T) (private, public string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	public, err = wire.EncodePublicKey(key.Public())
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), public
}

// saltCall prints recorded answers, which are named after their functions.
const saltCall = `#!/bin/sh
[ "$1" = --version ] && exec echo salt-call 3006.0
printf '{\n"local": %s}' "$(cat "$ROOT/answers/$6")"
`

func TestMoveFromSalt(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Agents: map[string]Map{
			"web": {"salt_call": "$ROOT/salt-call", "grains": Map{"os": "Toy", "os_family": "Toy", "tier": "front"}},
		},
		Files: map[string]string{
			"old/master": "root_dir: $ROOT/old", "salt-call": saltCall,
			"salt/top.sls": "base: {'*': [app]}", "salt/app.sls": "greet: {test.nop: [{name: {{ grains['tier'] }}}]}",
			"pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "password: hunter2",
			"answers/grains.items":        `{"id": "web", "os": "Toy", "os_family": "Toy", "tier": "front", "pid": 1}`,
			"answers/pillar.items":        `{"password": "hunter2"}`,
			"answers/state.show_lowstate": `[{"state": "test", "name": "front", "__sls__": "app", "__env__": "base", "__id__": "greet", "order": 10000, "fun": "nop"}]`,
		},
	})
	require.NoError(t, os.Chmod(fleet.Path("salt-call"), 0o755))
	const keys, cache, own = "old/etc/salt/pki/master/", "old/var/cache/salt/master/minions/", "agents/web/etc/salt/pki/minion/"
	pack := func(path string, data Map) {
		packed, err := msgpack.Marshal(data)
		require.NoError(t, err)
		fleet.Write(cache+path, string(packed))
	}
	masterKey, masterPublic := saltKey(t)
	webKey, webPublic := saltKey(t)
	otherKey, otherPublic := saltKey(t)
	for path, text := range map[string]string{
		keys + "master.pem": masterKey, keys + "minions/web": webPublic, keys + "minions/db": otherPublic,
		keys + "minions/old": otherPublic, own + "minion_master.pub": masterPublic, own + "minion.pem": otherKey,
		cache + "old/data.p": "\x81\xa6gra",
	} {
		fleet.Write(path, text)
	}
	pack("db/data.p", Map{"grains": Map{"tier": "back"}})
	pack("db/mine.p", Map{
		"address": "192.0.2.7", "private": Map{"__saltmine_acl__": 1, "__data__": "x", "allow_tgt": "db"},
	})
	migrate := func() harness.Result { return brine(t, fleet, "migrate", "--from", fleet.Path("old")) }
	agentSays := func(text string) {
		harness.Until(t, text, func() bool { return strings.Contains(fleet.Agents["web"].Stderr(), text) })
	}

	fleet.StartServer()
	fleet.StartAgent("web")
	agentSays("has not vouched for it")
	first := migrate()
	assert.Equal(t, 1, first.Code)
	assert.Contains(t, first.Stdout, "no agent yet: 3 (db, old, web)")
	assert.Contains(t, first.Stderr, "old/data.p cannot be read")
	agentSays("is not the one that the Salt master accepted")
	fleet.Write(own+"minion.pem", webKey)
	fleet.AwaitOnline("web")

	assert.Equal(t, Map{"db": "192.0.2.7"}, fleet.Local("web", "mine.get", "tier:back", "address", "grain")["web"])
	assert.Equal(t, Map{}, fleet.Local("web", "mine.get", "db", "private")["web"])
	absent := brine(t, fleet, "compare", "-t", "1", "db")
	assert.Equal(t, 1, absent.Code)
	assert.Contains(t, absent.Stdout, "no agent answered")

	require.NoError(t, os.Remove(fleet.Path(keys+"minions/old")))
	fleet.Wheel("key.delete", Map{"match": "db"})
	second := migrate()
	assert.Zero(t, second.Code)
	for _, line := range []string{
		"Have an agent: 1 (web)", "deleted in brine: 1 (db)", "no longer accepts them: 1 (old)",
	} {
		assert.Contains(t, second.Stdout, line)
	}

	same := brine(t, fleet, "compare", "*")
	assert.Zero(t, same.Code, same.Stderr)
	assert.Empty(t, same.Stdout)
	fleet.Write("pillar/app.sls", "password: hunter3")
	differs := brine(t, fleet, "compare", "*")
	assert.Equal(t, 1, differs.Code)
	assert.Contains(t, differs.Stdout, "pillar:password")
	assert.NotContains(t, differs.Stdout, "hunter")

	fleet.Write("agents/web/minion.d/finger.conf", "master_finger: '"+wire.Fingerprint(masterPublic)+"'")
	assert.Contains(t, fleet.Call("web", "pillar.get", "password").Stdout, "hunter3", "Salt's master_finger holds")
}

func TestAgentRestartedByItsOwnState(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web": nil}})
	fleet.Write("salt/restart.sls", "{{ 'kill -TERM %d; sleep 60' % pillar.pid }}: cmd.run")
	started := fleet.Low(Map{"client": "local_async", "tgt": "web", "fun": "state.apply", "arg": []string{"restart"},
		"kwarg": Map{"pillar": Map{"pid": fleet.Agents["web"].PID()}}})
	harness.Until(t, "the agent stops", fleet.Agents["web"].Ended)
	fleet.StartAgent("web")
	job := fleet.AwaitJob(harness.Dig(started, "jid").(string))
	assert.Equal(t, "failed", job["Status"])
	assert.Equal(t, Map{"web": "interrupted"}, job["Statuses"])
	fleet.AwaitOnline("web")
}

func brine(t *testing.T, fleet *harness.Fleet, args ...string) harness.Result {
	t.Helper()
	return harness.Spawn(t, harness.Command(t, "brine", append(args, "-c", fleet.Path("etc"))...)).Wait()
}
