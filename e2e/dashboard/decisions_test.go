package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func aNestedApprovalIsFound(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/world.sls", `
europe: {salt.runner: [name: state.orchestrate, mods: region]}
rest: {salt.function: [name: cmd.run, tgt: web1,
                       arg: ['until [ -e $ROOT/go ] || [ ! -d $ROOT ]; do sleep 0.05; done']]}`)
	fleet.Write("salt/region.sls", `
shops:
  salt.parallel_runners:
    - runners: {% for shop in ['north', 'south'] %}
        {{ shop }}: [name: state.orchestrate, kwarg: {mods: gate}]{% endfor %}`)
	top := startRun(fleet, "world", Map{})
	b.open(top, "waiting")
	assert.Zero(t, b.count(".decision button"))
	b.fits("run-nested")
	assert.Contains(t, fleet.Runner("jobs.approve", Map{"jid": top}), "An approval is awaited in the nested run 2")
	b.visit("/runs?status=waiting")
	assert.Equal(t, 1, b.count("#job-"+top))

	b.open(top, "waiting")
	b.follow("Go to the approval")
	harness.Until(t, "both shops ask", func() bool { return b.count(".decision a") == 2 })
	b.fits("run-nested-twice")
	middle := b.shownID()
	assertRows(t, b.rows("/", "#waiting li"), `world`)
	b.open(middle, "waiting")
	b.follow("Go to the approval")
	assert.Equal(t, "Ship 2.4.0 to all of Europe? 🚀", b.text(".callout .question"))
	b.fits("run-question")
	b.follow("Approve")
	b.open(top, "waiting")
	b.follow("Go to the approval")
	assert.Equal(t, 1, b.count(".decision a"))
	b.follow("Go to the approval")
	b.follow("Approve")
	b.open(top, "running")
	fleet.Write("go", "")
	b.await("#status", "succeeded")
}

func aLateDecisionLearnsOfTheFirst(t *testing.T, fleet *harness.Fleet, b *browser) {
	for runner, told := range map[string]string{
		"jobs.reject": "Rejected by admin", "jobs.approve": "Approved by admin", "jobs.cancel": "Cancelled by admin",
	} {
		jid := startRun(fleet, "gate", Map{})
		fleet.AwaitJob(jid)
		b.open(jid, "waiting")
		// The page falls behind, as one does in the second before its next refresh.
		evaluate[bool](b, `paused = true`)
		fleet.Runner(runner, Map{"jid": jid})
		assert.Equal(t, http.StatusConflict, b.follow("Approve"))
		assert.Equal(t, "'go live' no longer waits for an approval. "+told, b.text(".message"))
		b.fits("decided")
		b.follow("Go back")
		assert.Equal(t, jid, b.shownID())
	}
	jid := startRun(fleet, "gate", Map{"pillar": Map{"timeout": 0.05}})
	b.open(jid, "failed")
	assert.Contains(t, fleet.Runner("jobs.approve", Map{"jid": jid}), "Nobody approved within 0.05 seconds")
}

func aCancellationNamesItsAuthor(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/slow.sls", `
build: {salt.function: [name: cmd.run, tgt: 'web*', batch: 1, arg: ['echo building; sleep 600']]}
announce: {salt.function: [name: test.ping, tgt: web1]}`)
	command := fleet.SpawnCLI("salt-run", "state.orchestrate", "slow")
	b.visit("/runs?status=running")
	b.await("tbody", "slow")
	b.follow("state.orchestrate")
	b.await("#output", "building")
	jid := b.shownID()
	b.follow("Cancel")
	b.await("#cancelled", "Cancelled by admin")
	assert.Regexp(t, `^Timeline\s+1 cancelled\s+1 not run$`, b.text("#timeline h2"))
	assert.Contains(t, b.text("#step-1"), "Not run, because the run was cancelled")
	b.fits("run-cancelled")
	assert.Regexp(t, `(?s)not run +announce.*Cancelled by admin`, command.Wait().Stderr)
	assert.Equal(t, "admin", fleet.Job(jid)["CancelledBy"])
	assert.Contains(t, fleet.Runner("jobs.cancel", Map{"jid": jid}), "already ended: Cancelled by admin")

	b.press("#step-0 a")
	assert.Regexp(t, `(?s)web1.*Cancelled by admin while it ran.*web2.*Not run`, b.text(".outcome"))
	assert.Regexp(t, `1 cancelled\s+1 not run`, b.text("#view > .tally"))
	b.fits("job-cancelled")
}

func stepsThatNeverRanAreNoFailures(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/lanes.sls", `
{% for id in ['web1', 'web2'] %}
drain {{ id }}: {salt.function: [name: test.false, tgt: {{ id }}]}
deploy {{ id }}: {salt.function: [name: test.ping, tgt: {{ id }}]}
{% endfor %}
announce: {salt.function: [name: test.ping, tgt: 'web*', require: [deploy web2]]}`)
	jid := startRun(fleet, "lanes", Map{"lanes": 1})
	b.open(jid, "failed")
	assert.Regexp(t, `^Timeline\s+1 failed\s+4 not run$`, b.text("#timeline h2"))
	assert.Equal(t, "drain web1", b.text("#broken .name"))
	b.fits("run-lanes")
	b.follow("4 not run")
	assert.Equal(t, 4, strings.Count(b.text("#steps h3"), "not run"))
	assert.Regexp(t, `Failed: +1\nNot run: +4\n`, fleet.CLI("brine", "follow", jid).Stdout)
	assert.Regexp(t, `1 failed.*4 not run`, fleet.CLI("brine", "trace", jid).Stdout)
}
