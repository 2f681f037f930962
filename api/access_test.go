package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

const listedOrigin = "https://gui.test"

func TestAccess(t *testing.T) {
	t.Parallel()
	issuer, sign := startIssuer(t)
	login := object{
		"issuer": issuer, "audience": "brine", "claims": object{"repository_id": "42", "ref": "refs/heads/main"},
	}
	fleet := start(t, harness.Spec{
		Server: object{
			"sharedsecret": "open sesame", "token_expire_user_override": object{"file": list{"brief"}},
			"login_failure_limit":   3,
			"netapi_enable_clients": strings.Fields("local local_async local_batch local_subset runner runner_async wheel"),
			"external_auth": object{
				"sharedsecret": object{"*": list{}},
				"oidc":         object{"^logins": object{"site": login}, "site": list{object{"web*": list{"test.ping"}}}},
			},
			"rest_cherrypy": object{
				"cors_origin": listedOrigin, "trusted_proxies": "127.0.0.0/8",
				"authorized_ips": list{"127.0.0.1", "192.0.2.0/24"},
				"api_acl":        object{"users": object{"homebound": list{"192.0.2.7"}, "*": list{"*"}}},
			},
		},
		Agents: map[string]object{"web1": {"grains": object{"role": "web"}}, "db1": nil},
	}, object{
		"viewer": list{
			object{"web*": list{"test.*", "grains.get", "grains.items"}}, "@jobs", object{"@runner": list{"state.event"}},
		},
		"operator": list{object{"G@role:web": list{object{"cmd.run": object{"args": list{"echo ok"}}}, "grains.setval"}}},
		"sender":   list{object{"@hook": list{"deploy", "notes/.*"}}},
		"brief":    list{"test.ping"}, "homebound": list{}, "guessed": list{},
		"inspector": list{"test.ping", "pillar.items"},
	})
	runAll(t, fleet, map[string]func(*testing.T, client){
		"deny by default": testDenyByDefault, "one token": testOneTokenEverywhere, "expiry": testExpiry,
		"calls":   testResolvedCalls,
		"retries": testRetries, "reads": testReads, "event stream": testEventReads, "api tokens": testAPITokens,
		"throttle": testThrottle, "audit": testAudit, "browsers": testBrowsers, "addresses": testAddresses,
		"hooks": testHookRule, "oidc": func(t *testing.T, admin client) { testOIDC(t, admin, sign) },
	})
}

func testDenyByDefault(t *testing.T, admin client) {
	var claims jwt.MapClaims
	_, _, err := jwt.NewParser().ParseUnverified(admin.token, &claims)
	require.NoError(t, err)
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
	require.NoError(t, err)
	forged, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("another key"))
	require.NoError(t, err)
	for _, token := range []string{"", strings.Repeat("0", 40), unsigned, forged} {
		for _, route := range []string{
			"POST /", "POST /run", "POST /logout", "GET /minions", "GET /minions/web1", "POST /minions",
			"GET /jobs", "GET /jobs/1",
			"GET /keys", "GET /keys/web1", "POST /keys", "GET /events", "GET /events/1", "GET /ws",
			"GET /stats", "POST /hook/a",
			"POST /stream/jobs", "GET /stream/jobs/1", "GET /tokens", "POST /tokens", "DELETE /tokens/a",
			"DELETE /sessions/a/b", "GET /audit",
		} {
			method, path, _ := strings.Cut(route, " ")
			admin.withToken(token).expect(http.StatusUnauthorized, method, path, local("web1", "test.ping"))
		}
	}
	for _, offered := range []object{
		credentials("unlisted"), credentials("nobody"), with(credentials("admin"), "password", ""),
		with(credentials("admin"), "eauth", "pam"), {"eauth": "sharedsecret", "password": "open sesame"},
	} {
		admin.expect(http.StatusUnauthorized, http.MethodPost, "/login", offered)
	}
	disabled := admin.expect(http.StatusBadRequest, http.MethodPost, "/",
		object{"client": "wheel_async", "fun": "key.list_all"})
	assert.Contains(t, dig(disabled, "return"), "netapi_enable_clients")
	admin.expect(http.StatusBadRequest, http.MethodPost, "/stream/jobs",
		object{"kind": "wheel", "fun": "key.list_all", "async": true})
}

