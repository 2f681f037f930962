package orchestration

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestGates(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Files: map[string]string{"etc/users": harness.AdminUser + ":" + harness.AdminPassword + "\nana:by-file\n"},
		Server: Map{"sharedsecret": "by-secret", "external_auth": Map{
			"file":         Map{"^filename": "$ROOT/etc/users", harness.AdminUser: everything, "ana": everything},
			"sharedsecret": Map{"ana": everything},
		}},
		Agents: map[string]Map{"web1": nil, "web2": nil},
	})
	for name, test := range map[string]func(*testing.T, bench){
		"rejected": rejected, "timed out": timedOut, "nested": nestedRejection, "namesakes": namesakes,
		"retried once": retriedOnce, "retried job": retriedJob, "retried side by side": retriedSideBySide,
	} {
		t.Run(name, func(t *testing.T) { test(t, bench{fleet.For(t), t}) })
	}
}

var everything = []string{".*", "@runner", "@wheel", "@jobs"}

func rejected(t *testing.T, b bench) {
	jid := b.start(`
slow: {cmd.run: [name: 'until test -e $LOG.go; do sleep 0.05; done; echo slow >> $LOG', parallel: True]}
other: {salt.approval: [parallel: True]}
ask: {salt.approval: []}
deploy: {cmd.run: [name: 'echo deploy >> $LOG']}
undo: {cmd.run: [name: 'echo undo >> $LOG', onfail: [deploy]]}
tell: {cmd.run: [name: 'echo tell >> $LOG', onfail: [ask], onfail_stop: False]}`, nil)
	b.await(jid, "waiting")
	b.Runner("jobs.reject", Map{"jid": jid, "step": "ask"})
	b.AwaitFile(b.logName(), "tell")
	b.Write(b.logName()+".go", "")
	steps := b.await(jid, "failed")
	assert.Equal(t, []string{"tell", "slow"}, b.logged())
	assert.Contains(t, steps["deploy"]["comment"], "was not approved")
	assert.Equal(t, "No longer asked, because 'ask' was not approved", steps["other"]["comment"])

	jid = b.retry(jid)
	b.await(jid, "waiting")
	b.Runner("jobs.approve", Map{"jid": jid, "step": "other"})
	b.Runner("jobs.approve", Map{"jid": jid, "step": "ask"})
	b.await(jid, "succeeded")
	assert.Equal(t, []string{"tell", "slow", "deploy"}, b.logged())
}

func timedOut(t *testing.T, b bench) {
	code, steps, _ := b.run("ask: {salt.approval: [timeout: 0.1]}\n" + first)
	assert.NotZero(t, code)
	assert.Equal(t, "Nobody approved within 0.1 seconds", steps["ask"]["comment"])
	assert.Equal(t, "Not run, because 'ask' was not approved", steps["first"]["comment"])
	assert.Empty(t, b.logged())
}

func nestedRejection(t *testing.T, b bench) {
	b.write("_inner", "ask: {salt.approval: [timeout: 0.1]}")
	b.write("_middle", "both: {salt.parallel_runners: [runners: {a: [name: state.orch, kwarg: {mods: $SELF_inner}]}]}")
	_, steps, _ := b.run("gate: {salt.runner: [name: state.orchestrate, mods: $SELF_middle]}\n" + first)
	assert.Equal(t, "Not run, because 'gate' was not approved", steps["first"]["comment"])
	assert.Empty(t, b.logged())
}

func namesakes(t *testing.T, b bench) {
	_, steps, _ := b.run(first + "ask: {salt.approval: [approvers: [ana]]}")
	assert.Contains(t, steps[""]["comment"], "'ana' may be a different user in each of file and sharedsecret")
	assert.Empty(t, b.logged())

	jid := b.start("ask: {salt.approval: [approvers: ['file:ana']]}", nil)
	b.await(jid, "waiting")
	approve := func(eauth, password string) string {
		reply, err := b.Try(http.MethodPost, "/run", []Map{{
			"client": "runner", "fun": "jobs.approve", "jid": jid, "username": "ana", "eauth": eauth, "password": password,
		}})
		assert.NoError(t, err)
		return fmt.Sprint(reply)
	}
	assert.Contains(t, approve("sharedsecret", "by-secret"), "its approvers are file:ana")
	approve("file", "by-file")
	assert.Equal(t, "file", harness.Dig(b.await(jid, "succeeded")["ask"], "changes", "eauth"))
}

func (b bench) refusalOfRetry(jid any) string {
	refused := b.CLI("salt-run", "jobs.retry", fmt.Sprint(jid))
	assert.NotZero(b.t, refused.Code)
	return refused.Stdout
}

func retriedOnce(t *testing.T, b bench) {
	jid := b.start(
		"deploy: {salt.function: [name: cmd.run, tgt: web1, arg: ['test -e $LOG.mended && echo ran >> $LOG']]}\n"+
			"ask: {salt.approval: [require: [deploy]]}", nil)
	stepJob := b.await(jid, "failed")["deploy"]["__jid__"]
	assert.Contains(t, b.refusalOfRetry(stepJob), "is a step of the run "+jid)
	b.Write(b.logName()+".mended", "")
	retry := b.retry(jid)
	b.await(retry, "waiting")
	assert.Contains(t, b.refusalOfRetry(jid), "retried as "+retry+", which is still under way")
	b.Runner("jobs.approve", Map{"jid": retry})
	b.await(retry, "succeeded")
	assert.Contains(t, b.refusalOfRetry(jid), "retried as "+retry+", which succeeded")
	assert.Contains(t, b.refusalOfRetry(stepJob), "retried as "+retry)
	assert.Equal(t, []string{"ran"}, b.logged())
}

func retriedJob(t *testing.T, b bench) {
	b.write("", "d: {cmd.run: [name: 'test -e $LOG.{{ grains.id }} && echo {{ grains.id }} >> $LOG']}")
	jid := harness.Dig(b.Low(Map{
		"client": "local_async", "tgt": "web*", "fun": "state.apply", "arg": []string{"TestGates_retried_job"},
	}), "jid").(string)
	b.AwaitJob(jid)
	var retry string
	for _, id := range []string{"web1", "web2"} {
		b.Write(b.logName()+"."+id, "")
		retry = b.retry(jid)
		b.AwaitJob(retry)
	}
	assert.Equal(t, []string{"web1", "web2"}, b.logged(), "the second retry of the first job goes on from the first retry")
	assert.Contains(t, b.refusalOfRetry(jid), "retried as "+retry+", which succeeded")
}

func retriedSideBySide(t *testing.T, b bench) {
	b.write("_inner", first+"flaky: {cmd.run: [name: 'test -e $LOG.mended']}")
	jid := b.start(
		"both: {salt.parallel_runners: [runners: {up: [name: test.arg], a: [name: state.orch, kwarg: {mods: $SELF_inner}]}]}", nil)
	b.await(jid, "failed")
	b.Write(b.logName()+".mended", "")
	b.await(b.retry(jid), "succeeded")
	assert.Equal(t, []string{"ran"}, b.logged())
}
