package notify

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/sys/standardhook"
)

type Map = harness.Map

const (
	signingSecret = "whsec_c2lnbnMgdGhlIHRlc3QncyBtZXNzYWdlcw=="
	password      = "correct-horse-battery"
)

var files = map[string]string{
	"pillar/top.sls": "base: {'*': [db]}",
	"pillar/db.sls":  "db_password: " + password,
	"reactor/command.sls": `
{% for n in (1, 2) %}
command {{ n }}:
  local.cmd.run: [tgt: {{ data.post.get('on', 'web*') }}, arg: ['$ROOT/work']]
{% endfor %}`,
	"work":               "#!/bin/sh\nif [ -e $ROOT/broken ]; then cat $ROOT/broken; exit 1; fi\n",
	"reactor/broken.sls": "{{ data.post.nothing.at.all }}",
	"reactor/say.sls":    "say:\n  runner.notify.send: [to: chat, text: {{ data.post.text }}]",
	"reactor/gated.sls":  "run:\n  runner.state.orchestrate: [mods: gated]",
	"salt/gated.sls": `
announce:
  salt.runner: [name: notify.send, to: all, text: "The gate is near\nand this is more"]
gate:
  salt.approval: [name: Release 7]`,
	"salt/nightly.sls": "nightly: test.fail_without_changes",
}

// world is one fleet. Each story uses tags of its own.
type world struct {
	*harness.Fleet
	receiver *harness.Receiver
	// mended ends the refusals of /flaky and /gone.
	mended atomic.Bool
}

func start(t *testing.T) *world {
	w := &world{}
	w.receiver = harness.NewReceiver(t, func(r *http.Request, got harness.Received) int {
		if strings.HasPrefix(got.Path, "/hangs") {
			<-r.Context().Done()
		}
		if status := map[string]int{"/flaky": 503, "/gone": 410}[got.Path]; status != 0 && !w.mended.Load() {
			return status
		}
		return http.StatusOK
	})
	at := func(path string, more Map) Map {
		more["url"] = w.receiver.URL + path
		return more
	}
	hook := func(path, file string) Map {
		return Map{"salt/netapi/hook/" + path: []string{"$ROOT/reactor/" + file + ".sls"}}
	}
	w.Fleet = harness.Start(t, harness.Spec{
		Files: files, Agents: map[string]Map{"web1": nil, "web2": nil},
		Server: Map{
			"public_url": "https://brine.example.com",
			"reactor": []Map{
				hook("command/*", "command"), hook("broken/*", "broken"), hook("say", "say"), hook("gated", "gated"),
			},
			"schedule": Map{"nightly": Map{
				"function": "state.orchestrate", "args": []string{"nightly"}, "hours": 24, "run_on_start": true,
			}},
			"notify": Map{
				"all": at("/all", Map{
					"secret": signingSecret, "when": []string{"failure", "recovery", "approval", "agent_down"},
					"down_after": 1,
				}),
				"pager": at("/pager", Map{
					"format": "pagerduty", "secret": "routing-key", "tags": []string{"*/command/*"},
				}),
				"chat":  at("/chat", Map{"format": "slack", "when": []string{}}),
				"hangs": at("/hangs/T0KEN-IN-THE-PATH", Map{}),
				"flaky": at("/flaky", Map{"when": []string{}}),
				"gone":  at("/gone", Map{"when": []string{}}),
			},
		},
	})
	return w
}

func TestNotifications(t *testing.T) {
	w := start(t)
	for _, story := range []struct {
		name string
		tell func(*testing.T, *harness.Fleet)
	}{
		{"a failed chain is one message until its agents recover", w.failureAndRecovery},
		{"a flood is one message", w.flood},
		{"a scheduled run and a state run are told, and a command by hand is not", w.unattended},
		{"an approval and a step's own message", w.approval},
		{"event text stays text", w.eventText},
		{"a message is tried again, given up on and redelivered", w.delivery},
		{"an address is a secret", w.secretAddress},
		{"an agent goes down and comes back", w.agentDown},
		{"the flood's count follows", w.floodCount},
	} {
		t.Run(story.name, func(t *testing.T) { story.tell(t, w.For(t)) })
	}
}