func testOneTokenEverywhere(t *testing.T, admin client) {
	nobody, ping := admin.withToken(""), local("web1", "test.ping")
	assert.Equal(t, "Please log in", dig(nobody.get("/login"), "return"))
	token := dig(nobody.expect(http.StatusOK, http.MethodPost, "/token", credentials("viewer")), 0, "token").(string)
	useEverywhere := func(status int) {
		nobody.expect(status, http.MethodPost, "/", ping, "X-Auth-Token", token)
		nobody.expect(status, http.MethodPost, "/", ping, "Authorization", "Bearer "+token)
		nobody.expect(status, http.MethodPost, "/", ping, "Cookie", "session_id="+token)
		nobody.expect(status, http.MethodPost, "/?token="+token, ping)
		nobody.expect(status, http.MethodPost, "/run", with(ping, "token", token))
	}
	useEverywhere(http.StatusOK)
	events := admin.withToken(token).subscribe("")
	admin.withToken(token).expect(http.StatusOK, http.MethodPost, "/logout", nil)
	useEverywhere(http.StatusUnauthorized)
	admin.echo("web1", "after the logout")
	assert.NotContains(t, events.rest(), "after the logout")
}

func testExpiry(t *testing.T, admin client) {
	session := func(user string) any {
		return dig(admin.expect(http.StatusOK, http.MethodPost, "/login", with(credentials(user), "token_expire", 1)),
			"return", 0)
	}
	usual := session("viewer")
	assert.InDelta(t, 43200, dig(usual, "expire").(float64)-dig(usual, "start").(float64), 0.01)
	brief := admin.withToken(dig(session("brief"), "token").(string))
	harness.Until(t, "the token expires", func() bool {
		return brief.do(http.MethodGet, "/jobs", nil).Status == http.StatusUnauthorized
	})
}

func testResolvedCalls(t *testing.T, admin client) {
	viewer, operator := admin.as("viewer"), admin.as("operator")
	for _, name := range []string{"local", "local_async", "local_batch", "local_subset"} {
		assert.NotEmpty(t, viewer.low(with(local("*b1 and not d*", "test.ping"), "client", name, "tgt_type", "compound")))
		for _, chunk := range []object{
			local("*", "test.ping"), local("web1", "cmd.run", "true"), local("web1", "grains.get_or_set_hash", "a"),
		} {
			chunk = with(chunk, "client", name, "subset", 1)
			viewer.refused(chunk)
			viewer.expect(http.StatusForbidden, http.MethodPost, "/minions", chunk)
			admin.expect(http.StatusForbidden, http.MethodPost, "/run",
				with(chunk, "eauth", "file", "username", "viewer", "password", "viewer-pass"))
		}
	}
	viewer.expect(http.StatusForbidden, http.MethodPost, "/stream/jobs",
		object{"fun": "test.ping", "tgt": "*", "preview": true})
	viewer.expect(http.StatusForbidden, http.MethodPost, "/stream/jobs", object{"fun": "manage.up", "kind": "runner"})
	viewer.refused(object{"client": "wheel", "fun": "key.list_all"})
	for kind, search := range map[string]string{
		"pillar": "password:a*", "pillar_pcre": "password:a", "compound": "db1 and I|@password|a?",
	} {
		viewer.refused(with(local(search, "test.ping"), "tgt_type", kind))
		assert.Empty(t, admin.as("inspector").low(with(local(search, "test.ping"), "tgt_type", kind)))
	}
	assert.Empty(t, viewer.low(with(local("web* and I@role:exact", "test.ping"), "tgt_type", "compound")))

	assert.Equal(t, object{"web1": "ok"}, operator.low(local("web1", "cmd.run", "echo ok")))
	assert.Equal(t, object{"web1": "ok"}, operator.low(with(local("web1", "cmd.run"), "kwarg", object{"cmd": "echo ok"})))
	operator.refused(local("web1", "cmd.run", "echo ok; id"))
	operator.refused(local("web1", "cmd.run", "echo ok", "cmd=id"))
	operator.refused(local("db1", "cmd.run", "echo ok"))
}

