package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// A shell that reads this text as code makes the file ran.
const twoCommands = "1; touch $ROOT/ran"

func TestLessTrustedTextStaysText(t *testing.T) {
	t.Parallel()
	fleet := start(t, harness.Spec{
		Files: map[string]string{
			"pillar/top.sls": "base: {'web*': [common]}",
			"pillar/db.sls":  "secret: CANARY",
			"pillar/common.sls": "role: {{ grains.get('role', 'none') }}\nown: {{ grains.get('own', 'true') }}\n" +
				"{% for address in salt.saltutil.runner('mine.get', ['web2', 'address']).values() %}peer: {{ address }}{% endfor %}",
			"salt/site.sls":    "say: {cmd.run: [name: echo {{ pillar.version }}]}",
			"salt/own.sls":     "say: {cmd.run: [name: {{ pillar.own }}]}",
			"salt/pillar.sls":  "say: {cmd.run: [name: echo {{ pillar.peer }}]}",
			"salt/mine.sls":    "say: {cmd.run: [name: echo {{ salt['mine.get']('web2', 'address').web2 }}]}",
			"salt/quoted.sls":  "say: {cmd.run: [name: echo {{ salt['mine.get']('web2', 'address').web2 | quote }}]}",
			"salt/publish.sls": "say: {cmd.run: [name: echo {{ salt['publish.publish']('web2', 'grains.get', 'own', timeout=60).web2 }}]}",
			"salt/grains.sls":  "say: {cmd.run: [name: echo {{ salt.saltutil.runner('cache.grains', ['web2']).web2.own }}]}",
			"salt/others.sls":  "say: {cmd.run: [name: echo {{ salt.saltutil.runner('pillar.show_pillar', ['web2']).own }}]}",
			"salt/guarded.sls": "say: {test.nop: [onlyif: [{fun: pillar.get, args: [wipe]}]]}",
			"salt/relay.sls":   "go: {salt.state: [tgt: web1, sls: site, pillar: {{ {'version': pillar.version} | json }}]}",
		},
		Server: object{"peer": object{"web1": list{"grains.get"}, "web2": list{"state.apply"}}},
		Agents: map[string]object{
			"web1": {"grains": object{"role": "web\ninclude: [db]", "own": "echo a; echo b"}},
			"web2": {"grains": object{"own": twoCommands}},
		},
	}, object{
		"deployer": list{"state.apply", "@jobs", object{"@runner": list{"state.orchestrate"}}},
		"narrow":   list{object{"*": list{object{"state.apply": object{"args": list{"own"}}}}}},
		"demoted":  list{"state.apply", "@jobs", object{"G@gate:open": list{"cmd.run"}}},
		"shell":    list{"state.apply", object{"web1": list{"cmd.run"}}},
	})
	fleet.Local("web2", "mine.send", "address", object{"__kwarg__": true, "mine_function": "grains.get", "key": "own"})
	runAll(t, fleet, map[string]func(*testing.T, client){
		"machines": testMachinesText, "limited callers": testLimitedPillar, "limited arguments": testLimitedArguments,
		"lost rights": testRetryWithFewerRights,
	})
	assert.NoFileExists(t, fleet.Path("ran"))
}

func assertRefusedInShell(t *testing.T, reply any) {
	t.Helper()
	assert.Contains(t, fmt.Sprint(reply), "refused to run a command")
}

func onlyState(reply any, agent string) any {
	states, _ := dig(reply, agent).(object)
	if len(states) != 1 {
		return reply
	}
	return slices.Collect(maps.Values(states))[0]
}

