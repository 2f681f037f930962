package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

var habitFiles = map[string]string{
	"pillar/top.sls":   "base: {cache1: [cache]}",
	"pillar/cache.sls": "cache: {size: large}",

	"reactor/unparsable.sls": "\n\n{% for %}",
	"reactor/no_mods.sls":    "go: {local.state.sls: [tgt: app1]}",
	"reactor/echo.sls":       "go: {local.test.arg: [tgt: app1, kwarg: {post: {{ data.post | json }}}]}",
	"reactor/title.sls": `
go:
  local.state.apply:
    - tgt: app1
    - args:
      - mods: title
      - pillar:
          title: {{ data.post.title }}
`,
	"salt/title.sls": "$ROOT/title: {file.managed: [contents: {{ ('[%s]' % pillar.title) | json }}]}",

	"salt/announce.sls":     "stock/low: {event.send: [data: {item: nails}]}",
	"reactor/low_stock.sls": "go: {runner.state.orch: [args: [mods: order, pillar: {item: {{ data.data.item }}}]]}",
	"salt/order.sls": `
order: {cmd.run: [name: 'echo changed=yes', stateful: True]}
tell: {salt.function: [name: file.write, tgt: cache1, arg: [$ROOT/ordered, {{ pillar.item }}], onchanges: [order]]}
`,
	"reactor/forget.sls": "go: {wheel.key.delete: [match: {{ data.post.id }}]}",
}

// What Salt's users and their scripts lean on, each from the request to the agent and back.
func TestSaltHabits(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files:  habitFiles,
		Agents: map[string]Map{"app1": {"grains": Map{"cloud": Map{"zone": "north-a"}}}, "cache1": role("cache")},
		Server: Map{
			"nodegroups": Map{"apps": "app* and not G@roles:cache", "either": []string{"N@apps", "or", "L@cache1"}},
			"reactor": []Map{
				{"salt/netapi/hook/echo": "$ROOT/reactor/echo.sls"},
				{"salt/netapi/hook/title": "$ROOT/reactor/title.sls"},
				{"salt/netapi/hook/forget": "$ROOT/reactor/forget.sls"},
				{"stock/low": "$ROOT/reactor/low_stock.sls"},
				{"salt/netapi/hook/several": []string{
					"$ROOT/reactor/absent.sls", "$ROOT/reactor/unparsable.sls", "$ROOT/reactor/no_mods.sls",
					"$ROOT/reactor/echo.sls",
				}},
			},
		},
	})
	for name, test := range map[string]func(*testing.T, *Fleet){
		"newer clients": testNewerClients,
		"login":         testLoginReply, "targets": testTargetTypes, "history": testJobDetails, "kill": testKillJob,
		"hook bodies": testHookBodies, "spelling": testEventTextKeepsItsSpelling, "several files": testBadFilesStopNoOther,
		"chain": testAStateSetsOffAnOrchestration, "offline": testQueuedWorkThenAForgottenKey,
	} {
		t.Run(name, func(t *testing.T) { test(t, fleet.For(t)) })
	}
}

