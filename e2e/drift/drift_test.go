package drift

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/testkit/standin"
	"github.com/brine-sh/brine/internal/testkit/testdb"
)

type Map = harness.Map

// host is an agent whose highstate is the SLS of its own name.
type host struct {
	*harness.Fleet
	t  *testing.T
	id string
}

const conf = "conf: {file.managed: [name: HERE/conf, contents: '{{ pillar.get(\"size\", 1) }}']}\n"

// declare writes the highstate, in which HERE is the agent's scratch folder.
func (h host) declare(states string) {
	h.Write("salt/"+h.id+".sls", strings.ReplaceAll(states, "HERE", h.here("")))
}

func (h host) here(name string) string { return h.Path("scratch/" + h.id + "/" + name) }

func (h host) write(name, text string) { h.Write("scratch/"+h.id+"/"+name, text) }

func (h host) apply(args ...any) { h.Local(h.id, "state.apply", args...) }

func (h host) drift(args ...string) harness.Result {
	return h.CLI("brine", append([]string{"drift", h.id}, args...)...)
}

// standing is the agent's status, and then the kind and ID of each state that is listed.
func (h host) standing() string {
	words := []string{fmt.Sprint(harness.Dig(h.Runner("drift.status", Map{"tgt": h.id}), h.id, "status"))}
	listed, _ := harness.Dig(h.Runner("drift.list", Map{"tgt": h.id}), h.id).([]any)
	for _, state := range listed {
		words = append(words, fmt.Sprint(harness.Dig(state, "kind"), " ", harness.Dig(state, "id")))
	}
	return strings.Join(words, ", ")
}

func (h host) is(standing string, why ...any) {
	h.t.Helper()
	assert.Equal(h.t, standing, h.standing(), why...)
}

func (h host) becomes(standing string) {
	h.t.Helper()
	harness.Until(h.t, h.id+" is "+standing, func() bool { return h.standing() == standing })
}

// history has one field of each change, newest first.
func (h host) history(name, field string) (fields []any) {
	for _, change := range h.Runner("drift.history", Map{"agent": h.id, "name": name}).([]any) {
		fields = append(fields, harness.Dig(change, field))
	}
	return fields
}

func TestAHostIsRightOnlyWhenItIsKnownToBe(t *testing.T) {
	cases := map[string]func(host){
		"reactions": testReactions, "unreached": testUnreached, "upstream": testUpstream, "parts": testParts,
		"cut": testRunsThatAreCutOff, "own": testOwnRuns, "hook": testHook, "packages": testPackages,
	}
	standin.Script(t, "dpkg-query", `echo installed app:all $(cat "$PACKAGES/installed")`)
	standin.Script(t, "apt-cache", `echo app:; echo '  Candidate:' $(cat "$PACKAGES/offered")`)
	t.Setenv("PACKAGES", t.TempDir())
	spec := harness.Spec{
		Files: map[string]string{
			"etc/users":    "admin:admin-pass\njunior:junior-pass\n",
			"salt/top.sls": "base: {'*': [{{ grains.id }}]}", "dev/top.sls": "dev: {'*': [other]}",
			"dev/other.sls": "other: test.nop", "pillar/top.sls": "base: {}",
			"devpillar/top.sls": "dev: {'*': [size]}", "devpillar/size.sls": "size: 9",
			"react.sls": "deploy: {local.state.apply: [tgt: hook]}",
		},
		Server: Map{
			"database_url": testdb.New(t), "agent_timeout": 2, "top_file_merging_strategy": "same",
			"file_roots": Map{"dev": []string{"$ROOT/dev"}}, "pillar_roots": Map{"dev": []string{"$ROOT/devpillar"}},
			"reactor": []Map{{"salt/netapi/hook/deploy": []string{"$ROOT/react.sls"}}},
			"external_auth": Map{"file": Map{"junior": []any{Map{"reactions": []string{"state.apply"}}, "@runner"},
				"^filename": "$ROOT/etc/users", "admin": []string{".*", "@runner", "@wheel", "@jobs"}}},
		},
		Agents: map[string]Map{},
	}
	for id := range cases {
		spec.Agents[id] = Map{"saltenv": "base", "pillarenv": "base"}
	}
	spec.Agents["packages"]["grains"] = Map{"os_family": "Debian"}
	fleet := harness.Start(t, spec)
	for _, id := range slices.Sorted(maps.Keys(cases)) {
		t.Run(id, func(t *testing.T) { cases[id](host{fleet.For(t), t, id}) })
	}
}