func testMachinesText(t *testing.T, admin client) {
	pillar := dig(admin.low(local("web1", "pillar.items")), "web1")
	assert.Equal(t, "web\ninclude: [db]", dig(pillar, "role"))
	assert.NotContains(t, pillar, "secret")
	for _, sls := range []string{"mine", "publish", "pillar"} {
		assertRefusedInShell(t, admin.low(local("web1", "state.apply", sls)))
	}
	for _, sls := range []string{"mine", "grains", "others"} {
		assertRefusedInShell(t, admin.low(runner("state.orchestrate", "mods", sls)))
	}
	assert.Equal(t, "a\nb", dig(onlyState(admin.low(local("web1", "state.apply", "own")), "web1"), "changes", "stdout"))
	assert.Contains(t, dig(onlyState(admin.low(local("web1", "state.apply", "quoted")), "web1"), "changes",
		"stdout"), "1; touch")
}

func testLimitedPillar(t *testing.T, admin client) {
	deployer := admin.as("deployer")
	pillar := object{"version": strings.ReplaceAll(twoCommands, "$ROOT", admin.fleet.Root)}
	apply := func(target any, pillar object) object {
		return with(local(target, "state.apply", "site"), "kwarg", object{"pillar": pillar}, "tgt_type", "list")
	}
	for _, name := range []string{"local", "local_batch", "local_subset"} {
		assertRefusedInShell(t, deployer.low(with(apply("web1", pillar), "client", name)))
	}
	word := "pillar={version: '" + pillar["version"].(string) + "'}"
	assertRefusedInShell(t, deployer.low(local("web1", "state.apply", "site", word)))
	assertRefusedInShell(
		t, admin.low(local("web2", "publish.publish", "web1", "state.apply", list{"site", word}, "timeout=60")))
	assertRefusedInShell(t, deployer.low(runner("state.orchestrate", "mods", "site", "pillar", pillar)))
	assertRefusedInShell(t, deployer.low(runner("state.orchestrate", "arg", list{"relay", "base", false, nil, pillar})))

	jid := dig(deployer.low(with(apply("web1", pillar), "client", "local_async")), "jid").(string)
	assertRefusedInShell(t, admin.fleet.AwaitJob(jid))
	for _, who := range []client{deployer, admin} {
		jid = dig(who.low(runner("jobs.retry", "jid", jid)), "jid").(string)
		assertRefusedInShell(t, admin.fleet.AwaitJob(jid))
	}

	stdout := func(reply any) any { return dig(onlyState(reply, "web1"), "changes", "stdout") }
	assert.Equal(t, "1.10", stdout(deployer.low(apply("web1", object{"version": "1.10"}))))
	assert.Contains(t, fmt.Sprint(deployer.low(local("web1", "state.apply", "guarded", "pillar={wipe: 'no'}"))), "to_bool")

	shell, code := admin.as("shell"), object{"version": "a; echo b"}
	assert.Equal(t, "a\nb", stdout(shell.low(apply("web1", code))))
	assertRefusedInShell(t, shell.low(apply("web1,web2", code)))
	assertRefusedInShell(t, shell.low(apply("web1,unborn", code)))
}

func testLimitedArguments(t *testing.T, admin client) {
	narrow := admin.as("narrow")
	assert.Contains(t, onlyState(narrow.low(local("web1", "state.apply", "own", "test=True")), "web1"), "result")
	for _, name := range []string{"pillar", "saltenv", "exclude"} {
		refusal := narrow.expect(http.StatusForbidden, http.MethodPost, "/",
			local("web1", "state.apply", "own", name+"={a: b}"))
		assert.Contains(t, dig(refusal, "return"), "does not name '"+name+"'")
	}
}

func testRetryWithFewerRights(t *testing.T, admin client) {
	demoted := admin.as("demoted")
	admin.low(local("web1", "grains.setval", "gate", "open"))
	failed := demoted.low(with(local("web1", "state.apply", "site", "pillar={version: 'a; false'}"), "full_return", true))
	assert.NotContains(t, fmt.Sprint(failed), "refused")
	admin.low(local("web1", "grains.setval", "gate", "closed"))
	refusal := demoted.expect(http.StatusForbidden, http.MethodPost, "/",
		runner("jobs.retry", "jid", dig(failed, "web1", "jid")))
	assert.Contains(t, dig(refusal, "return"), "start it anew")
}
