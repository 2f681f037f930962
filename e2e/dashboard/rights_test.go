package dashboard

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func sessionOf(fleet *harness.Fleet, user, password string) string {
	reply := fleet.HTTP(http.MethodPost, "/login", Map{"username": user, "password": password, "eauth": "file"})
	return harness.Dig(reply.JSON, "return", 0, "token").(string)
}

func loginReturns(t *testing.T, fleet *harness.Fleet, b *browser) {
	// It leaves the browser on a page whose session has ended.
	expireOn := func(path string) {
		session := sessionOf(fleet, "admin", "admin-pass")
		b.visit("/login?token=" + session + "&next=" + url.QueryEscape(path))
		fleet.HTTP(http.MethodPost, "/logout", nil, "X-Auth-Token", session)
	}
	logInTo := func(want string) {
		t.Helper()
		b.await("main", "Password")
		b.logIn("admin", "admin-pass")
		assert.Equal(t, b.base+want, evaluate[string](b, `location.href`))
	}

	t.Log("from a live page")
	expireOn("/events?tag=a%26b+c#view")
	logInTo("/events?tag=a%26b+c#view")

	t.Log("from a form, which says that it was not sent")
	expireOn("/command?target=web1&function=test.ping")
	b.follow("Run test.ping")
	assert.Contains(t, b.text("[role=status]"), "nothing was done")
	b.fits("login-again")
	logInTo("/command?target=web1&function=test.ping")

	t.Log("from a tab that waited while another logged in, and without a token that is stale")
	b.visit("/login?next=/keys")
	assert.Equal(t, "Keys", b.text("h1"))
	b.visit("/jobs?token=stale&user=ada")
	assert.Equal(t, b.base+"/jobs?user=ada", evaluate[string](b, `location.href`))

	for _, next := range []string{"//else.invalid/", `/\else.invalid`, "https://else.invalid", "javascript:1"} {
		b.visit("/login?next=" + url.QueryEscape(next))
		assert.True(t, strings.HasPrefix(evaluate[string](b, `location.href`), b.base+"/"), next)
	}
}

type crawl struct{ Links, Buttons, Refused []string }

func (b *browser) crawl() (found *crawl) {
	script, err := os.ReadFile("testdata/crawl.js")
	require.NoError(b.t, err)
	// This page does not fetch itself meanwhile.
	b.visit("/command")
	evaluate[any](b, "%s; 0", script)
	harness.Until(b.t, "the crawl has ended", func() bool { return evaluate[bool](b, `crawled !== null`) })
	return evaluate[*crawl](b, `crawled`)
}

func nothingOfferedIsRefused(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Local("web1", "state.apply", "web")
	start(fleet, "web2", "state.apply", "web")
	// The deployer may read this, but not retry it, since db9 is beyond their rules.
	fleet.Low(Map{"client": "local", "tgt": "web1,db9", "tgt_type": "list", "fun": "state.apply", "arg": "web"})
	for _, each := range []struct{ user, sections, functions, links, buttons string }{
		{"pinger", "Agents Run a command", "test.ping", "/agents/web2", ""},
		{"poster", "", "", "/events", ""},
		{"deployer", "Agents Run a command", "shop.restock state.apply", "/events/0", "/retry"},
		{"webmaster", "Agents Drift Run a command", "cmd.run", "/jobs/2", ""},
		{"releaser", "Run a command", "jobs.approve jobs.retry state.orchestrate", "/runs/2", "/retry"},
		{"keeper", "Keys Run a command", "key.accept", "/keys", "action=reject"},
	} {
		b.visit("/login?token=" + sessionOf(fleet, each.user, "pass"))
		assert.Equal(t, strings.Fields("Overview Events Jobs Runs "+each.sections), strings.Fields(b.text(".side nav")))
		b.fits("overview-" + each.user)
		b.visit("/command")
		assert.Contains(t, evaluate[string](b, `[...functions.options].map(each => each.value).join(" ")`),
			each.functions, each.user)
		found := b.crawl()
		t.Logf("%s: %d links and %d buttons", each.user, len(found.Links), len(found.Buttons))
		assert.Empty(t, found.Refused, each.user)
		assert.Contains(t, strings.Join(found.Links, " "), each.links, each.user)
		assert.Contains(t, strings.Join(found.Buttons, " "), each.buttons, each.user)
	}

	t.Log("an agent that has gone is no link, even for an administrator")
	b.visit("/login?token=" + fleet.Token)
	b.visit("/jobs?agent=web2&status=failed")
	b.load(chromedp.Click(chromedp.CSS("tbody .named a")))
	assert.Equal(t, "web2", b.text(".outcome .chip:not([href])"))
}
