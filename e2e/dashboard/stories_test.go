package dashboard

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type Map = harness.Map

// shop is a fleet of web1, web2 and db1, on which the tree in testdata fails wherever the file "broken" exists.
func shop(t *testing.T) *harness.Fleet {
	fleet := harness.New(t, harness.Spec{
		Files: map[string]string{"etc/users": "admin:admin-pass\nviewer:viewer-pass\n"},
		Server: Map{
			"reactor": []Map{
				{"salt/netapi/hook/deploy/*": []string{"salt://reactor/deploy.sls", "salt://reactor/notify.sls"}},
			},
			"webhooks": Map{"github": Map{"verify": "github", "secret": "a secret of some length"}},
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel"}, "viewer": []Map{
					{"web*": []string{"test.ping"}}, {"@hook": "deploy/.*"},
				},
			}},
		},
	})
	require.NoError(t, os.CopyFS(fleet.Root, os.DirFS("testdata")))
	fleet.StartServer()
	return fleet
}

func asAdmin(t *testing.T, fleet *harness.Fleet) *browser {
	b := openBrowser(t, fleet.URL+"/ui")
	require.Equal(t, http.StatusOK, b.visit("/login?token="+fleet.Token))
	b.await("h1", "Overview")
	return b
}

func release(fleet *harness.Fleet, pause float64) string {
	return harness.Dig(fleet.Low(Map{
		"client": "runner_async", "fun": "state.orchestrate", "arg": []string{"orch.release"},
		"kwarg": Map{"lanes": true, "pillar": Map{"pause": pause}},
	}), "jid").(string)
}

func TestFromAnEmptyServerToARelease(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	b := openBrowser(t, fleet.URL+"/ui")

	t.Log("a shared address leads through the login, and an empty page says what to do")
	b.visit("/keys?state=pending")
	assert.Equal(t, http.StatusUnauthorized, b.logIn("admin", "wrong"))
	assert.Contains(t, b.text("[role=alert]"), "refused")
	b.logIn("", harness.AdminPassword)
	assert.Contains(t, b.text("main"), "Run brine agent")

	t.Log("a key appears by itself, and is accepted")
	fleet.StartAgent("web1")
	b.await("tbody", "web1")
	assert.Equal(t, harness.Dig(fleet.Wheel("key.finger", Map{"match": "web1"}), "minions_pre", "web1"),
		b.text(".fingerprint"))
	b.follow("Accept")
	assert.Equal(t, "The key of web1 is accepted.", b.text("[role=status]"))
	fleet.AwaitOnline("web1")
	fleet.Join("web2", "db1")

	t.Log("a hook is followed to the state that failed")
	fleet.Local("web*", "state.apply", "web")
	fleet.Write("scratch/web2/broken", "")
	b.visit("/events?tag=deploy")
	fleet.Hook("deploy/shop", Map{"version": "2.4.0"})
	b.follow("salt/netapi/hook/deploy/shop")
	b.await("#status", "failed")
	assert.Regexp(t, `reactor/notify.sls:4: .*channel`, b.text(".chain"))
	assert.Contains(t, b.text("#payload"), "version: 2.4.0")
	event := evaluate[string](b, `location.pathname.slice(3)`)
	b.follow("state.apply")
	assert.Regexp(t, `(?s)^failed\s+web2.*health check.*Connection refused.*proxy settings.*changed\s+web1`,
		b.text(".outcome"))
	assert.Contains(t, b.text(".outcome.bad .added"), "releases/2.4.0")
	assert.Contains(t, b.text(".outcome.bad .removed"), "releases/1.0.0")
	assert.NotContains(t, b.text("main"), "log rotation")
	b.visit("/")
	assert.Regexp(t, `(?s)notify.sls.*state.apply`, b.text("#failed"))
	assert.Regexp(t, `^2\s+failures$`, b.text(".failures p"))
	b.visit("/agents")
	assert.Regexp(t, `(?s)db1.*none.*web1.*succeeded.*web2.*failed`, b.text("tbody"))

	t.Log("a run fails, is retried and is approved")
	first := release(fleet, 0)
	b.visit("/runs/" + first)
	b.await("#status", "failed")
	assert.Equal(t, "deploy web2", b.text("#broken .name"))
	assert.Equal(t, "db1\nweb1\nweb1\nweb2\nweb2", b.text(".lane"))
	assert.Equal(t, 5, b.count(".edge"))
	require.NoError(t, os.Remove(fleet.Path("scratch/web2/broken")))
	b.follow("Retry what failed")
	b.await("main", "go live waits for an approval")
	b.fill("comment", "canary is fine"+kb.Enter)
	took := b.text(".facts")
	harness.Until(t, "the page is refreshed", func() bool { return b.text(".facts") != took })
	b.follow("Approve")
	b.await("#status", "succeeded")
	assert.Contains(t, b.text("#steps"), "Approved by admin: canary is fine")
	assert.Contains(t, b.text(".facts"), first)

	t.Log("one run is rejected, and one cancelled")
	for button, status := range map[string]string{"Reject": "failed", "Cancel": "cancelled"} {
		jid := release(fleet, 0)
		fleet.AwaitJob(jid)
		b.visit("/")
		b.load(chromedp.Click(chromedp.CSS("#waiting a.name")))
		b.follow(button)
		b.await("#status", status)
		assert.Equal(t, status, fleet.Job(jid)["Status"])
	}

	t.Log("the hook is replayed on the mended file")
	fleet.Write("salt/reactor/notify.sls", "notify: {local.test.ping: [tgt: db1]}")
	b.visit(event)
	b.follow("Replay")
	b.await("#status", "succeeded")
	assert.Contains(t, b.text(".chain"), "test.ping on db1")

	t.Log("lists leave out steps and look-ups until they are asked for")
	fleet.Runner("jobs.lookup_jid", Map{"jid": first})
	b.visit("/jobs")
	assert.NotRegexp(t, `test.sleep|lookup_jid`, b.text("tbody"))
	b.visit("/jobs?all=1")
	assert.Regexp(t, `(?s)lookup_jid.*test.sleep`, b.text("tbody"))
	b.visit("/runs?status=failed")
	assert.Equal(t, 2, b.count("tbody tr"))

	t.Log("a refused delivery shows its reason")
	_, err := fleet.Try(http.MethodPost, "/hook/github", Map{})
	require.NoError(t, err)
	b.visit("/refused")
	assert.Regexp(t, `(?i)401.*signature`, strings.Join(strings.Fields(b.text("tbody")), " "))
}

