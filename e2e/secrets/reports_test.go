package secrets

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

type Map = harness.Map

const (
	mask     = "**********"
	byKey    = "correct-horse-battery"
	byGlob   = "named-by-a-glob"
	byOrigin = "read-through-sdb"
	previous = "the-previous-one"
)

func spec(database string, files map[string]string) harness.Spec {
	files["pillar/top.sls"] = "base: {'*': [app]}"
	files["pillar/app.sls"] = fmt.Sprintf(
		`app: {password: %s, licence: %s, dsn: "db {{ salt['sdb.get']('sdb://env/DSN') }}"}`,
		byKey, byGlob)
	return harness.Spec{
		Files: files, Env: []string{"DSN=" + byOrigin, "RUN=read-by-a-run"}, Agents: map[string]Map{"web": {}},
		Server: Map{"database_url": database, "env": Map{"driver": "env"}, "secret_pillar": []string{"app:lic*"}},
	}
}

func assertNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range []string{byKey, byGlob, byOrigin, previous, base64.StdEncoding.EncodeToString([]byte(byKey))} {
		assert.NotContains(t, text, secret, where)
	}
}

func TestReportsAreMaskedBeforeTheyAreStored(t *testing.T) {
	t.Parallel()
	database := testdb.New(t)
	f := harness.Start(t, spec(database, map[string]string{
		"app.conf": "port=80\npassword=" + previous + "\n",
		"salt/conf.sls": `
{% set app = salt['pillar.get']('app', unmask=True) %}
$ROOT/app.conf:
  file.managed:
    - contents: [port=80, password={{ app.password }}]
echo {{ app.password }}: cmd.run
echo {{ app.licence }}: {cmd.run: [fire_event: true]}
encoded: {cmd.run: [name: "printf {{ app.password }} | base64; echo {{ app.dsn }} >&2; false"]}
$ROOT/slot: {file.managed: [contents: "__slot__:salt:pillar.get(app:licence)"]}
{% do salt['log.error']('logged ' ~ app.password) %}
`,
		"salt/quiet.sls":   "quiet: {cmd.run: [name: echo $((6 * 7))th-word, no_log: true]}\nafter: {test.nop: [onchanges: [quiet]]}",
		"salt/broken.sls":  "a: {{ pillar.app.password }}: b: [",
		"salt/given.sls":   "echo {{ pillar.get('api_key') or pillar.word }}: cmd.run",
		"salt/hand_on.sls": `a: {salt.state: [tgt: web, sls: given, pillar: {word: {{ salt['sdb.get']('sdb://env/RUN') }}}]}`,
	}))

	results := f.Local("web", "state.apply", "conf")["web"]
	assertNoSecret(t, "the results", fmt.Sprint(results))
	require.Len(t, results, 5, "keys that collide are numbered")
	assert.Equal(t, mask, harness.Dig(results, "cmd_|-echo "+mask+"-2_|-echo "+mask+"-2_|-run", "changes", "stdout"))
	assert.Contains(t, fmt.Sprint(results), " port=80\n-"+mask+"\n+password="+mask)
	assert.Equal(t, "port=80\npassword="+byKey+"\n", f.Read("app.conf"))
	assert.Equal(t, byGlob+"\n", f.Read("slot"))

	assert.Contains(t, fmt.Sprint(f.Local("web", "state.apply", "broken")), mask)
	quiet := fmt.Sprint(f.Local("web", "state.apply", "quiet"))
	assert.NotContains(t, quiet, "42th-word")
	assert.NotContains(t, quiet, "was not run", "no_log does not hide a change from requisites")
	assert.NotContains(t, quiet, "warnings")

	own := f.Call("web", "state.apply", "conf")
	assert.Contains(t, own.Stdout, "echo "+byKey, "salt-call prints the real results")
	assert.Contains(t, own.Stderr, "logged "+byKey)

	assertNoSecret(t, "the database", dump(t, database))
	assertNoSecret(t, "the logs", f.Server.Stderr()+f.Agents["web"].Stderr())
	assert.Contains(t, f.Agents["web"].Stderr(), "logged "+mask)

	given := f.Local("web", "state.apply", "given", `pillar={"api_key": "given-with-the-job"}`)
	assert.NotContains(t, fmt.Sprint(given), "given-with-the-job")

	assert.Contains(t, fmt.Sprint(f.Runner("state.orchestrate", Map{"mods": "hand_on"})), "echo "+mask)
	assert.NotContains(t, dump(t, database), "echo read-by-a-run", "the agent is told which arguments are secret")
}

// dump returns the text of every row in the server's database.
func dump(t *testing.T, database string) string {
	t.Helper()
	db, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer db.Close(t.Context())
	rows, _ := db.Query(t.Context(),
		`SELECT query_to_xml(format('TABLE %I.%I', schemaname, relname), false, false, '')::text
		FROM pg_stat_user_tables`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	all := strings.Join(tables, "\n")
	require.Contains(t, all, mask)
	return all
}