func testHookRule(t *testing.T, admin client) {
	assert.Contains(t, dig(admin.as("viewer").expect(http.StatusForbidden, http.MethodPost, "/hook/deploy", object{}),
		"return"), "@hook")
	sender := admin.as("sender")
	for path, status := range map[string]int{
		"deploy": http.StatusOK, "deploy/": http.StatusOK, "notes/a/b": http.StatusOK,
		"": http.StatusForbidden, "deploy/web": http.StatusForbidden, "notes/%2e%2e/wipe": http.StatusForbidden,
	} {
		assert.Equal(t, status, admin.fleet.HTTP(http.MethodPost, "/hook/"+path, object{}, "X-Auth-Token",
			sender.token).Status, path)
	}
}

func testRetries(t *testing.T, admin client) {
	viewer := admin.as("viewer")
	failOn := func(ids ...any) any {
		return dig(viewer.low(with(local(ids, "test.exception"), "tgt_type", "list", "full_return", true)), "web1", "jid")
	}
	assert.Contains(t, viewer.low(runner("jobs.retry", "jid", failOn("web1", "web9"))), "jid")
	// By the time of a retry, db9 could be an agent.
	viewer.refused(runner("jobs.retry", "jid", failOn("web1", "db9")))
}

func testReads(t *testing.T, admin client) {
	viewer := admin.as("viewer")
	hidden, shared := admin.echo("db1", "CANARY"), admin.echo("web1", "shared")
	lookup := dig(admin.low(runner("jobs.lookup_jid", "jid", hidden, "full_return", true)), "data", "jid").(string)
	listing := dig(viewer.low(runner("jobs.list_jobs", "full_return", true)), "data", "jid").(string)
	for _, jid := range []string{hidden, lookup, listing} {
		viewer.expect(http.StatusForbidden, http.MethodGet, "/jobs/"+jid, nil)
		viewer.expect(http.StatusForbidden, http.MethodGet, "/stream/jobs/"+jid, nil)
		for _, function := range []string{"lookup_jid", "list_job", "print_job", "exit_success", "cancel"} {
			viewer.refused(runner("jobs."+function, "jid", jid))
			viewer.refused(runner("jobs."+function, "arg", list{jid}, "client", "runner_async"))
		}
	}
	assert.Equal(t, object{"web1": "shared"}, viewer.low(runner("jobs.lookup_jid", "jid", shared)))
	for _, reply := range []harness.Reply{
		viewer.do(http.MethodGet, "/jobs", nil),
		viewer.do(http.MethodPost, "/", runner("jobs.list_jobs")),
		viewer.do(http.MethodPost, "/", runner("jobs.list_jobs_filter", "count", 100)),
		viewer.do(http.MethodPost, "/stream/jobs", object{"kind": "runner", "fun": "jobs.list_jobs"}),
	} {
		assert.Contains(t, reply.Text, shared)
		assert.NotContains(t, reply.Text, hidden)
	}
	assert.Empty(t, viewer.low(runner("jobs.last_run", "target", "db1")))
	viewer.refused(runner("state.event", "count", 1))
	viewer.expect(http.StatusForbidden, http.MethodGet, "/keys", nil)
	viewer.expect(http.StatusForbidden, http.MethodGet, "/minions/db1", nil)
	assert.Len(t, dig(viewer.get("/minions"), "return", 0), 1)

	// This job takes its agent out of the operator's reach, and stays theirs. Another backend's user of that name has
	// no claim on it.
	operator := admin.as("operator")
	own := dig(operator.low(with(local("web1", "grains.setval", "role", "none"), "full_return", true)),
		"web1", "jid").(string)
	defer admin.low(local("web1", "grains.setval", "role", "web"))
	operator.get("/jobs/" + own)
	namesake := admin.expect(http.StatusOK, http.MethodPost, "/login",
		object{"eauth": "sharedsecret", "username": "operator", "password": "open sesame"})
	admin.withToken(dig(namesake, "return", 0, "token").(string)).expect(http.StatusForbidden, http.MethodGet,
		"/jobs/"+own, nil)
}

