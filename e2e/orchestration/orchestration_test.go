// Package orchestration drives orchestrations through the real binary.
package orchestration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

type Map = harness.Map

// bench is a fleet as one test sees it.
type bench struct {
	*harness.Fleet
	t *testing.T
}

// write saves an orchestration under the test's name, in which $LOG stands for a file of the test's own.
func (b bench) write(name, text string) string {
	name = strings.NewReplacer("/", "_", " ", "_").Replace(b.t.Name()) + name
	b.Write("salt/"+name+".sls", strings.NewReplacer("$LOG", "$ROOT/"+b.logName(),
		"$SELF", strings.ReplaceAll(b.t.Name(), "/", "_")).Replace(text))
	return name
}

func (b bench) logName() string { return strings.ReplaceAll(b.t.Name(), "/", "_") + ".log" }

func (b bench) logged() []string { return strings.Fields(b.Read(b.logName())) }

// run returns the exit code, each step's result by its id, and what was shown on stderr.
func (b bench) run(text string, args ...string) (int, map[string]Map, string) {
	done := b.CLI("salt-run", append([]string{"--out=json", "state.orchestrate", b.write("", text)}, args...)...)
	var returned any
	require.NoError(b.t, json.Unmarshal([]byte(done.Stdout), &returned), "%s%s", done.Stdout, done.Stderr)
	return done.Code, stepsOf(returned), done.Stderr
}

// stepsOf gives the faults of a plan as the comment of a step with no id.
func stepsOf(returned any) map[string]Map {
	steps := map[string]Map{}
	for _, results := range harness.Dig(returned, "data").(Map) {
		byTag, ok := results.(Map)
		if !ok {
			return map[string]Map{"": {"comment": fmt.Sprint(results)}}
		}
		for _, step := range byTag {
			steps[harness.Dig(step, "__id__").(string)] = step.(Map)
		}
	}
	return steps
}

func (b bench) start(text string, keywords Map) string {
	chunk := Map{"client": "runner_async", "fun": "state.orchestrate", "mods": b.write("", text)}
	for key, item := range keywords {
		chunk[key] = item
	}
	return harness.Dig(b.Low(chunk), "jid").(string)
}

func (b bench) await(jid, status string) (steps map[string]Map) {
	harness.Until(b.t, jid+" is "+status, func() bool {
		now := b.Job(jid)["Status"]
		require.Contains(b.t, []any{"running", "waiting", status}, now, "%v", b.Job(jid))
		return now == status
	})
	for _, result := range b.Job(jid)["Result"].(Map) {
		steps = stepsOf(harness.Dig(result, "return"))
	}
	return steps
}

func (b bench) retry(jid string) string {
	return harness.Dig(b.Runner("jobs.retry", Map{"jid": jid}), "jid").(string)
}

func TestSteps(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{Agents: map[string]Map{"web1": nil, "web2": nil, "gone": nil}})
	fleet.Agents["gone"].Stop()
	for name, test := range map[string]func(*testing.T, bench){
		"faulty plan": faultyPlan, "silent agent": silentAgent, "conditions": conditions,
		"prereq and listen": prereqAndListen, "dry run": dryRun, "retry": retryOnlyWhatFailed, "approval": approval,
		"lock": lock, "waits": waits, "runners": runners, "follow": follow, "nested cancel": nestedCancel,
		"batch": batchLimit,
	} {
		t.Run(name, func(t *testing.T) { test(t, bench{fleet.For(t), t}) })
	}
}

const first = "first: {cmd.run: [name: 'echo ran >> $LOG']}\n"

func faultyPlan(t *testing.T, b bench) {
	for text, want := range map[string]string{
		"a: {test.nop: [require: [b]]}\nb: {test.nop: [require: [a]]}": ".sls:2: a: the requisites form a circle: a needs b needs a",
		"a: {salt.stat: [tgt: web1]}":                                  ".sls:2: a: 'salt.stat' is not available. Or did you mean 'salt.state'?",
		"a: {file.manged: []}":                                         "did you mean 'file.managed'?",
		"a: {salt.runner: [name: manage.upp]}":                         ".sls:2: a: 'manage.upp' is not available",
		"a: {salt.state: [tgt: web1]}":                                 "it needs one of 'sls', 'top' and 'highstate'",
		"a: {salt.function: [name: test.ping]}":                        "'tgt' is required",
		"a: {salt.state: [tgt: web1, sls: x, ssh: True]}":              "salt-ssh",
		"{% if %}": ".sls:2",
	} {
		code, steps, _ := b.run(first + text)
		assert.NotZero(t, code, text)
		assert.Contains(t, steps[""]["comment"], want)
	}
	assert.Empty(t, b.logged())
}

func silentAgent(t *testing.T, b bench) {
	code, steps, _ := b.run(`
expected: {salt.function: [name: test.ping, tgt: 'gone,nobody', tgt_type: list, ttl: 0.1]}
optional: {salt.function: [name: test.ping, tgt: 'nobody,web1', tgt_type: list, expect_minions: False]}
tolerated: {salt.function: [name: test.ping, tgt: gone, ttl: 0.1, fail_minions: gone]}`)
	assert.NotZero(t, code)
	assert.Equal(t, false, steps["expected"]["result"])
	assert.Contains(t, steps["expected"]["comment"], "gone did not return (expired)")
	assert.Contains(t, steps["expected"]["comment"], "no accepted agent is named nobody")
	assert.Equal(t, true, steps["optional"]["result"])
	assert.Equal(t, true, steps["tolerated"]["result"])
}

