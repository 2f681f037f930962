package reactions

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestTracesAndVerdicts(t *testing.T) {
	t.Parallel()
	s := spec(map[string]string{
		"deploy": "go: {local.state.apply: [tgt: web1, args: [mods: deploy, pillar: {code: {{ data.post.code }}}]]}",
		"nobody": "go: {local.test.ping: [tgt: absent*]}",
		"broken": "\n{% if %}",
		"quiet":  "",
		"held":   "go: {local.cmd.run: [tgt: web1, arg: ['until test -e $ROOT/go; do sleep 0.05; done']]}",
		"run":    "go: {runner.state.orch: [args: [mods: run, pillar: {spared: {{ data.post.spared }}}]]}",
		"loop":   "go: {local.event.send: [tgt: web1, arg: [loop]]}",
		"kinds": "a: {runner.test.arg: [arg: ['007']]}\nb: {wheel.key.finger: [match: web1]}\n" +
			"c: {caller.cmd.run: [args: [touch $ROOT/caller]]}",
	}, Map{
		"salt/state_result/*/deployed": "salt://then.sls",
		"loop":                         Map{"sls": "$ROOT/reactor/loop.sls", "max_depth": 3},
		"salt/run/*/ret":               "$ROOT/reactor/own.sls",
	}, Map{"rest_cherrypy": Map{"webhook_disable_auth": true}})
	s.Files["reactor/own.sls"] = "{% if data.user == 'Reactor' %}again: runner.test.arg{% endif %}"
	s.Files["salt/deploy.sls"] = "deploy: {test.nop: [name: code{{ pillar.code }}, fire_event: deployed]}"
	s.Files["salt/then.sls"] = "then: {local.cmd.run: [tgt: web1, arg: ['echo SECRET; exit {{ data.data.ret.name[4:] }}']]}"
	s.Files["salt/run.sls"] = "step: {salt.function: [name: test.false, tgt: web1, fail_minions: [{{ pillar.spared }}]]}"
	subtests(t, harness.Start(t, s), map[string]func(*testing.T, *Fleet){
		"the tree, from an event and from a job": testTree,
		"a hook's status is its verdict":         testStatuses,
		"a wait that runs out":                   testWaitRunsOut,
		"each sees only their share":             testShares,
		"replay and test":                        testReplayAndPreview,
	})
}

func testTree(t *testing.T, fleet *Fleet) {
	ran := brine(t, fleet, "hook", "deploy", `{"code": 3}`, "--wait")
	t.Log(ran.Stdout)
	assert.Equal(t, 1, ran.Code, ran)
	assert.Regexp(
		t, `(?s)^event salt/netapi/hook/deploy .*└─ reaction \S+deploy.sls dispatched\n   └─ job state.apply on web1 succeeded`+
			`.*✓ web1 1 ok, 0 failed.*event salt/state_result/\d+/web1/deployed from web1.*✗ web1 retcode 3: SECRET\n\nfailed\n`, ran.Stdout)

	words := strings.Fields(ran.Stdout[strings.LastIndex(ran.Stdout, "  job "):])
	ran = brine(t, fleet, "trace", words[1], "--out", "json")
	require.Equal(t, 0, ran.Code, ran)
	var found Map
	require.NoError(t, json.Unmarshal([]byte(ran.Stdout), &found))
	assert.Equal(t, "failed", found["verdict"])
	assert.Equal(t, "salt/netapi/hook/deploy", dig(found, "root", "name"))

	assert.Equal(t, 0, brine(t, fleet, "hook", "deploy", `{"code": 0}`, "--wait").Code)
	assert.Contains(t, brine(t, fleet, "trace", "nothing").Stderr, `no event or job with the id "nothing"`)
	assert.Contains(t, brine(t, fleet, "hook", "deploy", `{"code`).Stderr, "JSON")
}

func testStatuses(t *testing.T, fleet *Fleet) {
	for _, each := range []struct{ hook, body, failure string }{
		{"quiet", "", ""},
		{"kinds", "", ""},
		{"run", `{"spared": "web1"}`, ""},
		{"run", `{"spared": "other"}`, "runner.state.orch"},
		{"nobody", "", "nobody.sls:1: go: the target 'absent*' matches no agent"},
		{"broken", "", "broken.sls:2: "},
		{"mistyped", "", "no rule matches"},
		{"loop", "", "max_depth is 3"},
	} {
		reply := fleet.HTTP("POST", "/hook/"+each.hook+"?wait=90", each.body)
		if each.failure == "" {
			assert.Equal(t, http.StatusOK, reply.Status, reply.Text)
			assert.Equal(t, "succeeded", dig(reply.JSON, "verdict"))
		} else {
			assert.Equal(t, http.StatusFailedDependency, reply.Status, reply.Text)
			assert.Contains(t, dig(reply.JSON, "failures", 0), each.failure)
		}
	}
	assert.FileExists(t, fleet.Path("caller"))
	assert.Equal(t, http.StatusBadRequest, fleet.HTTP("POST", "/hook/quiet?wait=NaN", "").Status)
}

