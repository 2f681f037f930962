package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/e2e/harness"
)

var limitedUsers = []string{"pinger", "poster", "deployer", "webmaster", "releaser", "keeper"}

// TestLists has parts that share one fleet, and each leaves its history to the next.
func TestLists(t *testing.T) {
	t.Parallel()
	settings, err := os.ReadFile("testdata/lists.yaml")
	require.NoError(t, err)
	spec := harness.Spec{Files: map[string]string{
		"etc/users":               "admin:admin-pass\n" + strings.Join(limitedUsers, ":pass\n") + ":pass\n",
		"salt/top.sls":            "base: {'*': [web]}",
		"salt/reactor/quiet.sls":  "{{ data.absent.name }}",
		"salt/reactor/nobody.sls": "ping: {local.test.ping: [tgt: mail*]}",
		"salt/reactor/partly.sls": "ping: {local.test.ping: [tgt: mail*]}\nalso: {local.test.ping: [tgt: web1]}",
	}}
	require.NoError(t, yaml.Unmarshal(settings, &spec.Server))
	fleet := harness.New(t, spec)
	require.NoError(t, os.CopyFS(fleet.Root, os.DirFS("testdata")))
	fleet.StartServer()
	fleet.Join("web1", "web10", "web2", "db_1")
	b := asAdmin(t, fleet)
	for _, part := range []struct {
		name string
		test func(*testing.T, *harness.Fleet, *browser)
	}{
		{"a target that matches nobody fails everywhere", nobodyFailsEverywhere},
		{"an agent's filter goes by its own outcome", ownOutcomes},
		{"a noisy failure hides no other", distinctFailures},
		{"every search behaves alike", searchesAreAlike},
		{"times are the reader's", timesAreLocal},
		{"a login returns to what was wanted", loginReturns},
		{"nothing that is offered is refused", nothingOfferedIsRefused},
		{"a hook has failed only if nothing took it up", hooksNeedATaker},
		{"an event's outcome is its whole chain's", theListFollowsTheChain},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, fleet.For(t), &browser{t, b.ctx, b.base}) })
	}
}

// rows gives each row of a list as one line.
func (b *browser) rows(path, selector string) []string {
	b.t.Helper()
	require.Equal(b.t, http.StatusOK, b.visit(path), path)
	return evaluate[[]string](b,
		`[...document.querySelectorAll(%q)].map(row => row.innerText.trim().replace(/\s+/g, " "))`, selector)
}

func assertRows(t *testing.T, rows []string, patterns ...string) {
	t.Helper()
	if assert.Len(t, rows, len(patterns), strings.Join(rows, "\n")) {
		for i, pattern := range patterns {
			assert.Regexp(t, pattern, rows[i])
		}
	}
}

func hook(fleet *harness.Fleet, path string, body any) string {
	event := fleet.Hook(path, body)
	for _, reaction := range fleet.AwaitReactions(event) {
		for _, jid := range harness.Dig(reaction, "jids").([]any) {
			fleet.AwaitJob(jid.(string))
		}
	}
	return event
}

func nobodyFailsEverywhere(t *testing.T, fleet *harness.Fleet, b *browser) {
	events := []string{hook(fleet, "nobody", nil)}
	assertRows(t, b.rows("/", ".failures p"), `^1 failure$`)
	events = append(events, hook(fleet, "partly", nil))
	hook(fleet, "deploy/Shop_1", Map{"version": "1.0.0"})
	hook(fleet, "Ärger", nil)
	for _, event := range events {
		b.visit("/events/" + event)
		assert.Equal(t, "failed", b.text("#status"))
		assert.Regexp(t, `\.sls failed`, b.text(".chain"))
		assert.Equal(t, true, harness.Dig(fleet.AwaitReactions(event), 0, "failed"))
		assert.Regexp(t, `reaction \S+ failed`, fleet.CLI("brine", "trace", event).Stdout)
	}
	assertRows(t, b.rows("/", "#failed li"), `Ärger hook no rule matches`, `partly.sls.*mail\*`, `nobody.sls.*mail\*`)
	assertRows(t, b.rows("/events?outcome=failed", "tbody tr"),
		`Ärger hook failed no rule matches`, `partly hook failed.*mail\*`, `nobody hook failed.*mail\*`)
	assertRows(t, b.rows("/events?outcome=succeeded", "tbody tr"), `deploy/Shop_1 hook succeeded`)
	assert.Empty(t, b.rows("/events?outcome=empty", "tbody tr"))
	assert.Equal(t, Map{"failed": 1.0}, harness.Dig(fleet.Runner("reactor.stats", Map{}), "salt://reactor/partly.sls"))
}

