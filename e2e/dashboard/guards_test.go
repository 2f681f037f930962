package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const markup = `"><img src=x onerror=alert(1) class=injected>`

func start(fleet *harness.Fleet, target, function string, args ...any) string {
	jid := harness.Dig(fleet.Low(Map{
		"client": "local_async", "tgt": target, "fun": function, "arg": append([]any{}, args...),
	}), "jid").(string)
	fleet.AwaitJob(jid)
	return jid
}

func TestMarkupIsShownAsText(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	fleet.Join(markup)
	fleet.Local("*", "grains.setval", "motto", markup)
	output := start(fleet, "*", "cmd.run", "echo '"+markup+"'; false")
	states := start(fleet, "*", "state.single", "test.fail_with_changes", markup)
	event := fleet.Hook("deploy/"+url.PathEscape(markup), Map{markup: markup})
	_, err := fleet.Try(http.MethodPost, "/hook/github/"+url.PathEscape(markup), Map{})
	require.NoError(t, err)
	run := harness.Dig(fleet.Low(Map{
		"client": "runner_async", "fun": "state.orchestrate_high", "kwarg": Map{
			"data": Map{markup: Map{"salt": []string{"approval"}}},
		},
	}), "jid").(string)
	fleet.AwaitJob(run)

	b := asAdmin(t, fleet)
	quoted := url.QueryEscape(markup)
	for _, path := range []string{
		"/", "/events", "/events/" + event, "/refused", "/jobs", "/jobs/" + output,
		"/jobs/" + states + "?agent=" + quoted, "/runs/" + run,
		"/agents", "/agents/" + url.PathEscape(markup), "/keys", "/command?target=*&function=" + quoted,
	} {
		require.Equal(t, http.StatusOK, b.visit(path), path)
		assert.Contains(t, b.text("main"), markup, path)
		assert.Zero(t, b.count(".injected, img, [onerror], [style], script:not([src])"), path)
	}
	assert.Contains(t, fleet.HTTP(http.MethodGet, "/ui/", nil).Header.Get("Content-Security-Policy"), "default-src 'none'")
}

func TestAHugeResultMakesASmallPage(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	fleet.Join("web1")
	jid := start(fleet, "web1", "cmd.run", "seq -f '%015g' 900000; echo the end")
	b := asAdmin(t, fleet)
	b.visit("/jobs/" + jid)
	assert.Regexp(t, `(?s)000000000000001.*the end\s+Too long to show`, b.text(".outcome"))
	assert.Less(t, evaluate[int](b, `document.documentElement.outerHTML.length`), 100<<10)
	whole := fleet.HTTP(http.MethodGet,
		evaluate[string](b, `document.querySelector(".whole a:last-child").getAttribute("href")`), nil)
	assert.Equal(t, 900000, strings.Count(harness.Dig(whole.JSON, "web1").(string), "\n"))
}

func TestAUserIsOfferedOnlyWhatTheyMayDo(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	fleet.Join("web1", "db1")
	fleet.StartAgent("stranger")
	fleet.AwaitKey("stranger", "minions_pre")
	private, failed := start(fleet, "web1", "state.apply", "web"), start(fleet, "web1", "test.ping", "surplus")
	event := fleet.Hook("deploy/shop", Map{"version": "classified"})
	fleet.AwaitReactions(event)

	b := openBrowser(t, fleet.URL+"/ui")
	b.visit("/login?next=" + url.QueryEscape("//elsewhere.invalid/../.."))
	b.logIn("viewer", "viewer-pass")
	assert.Equal(t, fleet.URL+"/ui/", evaluate[string](b, `location.href`))
	assert.NotContains(t, b.text("nav"), "Keys")
	for _, path := range []string{
		"/", "/events?all=1", "/jobs?all=1", "/agents", "/agents/web1", "/command", "/events/" + event, "/jobs/" + failed,
	} {
		require.Equal(t, http.StatusOK, b.visit(path), path)
		assert.NotRegexp(t, `db1|stranger|state\.apply|classified|saltversion|Retry|Replay|Refused|`+private,
			evaluate[string](b, `main.innerHTML`), path)
	}
	for _, path := range []string{
		"/keys", "/refused", "/jobs/" + private, "/jobs/" + private + "/result", "/events/" + event + "/payload",
	} {
		assert.Equal(t, http.StatusForbidden, b.visit(path), path)
	}
	assert.Equal(t, http.StatusNotFound, b.visit("/agents/db1"))
	b.visit("/command?target=*&function=test.ping")
	assert.Zero(t, b.count("#send"))

	post := func(path, body string, headers ...string) harness.Reply {
		reply, err := fleet.Try(http.MethodPost, "/ui"+path, body,
			append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
		require.NoError(t, err)
		return reply
	}
	viewersKey := "form_key=" + evaluate[string](b, `document.querySelector("[name=form_key]").value`)
	b.visit("/login?token=" + fleet.Token)
	adminsKey := "form_key=" + evaluate[string](b, `document.querySelector("[name=form_key]").value`)
	retry, cookie := fmt.Sprintf("/jobs/%s/retry", failed), "session_id="+fleet.Token
	assert.Equal(t, http.StatusForbidden, post(retry, "", "Cookie", cookie).Status)
	assert.Equal(t, http.StatusForbidden, post(retry, viewersKey, "Cookie", cookie).Status)
	assert.Equal(t, http.StatusForbidden, post(retry, adminsKey, "Cookie", cookie, "Sec-Fetch-Site", "cross-site").Status)
	assert.Equal(t, http.StatusConflict,
		post("/keys", adminsKey+"&id=stranger&action=accept&seal=stale", "Cookie", cookie).Status)
	assert.Contains(t, post("/jobs/"+private+"/retry", adminsKey, "Cookie", cookie).Text, "only a job that failed")
	b.visit("/jobs?function=jobs.retry&status=succeeded")
	assert.Zero(t, b.count("tbody tr"))

	linked, err := fleet.Try(http.MethodGet, "/ui/login?token="+fleet.Token, nil, "Sec-Fetch-Site", "cross-site")
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, linked.Status)
	assert.Empty(t, linked.Header.Get("Set-Cookie"))
}