func testWaitRunsOut(t *testing.T, fleet *Fleet) {
	reply := fleet.HTTP("POST", "/hook/held?wait=0.2", "", "Idempotency-Key", "build-1")
	assert.Equal(t, http.StatusConflict, reply.Status)
	assert.Equal(t, false, dig(reply.JSON, "success"))
	id := dig(reply.JSON, "event").(string)
	assert.Equal(t, 3, brine(t, fleet, "trace", id, "--wait", "-t", "0.1").Code)

	waiting := harness.Spawn(t,
		harness.Command(t, "brine", "hook", "held", "--key", "build-1", "--wait", "-c", fleet.Path("etc")))
	harness.Until(t, "it waits for the first event", func() bool { return strings.Contains(waiting.Stderr(), id) })
	fleet.CrashServer()
	fleet.Write("go", "")
	assert.Equal(t, 0, waiting.Wait().Code, waiting.Stderr())
}

func testShares(t *testing.T, fleet *Fleet) {
	reply, err := fleet.Try("POST", "/hook/deploy?wait", Map{"code": 1})
	require.NoError(t, err)
	id := dig(reply.JSON, "event").(string)
	assert.Equal(t, Map{"success": false, "event": id, "verdict": "failed"}, reply.JSON)
	reply, err = fleet.Try("GET", "/traces/"+id, nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusUnauthorized, reply.Status)

	token := strings.TrimSpace(brine(t, fleet, "token", "create", "ci", "@hook", "state.apply",
		"{'@runner': [reactor.replay]}").Stdout)
	reply = fleet.HTTP("GET", "/traces/"+id, nil, "X-Auth-Token", token)
	assert.Equal(t, "failed", dig(reply.JSON, "verdict"), reply.Text)
	assert.Contains(t, reply.Text, "state.apply")
	assert.NotContains(t, reply.Text, "SECRET")
	assert.NotContains(t, reply.Text, "cmd.run")
	jid := dig(fleet.Low(Map{"client": "local_async", "tgt": "web1", "fun": "test.ping"}), "jid").(string)
	assert.Equal(t, http.StatusForbidden, fleet.HTTP("GET", "/traces/"+jid, nil, "X-Auth-Token", token).Status)
	reply = fleet.HTTP("POST", "/", Map{"client": "runner", "fun": "reactor.replay", "event_id": id},
		"X-Auth-Token", token)
	assert.Equal(t, http.StatusForbidden, reply.Status, "the copy would show them another's event")
}

func testReplayAndPreview(t *testing.T, fleet *Fleet) {
	fleet.Write("reactor/later.sls", "{{ oops }}")
	assert.Equal(t, Map{"status": true, "comment": "Reactor added."},
		fleet.Runner("reactor.add", Map{"event": "salt/netapi/hook/later", "reactors": fleet.Path("reactor/later.sls")}))
	first := fleet.Hook("later", Map{"n": "007", "file": "replayed"})
	assert.Equal(t, "failed", verdict(fleet, first))
	assert.Equal(t, 1, brine(t, fleet, "reactor", "test", "salt/netapi/hook/later").Code)

	fleet.Write("reactor/later.sls", mark)
	ran := brine(t, fleet, "reactor", "test", "salt/netapi/hook/later", `{"n": "tried", "file": "replayed"}`)
	t.Log(ran.Stdout)
	assert.Equal(t, 0, ran.Code, ran)
	assert.Regexp(t, `(?s)echo tried .*minions:\s+- web1`, ran.Stdout)
	assert.Equal(t, 1, brine(t, fleet, "reactor", "test", "unheard").Code)

	assert.Equal(t, "succeeded",
		verdict(fleet, dig(fleet.Runner("reactor.replay", Map{"event_id": first}), "event").(string)))
	assert.Equal(t, []string{"007"}, marks(fleet, "replayed"))
	assert.Equal(t, "failed", verdict(fleet, first))
}