// What came with Salt 3007 and 3008.
func testNewerClients(t *testing.T, fleet *Fleet) {
	chunk := Map{"client": "local_async", "tgt": "app1", "fun": "test.ping", "start_event": true}
	jid := harness.Dig(fleet.Low(chunk), "jid")
	require.Zero(t, fleet.CLI("salt", "--start-event", "cache1", "test.arg", "private").Code)
	var started []string
	for event := range fleet.Events("salt/job/*/start/*") {
		if started = append(started, event); len(started) == 2 {
			break
		}
	}
	all := strings.Join(started, "\n")
	assert.Contains(t, all, "salt/job/"+jid.(string)+"/start/app1")
	assert.Regexp(t, `/start/cache1.*"fun": ?"test.arg"`, all)
	assert.NotContains(t, all, "private")

	for expression, want := range map[string]any{
		"I@cache:size:large and c*": "cache1", "I@cache:size:l*": false, "app1": false, "G@package:system": "cache1",
	} {
		assert.Equal(t, Map{"res": want},
			fleet.Runner("match.compound_matches", Map{"expr": expression, "minion_id": "cache1"}), expression)
	}
	assert.Equal(t, Map{"res": false}, fleet.Runner("match.compound_matches", Map{"expr": "*", "minion_id": "nobody"}))
	assert.Contains(t, fleet.Runner("state.graph", Map{"mods": "order", "pillar": Map{"item": "x"}}),
		"s0 -> s1 [label=onchanges]")

	fleet.Write("more/top.sls", "base: {'*': [announce]}")
	drawn := fleet.CLI("salt-call", "--local", "--file-root", fleet.Path("more"), "--file-root", fleet.Path("salt"),
		"--out", "newline_values_only", "state.graph_highstate")
	assert.Regexp(t, `^digraph {\n(?s).*stock/low`, drawn.Stdout, drawn.Stderr)
}

func testLoginReply(t *testing.T, fleet *Fleet) {
	credentials := "eauth=file&username=" + harness.AdminUser + "&password=" + harness.AdminPassword
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	reply, err := fleet.Try(http.MethodPost, "/login", credentials, form...)
	require.NoError(t, err)
	token := reply.Header.Get("X-Auth-Token")
	assert.Subset(t, harness.Dig(reply.JSON, "return", 0), Map{"token": token, "user": harness.AdminUser, "eauth": "file"})
	assert.Contains(t, harness.Dig(reply.JSON, "return", 0, "perms"), "@wheel")
	assert.Contains(t, reply.Header.Get("Set-Cookie"), "session_id="+token)

	reply, err = fleet.Try(http.MethodPost, "/run", credentials+"&client=local&tgt=app1&fun=test.arg&arg=a&arg=7", form...)
	require.NoError(t, err)
	assert.Equal(t, []any{"a", 7.0}, harness.Dig(reply.JSON, "return", 0, "app1", "args"))
}

func testTargetTypes(t *testing.T, fleet *Fleet) {
	app, cache := Map{"app1": true}, Map{"cache1": true}
	for _, c := range []struct {
		kind, target string
		want         Map
	}{
		{"pcre", `(?!app)\w+`, cache}, {"grain", "cloud:zone:north-?", app}, {"grain_pcre", "roles:c.ch", cache},
		{"pillar", "cache:size:large", cache}, {"nodegroup", "apps", app}, {
			"compound", "N@either and not I@cache:size:l*", app,
		},
	} {
		assert.Equal(t, c.want, fleet.Low(Map{
			"client": "local", "fun": "test.ping", "tgt": c.target, "tgt_type": c.kind,
		}), c)
	}
	assert.Equal(t, Map{"app1": "", "cache1": "large"}, fleet.Local("*", "pillar.get", "cache:size"))
	assert.Equal(t, "north-a", harness.Dig(fleet.Runner("cache.grains", Map{"tgt": "app1"}), "app1", "cloud", "zone"))
	assert.Equal(t, []any{"app1", "cache1"}, fleet.Runner("manage.up", nil))
}

func startCommand(fleet *Fleet, agent, command string) (jid string) {
	started := fleet.Low(Map{"client": "local_async", "tgt": agent, "fun": "cmd.run", "arg": []string{command}})
	return harness.Dig(started, "jid").(string)
}

func testJobDetails(t *testing.T, fleet *Fleet) {
	jid := startCommand(fleet, "app*", `printf 'x\000y\376z'`)
	assert.Subset(t, fleet.AwaitJob(jid), Map{"Function": "cmd.run", "Target": "app*", "Minions": []any{"app1"}})
	assert.Regexp(t, "^x\x00y.+z$", harness.Dig(fleet.Runner("jobs.lookup_jid", Map{"jid": jid}), "app1"))
}