func ownOutcomes(t *testing.T, fleet *harness.Fleet, b *browser) {
	var jids []string
	for _, broken := range []string{"web1", "web10", "web2", "web2"} {
		fleet.Write("scratch/"+broken+"/broken", "")
		jids = append(jids, start(fleet, "*", "state.apply", "web"))
		require.NoError(t, os.Remove(fleet.Path("scratch/"+broken+"/broken")))
	}
	list := func(query string) []string { return b.rows("/jobs?"+query, "tbody tr") }
	assertRows(t, list("status=failed&agent=web1"), `^failed state.apply web \* failed on web1 admin`)
	assertRows(t, list("status=failed&agent=web1*"), `failed on web10 `, `failed on web1 `)
	assertRows(t, list("status=failed&agent=db"))
	assertRows(t, list("status=failed"), `failed on web2 `, `failed on web2 `, `failed on web10 `, `failed on web1 `)
	assertRows(t, list("status=succeeded&agent=web2&user=admin&function=state"),
		`^succeeded .* on web2 `, `^succeeded .* on web2 `)
	assertRows(t, list("agent=web&user=admin")[:1], `^failed .* failed on web2 succeeded on web1, web10 admin`)
	b.fits("jobs-by-agent")
	assertRows(t, b.rows("/agents/web1", "tbody .narrow")[:4], "succeeded", "succeeded", "succeeded", "failed")
	listed := harness.Dig(fleet.HTTP(http.MethodGet, "/jobs?status=failed&minion=web1", nil).JSON, "return", 0)
	assert.Len(t, listed, 1)
	assert.Contains(t, listed, jids[0])

	t.Log("a page counts states as a trace does")
	counts := strings.Join(b.rows("/jobs/"+jids[0]+"?agent=web1", ".outcome > .tally .mark"), ", ")
	assert.Regexp(t, `^\d ok, \d failed, \d changed`, counts)
	assert.Contains(t, fleet.CLI("brine", "trace", jids[0]).Stdout, "web1 "+counts)

	t.Log("one agent has failed while another still runs, and is then cancelled")
	fleet.Write("salt/slow.sls", "wait: {cmd.run: [name: '{{ 'sleep 600' if grains.id == 'web1' else 'exit 1' }}']}")
	slow := harness.Dig(fleet.Low(Map{
		"client": "local_async", "tgt": "web1,web2,web7", "tgt_type": "list",
		"fun": "state.sls", "arg": []string{"slow"},
	}), "jid")
	list("status=failed&agent=web2&function=state.sls")
	b.await("tbody", "failed on web2")
	assertRows(t, list("status=running"), `failed on web2 no agent named web7 · 1 to go`)
	assertRows(t, list("status=running&agent=web"), `running on web1 admin`)
	assertRows(t, list("status=running&agent=web2"))
	fleet.Runner("jobs.cancel", Map{"jid": slow})
	assertRows(t, list("status=cancelled&agent=web"), `^cancelled .* cancelled on web1 admin`)
	assertRows(t, list("status=cancelled&agent=web2"))

	t.Log("a run names the agents on which its steps failed, and a wide job counts them")
	fleet.Write("scratch/web2/broken", "")
	fleet.AwaitJob(release(fleet, 0))
	assertRows(t, b.rows("/runs", "tbody tr"), `failed on web2 admin`)
	start(fleet, "*", "cmd.run", "exit 3")
	assertRows(t, list("function=cmd"), `failed on db_1, web1, web10 and 1 more admin`)
}

