package dashboard

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

const driftingSite = `
site config:
  file.managed:
    - name: {{ grains.scratch }}/site.conf
    - source: salt://site.conf.j2
    - template: jinja
reload:
  cmd.run:
    - name: 'true'
    - onchanges: [site config]
echo always:
  cmd.run
`

func TestDriftIsFoundToldCorrectedAndRemembered(t *testing.T) {
	t.Parallel()
	database := testdb.New(t)
	chat := harness.NewReceiver(t, func(*http.Request, harness.Received) int { return http.StatusOK })
	fleet := harness.New(t, harness.Spec{
		Files: map[string]string{
			"etc/users":         "admin:admin-pass\njunior:junior-pass\n",
			"repo/top.sls":      "base: {'*': [site]}",
			"repo/site.sls":     driftingSite,
			"repo/site.conf.j2": "workers=4\npassword={{ pillar.db_password }}\n",
			"pillar/top.sls":    "base: {'*': [db]}",
			"pillar/db.sls":     "db_password: correct-horse-battery",
		},
		Server: Map{
			"database_url": database, "fileserver_backend": []string{"gitfs"}, "gitfs_remotes": []string{"file://$ROOT/repo"},
			"notify": Map{"chat": Map{"url": chat.URL + "/chat", "when": []string{"drift", "recovery"}}},
			"external_auth": Map{"file": Map{
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel"},
				"junior": []any{Map{"web1": []string{"state.apply"}}, "@runner"},
			}},
		},
	})
	git := func(words string) string {
		out, err := exec.Command("sh", "-c", "cd "+fleet.Path("repo")+" && "+
			strings.ReplaceAll(words, "git ", "git -c user.name=t -c user.email=t@example.com ")).Output()
		require.NoError(t, err)
		return strings.TrimSpace(string(out))
	}
	commit := git("git init -qb master && git add . && git commit -qm one && git rev-parse HEAD")
	fleet.StartServer()
	fleet.Join("web1", "web2")
	db, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer db.Close(t.Context())
	ask := func(sql string) (answer string) {
		require.NoError(t, db.QueryRow(t.Context(), sql).Scan(&answer))
		return answer
	}
	drift := func(args ...string) harness.Result { return fleet.CLI("brine", append([]string{"drift"}, args...)...) }

	assert.Equal(t, 3, drift().Code, "an agent that has run nothing is not right")
	fleet.Local("*", "state.apply")
	const stored = `SELECT (SELECT string_agg(c::text, '') FROM state_changes c) ||
		(SELECT string_agg(findings || marks::text, '' ORDER BY agent) FROM drift)`
	first := ask(stored)
	fleet.Local("*", "state.apply")
	assert.Equal(t, 0, drift("--check").Code)
	assert.Equal(t, first, ask(stored), "runs that find nothing store nothing")

	t.Log("an edit by hand, found by the agent's own dry run")
	fleet.Write("scratch/web2/site.conf", "workers=99\npassword=correct-horse-battery\n")
	fleet.Call("web2", "state.apply", "test=True")
	chat.Await(t, 1, "/chat", "Drifted: web2")
	fleet.Call("web2", "state.single", "file.managed", fleet.Path("scratch/web2/site.conf"), "__id__=site config")
	found := drift()
	assert.Equal(t, 1, found.Code)
	assert.Regexp(t, `^web2\n  drifted  site config \(file.managed \S*site.sls:\d\), since .*\n.*\n$`, found.Stdout)
	assert.Contains(t, fleet.HTTP("GET", "/metrics", nil).Text, `brine_drift_agents{status="drifted"} 1`)

	t.Log("a user reads only their own agents")
	junior := harness.Dig(fleet.HTTP("POST", "/login",
		Map{"username": "junior", "password": "junior-pass", "eauth": "file"}).JSON, "return", 0, "token").(string)
	asJunior := func(method, path string, body any) harness.Reply {
		return fleet.HTTP(method, path, body, "X-Auth-Token", junior)
	}
	assert.JSONEq(t, `{"return": [{}]}`, asJunior("POST", "/", Map{"client": "runner", "fun": "drift.list"}).Text)
	assert.Equal(t, http.StatusForbidden,
		asJunior("POST", "/", Map{"client": "runner", "fun": "drift.history", "agent": "web2"}).Status)
	assert.Contains(t, asJunior("POST", "/", Map{"client": "runner", "fun": "drift.history", "agent": "web1"}).Text,
		"site config")
	assert.NotContains(t, asJunior("GET", "/ui/drift", nil).Text, "web2")

	b := openBrowser(t, fleet.URL+"/ui")
	b.visit("/")
	b.logIn("admin", "admin-pass")
	assert.Regexp(t, `1\s+right\s+1\s+drifted\s+0\s+pending`, b.text("#standings"))
	b.fits("overview-drift")
	b.visit("/agents")
	assert.Regexp(t, `(?s)web1.*right.*web2.*drifted`, b.text("tbody"))
	b.fits("agents-drift")
	b.visit("/drift")
	assert.Regexp(t, `(?s)site config.*drifted on 1 agent.*web2`, b.text("#groups"))
	b.fits("drift")
	b.follow("Correct")
	assert.Equal(t, "web2", evaluate[string](b, `document.querySelector("[name=target]").value`))
	fleet.Local("web2", "state.apply")
	chat.Await(t, 1, "/chat", "No longer drifted: web2")
	b.visit("/agents/web2")
	assert.Regexp(t, `(?s)reload\s+corrective.*site config\s+corrective.*by admin.*workers=4.*intended`,
		b.text("#history"))
	b.fits("agent-history")
	assert.Equal(t, "brine/drift/web2/appeared brine/drift/web2/cleared",
		ask(`SELECT string_agg(tag, ' ' ORDER BY seq) FROM events WHERE tag LIKE 'brine/drift/%'`))
	assert.Regexp(t, `(?s)corrective: site config .*by admin, job \d+, commit `+commit+`.*\+workers=4.*intended`,
		fleet.CLI("brine", "history", "web2", fleet.Path("scratch/web2/site.conf")).Stdout)
	assert.NotContains(t, ask(stored), "correct-horse")

	t.Log("a new pillar is pending, and one that does not compile is a failure")
	fleet.Write("pillar/db.sls", "db_password: another-long-phrase")
	assert.Contains(t, drift("--check", "web1").Stdout, "pending  site config")
	fleet.Write("pillar/db.sls", "{{ absent.name }}")
	assert.Contains(t, drift("--check", "web2").Stdout, "failed   highstate")

	fleet.Wheel("key.delete", Map{"match": "web2"})
	assert.Equal(t, "web1", ask(`SELECT string_agg(agent, ' ') FROM (
		SELECT agent FROM drift UNION SELECT agent FROM state_changes) kept`))
}