func testKillJob(t *testing.T, fleet *Fleet) {
	jid := startCommand(fleet, "app1", "echo began > "+fleet.Path("killed")+"; sleep 600")
	fleet.AwaitFile("killed", "began")
	fleet.Local("app1", "saltutil.kill_job", jid)
	assert.Equal(t, "failed", fleet.AwaitJob(jid)["Status"])
}

// reactionsJob returns the job that an event's last reaction made, once that has ended.
func reactionsJob(t *testing.T, fleet *Fleet, event string) Map {
	reactions := fleet.AwaitReactions(event)
	jid, made := harness.Dig(reactions, len(reactions)-1, "jids", 0).(string)
	require.True(t, made, reactions)
	return fleet.AwaitJob(jid)
}

func testHookBodies(t *testing.T, fleet *Fleet) {
	for _, c := range []struct {
		contentType, body string
		want              any
	}{
		{"application/json", `{"text": "\u0000\ud83e\uddc2"}`, Map{"text": "\x00🧂"}},
		{"application/json", `[true, null]`, []any{true, nil}},
		{"application/x-www-form-urlencoded", "count=3&sure=no", Map{"count": "3", "sure": "no"}},
	} {
		reply := fleet.HTTP(http.MethodPost, "/hook/echo", c.body, "Content-Type", c.contentType, "X-Pipeline", "nightly")
		require.Equal(t, http.StatusOK, reply.Status, reply.Text)
		event := harness.Dig(reply.JSON, "event").(string)
		assert.Equal(t, c.want, harness.Dig(reactionsJob(t, fleet, event), "Result", "app1", "return", "kwargs", "post"))
		assert.Contains(t, fleet.HTTP(http.MethodGet, "/events/"+event, nil).Text, "nightly")
	}
}

func testEventTextKeepsItsSpelling(t *testing.T, fleet *Fleet) {
	for _, title := range []string{"0755", "2.50", "off", "8:30", "&a {b", "fix: it's \"in\" # {{ 2*3 }}\n\n- done"} {
		job := reactionsJob(t, fleet, fleet.Hook("title", Map{"title": title}))
		assert.Equal(t, "["+title+"]\n", fleet.Read("title"), job)
	}
}

func testBadFilesStopNoOther(t *testing.T, fleet *Fleet) {
	event := fleet.Hook("several", Map{})
	reactions := fleet.AwaitReactions(event)
	for i, cause := range []string{"absent.sls", "unparsable.sls:3", "mods"} {
		assert.Equal(t, "failed", harness.Dig(reactions, i, "status"))
		assert.Contains(t, harness.Dig(reactions, i, "error"), cause)
	}
	assert.Equal(t, "succeeded", reactionsJob(t, fleet, event)["Status"])
}

func testAStateSetsOffAnOrchestration(_ *testing.T, fleet *Fleet) {
	fleet.Local("app1", "state.apply", "announce")
	fleet.AwaitFile("ordered", "nails")
}

func testQueuedWorkThenAForgottenKey(t *testing.T, fleet *Fleet) {
	fleet.Join("spare")
	fleet.Agents["spare"].Stop()
	log := " >> " + fleet.Path("spare")
	fleet.Low(Map{
		"client": "local", "tgt": "spare", "fun": "cmd.run", "arg": []string{"echo given-up" + log}, "timeout": 0.1,
	})
	queued := startCommand(fleet, "spare", "echo queued"+log)
	fleet.StartAgent("spare")
	assert.Equal(t, Map{"spare": "returned"}, fleet.AwaitJob(queued)["Statuses"])
	assert.Equal(t, []string{"queued"}, strings.Fields(fleet.Read("spare")))

	fleet.Agents["spare"].Stop()
	assert.Equal(t, "succeeded", reactionsJob(t, fleet, fleet.Hook("forget", Map{"id": "spare"}))["Status"])
	assert.Equal(t, []any{"app1", "cache1"}, harness.Dig(fleet.Wheel("key.list_all", nil), "minions"))
}