func testReactions(h host) {
	const reactions = `
changed: {cmd.run: [name: test -e HERE/works, onchanges: [conf]]}
watching: {cmd.wait: [name: test -f HERE/works, watch: [conf]]}
listening: {cmd.wait: [name: test -r HERE/works, listen: [conf]]}
held: {cmd.run: [name: 'true', onchanges: [conf], require: [changed]]}
plain: {file.exists: [name: HERE/works, watch: [conf]]}
`
	h.declare(conf + reactions)
	h.apply()
	h.write("works", "")
	h.apply()
	const owed = "failed, failed changed, failed held, failed listener_listening, failed watching"
	h.is(owed, "a quiet run does not do them")
	h.declare(conf + strings.ReplaceAll(reactions, "test -", "test  -"))
	checked := h.drift("--check")
	h.is(owed, "nor does mending the commands")
	assert.Equal(h.t, 1, checked.Code)
	assert.Contains(h.t, checked.Stdout, "drift.dismiss")

	junior := harness.Dig(h.HTTP("POST", "/login",
		Map{"username": "junior", "password": "junior-pass", "eauth": "file"}).JSON, "return", 0, "token").(string)
	assert.Equal(h.t, http.StatusForbidden,
		h.HTTP("POST", "/", Map{"client": "runner", "fun": "drift.dismiss", "id": "held"}, "X-Auth-Token", junior).Status)
	assert.Equal(h.t, Map{h.id: true}, h.Runner("drift.dismiss", Map{"id": "held"}))
	h.apply("test=True")
	h.is("failed, failed changed, failed listener_listening, failed watching")
	h.write("conf", "by hand")
	h.apply()
	h.is("right", "a new change has set them off")
	assert.Equal(h.t, []any{"corrective", "intended"}, h.history("listener_listening", "kind"))
}

func testUnreached(h host) {
	h.declare(conf + `
gate: {cmd.run: [name: 'false', unless: test -e HERE/open, failhard: true]}
restart: {cmd.wait: [name: 'true', watch: [conf]]}
`)
	h.apply()
	h.apply()
	h.is("failed, unknown highstate, failed gate, failed restart")
	assert.Len(h.t, h.history("gate", "kind"), 1, "a command that goes on failing is history once")
	h.write("open", "")
	h.apply()
	h.is("failed, failed restart")
}

func testUpstream(h host) {
	git := func(folder, words string) {
		out, err := exec.Command("sh", "-c", "cd "+h.here(folder)+" && "+
			strings.ReplaceAll(words, "git ", "git -c user.name=t -c user.email=t@example.com ")).CombinedOutput()
		require.NoError(h.t, err, "%s", out)
	}
	const commit = "git commit -q --allow-empty -m more"
	git("", "git init -qb main origin && cd origin && "+commit)
	h.write("source", "one")
	h.Write("salt/run.sh", "true")
	h.declare(`
app: {git.latest: [name: HERE/origin, target: HERE/app]}
copy: {file.managed: [name: HERE/copy, source: HERE/source]}
pinned: {git.detached: [name: HERE/origin, target: HERE/pinned, rev: main]}
script: {cmd.script: [name: salt://run.sh]}
`)
	h.apply()
	git("origin", commit)
	h.write("source", "two")
	h.Write("salt/run.sh", "true # edited")
	h.apply("test=True")
	h.is("pending, pending app, pending copy, pending pinned")
	h.apply()
	git("app", "git reset -q --hard HEAD~")
	h.apply("test=True")
	h.is("drifted, drifted app")
	h.apply()
	assert.Equal(h.t, []any{"corrective", "intended", "intended"}, h.history("app", "kind"))
	assert.Len(h.t, h.history("script", "kind"), 2, "once when it was new, and once when it was edited")
}