func hookAndWait(f *harness.Fleet, path string, body Map) int {
	return f.HTTP("POST", "/hook/"+path+"?wait=60", body).Status
}

// caughtUp returns once all that happened before it has been reviewed.
func (w *world) caughtUp(t *testing.T, f *harness.Fleet, word string) {
	f.Hook("broken/"+word, Map{})
	w.receiver.Await(t, 1, "/all", "broken/"+word)
}

func (w *world) failureAndRecovery(t *testing.T, f *harness.Fleet) {
	f.Write("broken", "no login with "+password)
	f.Local("*", "pillar.items")
	require.Equal(t, 424, hookAndWait(f, "command/deploy", Map{}))
	told := w.receiver.Await(t, 1, "/all", "command/deploy")[0]
	const cause = "retcode 1: no login with **********"
	assert.Equal(t, "failure", told.JSON["kind"])
	assert.Equal(t, "salt/netapi/hook/command/deploy failed on web1, web2: "+cause, told.JSON["summary"])
	assert.Equal(t, []any{Map{"id": "web1", "error": cause}, Map{"id": "web2", "error": cause}}, told.JSON["agents"])
	assert.NotContains(t, told.Body, password)
	page, isOurs := strings.CutPrefix(fmt.Sprint(told.JSON["link"]), "https://brine.example.com")
	assert.True(t, isOurs)
	assert.Contains(t, f.HTTP("GET", page, nil).Text, "command/deploy")
	signature, err := standardhook.Sign(signingSecret, told.Header.Get("webhook-id"),
		told.Header.Get("webhook-timestamp"), []byte(told.Body))
	require.NoError(t, err)
	assert.Equal(t, signature, told.Header.Get("webhook-signature"))

	f.Write("work", "#!/bin/sh\n")
	require.Equal(t, 200, hookAndWait(f, "command/deploy", Map{"on": "web1"}))
	w.caughtUp(t, f, "partly")
	assert.Len(t, w.receiver.Tries("/all", "command/deploy"), 1, "web2 still fails")
	require.Equal(t, 200, hookAndWait(f, "command/deploy", Map{"on": "web2"}))
	assert.Equal(t, "recovery", w.receiver.Await(t, 2, "/all", "command/deploy")[1].JSON["kind"])
	paged := w.receiver.Await(t, 2, "/pager", "")
	require.Len(t, paged, 2)
	assert.Equal(t, "trigger", paged[0].JSON["event_action"])
	alert := paged[0].JSON["dedup_key"]
	assert.Equal(t, Map{"event_action": "resolve", "dedup_key": alert, "routing_key": "routing-key"}, paged[1].JSON)
}

func (w *world) flood(t *testing.T, f *harness.Fleet) {
	for n := range 60 {
		f.Hook(fmt.Sprint("broken/flood/", n), Map{})
	}
	first := w.receiver.Await(t, 1, "/all", "broken/flood")[0]
	assert.Contains(t, first.JSON["summary"], "salt/netapi/hook/broken/flood/* failed: ")
	assert.Contains(t, first.Body, "broken.sls")
}

func (w *world) floodCount(t *testing.T, _ *harness.Fleet) {
	w.receiver.Await(t, 1, "/all", "60 times now")
	assert.Len(t, w.receiver.Tries("/all", "broken/flood"), 2)
}

func (w *world) unattended(t *testing.T, f *harness.Fleet) {
	scheduled := w.receiver.Await(t, 1, "/all", "brine/schedule/nightly")[0]
	assert.Contains(t, scheduled.JSON["summary"], "the schedule nightly failed")
	f.Local("web1", "cmd.run", "echo slip; false")
	f.Local("web2", "state.apply", "missing", "test=True")
	f.Local("web1", "state.apply", "nightly")
	w.receiver.Await(t, 1, "/all", "state.apply nightly failed on web1")
	assert.Empty(t, w.receiver.Tries("/all", "slip"))
	assert.Empty(t, w.receiver.Tries("/all", "missing"))
}