func conditions(t *testing.T, b bench) {
	_, steps, _ := b.run(`
held: {salt.function: [name: cmd.run, tgt: web1, arg: ['echo held >> $LOG'], unless: 'true']}
slot: {salt.function: [name: test.echo, tgt: web1, arg: ['__slot__:salt:test.echo(filled)'], onlyif: 'true']}
checked: {salt.function: [name: test.ping, tgt: web1, check_cmd: 'false']}
judged: {salt.function: [name: test.echo, tgt: web1, arg: [/no/such/file], fail_function: file.file_exists]}`)
	assert.Equal(t, "unless condition is true", steps["held"]["comment"])
	assert.Equal(t, "filled", harness.Dig(steps["slot"], "changes", "ret", "web1"))
	assert.Equal(t, "check_cmd determined the state failed", steps["checked"]["comment"])
	assert.Equal(t, "file.file_exists refused the returns of these minions: web1", steps["judged"]["comment"])
	assert.Empty(t, b.logged())
}

func prereqAndListen(t *testing.T, b bench) {
	b.write("_config", "$LOG.conf: {file.managed: [contents: x]}")
	for range 2 {
		code, _, stderr := b.run(`
restart: {cmd.wait: [name: 'echo restart >> $LOG', listen: [deploy]]}
deploy: {salt.state: [tgt: web1, sls: $SELF_config]}
drain: {cmd.run: [name: 'test ! -e $LOG.conf && echo drain >> $LOG', prereq: [deploy]]}`)
		assert.Zero(t, code, stderr)
		assert.Equal(t, []string{"drain", "restart"}, b.logged())
	}
}

func dryRun(t *testing.T, b bench) {
	b.write("_inner", first)
	code, steps, _ := b.run(first+`
states: {salt.state: [tgt: web1, sls: $SELF_inner, test: False]}
function: {salt.function: [name: cmd.run, tgt: web1, arg: ['echo ran >> $LOG']]}
nested: {salt.runner: [name: state.orchestrate, mods: $SELF_inner, test: False]}
runner: {salt.runner: [name: salt.cmd, arg: [cmd.run, 'touch $LOG']]}
several: {salt.parallel_runners: [runners: {a: [name: state.orch, kwarg: {mods: $SELF_inner}], b: [name: manage.up]}]}
wheel: {salt.wheel: [name: key.delete, match: web1]}
wait: {salt.wait_for_event: [name: never, id_list: [web1]]}
ask: {salt.approval: []}
reboot: {salt.reboot: [tgt: nobody]}`, "test=True")
	assert.Zero(t, code)
	assert.Len(t, steps, 10)
	for id, step := range steps {
		assert.Nil(t, step["result"], "%s: %v", id, step)
	}
	assert.Contains(t, fmt.Sprint(steps["nested"]["changes"]), "would have been executed")
	assert.NoFileExists(t, b.Path(b.logName()))
	b.AwaitOnline("web1")
}

func retryOnlyWhatFailed(t *testing.T, b bench) {
	b.write(
		"_deploy", "d: {cmd.run: [name: 'echo {{ grains.id }} >> $LOG; test {{ grains.id }} = web1 -o -e $LOG.mended']}")
	b.write("_inner", first+"deploy: {salt.state: [tgt: 'web*', sls: $SELF_deploy, batch: 1]}")
	jid := b.start(`
nested: {salt.runner: [name: state.orchestrate, mods: $SELF_inner]}
last: {cmd.run: [name: 'echo last >> $LOG', require: [nested]]}`, nil)
	b.await(jid, "failed")
	jid = b.retry(jid)
	b.await(jid, "failed")
	b.Write(b.logName()+".mended", "")
	jid = b.retry(jid)
	steps := b.await(jid, "succeeded")
	assert.Equal(t, []string{"ran", "web1", "web2", "web2", "web2", "last"}, b.logged())
	assert.Len(t, harness.Dig(stepsOf(harness.Dig(steps["nested"], "changes", "return"))["deploy"], "changes", "ret"), 2)
	assert.Contains(t, b.CLI("salt-run", "jobs.retry", jid).Stdout, "only a job that failed or was cancelled")
}

func approval(t *testing.T, b bench) {
	jid := b.start(`
ask: {salt.approval: [approvers: ['ad*']]}
again: {salt.approval: []}
live: {cmd.run: [name: 'echo live >> $LOG', require: [again]]}`, nil)
	b.await(jid, "waiting")
	refused := b.CLI("salt-run", "jobs.approve", jid, "ask")
	assert.NotZero(t, refused.Code)
	assert.Contains(t, refused.Stdout, "may not decide on 'ask'; its approvers are ad*")
	assert.Contains(t, b.CLI("salt-run", "jobs.approve", jid, "again").Stdout,
		"must name one that does: ask")
	b.Runner("jobs.approve", Map{"jid": jid, "comment": "looks right"})
	b.Runner("jobs.reject", Map{"jid": jid, "step": "again"})
	steps := b.await(jid, "failed")
	assert.Equal(t, "Approved by admin: looks right", steps["ask"]["comment"])
	assert.Equal(t, "admin", harness.Dig(steps["again"], "changes", "rejected_by"))
	assert.Empty(t, b.logged())
}

