package secrets

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

const release = `
write {{ pillar.app.password }}:
  salt.function:
    - name: file.write
    - tgt: web
    - arg: [$ROOT/written, {{ pillar.app.licence }}]
gate {{ pillar.app.password }}:
  salt.approval: []
`

func TestDataStaysRealAndIsMaskedWhereItIsShown(t *testing.T) {
	t.Parallel()
	database := testdb.New(t)
	given := spec(database, map[string]string{
		"salt/release.sls": release,
		"reactor/keep.sls": "keep: {local.file.write: [tgt: web, arg: [$ROOT/reacted, {{ data.data.word | json }}]]}",
		"reactor/fail.sls": "{{ raise('cannot use ' ~ data.data.word) }}",
	})
	given.Server["reactor"] = []Map{{"app/word": []string{"$ROOT/reactor/keep.sls", "$ROOT/reactor/fail.sls"}}}
	given.Agents["web"] = Map{"local_env": Map{"driver": "env"}}
	given.Env = append(given.Env, "OWN="+previous, "HOST=web")
	f := harness.Start(t, given)

	var jids []string
	call := func(function string, args ...any) any {
		chunk := Map{"client": "local", "tgt": "web", "fun": function, "arg": append([]any{}, args...), "full_return": true}
		result := harness.Dig(f.Low(chunk), "web")
		jids = append(jids, harness.Dig(result, "jid").(string))
		return harness.Dig(result, "ret")
	}
	assert.Equal(t, Map{"password": byKey, "licence": byGlob, "dsn": "db " + byOrigin}, call("pillar.get", "app"))
	assert.Equal(t, previous, call("sdb.get", "sdb://local_env/OWN"), "only the agent knows that this is secret")
	assert.Equal(t, "web", call("sdb.get", "sdb://local_env/HOST"))
	assert.Equal(t, "x "+byKey, call("test.echo", "x "+byKey))
	call("event.send", "app/word", "word="+byOrigin)
	f.AwaitFile("reacted", byOrigin)
	assert.Contains(t, f.CLI("salt", "web", "pillar.items").Stdout, byKey)
	assert.Contains(t, fmt.Sprint(f.Runner("pillar.show_pillar", Map{"minion": "web"})), byKey)

	run := harness.Dig(f.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "mods": "release"}), "jid").(string)
	harness.Until(t, "the run waits", func() bool { return f.Job(run)["Status"] == "waiting" })
	assert.Equal(t, byGlob+"\n", f.Read("written"))
	f.Runner("jobs.approve", Map{"jid": run, "step": "gate " + mask})
	harness.Until(t, "the run ends", func() bool { return f.Job(run)["Status"] == "succeeded" })
	jids = append(jids, run)

	lookEverywhere := func(f *harness.Fleet) {
		get := func(path string) string {
			reply := f.HTTP(http.MethodGet, path, nil)
			require.Equal(t, http.StatusOK, reply.Status, path)
			assertNoSecret(t, path, reply.Text)
			return reply.Text
		}
		for _, path := range []string{"/jobs", "/ui", "/ui/jobs?all=1", "/ui/runs", "/ui/events?all=1", "/ui/agents/web"} {
			get(path)
		}
		for _, jid := range jids {
			for _, path := range []string{
				"/jobs/%s", "/stream/jobs/%s", "/traces/%s", "/ui/jobs/%s", "/ui/jobs/%s/result",
			} {
				get(fmt.Sprintf(path, jid))
			}
			assertNoSecret(t, "jobs.list_job", fmt.Sprint(f.Runner("jobs.list_job", Map{"jid": jid})))
		}
		assert.Equal(t, Map{"web": mask}, f.Runner("jobs.lookup_jid", Map{"jid": jids[1]}), "an agent's id is never masked")
		assertNoSecret(t, "jobs.list_jobs", fmt.Sprint(f.Runner("jobs.list_jobs", nil)))

		last := f.Hook("last", Map{"word": byGlob})
		for event := range f.Events("*") {
			assertNoSecret(t, "/events", event)
			id := event[strings.LastIndex(event, `:`)+1:]
			if id = strings.Trim(id, ` "}`); id == last {
				return
			} else if strings.Contains(event, `"_minion_event"`) && strings.Contains(event, `"app/word"`) {
				for _, path := range []string{"/events/%s", "/traces/%s", "/ui/events/%s", "/ui/events/%s/payload"} {
					assert.Contains(t, get(fmt.Sprintf(path, id)), mask, path)
				}
			}
		}
		require.Fail(t, "the stream ended early")
	}
	lookEverywhere(f)
	assertNoSecret(t, "the server's log", f.Server.Stderr())

	t.Log("a server that has never seen the secrets masks them too")
	f.Agents["web"].Stop()
	f.Write("pillar/app.sls", "{}")
	f.CrashServer()
	lookEverywhere(f)

	t.Log("only who started a job may unmask its returns")
	assert.Contains(t, f.HTTP(http.MethodGet, "/jobs/"+jids[0]+"?unmask=true", nil).Text, byKey)
	assert.Contains(t, f.HTTP(http.MethodGet, "/stream/jobs/"+jids[0]+"?unmask=true", nil).Text, byKey)
	assert.Equal(t, Map{"web": previous}, f.Runner("jobs.lookup_jid", Map{"jid": jids[1], "unmask": true}))
	other := f.CLI("salt-run", "jobs.lookup_jid", jids[1], "unmask=True")
	assert.Contains(t, other.Stderr, "only who started a job")
	assertNoSecret(t, "another user", other.Stdout+other.Stderr)
}

func TestOneServerMasksWhatAnotherStored(t *testing.T) {
	t.Parallel()
	database := testdb.New(t)
	first := harness.Start(t, spec(database, map[string]string{}))
	second := harness.Start(t, harness.Spec{Server: Map{"database_url": database, "id": "second"}})
	result := first.Low(Map{
		"client": "local", "tgt": "web", "fun": "pillar.get", "arg": "app:password", "full_return": true,
	})
	job := second.Job(harness.Dig(result, "web", "jid").(string))
	assert.Equal(t, mask, harness.Dig(job, "Result", "web", "return"))
}