// BenchmarkDrift serves the pages for 10,000 agents of 300 states. Three states are pending on half of them, one in ten
// has also drifted in a way of its own, and on one in a hundred all have failed. Each has 20 changes.
func BenchmarkDrift(b *testing.B) {
	url := testdb.New(b)
	fleet := harness.New(b, harness.Spec{Server: Map{"database_url": url}})
	fleet.StartServer()
	db, err := pgx.Connect(b.Context(), url)
	require.NoError(b, err)
	defer db.Close(b.Context())
	_, err = db.Exec(b.Context(), `
		SET synchronous_commit = off;
		UPDATE fleet_version SET version = version + 1;
		INSERT INTO agents (id, key_state, public_key, grains, version)
		SELECT 'web' || n, 'accepted', md5(n::text), '{}', (SELECT version FROM fleet_version)
		FROM generate_series(0, 9999) n;
		INSERT INTO drift
		SELECT 'web' || n, coalesce(f.status, 'right'), n % 10 = 1, md5(coalesce(f.list, '')), f.count, now(), now(), now(),
		       coalesce(f.list, 'null'), (SELECT string_agg(sha256(i::text::bytea), '') FROM generate_series(1, 234) i)
		FROM generate_series(0, 9999) n, LATERAL (
			SELECT count(*), min(kind) AS status, json_agg(json_build_object('key', s::text, 'id', 'conf' || s, 'sls', 'app',
				'fun', 'file.managed', 'kind', kind, 'since', now(),
				'jid', '1', 'comment', 'It is set to be changed'))::text AS list
			FROM (SELECT generate_series(1, 300), 'failed' WHERE n % 100 = 0
			      UNION ALL SELECT generate_series(1, 3), 'pending' WHERE n % 2 = 1
			      UNION ALL SELECT 4 + n % 293, 'drifted' WHERE n % 10 = 1) wrong (s, kind)) f;
		INSERT INTO state_changes (agent, kind, failed, state_id, name, function, sls, source, jid, job_function, username,
		                           event, commit, changes)
		SELECT 'web' || n % 10000, 'intended', false, 'conf', '/etc/conf', 'file.managed', 'app', 'app.sls:1', '1',
		       'state.apply', 'ana', '', '', '{"diff":"New file"}' FROM generate_series(1, 200000) n;
		ANALYZE`)
	require.NoError(b, err)
	for _, each := range []struct{ name, path, shows string }{
		{"overview", "/", "4,900"},
		{"drift", "/drift", "pending on 5,000 agents"},
		{"agent", "/agents/web100", "300 states not right"},
	} {
		b.Run(each.name, func(b *testing.B) {
			get := func() {
				reply := fleet.For(b).HTTP(http.MethodGet, "/ui"+each.path, nil)
				require.True(b, strings.Contains(reply.Text, each.shows), fmt.Sprintf("%.3000s", reply.Text))
			}
			get()
			for b.Loop() {
				get()
			}
		})
	}
}