func lock(t *testing.T, b bench) {
	const text = "in: {cmd.run: [name: 'echo in >> $LOG']}\nask: {salt.approval: []}\nout: {cmd.run: [name: 'echo out >> $LOG']}"
	holder := b.start(text, Map{"lock": "shop"})
	b.await(holder, "waiting")
	next := b.start(text, Map{"lock": "shop"})
	impatient := b.await(b.start(text, Map{"lock": "shop", "lock_timeout": 0.1}), "failed")
	assert.Contains(t, impatient[""]["comment"], "the lock 'shop' was not free")
	for _, jid := range []string{holder, next} {
		b.await(jid, "waiting")
		b.Runner("jobs.approve", Map{"jid": jid})
		b.await(jid, "succeeded")
	}
	assert.Equal(t, []string{"in", "out", "in", "out"}, b.logged())
	_, steps, _ := b.run("self: {salt.runner: [name: state.orchestrate, mods: $SELF, lock: shop]}", "lock=shop")
	assert.Contains(t, fmt.Sprint(steps), "is held by a run that this one is part of")
	_, steps, _ = b.run("self: {salt.runner: [name: state.orchestrate, mods: $SELF]}")
	assert.Contains(t, fmt.Sprint(steps), "nested more than 20 deep")
}

func waits(t *testing.T, b bench) {
	_, steps, _ := b.run(`
tell: {salt.function: [name: event.send, tgt: 'web*', arg: [app/back]]}
heard: {salt.wait_for_event: [name: 'app/[ab]ack', id_list: [web1]]}
used up: {salt.wait_for_event: [name: app/back, id_list: [web1], timeout: 0.1]}
later: {salt.function: [name: test.ping, tgt: web2]}
too old: {salt.wait_for_event: [name: app/back, id_list: [web2], timeout: 0.1]}`)
	assert.Equal(t, Map{"minions_seen": []any{"web1"}}, steps["heard"]["changes"])
	assert.Equal(t, false, steps["used up"]["result"])
	assert.Contains(t, steps["too old"]["comment"], "No event 'app/back' came for: web2")
}

func runners(t *testing.T, b bench) {
	b.write("_inner", first)
	_, steps, _ := b.run(`
{% set inner = salt.saltutil.runner('state.orchestrate', mods='$SELF_inner') %}
rendered: {test.show_notification: [text: 'retcode {{ inner.retcode }}']}
several: {salt.parallel_runners: [runners: {good: [name: test.arg], bad: [name: jobs.list_job, kwarg: {jid: none}]}]}
own: {salt.function: [name: slsutil.merge, tgt: web1, arg: [{result: True, changes: {}}, {comment: my words}]]}`)
	assert.Equal(t, "retcode 0", steps["rendered"]["comment"])
	assert.Contains(t, steps["several"]["comment"], "Runners that failed: bad")
	assert.Equal(t, "my words", steps["own"]["comment"])
	assert.Empty(t, steps["own"]["changes"])
	single := b.CLI("salt-run", "state.orchestrate_single", "salt.function", "test.ping", "tgt=web1")
	assert.Zero(t, single.Code)
	assert.Contains(t, single.Stdout, "Function test.ping ran on web1.")
	assert.Contains(t, b.CLI("salt-run", "state.orchestrate_show_sls", b.write("_inner", first)).Stdout, "echo ran")
	assert.Equal(t, []string{"ran"}, b.logged())
}

func nestedCancel(t *testing.T, b bench) {
	b.write("_inner", "slow: {salt.function: [name: cmd.run, tgt: web1, arg: ['echo $$ > $LOG; exec sleep 600']]}")
	jid := b.start("nested: {salt.runner: [name: state.orchestrate, mods: $SELF_inner]}\n"+first, nil)
	b.AwaitFile(b.logName(), "\n")
	b.Runner("jobs.cancel", Map{"jid": jid})
	assert.Equal(t, "Cancelled by admin", b.await(jid, "cancelled")["nested"]["comment"])
	var pid int
	_, err := fmt.Sscan(b.logged()[0], &pid)
	require.NoError(t, err)
	harness.Until(t, "the command is killed", func() bool { return !harness.IsAlive(pid) })
	assert.Len(t, b.logged(), 1)
}

func batchLimit(t *testing.T, b bench) {
	code, _, stderr := b.run(
		"one: {salt.function: [name: cmd.run, tgt: 'web*', batch: 50%, arg: ['mkdir $LOG.busy && echo ran >> $LOG && rmdir $LOG.busy']]}")
	assert.Zero(t, code, stderr)
	assert.Len(t, b.logged(), 2)
}