func testEventReads(t *testing.T, admin client) {
	viewer := admin.as("viewer")
	everything, share := admin.subscribe("&tag=app/*"), viewer.subscribe("")
	admin.echo("db1", "CANARY")
	admin.low(local("web1", "event.send", "app/CANARY"))
	sent := dig(everything.next().data, "id").(string)
	admin.low(runner("test.arg", "arg", "CANARY"))
	admin.low(runner("jobs.list_jobs"))
	admin.fleet.Wheel("key.gen_accept", object{"id_": "CANARY"})
	admin.fleet.Wheel("key.delete", object{"match": "CANARY"})
	hook := admin.fleet.Hook("deploy", object{"note": "CANARY"})
	admin.echo("web1", "the end")
	for text := ""; !strings.Contains(text, "the end"); {
		text = share.next().text
		require.NotContains(t, text, "CANARY")
	}
	viewer.expect(http.StatusForbidden, http.MethodGet, "/events/"+sent, nil)
	viewer.expect(http.StatusForbidden, http.MethodGet, "/events/"+hook, nil)
	viewer.expect(http.StatusForbidden, http.MethodGet, "/traces/"+hook, nil)
	followed := admin.as("sender").get("/events/" + hook)
	assert.Contains(t, followed, "reactions")
	assert.NotContains(t, followed, "data")
}

func testAPITokens(t *testing.T, admin client) {
	brine := func(args ...string) string {
		result := harness.Spawn(t, harness.Command(t, "brine", append(args, "-c", admin.fleet.Path("etc"))...)).Wait()
		require.Zero(t, result.Code, result.Stderr)
		return strings.TrimSpace(result.Stdout)
	}
	ci := admin.withToken(brine("token", "create", "ci", "{web*: [test.echo]}", "@jobs", "--expire", "1h"))
	assert.Equal(t, "token:ci", admin.fleet.Job(ci.echo("web1", "hello"))["User"])
	ci.refused(local("db1", "test.echo", "hello"))
	ci.expect(http.StatusOK, http.MethodPost, "/logout", nil)
	ci.expect(http.StatusForbidden, http.MethodPost, "/hook/a", object{})
	ci.expect(http.StatusOK, http.MethodGet, "/jobs", nil)
	for _, route := range []string{
		"GET /tokens", "POST /tokens", "DELETE /tokens/ci", "DELETE /sessions/file/admin", "GET /audit",
	} {
		method, path, _ := strings.Cut(route, " ")
		ci.expect(http.StatusForbidden, method, path, object{"name": "more", "perms": list{".*"}})
	}

	admin.expect(http.StatusConflict, http.MethodPost, "/tokens", object{"name": "ci", "perms": list{}})
	assert.Equal(t, "perms",
		dig(admin.expect(http.StatusBadRequest, http.MethodPost, "/tokens", object{"name": "b", "perms": "("}), "field"))
	admin.withToken(brine("token", "create", "hooks")).expect(http.StatusOK, http.MethodPost, "/hook/a", object{})
	admin.expect(http.StatusCreated, http.MethodPost, "/tokens", object{"name": "more", "perms": list{}})
	listed := dig(admin.get("/tokens"), "return", 0)
	assert.Subset(t, listed, object{
		"name": "ci", "created_by": "root", "perms": list{object{"web*": list{"test.echo"}}, "@jobs"},
	})
	assert.NotNil(t, dig(listed, "last_used"))
	assert.Contains(t, brine("token", "list"), "name: hooks")

	brine("token", "revoke", "ci")
	ci.expect(http.StatusUnauthorized, http.MethodGet, "/jobs", nil)
	admin.expect(http.StatusNotFound, http.MethodDelete, "/tokens/ci", nil)
	assert.Contains(t, brine("audit", "--action", "revoke"), "token:ci")

	viewer := admin.as("viewer")
	admin.expect(http.StatusOK, http.MethodDelete, "/sessions/file/viewer", nil)
	viewer.expect(http.StatusUnauthorized, http.MethodGet, "/jobs", nil)
}

