package operations

import (
	"encoding/hex"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

var newRelease = flag.String("record-release", "", "write what this build stores to testdata/releases/NAME")

const agentFiles = "agents/web1/var/lib/brine/agent"

func releaseFleet(t *testing.T) (f *harness.Fleet, database string) {
	database = testdb.New(t)
	return harness.New(t, harness.Spec{
		Server: Map{"id": "server", "database_url": database, "keep_jobs_seconds": 0,
			"reactor": []Map{{"salt/netapi/hook/note": "salt://note.sls"}, {"late/news": "salt://note.sls"}}},
		Files: map[string]string{
			"salt/note.sls": "note: {local.test.echo: [tgt: web1, arg: [{{ data.get('post', data.get('data')).note | json }}]]}",
			"salt/gated.sls": "before: {salt.function: [name: test.ping, tgt: web1]}\nask: {salt.approval: [timeout: 3000000000]}\n" +
				"after: {salt.function: [name: test.echo, tgt: web1, arg: [carried on]]}",
			"salt/top.sls":    "base: {web1: [tier]}",
			"salt/tier.sls":   "tier: {grains.present: [value: prod]}",
			"salt/shop.sls":   "shop: {grains.present: [value: {{ pillar.version }}]}",
			"salt/health.sls": "health: test.{{ 'fail_without_changes' if pillar.version == 'bad' else 'nop' }}",
			"salt/release.sls": "shop: {salt.rollout: [tgt: web1, sls: shop, pillar: {version: {{ pillar.version }}}, " +
				"check: health, rollback: previous]}",
		},
	}), database
}

func connect(t *testing.T, database string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func find(t *testing.T, conn *pgx.Conn, query string) (found string) {
	require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&found), query)
	return found
}

// Each folder holds a database and an agent's files as one release wrote them. They are never edited or removed. Their
// keys were made for this test, and guard nothing.
func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	if *newRelease != "" {
		recordRelease(t, filepath.Join("testdata/releases", *newRelease))
	}
	releases, err := filepath.Glob("testdata/releases/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { openRelease(t, release) })
	}
}

func openRelease(t *testing.T, release string) {
	f, database := releaseFleet(t)
	dump, err := os.ReadFile(filepath.Join(release, "database.sql"))
	require.NoError(t, err)
	_, err = connect(t, database).Exec(t.Context(), string(dump))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(f.Path(agentFiles), os.DirFS(filepath.Join(release, "agent"))))
	conn := connect(t, database)
	event := find(t, conn, `SELECT id FROM events WHERE tag = 'salt/netapi/hook/note'`)
	run := find(t, conn, `SELECT max(jid) FROM runs`)
	hasDrift := find(t, conn, `SELECT max(name) FROM brine_migrations`) > "0028"
	tokens := addOldTokens(t, conn)

	f.StartServer()
	for _, token := range tokens {
		assert.Equal(t, http.StatusOK, f.HTTP(http.MethodPost, "/hook/other", Map{}, "X-Auth-Token", token).Status)
	}
	jid := harness.Dig(f.AwaitReactions(event), 0, "jids", 0).(string)
	assert.Equal(t, "007 é", harness.Dig(f.Job(jid), "Result", "web1", "return"))
	assert.Equal(t, Map{"web1": "kept"}, f.Runner("mine.get", Map{"arg": []string{"G@role:web", "test.echo", "compound"}}))
	f.StartAgent("web1")
	f.AwaitOnline("web1")
	assert.Equal(t, Map{"web1": "blue"}, f.Local("web1", "grains.get", "colour"))
	harness.Until(t, "the event in the agent's journal has reacted", func() bool {
		return find(
			t, conn, `SELECT count(*)::text FROM reactions WHERE tag = 'late/news' AND status = 'dispatched'`) == "1"
	})
	f.Runner("jobs.approve", Map{"jid": run})
	assert.Equal(t, "succeeded", f.AwaitJob(run)["Status"])
	if hasDrift {
		openFleetRecords(t, f)
	}
}

