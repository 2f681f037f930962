package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func hooksNeedATaker(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/await.sls",
		"ci: {salt.wait_for_event: [name: salt/netapi/hook/ci/*, id_list: [7], event_id: body]}")
	run := startRun(fleet, "await", Map{})
	b.open(run, "running")
	b.await("#timeline h2", "1 running")
	for range 2 {
		assert.Equal(t, "failed", verdictOf(fleet, "ci/other", 8))
	}
	assert.Equal(t, "succeeded", verdictOf(fleet, "ci/done", 7))

	assertRows(t, b.rows("/events?tag=hook/ci/", "tbody tr"),
		`done hook taken by a waiting step of the run `+run, `other hook failed no rule`, `other hook failed no rule`)
	assertRows(t, b.rows("/events?outcome=taken", "tbody tr"), `ci/done`)
	b.follow("salt/netapi/hook/ci/done")
	assert.Equal(t, "taken", b.text("#status"))
	failures := strings.Join(b.rows("/", "#failed li"), "\n")
	assert.Contains(t, failures, "ci/other hook 2 times no rule matches")
	assert.NotContains(t, failures, "ci/done")
}

func verdictOf(fleet *harness.Fleet, path string, body any) any {
	reply, _ := fleet.Try(http.MethodPost, "/hook/"+path+"?wait=true", body, "X-Auth-Token", fleet.Token)
	return harness.Dig(reply.JSON, "verdict")
}

func theListFollowsTheChain(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/reactor/relay.sls",
		"pass on: {runner.event.send: [args: [tag: relayed, data: {{ data.post | json }}]]}")
	fleet.Write("salt/reactor/relayed.sls", "run: {runner.state.orchestrate: [args: [mods: {{ data.sls }}]]}")
	fleet.Write("salt/fails.sls", "try: {salt.function: [name: test.false, tgt: web1]}")
	fleet.Write("salt/expects.sls", "try: {salt.function: [name: test.false, tgt: web1, fail_minions: [web1]]}")
	fleet.Write("salt/asks.sls", "go: salt.approval")
	for _, each := range []struct {
		body    Map
		outcome string
	}{
		{Map{"sls": "fails"}, "failed"}, {Map{"sls": "expects"}, "succeeded"}, {Map{}, "failed"},
		{Map{"sls": "asks"}, "waiting"},
	} {
		event := fleet.Hook("relay", each.body)
		b.visit("/events/" + event)
		b.await("#status", each.outcome)
		assertRows(t, b.rows("/events?last=1h&outcome="+each.outcome, "#event-"+event), `relay hook `+each.outcome)
	}
}
