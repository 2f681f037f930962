package dashboard

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestAColleagueRunsAnActionAndLearnsWhyItFailed(t *testing.T) {
	t.Parallel()
	fleet := harness.New(t, harness.Spec{
		Files: map[string]string{"etc/users": "admin:admin-pass\njunior:junior-pass\n"},
		Server: Map{
			"include": "$ROOT/actions.yaml",
			"reactor": []Map{{"salt/netapi/hook/deploy/shop": "salt://reactor/deploy.sls"}},
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel"},
				"junior": []Map{{"@hook": "deploy/.*"}},
			}},
		},
	})
	require.NoError(t, os.CopyFS(fleet.Root, os.DirFS("testdata")))
	fleet.StartServer()
	fleet.Join("web1", "web2")
	fleet.Write("scratch/web2/broken", "")
	b := openBrowser(t, fleet.URL+"/ui")
	b.visit("/actions")
	b.logIn("junior", "junior-pass")
	assert.Equal(t, "deploy/flush\ndeploy/shop", b.text(".action h2"))
	assert.Contains(t, b.text("main"), "<b>Tell")

	t.Log("a refusal marks its field, and keeps what was typed")
	b.fill("field-version", "latest")
	b.fill("field-speed", "100")
	b.fill("field-labels", `{"by": "hand"}`)
	b.do(chromedp.Click(chromedp.CSS("[name=field-drain]")), chromedp.Click(chromedp.CSS("[value*=south]")))
	assert.Equal(t, http.StatusUnprocessableEntity, b.follow("Run deploy/shop"))
	assert.Contains(t, b.text("[role=alert]"), "'version' must match")
	assert.Equal(t, "latest", evaluate[string](b, `document.querySelector("[aria-invalid]").value`))
	b.fits("action-refused")

	evaluate[string](b, `document.querySelector("[aria-invalid]").value = "2.4.0"`)
	sent := evaluate[string](b, `new URLSearchParams(new FormData(document.querySelector(".action"))).toString()`)
	b.follow("Run deploy/shop")
	b.await("#status", "failed")
	assert.Regexp(t, `(?s)state.apply.*web2.*health check.*Connection refused.*web1`, b.text(".chain"))
	assert.Zero(t, b.count(".chain a"), "the job's page is not theirs to read")
	b.fits("action-outcome")
	event := evaluate[string](b, `location.pathname.slice(3)`)
	assert.Equal(t, Map{
		"version": "2.4.0", "speed": 100.0, "zones": []any{"north", "south"}, "tries": 3.0, "drain": false,
		"labels": Map{"by": "hand"},
	}, harness.Dig(fleet.HTTP("GET", event, nil).JSON, "data", "post"))

	t.Log("a form that is sent again makes no second event, and another hook's is forbidden")
	const send = `(() => { const r = new XMLHttpRequest(); r.open("POST", "/ui/actions", false);
		r.send(new URLSearchParams(%q)); return r.status })()`
	assert.Equal(t, http.StatusOK, evaluate[int](b, send, sent))
	form, err := url.ParseQuery(sent)
	require.NoError(t, err)
	form.Set("hook", "wipe")
	assert.Equal(t, http.StatusForbidden, evaluate[int](b, send, form.Encode()))
	b.visit("/actions")
	assert.Equal(t, "deploy/shop", b.text("#posts a"))
	b.fits("actions")
	b.follow("Run deploy/flush")
	assert.Contains(t, b.text(".chain"), "no rule matches")
}
