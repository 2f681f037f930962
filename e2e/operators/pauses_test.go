package operators

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// steps writes an SLS whose first state waits for the file NAME/go, and whose others each add a line to NAME/done.
func steps(fleet *harness.Fleet, name, more string) {
	fleet.Write(name+"/done", "")
	fleet.Write("salt/"+name+".sls", strings.ReplaceAll(`
one: {cmd.run: [name: 'echo one >> DIR/done; until test -e DIR/go; do sleep 0.02; done']}
two: {cmd.run: [name: 'echo two >> DIR/done']}
three: {cmd.run: [name: 'echo three >> DIR/done']}
`+more, "DIR", "$ROOT/"+name))
}

func startOnAgent(fleet *harness.Fleet, name string) string {
	job := fleet.Low(Map{"client": "local_async", "tgt": "web", "fun": "state.apply", "arg": name})
	fleet.AwaitFile(name+"/done", "one")
	return dig(job, "jid").(string)
}

func startRun(fleet *harness.Fleet, name string) string {
	return dig(fleet.Low(Map{"client": "runner_async", "fun": "state.orch", "mods": name}), "jid").(string)
}

func verdicts(results any) Map {
	byID := Map{}
	for _, result := range results.(Map) {
		byID[dig(result, "__id__").(string)] = dig(result, "result")
	}
	return byID
}

func testPauseOnAnAgent(t *testing.T, fleet *harness.Fleet) {
	steps(fleet, "paused", "")
	jid := startOnAgent(fleet, "paused")
	assert.Zero(t, fleet.CLI("salt", "web", "state.pause", jid, "three").Code)
	assert.Zero(t, fleet.Call("web", "state.pause", jid, "two", "0.2").Code)
	assert.Equal(t, Map{jid: Map{"two": Map{"duration": 0.2}, "three": Map{}}},
		fleet.Local("web", "state.get_pauses")["web"])

	began := time.Now()
	fleet.Write("paused/go", "")
	fleet.AwaitFile("paused/done", "two")
	assert.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)
	assert.Equal(t, Map{jid: Map{"three": Map{}}}, fleet.Local("web", "state.get_pauses", jid)["web"])
	assert.Equal(t, "one\ntwo\n", fleet.Read("paused/done"))

	fleet.Local("web", "state.resume", jid)
	assert.Equal(t, "succeeded", fleet.AwaitJob(jid)["Status"])
	assert.Equal(t, "one\ntwo\nthree\n", fleet.Read("paused/done"))
	assert.Equal(t, Map{}, fleet.Local("web", "state.get_pauses")["web"])
	assert.Contains(t, fleet.Local("web", "state.pause", "../x")["web"], "is not a job's id")
}

func testSoftKillOnAnAgent(t *testing.T, fleet *harness.Fleet) {
	steps(fleet, "killed", "heard: {cmd.wait: [name: 'echo heard >> DIR/done', listen: [cmd: one]]}")
	jid := startOnAgent(fleet, "killed")
	fleet.Local("web", "state.pause", jid, "three")
	fleet.Write("killed/go", "")
	fleet.AwaitFile("killed/done", "two")
	fleet.Local("web", "state.soft_kill", jid)

	job := fleet.AwaitJob(jid)
	assert.Equal(t, "failed", job["Status"])
	assert.Equal(t, Map{"one": true, "two": true, "three": false, "heard": false, "listener_heard": true},
		verdicts(dig(job, "Result", "web", "return")))
	assert.Equal(t, "one\ntwo\nheard\n", fleet.Read("killed/done"))
}

func testSoftKillReachesAParallelState(t *testing.T, fleet *harness.Fleet) {
	steps(fleet, "apart", "")
	fleet.Write("salt/beside.sls", `{include: [apart], extend: {
  one: {cmd: [parallel: True]}, two: {cmd: [parallel: True, require: [cmd: one]]}}}`)
	job := fleet.Low(Map{"client": "local_async", "tgt": "web", "fun": "state.apply", "arg": "beside"})
	jid := dig(job, "jid").(string)
	fleet.AwaitFile("apart/done", "one")
	fleet.AwaitFile("apart/done", "three")
	fleet.Local("web", "state.soft_kill", jid)
	fleet.Write("apart/go", "")
	assert.Equal(t, Map{"one": true, "two": false, "three": true},
		verdicts(dig(fleet.AwaitJob(jid), "Result", "web", "return")))
}

func testSoftKillOfARun(t *testing.T, fleet *harness.Fleet) {
	steps(fleet, "stopped", "undo: {cmd.run: [name: 'echo undo >> DIR/done', onfail: [cmd: three]]}")
	// The kill comes while the plan is rendered.
	fleet.Write("salt/stopped.sls", "{% do salt['cmd.shell']('until test -e $ROOT/stopped/go; do sleep 0.02; done') %}"+
		fleet.Read("salt/stopped.sls"))
	jid := startRun(fleet, "stopped")
	assert.Zero(t, fleet.CLI("salt-run", "state.soft_kill", jid, "three").Code)
	fleet.Write("stopped/go", "")

	job := fleet.AwaitJob(jid)
	assert.Equal(t, "failed", job["Status"])
	assert.Contains(t, fmt.Sprint(job["Result"]), "Not run, because state.soft_kill ended the run")
	assert.Equal(t, "one\ntwo\n", fleet.Read("stopped/done"))
	assert.Contains(t, fleet.Runner("state.pause", Map{"jid": jid}), "no orchestration with that jid is under way")

	again := dig(fleet.Runner("jobs.retry", Map{"jid": jid}), "jid").(string)
	assert.Equal(t, "succeeded", fleet.AwaitJob(again)["Status"])
	assert.Equal(t, "one\ntwo\nthree\n", fleet.Read("stopped/done"))
}

func testPauseOfARun(t *testing.T, fleet *harness.Fleet) {
	steps(fleet, "held", "")
	jid := startRun(fleet, "held")
	fleet.AwaitFile("held/done", "one")
	assert.Contains(t, fleet.Runner("state.pause", Map{"jid": jid, "state_id": "tow"}), "no step 'tow'")
	assert.Nil(t, fleet.Runner("state.pause", Map{"jid": jid, "state_id": "two", "duration": 0.2}))
	assert.Nil(t, fleet.Runner("state.set_pause", Map{"jid": jid, "state_id": "three"}))
	follower := harness.Spawn(t, harness.Command(t, "brine", "follow", "-c", fleet.Path("etc"), jid))
	fleet.Write("held/go", "")
	harness.Until(t, "the run is held", func() bool {
		return strings.Contains(follower.Stderr(), "three  (cmd.run): Paused")
	})

	fleet.CrashServer()
	assert.Equal(t, Map{jid: Map{"three": Map{}}}, fleet.Runner("state.get_pauses", nil))
	assert.Equal(t, "one\ntwo\n", fleet.Read("held/done"))
	assert.Nil(t, fleet.Runner("state.rm_pause", Map{"jid": jid, "state_id": "three"}))
	assert.Equal(t, "succeeded", fleet.AwaitJob(jid)["Status"])
	assert.Equal(t, "one\ntwo\nthree\n", fleet.Read("held/done"))
}