func (w *world) approval(t *testing.T, f *harness.Fleet) {
	f.Hook("gated", Map{})
	asked := w.receiver.Await(t, 1, "/all", `"kind":"approval"`)[0].JSON
	assert.Equal(t, "salt/netapi/hook/gated waits for an approval: Release 7", asked["summary"])
	said := w.receiver.Await(t, 1, "/all", "The gate is near")[0].JSON
	assert.Equal(t, []any{"note", "and this is more", asked["link"]}, []any{said["kind"], said["text"], said["link"]})
}

func (w *world) eventText(t *testing.T, f *harness.Fleet) {
	require.Equal(t, 200, hookAndWait(f, "say", Map{"text": "<!channel> <https://evil.example|click>\nto: all"}))
	told := w.receiver.Await(t, 1, "/chat", "click")[0].JSON
	assert.Equal(t, "&lt;!channel&gt; &lt;https[:]//evil.example|click&gt;", told["text"])
	assert.Equal(t, "to: all", harness.Dig(told, "blocks", 1, "text", "text"))
}

func (w *world) delivery(t *testing.T, f *harness.Fleet) {
	ids := f.Runner("notify.send", Map{"to": "flaky,gone", "text": "<b>knock</b>"}).(Map)
	status := func(to string) any { return harness.Dig(f.Runner("notify.log", Map{"id": ids[to]}), 0, "status") }
	w.receiver.Await(t, 2, "/flaky", "knock")
	harness.Until(t, "410 ends the tries", func() bool { return status("gone") == "given_up" })
	overview := f.HTTP("GET", "/ui", nil).Text
	for _, part := range []string{"1 message given up on", "410 Gone", "1 message still being", "&lt;b&gt;knock"} {
		assert.Contains(t, overview, part)
	}
	tested := f.CLI("salt-run", "notify.test", "flaky")
	assert.NotZero(t, tested.Code)
	assert.Contains(t, tested.Stdout+tested.Stderr, "flaky did not take the message: 503 Service Unavailable")

	w.mended.Store(true)
	assert.Zero(t, f.CLI("salt-run", "notify.test", "flaky").Code)
	assert.Equal(t, []any{ids["gone"]}, harness.Dig(f.Runner("notify.redeliver", Map{"to": "gone"}), "pending"))
	for to, id := range ids {
		harness.Until(t, to+" has it", func() bool { return status(to) == "delivered" })
		for _, try := range w.receiver.Tries("/"+to, "knock") {
			assert.Equal(t, id, try.Header.Get("webhook-id"))
		}
	}
	assert.Len(t, harness.Dig(f.Runner("notify.log", Map{"id": ids["gone"]}), 0, "tries"), 2)
	assert.NotContains(t, f.HTTP("GET", "/ui", nil).Text, "knock")
	assert.Contains(t, f.CLI("salt-run", "notify.send", "nobody", "hello").Stdout, "no destination 'nobody'")
}

func (w *world) secretAddress(t *testing.T, f *harness.Fleet) {
	require.NotEmpty(t, w.receiver.Tries("/hangs", ""), "the other stories ran beside a receiver that never answers")
	for _, shown := range []any{
		f.Wheel("config.values", nil), f.Runner("config.get", Map{"key": "notify:hangs:url"}),
		f.Runner("notify.log", Map{"to": "hangs"}), f.Server.Stderr(),
	} {
		assert.NotContains(t, fmt.Sprint(shown), "T0KEN")
	}
}

func (w *world) agentDown(t *testing.T, f *harness.Fleet) {
	f.Agents["web2"].Stop()
	down := w.receiver.Await(t, 1, "/all", `"kind":"agent_down"`)[0].JSON
	assert.Equal(t, "Down: web2", down["summary"])
	f.StartAgent("web2")
	assert.Equal(t, down["incidents"], w.receiver.Await(t, 1, "/all", "No longer down: web2")[0].JSON["incidents"])
}
