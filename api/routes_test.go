package api_test

import (
	"archive/tar"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestRoutes(t *testing.T) {
	t.Parallel()
	fleet := start(t, harness.Spec{
		Files: map[string]string{
			"gui/index.html": "<p>the app", "gui/static/js/a b.js": "let a", "etc/private": "private",
			"reactor/ping.sls": "ping:\n  local.test.ping:\n    - tgt: web1\n",
		},
		Server: object{
			"reactor": list{object{"salt/netapi/hook/ping": list{"$ROOT/reactor/ping.sls"}}},
			"rest_cherrypy": object{
				"app": "$ROOT/gui/index.html", "static": "$ROOT/gui/static", "max_request_body_size": 1 << 20,
				"write_timeout": 3,
			},
		},
		Agents: map[string]object{"web1": nil, "web2": nil},
	}, object{})
	// An agent that is accepted and never comes.
	fleet.Wheel("key.gen_accept", object{"id_": "down"})
	runAll(t, fleet, map[string]func(*testing.T, client){
		"local": testLocal, "local kin": testLocalKin, "runner and wheel": testRunnerAndWheel, "bodies": testBodies,
		"bad input": testBadInput, "minions and keys": testMinionsAndKeys, "jobs": testJobs, "files": testFiles,
		"native": testNative, "resume": testResume, "reactions": testReactions, "slow reader": testSlowReader,
		"socket": testSocket, "agent protocol": testAgentProtocol, "pepper": testPepper,
	})
}

func testLocal(t *testing.T, admin client) {
	assert.Contains(t, dig(admin.get("/"), "clients"), "local_batch")
	assert.Equal(t, object{"web1": true, "web2": true}, admin.low(local("web*", "test.ping")))
	assert.Equal(t, object{}, admin.low(local("nobody", "test.ping")))
	assert.Equal(t, object{"web1": true, "nobody": false},
		admin.low(with(local("web1,nobody", "test.ping"), "expr_form", "list")))
	assert.Equal(t, object{"nobody": false}, admin.low(with(local(list{"nobody"}, "test.ping"), "tgt_type", "list")))
	assert.Equal(t, object{"down": false}, admin.low(with(local("down", "test.ping"), "timeout", 0.1)))

	got := admin.low(with(local("web1", "test.arg", "007", "a == b", "n=2", object{"__kwarg__": true, "k": "v"}),
		"kwarg", object{"s": "3"}))
	assert.Equal(t, list{"007", "a == b"}, dig(got, "web1", "args"))
	assert.Subset(t, dig(got, "web1", "kwargs"), object{"n": 2.0, "k": "v", "s": "3"})

	full := dig(admin.low(with(local("web1", "cmd.run", "echo out; exit 3"), "full_return", true)), "web1")
	assert.Equal(t, "out", dig(full, "ret"))
	assert.NotZero(t, dig(full, "retcode"))
}

func testLocalKin(t *testing.T, admin client) {
	batch := admin.expect(http.StatusOK, http.MethodPost, "/", "client=local_batch&tgt=web*&fun=test.ping&batch=50%",
		"Content-Type", asForm)
	assert.Equal(t, list{object{"web1": true}, object{"web2": true}}, dig(batch, "return"))
	// A subset prefers those that are recorded as online, and the record lags behind the first answer.
	harness.Until(t, "both are present", func() bool {
		return assert.ObjectsAreEqual(list{"web1", "web2"}, admin.fleet.Runner("manage.present", nil))
	})
	assert.Equal(t, object{"web1": true, "web2": true},
		admin.low(with(local("*", "test.ping"), "client", "local_subset", "subset", 2)))

	job := admin.low(with(local("down", "test.ping"), "client", "local_async", "ttl", 0.1, "metadata", object{"by": "ci"}))
	assert.Equal(t, list{"down"}, dig(job, "minions"))
	info := admin.fleet.AwaitJob(dig(job, "jid").(string))
	assert.Subset(t, info, object{
		"Status": "failed", "Statuses": object{"down": "expired"}, "Metadata": object{"by": "ci"},
	})
}

func testRunnerAndWheel(t *testing.T, admin client) {
	got := admin.low(runner("test.arg", "arg", list{"1", "a=b"}, "kwarg", object{"c": "d"}, "e", "f", "token", "secret"))
	assert.Equal(t, object{"args": list{1.0}, "kwargs": object{"a": "b", "c": "d", "e": "f"}}, got)
	assert.IsType(t, object{}, admin.low(runner("jobs.active", "tgt", "*")), "a field sent from habit is no argument")

	failed := admin.low(runner("jobs.active", "tset", true, "full_return", true))
	assert.Equal(t, false, dig(failed, "data", "success"))
	assert.Contains(t, dig(failed, "data", "return"), "tset")
	assert.Equal(t, fmt.Sprintf("salt/run/%s/ret", dig(failed, "data", "jid")), dig(failed, "tag"))

	late := admin.expect(http.StatusGatewayTimeout, http.MethodPost, "/",
		runner("test.sleep", "s_time", 600, "timeout", 0.1))
	assert.Regexp(t, `job \d{20} .* goes on`, dig(late, "return"))

	keys := admin.low(object{"client": "wheel", "fun": "key.list_all"})
	assert.Subset(t, dig(keys, "data"), object{
		"fun": "wheel.key.list_all", "success": true, "user": "admin", "tag": dig(keys, "tag"),
	})
	for client, function := range map[string]string{"runner_async": "test.arg", "wheel_async": "key.list_all"} {
		job := admin.low(object{"client": client, "fun": function})
		assert.Regexp(t, `^salt/(run|wheel)/\d{20}$`, dig(job, "tag"))
		assert.Equal(t, "succeeded", admin.fleet.AwaitJob(dig(job, "jid").(string))["Status"])
	}
}

func testBodies(t *testing.T, admin client) {
	const asJSON = `{"client": "local", "tgt": "web1", "fun": "test.echo", "arg": "a; 100% é"}`
	for _, c := range [][2]string{
		{"application/json; charset=utf-8", "\ufeff[" + asJSON + "]\r\n"},
		{"text/plain;charset=UTF-8", asJSON},
		{asForm, asJSON},
		{asForm, "client=local&tgt=web1&fun=test.echo&arg=a;+100%+%C3%A9\n"},
		{asForm, "client=local&tgt=web1&fun=test.echo&kwarg={text: 'a; 100%25 é'}"},
		{asYAML, "- client: local\r\n  tgt: web1\r\n  fun: test.echo\r\n  arg: ['a; 100% é']\r\n"},
	} {
		got := admin.expect(http.StatusOK, http.MethodPost, "/", c[1], "Content-Type", c[0])
		assert.Equal(t, "a; 100% é", dig(got, "return", 0, "web1"), c[1])
	}
	reply := admin.do(http.MethodPost, "/", local("web1", "test.ping"), "Accept",
		"application/json;q=0.5, application/x-yaml")
	assert.Equal(t, "return:\n- web1: true\n", reply.Text)
}

func testBadInput(t *testing.T, admin client) {
	ping := local("web1", "test.ping")
	for _, c := range []struct {
		field string
		body  any
	}{
		{"body", ""}, {"body", "{not json"}, {"body", `["text"]`}, {"body", `{"a": "` + "\xff"},
		{"body", strings.Repeat("[", 100_000)}, {"client", with(ping, "client", nil)},
		{"client", with(ping, "client", "ssh")}, {"fun", with(ping, "fun", "")},
		{"fun", with(ping, "fun", list{})}, {"tgt", with(ping, "tgt", nil)},
		{"tgt", with(ping, "tgt_type", "guess")},
		{"tgt", with(ping, "tgt", "(", "tgt_type", "pcre")}, {"kwarg", with(ping, "kwarg", 1)},
		{"timeout", with(ping, "timeout", "soon")},
		{"ttl", with(ping, "ttl", -1)}, {"ret", with(ping, "ret", "../redis")}, {
			"batch", with(ping, "client", "local_batch", "batch", "x"),
		},
		{"subset", with(ping, "client", "local_subset", "subset", 0)},
	} {
		assert.Equal(t, c.field, dig(admin.expect(http.StatusBadRequest, http.MethodPost, "/", c.body), "field"),
			"%.80v", c.body)
	}

	marker := admin.fleet.Path("ran")
	got := admin.expect(http.StatusBadRequest, http.MethodPost, "/",
		list{local("web1", "cmd.run", "touch "+marker), object{"client": "local"}})
	assert.Contains(t, dig(got, "return"), "chunk 2")
	assert.NoFileExists(t, marker)

	aliases := "a0: &a0 [x, x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	assert.Contains(t, []int{400, 413}, admin.do(http.MethodPost, "/", aliases, "Content-Type", asYAML).Status)
	admin.expect(http.StatusRequestEntityTooLarge, http.MethodPost, "/login", strings.Repeat(" ", 70_000))
	admin.expect(http.StatusRequestEntityTooLarge, http.MethodPost, "/", slices.Repeat(list{object{}}, 1001))
	admin.expect(http.StatusUnsupportedMediaType, http.MethodPost, "/", "<a/>", "Content-Type", "text/xml")
	admin.expect(http.StatusMethodNotAllowed, http.MethodPut, "/jobs", nil)
	admin.expect(http.StatusNotFound, http.MethodGet, "/nothing", nil)
	testNothingIsAFault(t, admin)
}

// testNothingIsAFault puts odd values in every field and parameter.
func testNothingIsAFault(t *testing.T, admin client) {
	odd := list{nil, true, -1, 1e300, "", "a\x00b", list{list{nil}}, object{"\x00": object{}}}
	for path, bodies := range map[string][]object{
		"/": {
			with(local("nobody", "test.ping"), "tgt_type", "glob", "kwarg", nil, "timeout", 1, "delimiter",
				":", "metadata", 1),
			with(local("web1", "test.ping"), "client", "local_async", "ttl", 1, "batch", 1, "batch_wait", 0,
				"tgt_type", "list"),
			with(runner("jobs.lookup_jid", "jid", "1"), "client", "runner_async"),
		},
		"/stream/jobs": {
			{"kind": "module", "fun": "test.ping", "tgt": "web1", "args": nil, "kwargs": nil, "ttl": 1, "subset": 1, "async": true},
		},
		"/login":  {with(credentials("unlisted"), "token", "x", "token_expire", 1)},
		"/tokens": {{"name": "odd", "perms": list{}, "expire": 1}},
		"/keys":   {{"mid": "down", "force": false}},
	} {
		for _, body := range bodies {
			for field := range body {
				for _, v := range odd {
					if path == "/keys" && field == "force" {
						continue
					}
					reply := admin.do(http.MethodPost, path, with(body, field, v))
					assert.Less(t, reply.Status, 500, "%s with %s=%#v: %s", path, field, v, reply.Text)
				}
			}
		}
	}
	for _, path := range []string{
		"/jobs/", "/minions/", "/keys/", "/events/", "/stream/jobs/", "/static/", "/ws/", "/jobs?limit=",
		"/jobs?before=", "/jobs?fun=", "/jobs?since=", "/jobs?minion=", "/audit?before=", "/audit?user=",
		"/events?last_event_id=",
	} {
		for _, text := range []string{"%00", "%ff", "-1", "99999999999999999999999", "%25", "%5B"} {
			reply := admin.do(http.MethodGet, path+text, nil)
			assert.Less(t, reply.Status, 500, "%s%s: %s", path, text, reply.Text)
		}
	}
}

func testMinionsAndKeys(t *testing.T, admin client) {
	assert.Equal(t, "web2", dig(admin.get("/minions/web2/"), "return", 0, "web2", "id"))
	started := admin.expect(http.StatusAccepted, http.MethodPost, "/minions",
		list{local("web1", "test.ping"), local("nobody", "test.ping")})
	assert.Equal(t, list{object{"href": "/jobs/" + dig(started, "return", 0, "jid").(string)}},
		dig(started, "_links", "jobs"))
	assert.Subset(t, dig(admin.get("/keys"), "return", "minions"), list{"down", "web1", "web2"})
	assert.Len(t, dig(admin.get("/keys/web*"), "return", "minions"), 2)
	assert.NotZero(t, dig(admin.get("/stats"), "CherryPy Applications", "Total Requests"))

	wanted := with(credentials("admin"), "mid", "made")
	reply := admin.withToken("").do(http.MethodPost, "/keys", wanted)
	require.Equal(t, http.StatusOK, reply.Status, reply.Text)
	archive := tar.NewReader(strings.NewReader(reply.Text))
	for _, name := range []string{"minion.pub", "minion.pem"} {
		file, err := archive.Next()
		require.NoError(t, err)
		assert.Equal(t, name, file.Name)
		assert.NotZero(t, file.Size)
	}
	assert.Contains(t, dig(admin.expect(http.StatusBadRequest, http.MethodPost, "/keys", wanted), "return"), "force")
	admin.expect(http.StatusBadRequest, http.MethodPost, "/keys", with(wanted, "mid", "../etc"))
	admin.fleet.Wheel("key.delete", object{"match": "made"})
}

func testJobs(t *testing.T, admin client) {
	var want, got []string
	for range 5 {
		want = append(want, dig(admin.low(with(local("web2", "test.false"), "full_return", true)), "web2", "jid").(string))
	}
	for next, pages := "/jobs?fun=test.fal*&minion=web2&since=2020-01-01&limit=2", 0; next != ""; pages++ {
		require.Less(t, pages, 3)
		page := admin.get(next)
		got = slices.AppendSeq(got, maps.Keys(dig(page, "return", 0).(object)))
		next, _ = dig(page, "_links", "next", "href").(string)
	}
	assert.ElementsMatch(t, want, got)
	for _, query := range []string{"minion=web1", "user=other", "status=cancelled", "until=2020-01-01T00:00:00Z"} {
		assert.Empty(t, dig(admin.get("/jobs?fun=test.false&"+query), "return", 0), query)
	}
	assert.Equal(t, "status", dig(admin.expect(http.StatusBadRequest, http.MethodGet, "/jobs?status=done", nil), "field"))

	job := admin.get("/jobs/" + admin.echo("web1", "hello"))
	assert.Equal(t, list{object{"web1": "hello"}}, dig(job, "return"))
	assert.Subset(t, dig(job, "info", 0), object{
		"User": "admin", "Status": "succeeded", "Statuses": object{"web1": "returned"},
	})
	assert.NotEmpty(t, dig(admin.get("/jobs/20200101000000000000"), "info", 0, "Error"))
}

func testFiles(t *testing.T, admin client) {
	require.NoError(t, os.Symlink(admin.fleet.Path("etc/private"), admin.fleet.Path("gui/static/link")))
	text := func(path string) string {
		reply, err := admin.fleet.Try(http.MethodGet, path, nil, "Accept", "text/html,*/*;q=0.8")
		require.NoError(t, err)
		return reply.Text
	}
	for _, path := range []string{"/", "/app", "/app/jobs", "/login"} {
		assert.Equal(t, "<p>the app", text(path), path)
	}
	assert.Equal(t, "let a", text("/static/js/a%20b.js"))
	for _, path := range []string{
		"js", "link", "../../etc/private", "..%2f..%2fetc%2fprivate", "%2f" + admin.fleet.Path("etc/private"),
	} {
		assert.Contains(t, text("/static/"+path), "there is no such file", path)
	}
}

func testNative(t *testing.T, admin client) {
	post := func(body object) list {
		return admin.expect(http.StatusOK, http.MethodPost, "/stream/jobs", body).(list)
	}
	binary := object{"$brine:bytes": "/wA="}
	asked := object{"fun": "test.arg", "args": list{binary, "a=1"}, "tgt": "web1,nobody", "tgt_type": "list"}
	updates := post(asked)
	assert.Subset(t, dig(updates, 0, "job"), object{"agents": list{"web1"}, "unknown": list{"nobody"}})
	assert.Equal(t, list{binary, "a=1"}, dig(updates, len(updates)-2, "result", "return", "args"))
	assert.Equal(t, "failed", dig(updates, len(updates)-1, "end", "status"))
	again := admin.get("/stream/jobs/" + dig(updates, 0, "job", "jid").(string)).(list)
	assert.Equal(t, list{updates[0], updates[len(updates)-2], updates[len(updates)-1]}, again)

	assert.Len(t, post(with(asked, "async", true)), 1)
	assert.Subset(t, dig(post(with(asked, "preview", true)), 0, "job"), object{"jid": "", "agents": list{"web1"}})
	assert.Subset(t, dig(post(with(asked, "tgt", "nobody")), 0, "job"),
		object{"jid": "", "agents": list{}, "unknown": list{"nobody"}})

	updates = post(object{"fun": "test.ping", "tgt": "down", "ttl": 3})
	assert.Equal(t, object{"offline": list{"down"}}, dig(updates, 1, "waiting"))
	assert.Equal(t, "expired", dig(updates, 2, "result", "status"))
	assert.Equal(
		t, "ttl", dig(admin.expect(http.StatusBadRequest, http.MethodPost, "/stream/jobs", with(asked, "ttl", "x")),
			"field"))
}