func rollOut(f *harness.Fleet, version string) {
	f.Runner("state.orchestrate", Map{"mods": "release", "pillar": Map{"version": version}})
}

// recordFleetRecords stores what outlives jobs: a rollout's release, drift and its history, and a queue.
func recordFleetRecords(f *harness.Fleet) {
	rollOut(f, "good")
	f.Local("web1", "state.apply")
	f.Local("web1", "grains.setval", "tier", "moved")
	f.Runner("queue.insert", Map{"queue": "todo", "items": "kept"})
}

func openFleetRecords(t *testing.T, f *harness.Fleet) {
	assert.Equal(t, []any{"kept"}, f.Runner("queue.list_items", Map{"queue": "todo"}))
	assert.Equal(t, "intended", harness.Dig(f.Runner("drift.history", Map{"agent": "web1", "name": "tier"}), 0, "kind"))
	f.Local("web1", "state.test")
	assert.Equal(t, "drifted", harness.Dig(f.Runner("drift.list", nil), "web1", 0, "kind"))
	rollOut(f, "bad")
	assert.Equal(t, Map{"web1": "good"}, f.Local("web1", "grains.get", "shop"))
}

// addOldTokens stores API tokens as releases did before posting a hook needed a rule.
func addOldTokens(t *testing.T, conn *pgx.Conn) (tokens []string) {
	if find(t, conn, `SELECT max(name) FROM brine_migrations`) > "0010" {
		return nil
	}
	key, err := hex.DecodeString(find(t, conn,
		`SELECT encode(value, 'hex') FROM secrets WHERE name = 'token signing key'`))
	require.NoError(t, err)
	for name, rules := range map[string]string{"bare": `[]`, "limited": `["@jobs",{"web*":["state.apply"]}]`} {
		_, err := conn.Exec(t.Context(),
			`INSERT INTO tokens (id, eauth, username, grants, created_by) VALUES ($1, 'token', $1, $2, 'root')`,
			name, `{"rules":`+rules+`}`)
		require.NoError(t, err)
		claims := jwt.RegisteredClaims{ID: name, Subject: name, Audience: jwt.ClaimStrings{"brine-api"}}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(key)
		require.NoError(t, err)
		tokens = append(tokens, token)
	}
	return tokens
}

func recordRelease(t *testing.T, release string) {
	f, database := releaseFleet(t)
	f.StartServer()
	f.Join("web1")
	f.AwaitJob(harness.Dig(f.AwaitReactions(f.Hook("note", Map{"note": "007 é"})), 0, "jids", 0).(string))
	f.Local("web1", "mine.send", "test.echo", "kept")
	f.Local("web1", "grains.setval", "colour", "blue")
	recordFleetRecords(f)
	startGated(t, f)
	f.Server.Stop()
	require.Zero(t, f.Call("web1", "--no-return-event", "event.send", "late/news", "note=late").Code)
	f.Agents["web1"].Stop()

	// What describes the machine that recorded it stays out.
	_, err := connect(t, database).Exec(t.Context(),
		`UPDATE agents SET grains = '{"role":"web"}'; UPDATE presence SET boot_id = ''; UPDATE servers SET agent = 'server/1'`)
	require.NoError(t, err)
	dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", "--dbname", database).Output()
	require.NoError(t, err)
	plain := regexp.MustCompile(`(?m)^(--( .*)?|\\(un)?restrict .*)\n+`).ReplaceAllString(string(dump), "")
	require.NotContains(t, plain, f.Root)
	require.NoError(t, os.MkdirAll(release, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(release, "database.sql"), []byte(plain), 0o644))
	require.NoError(t, filepath.WalkDir(f.Path(agentFiles), func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, "lock") {
			return err
		}
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		copied := filepath.Join(release, "agent", strings.TrimPrefix(path, f.Path(agentFiles)))
		require.NoError(t, os.MkdirAll(filepath.Dir(copied), 0o755))
		return os.WriteFile(copied, content, 0o644)
	}))
}