func TestTheKeysPageOffersAJoinToken(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	b := asAdmin(t, fleet)
	b.visit("/keys")
	b.do(chromedp.Click(chromedp.CSS("#add summary")))
	b.fill("host", "cache*")
	b.fill("grains", "role=cache")
	b.fill("uses", "2")
	require.Equal(t, http.StatusOK, b.follow("Make a token"))
	assert.Regexp(t, `^echo j\w+\.\w+\.\w+ \| .* enrol .*--join`, b.text("#line"))
	assert.Equal(t, fleet.URL+"/ui/join", evaluate[string](b, `location.href`))

	setting := b.text("#setting")
	fleet.Write("agents/cache1/minion.d/join.conf", setting)
	fleet.StartAgent("cache1")
	fleet.AwaitOnline("cache1")
	assert.Equal(t, Map{"cache1": "cache"}, fleet.Local("cache1", "grains.get", "joined:role"))
	b.visit("/agents")
	assert.Contains(t, b.text("tbody"), fleet.Local("cache1", "grains.get", "brineversion")["cache1"])

	b.visit("/keys")
	assert.Regexp(t, `cache\*\s+j\w+\s+1 of 2\s+admin`, b.text("#tokens"))
	assert.NotContains(t, evaluate[string](b, `main.innerHTML`), strings.Split(setting, ".")[1])
	b.do(chromedp.EmulateViewport(360, 800))
	assert.True(t, evaluate[bool](b, `document.documentElement.scrollWidth <= innerWidth`))
	b.follow("Revoke")
	assert.Contains(t, b.text("[role=status]"), "is revoked")
	assert.Zero(t, b.count("#tokens"))
}

func TestACommandIsSentOnlyAsItWasShown(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	fleet.Join("web1", "db1")
	b := asAdmin(t, fleet)

	t.Log("by keyboard alone")
	b.visit("/command")
	// Unlike a keyboard, chromedp types the slash although its key press was taken.
	b.do(chromedp.KeyEvent("/" + kb.Backspace + "web*\t\tstate.apply\t\tweb\t "))
	b.await("#send", "Dry-run state.apply on 1 agent")
	assert.Equal(t, "web1", b.text("#preview .chip"))
	assert.Equal(t, "?kind=module&target=web*&type=compound&function=state.apply&batch=&dry=1",
		evaluate[string](b, "location.search"), "arguments stay out of the address")
	assert.Contains(t, b.text("#help"), "Apply some SLS files")
	b.load(chromedp.KeyEvent("\t\t" + kb.Enter))
	b.await(".outcome", "would change")
	assert.Contains(t, b.text("#status"), "dry run")
	assert.Empty(t, fleet.Read("scratch/web1/nginx.conf"))

	b.visit("/command?target=*&function=cmd.run&arguments=true&dry=1")
	b.follow("Preview")
	assert.Empty(t, evaluate[string](b, "location.search"))
	assert.Contains(t, b.text("#preview"), "cmd.run has no dry run")
	assert.Zero(t, b.count("#send"))

	t.Log("an agent that joins after the preview stops the sending")
	b.visit("/command?target=web*&function=test.ping")
	fleet.Join("web2")
	b.follow("Run test.ping on 1 agent")
	assert.Contains(t, b.text("[role=status]"), "Nothing was sent")
	assert.Empty(t, evaluate[string](b, "location.search"))
	b.follow("Run test.ping on 2 agents")
	b.await("#status", "succeeded")
	assert.Equal(t, 1, b.count(".outcome"))
	assert.Equal(t, "web1\nweb2", b.text(".outcome .chip"))
}

func TestALivePagePausesAndCatchesUp(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	b := asAdmin(t, fleet)
	b.visit("/events")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	fleet.Hook("while/paused", nil)
	// That nothing happens can only be seen by outlasting two refreshes.
	evaluate[any](b, `setTimeout(() => document.querySelector("h1").append(" later"), 2500)`)
	b.await("h1", "later")
	assert.NotContains(t, b.text("main"), "while/paused")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	b.await("tbody", "while/paused")

	session := fleet.Token
	fleet.Server.Stop()
	b.await("#connection", "connection to the server was lost")
	fleet.StartServer()
	fleet.Hook("after/outage", nil)
	b.await("tbody", "after/outage")
	assert.Equal(t, 1, b.count("#connection[hidden]"))
	assert.Contains(t, b.text("h1"), "later", "the page was patched, not loaded again")

	fleet.HTTP(http.MethodPost, "/logout", nil, "X-Auth-Token", session)
	b.await("main", "Password")
}