func testThrottle(t *testing.T, admin client) {
	from := func(status int, address, path string, body object) {
		admin.withToken("").expect(status, http.MethodPost, path, body, "X-Forwarded-For", address)
	}
	wrong := with(credentials("guessed"), "password", "wrong", "client", "runner", "fun", "test.arg")
	for _, path := range []string{"/login", "/run", "/token"} {
		from(http.StatusUnauthorized, "192.0.2.1", path, wrong)
	}
	from(http.StatusTooManyRequests, "192.0.2.1", "/login", credentials("guessed"))
	from(http.StatusOK, "192.0.2.1", "/login", credentials("viewer"))
	from(http.StatusOK, "192.0.2.2", "/login", credentials("guessed"))
	for n := range 30 {
		from(http.StatusUnauthorized, "192.0.2.3", "/login", credentials(fmt.Sprint("user", n)))
	}
	from(http.StatusTooManyRequests, "192.0.2.3", "/login", credentials("viewer"))
}

func testAudit(t *testing.T, admin client) {
	admin.expect(http.StatusUnauthorized, http.MethodPost, "/login", with(credentials("operator"), "password", "CANARY"))
	operator := admin.as("operator")
	operator.refused(local("web1", "cmd.run", "CANARY"))
	jid := dig(operator.low(with(local("web1", "cmd.run", "echo ok"), "client", "local_async")), "jid")
	page := admin.get("/audit?user=operator&limit=3")
	for i, want := range []object{
		{"action": "run", "allowed": true, "jid": jid, "detail": "cmd.run on web1 (glob)", "address": "127.0.0.1", "eauth": "file"},
		{"action": "run", "allowed": false},
		{"action": "login", "allowed": true},
	} {
		assert.Subset(t, dig(page, "return", i), want)
	}
	assert.Subset(t, dig(admin.get(dig(page, "_links", "next", "href").(string)), "return", 0),
		object{"action": "login", "allowed": false})
	for _, kept := range []string{
		admin.do(http.MethodGet, "/audit?user=operator", nil).Text, admin.fleet.Server.Stderr(),
	} {
		for _, secret := range []string{"CANARY", "operator-pass", operator.token} {
			assert.NotContains(t, kept, secret)
		}
	}
}

func testBrowsers(t *testing.T, admin client) {
	nobody := admin.withToken("")
	cookie := nobody.do(http.MethodPost, "/login", credentials("admin")).Header.Get("Set-Cookie")
	assert.Contains(t, cookie, "HttpOnly; SameSite=Lax")
	cookie, _, _ = strings.Cut(cookie, ";")
	body := with(credentials("admin"), "client", "runner", "fun", "test.arg")
	for _, path := range []string{"/", "/hook/a", "/login"} {
		nobody.expect(http.StatusForbidden, http.MethodPost, path, body, "Cookie", cookie, "Origin", "https://other.test")
		nobody.expect(http.StatusForbidden, http.MethodPost, path, body, "Cookie", cookie, "Sec-Fetch-Site", "same-site")
		nobody.expect(http.StatusOK, http.MethodPost, path, body, "Cookie", cookie, "Origin", admin.fleet.URL)
		nobody.expect(http.StatusOK, http.MethodPost, path, body, "Cookie", cookie, "Origin", listedOrigin,
			"Sec-Fetch-Site", "cross-site")
	}
	for origin, allowed := range map[string]string{
		listedOrigin: listedOrigin, listedOrigin + ".other.test": "", "null": "",
	} {
		for _, method := range []string{http.MethodGet, http.MethodOptions} {
			reply, err := admin.fleet.Try(method, "/jobs", nil, "Cookie", cookie, "Origin", origin,
				"Access-Control-Request-Method", "GET")
			require.NoError(t, err)
			assert.Equal(t, allowed, reply.Header.Get("Access-Control-Allow-Origin"))
		}
	}
}

func testAddresses(t *testing.T, admin client) {
	admin.expect(http.StatusForbidden, http.MethodGet, "/jobs", nil, "X-Forwarded-For", "198.51.100.1")
	admin.expect(http.StatusOK, http.MethodPost, "/login", credentials("homebound"), "X-Forwarded-For", "192.0.2.7")
	// Only the last hop was written by the proxy.
	admin.expect(http.StatusUnauthorized, http.MethodPost, "/login", credentials("homebound"), "X-Forwarded-For",
		"192.0.2.7, 192.0.2.8")
	assert.Equal(t, "192.0.2.7", dig(admin.get("/audit?user=homebound"), "return", 0, "address"))
}

// startIssuer returns the URL of a stand-in for GitHub's issuer, and a way to sign its ID token for a ref.
