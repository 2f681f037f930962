package dashboard

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// BenchmarkPages serves each page over a long history. Beside the mean it reports the first request, which fills the
// server's caches, and the CPU time of the server and Postgres together, which a busy machine does not inflate.
func BenchmarkPages(b *testing.B) {
	url := testdb.New(b)
	fleet := harness.New(b, harness.Spec{
		Files: map[string]string{
			"etc/users":     "admin:admin-pass\nviewer:viewer-pass\n",
			"salt/wide.sls": "{% for n in range(2000) %}\nstep {{ n }}:\n  salt.approval: [parallel: True]\n{% endfor %}",
		},
		Server: Map{"database_url": url, "external_auth": Map{"file": Map{
			"^filename": "$ROOT/etc/users", "admin": []string{
				".*", "@runner", "@wheel",
			}, "viewer": []Map{{"web1*": []string{".*"}}},
		}}},
	})
	fleet.StartServer()
	db, err := pgx.Connect(b.Context(), url)
	require.NoError(b, err)
	defer db.Close(b.Context())
	wide := seedHistory(b, db)
	run := harness.Dig(fleet.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "arg": []string{"wide"}}),
		"jid").(string)
	fleet.AwaitJob(run)
	viewer := harness.Dig(fleet.HTTP(http.MethodPost, "/login",
		Map{"username": "viewer", "password": "viewer-pass", "eauth": "file"}).JSON,
		"return", 0, "token").(string)

	for _, each := range []struct{ name, path, token string }{
		{"overview", "/", fleet.Token},
		{"events", "/events", fleet.Token},
		{"events by an absent tag", "/events?tag=absent", fleet.Token},
		{"events that failed", "/events?outcome=failed", fleet.Token},
		{"events by an absent outcome", "/events?outcome=waiting", fleet.Token},
		{"events of the last hour", "/events?last=1h", fleet.Token},
		{"events by time", "/events?until=" + time.Now().Add(-12*time.Hour).UTC().Format(time.RFC3339), fleet.Token},
		{"event that reached every agent", fmt.Sprintf("/events/%032x", 1_000_000), fleet.Token},
		{"jobs", "/jobs", fleet.Token},
		{"jobs that failed, by user", "/jobs?status=failed&user=user7", fleet.Token},
		{"jobs by agent", "/jobs?agent=web77", fleet.Token},
		{"jobs that failed on an agent", "/jobs?status=failed&agent=web77", fleet.Token},
		{"jobs by 111 agents", "/jobs?agent=WEB77*", fleet.Token},
		{"jobs by every agent", "/jobs?agent=web*", fleet.Token},
		{"jobs that failed on any agent", "/jobs?status=failed&agent=web*", fleet.Token},
		{"jobs that succeeded on any agent", "/jobs?status=succeeded&agent=web*", fleet.Token},
		{"jobs by part of a function and a user", "/jobs?function=APPLY&user=er1", fleet.Token},
		{"jobs by an absent glob", "/jobs?function=absent.*", fleet.Token},
		{"jobs by an absent mix", "/jobs?user=user7&function=state.orch*", fleet.Token},
		{"jobs by time", "/jobs?until=" + time.Now().Add(-12*time.Hour).UTC().Format(time.RFC3339), fleet.Token},
		{"state run on every agent", "/jobs/" + wide, fleet.Token},
		{"runs", "/runs", fleet.Token},
		{"run of 2000 steps", "/runs/" + run, fleet.Token},
		{"agents", "/agents", fleet.Token},
		{"agents by grain", "/agents?target=G@os:Debian+and+web1*", fleet.Token},
		{"agent", "/agents/web77", fleet.Token},
		{"keys", "/keys", fleet.Token},
		{"command", "/command?target=*&function=state.apply", fleet.Token},
		{"limited user's overview", "/", viewer},
		{"limited user's events", "/events?all=1", viewer},
		{"limited user's jobs", "/jobs", viewer},
		{"limited user's agents", "/agents", viewer},
	} {
		b.Run(each.name, func(b *testing.B) {
			get := func() {
				reply, err := fleet.Try(http.MethodGet, "/ui"+each.path, nil, "X-Auth-Token", each.token)
				require.NoError(b, err)
				require.Equal(b, http.StatusOK, reply.Status, reply.Text)
			}
			before := cpuTimes(b, db, fleet.Server.PID())
			get()
			first := millisecondsSince(before, cpuTimes(b, db, fleet.Server.PID()))
			before = cpuTimes(b, db, fleet.Server.PID())
			for b.Loop() {
				get()
			}
			b.ReportMetric(millisecondsSince(before, cpuTimes(b, db, fleet.Server.PID()))/float64(b.N), "cpu-ms/op")
			b.ReportMetric(first, "first-cpu-ms")
		})
	}
}

// seedHistory returns the jid of a state run on every agent.
func seedHistory(b *testing.B, db *pgx.Conn) (jid string) {
	var grains, states []string
	for n := range 60 {
		grains = append(grains, fmt.Sprintf(`"grain%d":"a value of usual length"`, n))
	}
	for n := range 20 {
		states = append(
			states, fmt.Sprintf(
				`"file_|-conf%d_|-/etc/app/%[1]d.conf_|-managed":{"name":"/etc/app/%[1]d.conf","changes":{},"result":true,`+
					`"comment":"File /etc/app/%[1]d.conf is in the correct state","__sls__":"app","__run_num__":%[1]d,"start_time":"12:00:00.000000","duration":1.5}`, n))
	}
	succeeded := "'{" + strings.Join(states, ",") + "}'"
	script, err := os.ReadFile("testdata/history.sql")
	require.NoError(b, err)
	_, err = db.Exec(b.Context(), strings.NewReplacer(
		"@grains", `'{"os":"Debian",`+strings.Join(grains, ",")+"}'", "@states", succeeded,
		"@failure", strings.Replace(succeeded, "true", "false", 1),
	).Replace(string(script)))
	require.NoError(b, err)
	_, err = db.Exec(b.Context(), `VACUUM ANALYZE`)
	require.NoError(b, err)
	require.NoError(b, db.QueryRow(b.Context(), `SELECT jid FROM tasks ORDER BY id DESC LIMIT 1`).Scan(&jid))
	return jid
}

// cpuTimes gives the nanoseconds for which each thread of the server and of its database sessions has run.
func cpuTimes(b *testing.B, db *pgx.Conn, server int) map[string]int {
	rows, _ := db.Query(b.Context(),
		`SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'brine %'`)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(b, err)
	times := map[string]int{}
	for _, pid := range append(pids, server) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			if stat, err := os.ReadFile(thread); err == nil {
				times[thread], _ = strconv.Atoi(strings.Fields(string(stat))[0])
			}
		}
	}
	return times
}

func millisecondsSince(before, after map[string]int) (total float64) {
	for thread, spent := range after {
		total += float64(spent-before[thread]) / 1e6
	}
	return total
}
