package dashboard

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testsso"
)

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	provider := testsso.New(t)
	fleet := harness.New(t, harness.Spec{
		Files: map[string]string{
			"etc/sso.secret": testsso.Secret + "\r\n",
			"salt/gate.sls":  "gate: {salt.approval: [approvers: ['sso:ada@*']]}",
		},
		Server: Map{"external_auth": Map{"sso": Map{
			"^issuer": provider.URL, "^client_id": testsso.ClientID, "^client_secret_file": "$ROOT/etc/sso.secret",
			"ops%": []string{".*", "@runner"},
		}}, "rest_cherrypy": Map{"api_acl": Map{"users": Map{
			"admin": []string{"*"}, "ada@example.com": []string{"127.0.0.1"}, "far@example.com": []string{"192.0.2.1"},
		}}}},
	})
	fleet.Write("etc/master.d/public.conf", "public_url: "+fleet.URL)
	fleet.StartServer()
	become := func(name string, groups ...string) {
		provider.Become(Map{"email": name + "@example.com", "email_verified": true, "groups": groups}, nil)
	}
	b := openBrowser(t, fleet.URL+"/ui")
	b.visit("/login")
	b.fits("login-sso")

	t.Log("the provider's word is not enough without a rule, or from the wrong address")
	for name, group := range map[string]string{"ada": "sales", "far": "ops"} {
		become(name, group)
		b.follow("Log in with single sign-on")
		assert.Equal(t, http.StatusUnauthorized, b.follow("Allow"))
		assert.Contains(t, b.text("[role=alert]"), "refused")
	}
	b.fits("login-sso-refused")
	audit := fleet.CLI("brine", "audit", "-c", fleet.Path("etc"), "--out", "json").Stdout
	assert.Regexp(t, `no entry for the user.*sales`, audit)
	assert.Contains(t, audit, "api_acl")

	t.Log("a login ends only in the browser that began it, on any server, at the page that was asked for")
	become("ada", "ops")
	run := harness.Dig(fleet.Low(Map{"client": "runner_async", "fun": "state.orch", "arg": []string{"gate"}}), "jid")
	b.visit(fmt.Sprint("/runs/", run, "?status=waiting#steps"))
	b.follow("Log in with single sign-on")
	callback := strings.TrimPrefix(evaluate[string](b, `document.querySelector("a").href`), fleet.URL)
	elsewhere, err := fleet.Try(http.MethodGet, callback, nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusBadRequest, elsewhere.Status)
	fleet.CrashServer()
	b.follow("Allow")
	assert.Contains(t, b.text(".user"), "sso:ada@example.com")
	assert.Equal(t, "?status=waiting#steps", evaluate[string](b, `location.search + location.hash`))
	b.follow("Approve")
	b.await("#status", "succeeded")
	assert.Contains(t, fleet.HTTP(http.MethodGet, fmt.Sprint("/jobs/", run), nil).Text, "sso:ada@example.com")
	b.fits("run-sso")
	assert.Equal(t, http.StatusBadRequest, b.visit(strings.TrimPrefix(callback, "/ui")))

	t.Log("a command logs in by the device flow")
	config := "XDG_CONFIG_HOME=" + t.TempDir()
	brine := func(args ...string) *harness.Process {
		command := harness.Command(t, "brine", args...)
		command.Env = append(command.Environ(), config)
		return harness.Spawn(t, command)
	}
	login := brine("login", fleet.URL, "--eauth", "sso")
	harness.Until(t, "it shows the code", func() bool { return strings.Contains(login.Stderr(), "ABCD-EFGH") })
	ticket := harness.Dig(fleet.HTTP(http.MethodPost, "/login/device", nil).JSON, "ticket").(string)
	offer := func(ticket string) int {
		return fleet.HTTP(http.MethodPost, "/login", Map{"eauth": "sso", "ticket": ticket}).Status
	}
	assert.Equal(t, http.StatusConflict, offer(ticket))
	assert.Equal(t, http.StatusUnauthorized, offer(fleet.Token))
	assert.Equal(t, http.StatusUnauthorized, fleet.HTTP(http.MethodGet, "/jobs", nil, "X-Auth-Token", ticket).Status)
	confirmed, err := http.Get(provider.URL + "/confirm")
	require.NoError(t, err)
	require.NoError(t, confirmed.Body.Close())
	assert.Contains(t, login.Wait().Stdout, "as sso:ada@example.com", login.Stderr())
	assert.Equal(t, []int{http.StatusOK, http.StatusUnauthorized}, []int{offer(ticket), offer(ticket)})
	assert.Equal(t, 0, brine("run", "test.arg").Wait().Code)
	fleet.CLI("brine", "token", "end-sessions", "sso", "ada@example.com", "-c", fleet.Path("etc"))
	assert.NotEqual(t, 0, brine("run", "test.arg").Wait().Code)
}