func testPackages(h host) {
	h.declare("app: {pkg.latest: [refresh: false]}")
	check := func(installed, offered string) {
		for name, version := range map[string]string{"installed": installed, "offered": offered} {
			require.NoError(h.t, os.WriteFile(filepath.Join(os.Getenv("PACKAGES"), name), []byte(version), 0o644))
		}
		h.apply("test=True")
	}
	check("2", "2")
	h.is("right")
	check("2", "3")
	h.is("pending, pending app")
	check("1", "2")
	h.is("drifted, drifted app")

	h.write("venv/bin/activate", "")
	h.write("venv/bin/python", "#!/bin/sh\n"+`echo '[{"name": "demo", "version": "1"}]'`)
	h.write("venv/bin/pip", h.Read("scratch/"+h.id+"/venv/bin/python"))
	h.declare(`
app: {pkg.installed: [reinstall: true, refresh: false]}
demo: {pip.installed: [bin_env: HERE/venv, upgrade: true]}
absent: {pip.installed: [bin_env: HERE/venv, upgrade: true]}
venv: {virtualenv.managed: [name: HERE/venv, pip_pkgs: [demo], pip_upgrade: true]}
`)
	h.apply("test=True")
	h.is("pending, pending absent", "to upgrade or reinstall on every run is not drift")
}

func testParts(h host) {
	h.declare(conf + "fine: test.nop")
	assert.Equal(h.t, 3, h.drift().Code)
	h.apply(h.id)
	h.is("unseen", "only a highstate says which states count")
	h.apply()
	h.apply("test=True", "pillar={size: 9}")
	h.apply("test=True", "pillarenv=dev")
	h.is("right", "a dry run with another pillar says nothing")

	h.write("conf", "9\n")
	h.apply("test=True")
	for _, args := range [][]any{
		{"test=True", "saltenv=dev"}, {"test=True", "pillarenv=dev"}, {h.id, "pillarenv=dev"}, {h.id, "pillar={size: 9}"},
		{"exclude=[{id: conf}]"}, {"mock=True"}, {"other", "saltenv=dev"},
	} {
		h.apply(args...)
		h.is("drifted, drifted conf", "%v", args)
	}
	h.apply(h.id)
	h.is("right")
	h.apply(h.id, "pillarenv=dev")
	h.is("pending, pending conf")
}

func testRunsThatAreCutOff(h host) {
	h.declare(conf)
	h.apply()
	h.Write("salt/slow.sls", fmt.Sprintf(
		"slow: {cmd.run: [name: 'echo begun > %s; until test -s %s; do sleep 0.1; done']}",
		h.here("begun"), h.here("end")))
	begin := func() {
		h.is("right")
		h.write("begun", "")
		h.write("end", "")
		h.Low(Map{"client": "local_async", "tgt": h.id, "fun": "state.apply", "arg": []string{"slow"}})
		h.AwaitFile("scratch/"+h.id+"/begun", "begun")
	}

	begin()
	h.Agents[h.id].Kill()
	h.becomes("unseen, unknown highstate")
	h.StartAgent(h.id)
	h.AwaitOnline(h.id)
	assert.Equal(h.t, 3, h.drift().Code, "coming back says nothing of the run")
	assert.Equal(h.t, 0, h.drift("--check").Code)

	begin()
	h.Agents[h.id].Signal(syscall.SIGSTOP)
	for jid := range h.Runner("jobs.active", nil).(Map) {
		h.Runner("jobs.cancel", Map{"jid": jid})
	}
	h.is("unseen, unknown highstate")
	h.Agents[h.id].Signal(syscall.SIGCONT)
	h.becomes("right")

	h.Agents[h.id].Stop()
	h.becomes("unseen")
	assert.Equal(h.t, 3, h.drift().Code, "an agent that is down")
	assert.Equal(h.t, 3, h.drift("--check", "-t", "1").Code)
}

func testOwnRuns(h host) {
	h.declare(conf)
	h.Call(h.id, "state.apply", "--no-return-event")
	h.becomes("right")
	h.Local(h.id, "schedule.add", "check", "function=state.test", "seconds=1", "return_job=False")
	h.write("conf", "by hand")
	h.becomes("drifted, drifted conf")
	h.Local(h.id, "schedule.delete", "check")
	assert.Empty(h.t, h.Runner("jobs.list_jobs", Map{"search_function": "state.*", "search_target": h.id}))
	h.Local(h.id, "schedule.add", "apply", "function=state.apply", "seconds=1")
	h.becomes("right")
	h.Local(h.id, "schedule.delete", "apply")
	assert.Equal(h.t, []any{"corrective", "intended"}, h.history("conf", "kind"))
}

func testHook(h host) {
	h.declare(conf)
	event := h.Hook("deploy", Map{})
	h.becomes("right")
	assert.Equal(h.t, []any{event}, h.history("conf", "event"))

	h.write("conf", "by hand")
	h.apply()
	var told string
	for told = range h.Events("brine/drift/hook/*") {
		break
	}
	assert.Contains(h.t, told, "brine/drift/hook/corrected")
}