func distinctFailures(t *testing.T, fleet *harness.Fleet, b *browser) {
	hook(fleet, "quiet", nil)
	for range 54 {
		fleet.Hook("noisy", nil)
	}
	hook(fleet, "noisy", nil)
	for n := range 8 {
		start(fleet, "db_1", "cmd.run", fmt.Sprint("exit ", n+4))
	}
	for _, version := range []string{"2", "3"} {
		hook(fleet, "deploy/shop", Map{"version": version})
	}
	shown := strings.Join(b.rows("/", "#failed > ul > li"), "\n")
	assert.Regexp(t, `notify.sls reaction 55 times.*\n.*quiet.sls`, shown)
	assert.Regexp(t, `mods=web 2 times By Reactor on web\* failed on web2`, shown)
	assert.Contains(t, shown, "state.orchestrate")
	b.fits("overview-failures")
	b.do(chromedp.Click(chromedp.CSS("#failed summary")))
	for _, failure := range []string{"failed on web1\n", "failed on web10\n", "exit 3", "exit 4"} {
		assert.Contains(t, b.text("#failed"), failure)
	}
	b.visit("/events?outcome=failed&tag=hook/*t")
	b.fits("events-failed")
}

func searchesAreAlike(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Local("*", "state.apply")
	for _, page := range []string{"/keys", "/agents"} {
		for typed, want := range map[string]string{
			"WEB": "web1 web10 web2", "Web1": "web1", "web1*": "web1 web10", "b?1": "db_1", "_": "db_1", "%": "",
		} {
			found := b.rows(page+"?id="+url.QueryEscape(typed), "tbody .name")
			assert.Equal(t, want, strings.Join(found, " "), "%s for %s", page, typed)
		}
	}
	assertRows(t, b.rows("/drift?id=B2", "#groups .names")[:1], `^web2$`)
	for query, want := range map[string]int{
		"events?tag=deploy/*": 3, "events?tag=DEPLOY/shop": 3, "events?tag=p_": 1, "events?tag=deploy%25": 0,
		"events?tag=äRGER": 1, "events?tag=[(\\": 0, "events?tag=%00%ff": 0,
		"jobs?user=reactor": 4, "jobs?user=EACT": 4, "jobs?user=r_actor": 0, "jobs?user=%25": 0,
		"jobs?user=reactor&agent=WEB*": 4, "jobs?user=reactor&agent=_": 0, "jobs?user=reactor&function=APPLY": 3,
		"jobs?function=*.p?ng&user=r*": 1, "runs?user=ADM": 1,
	} {
		assert.Len(t, b.rows("/"+query, "tbody tr"), want, query)
	}
	for _, query := range []string{"status=broken", "last=1y", "agent=" + strings.Repeat("x", 2000)} {
		assert.Equal(t, http.StatusBadRequest, b.visit("/jobs?"+query))
	}
}

func timesAreLocal(t *testing.T, _ *harness.Fleet, b *browser) {
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	require.NoError(t, err)
	tokyo, earlier := time.FixedZone("", 9*60*60), time.Now().Add(-30*time.Minute)
	typed := earlier.In(tokyo).Format("2006-01-02T15:04")
	for field, want := range map[string]int{"since": 1, "until": 0} {
		b.visit("/runs")
		evaluate[string](b, `document.querySelector("[name=%s]").value = %q`, field, typed)
		b.follow("Search")
		assert.Equal(t, want, b.count("tbody tr"), field)
		assert.Equal(t, earlier.UTC().Format("2006-01-02T15:04Z"),
			evaluate[string](b, `new URLSearchParams(location.search).get(%q)`, field))
		assert.Equal(t, typed, evaluate[string](b, `document.querySelector("[name=%s]").value`, field))
		assert.Contains(t, b.text(".further"), "From (Asia/Tokyo)")
	}
	b.fits("runs-by-time")
	assert.Len(t, b.rows("/runs?last=1h", "tbody tr"), 1)
	assert.Equal(t, "last hour", evaluate[string](b, `document.querySelector("[name=last]").selectedOptions[0].text`))
	b.visit("/")
	assert.NotContains(t, evaluate[string](b, `document.querySelector(".chart").textContent`), "UTC")
}
