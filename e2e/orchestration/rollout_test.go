package orchestration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// Each agent logs the versions that it gets. One that holds "breaks-ID" fails there, and "sickens-ID" is unhealthy.
var rolloutFiles = map[string]string{
	"salt/release.sls": `
log: {cmd.run: [name: 'echo {{ pillar.version }} >> {{ pillar.log }}.{{ grains.id }}']}
start: {test.{{ 'fail' if 'breaks-' ~ grains.id in pillar.version else 'succeed' }}_without_changes: []}`,
	"salt/health.sls": `
answers: {test.{{ 'fail' if 'sickens-' ~ grains.id in pillar.version else 'succeed' }}_without_changes: []}`,
}

func TestRollouts(t *testing.T) {
	t.Parallel()
	zone := func(name string) Map { return Map{"grains": Map{"place": Map{"zone": name}}} }
	fleet := harness.Start(t, harness.Spec{Files: rolloutFiles, Agents: map[string]Map{
		"web1": zone("a"), "web2": zone("b"), "web3": zone("a"), "web4": zone("b"), "gone": nil,
	}})
	fleet.Agents["gone"].Stop()
	for name, test := range map[string]func(*testing.T, bench){
		"previous": rollsBackToPrevious, "budget": errorBudget, "failed rollback": failedRollback, "preview": previewOfWaves,
		"bad input": badRollouts, "approval": approvalOfWaves, "steering": steeringOfWaves, "batch": batchThatStops,
	} {
		t.Run(name, func(t *testing.T) { test(t, bench{fleet.For(t), t}) })
	}
}

// rolloutOf has a name of the test's own, so that tests share no earlier release.
func rolloutOf(version, arguments string) string {
	if !strings.Contains(arguments, "tgt:") {
		arguments += ", tgt: 'web*'"
	}
	return fmt.Sprintf(`
release: {salt.rollout: [name: $SELF, sls: release, pillar: {log: $LOG, version: '%s'}, %s]}
mourn: {cmd.run: [name: 'echo mourned >> $LOG', onfail: [release]]}
next: {cmd.run: [name: 'echo next >> $LOG']}`, version, arguments)
}

// got returns the versions that web1 to web4 have had since it was last called.
func (b bench) got() (versions []string) {
	for n := 1; n <= 4; n++ {
		name := fmt.Sprintf("%s.web%d", b.logName(), n)
		versions = append(versions, strings.Join(strings.Fields(b.Read(name)), " "))
		require.NoError(b.t, os.RemoveAll(b.Path(name)))
	}
	return versions
}

func (b bench) awaitShown(jid, text string) {
	follower := b.SpawnCLI("brine", "follow", jid)
	defer follower.Kill()
	harness.Until(b.t, "the run shows "+text, func() bool { return strings.Contains(follower.Stderr(), text) })
}

func rollsBackToPrevious(t *testing.T, b bench) {
	const arguments = "waves: [1, 2, 100%], check: health, rollback: previous"
	code, steps, _ := b.run(rolloutOf("1", arguments+", tgt: 'web[12]', soak: 0.2"))
	assert.Zero(t, code)
	assert.Contains(t, steps["release"]["comment"], "Rolled out to 2 agents in 2 waves.")
	code, _, _ = b.run(rolloutOf("2", arguments+", tgt: 'web[24]'"))
	assert.Zero(t, code)
	assert.Equal(t, []string{"1", "1 2", "", "2"}, b.got())

	// The second finds that the first has not become the previous release.
	for _, bad := range []string{"sickens-web2", "breaks-web2"} {
		code, steps, _ = b.run(rolloutOf(bad, arguments))
		assert.NotZero(t, code)
		assert.Equal(t, []string{bad + " 1", bad + " 2", bad, ""}, b.got())
		assert.Equal(t, Map{
			"waves": []any{[]any{"web1"}, []any{"web2", "web3"}, []any{"web4"}}, "failed": []any{"web2"},
			"no_answer": []any{}, "not_run": []any{"web4"}, "rolled_back": []any{"web1", "web2"},
			"left_on_release": []any{"web3"},
		}, steps["release"]["rollout"])
	}
	assert.Contains(t, steps["release"]["comment"],
		`The rollout stopped in wave 2 of 3, because it went wrong on web2, and max_failures is 0.
Left on the bad release: web3
Failed on web2: 'start' failed: Failure!
No rollback on web3: it has no previous release
Rolled back: web1, web2
Not run: web4`)
	assert.Equal(t, []string{"next", "next", "mourned", "next", "mourned", "next"}, b.logged())
}

func errorBudget(t *testing.T, b bench) {
	code, steps, _ := b.run(rolloutOf("breaks-web1", "waves: 1, max_failures: 25%, rollback: previous"))
	assert.Zero(t, code)
	assert.Contains(t, steps["release"]["comment"], "Failed on web1")
	b.got()
	const bad = "breaks-web1+sickens-web2"
	code, _, _ = b.run(rolloutOf(bad, "waves: 1, check: health, max_failures: 1, rollback: previous"))
	assert.NotZero(t, code)
	assert.Equal(t, []string{bad, bad + " breaks-web1", "", ""}, b.got(), "web1 never had a release that worked")

	const withSilent = "tgt: [gone, web1], tgt_type: list, ttl: 1, waves: 1, rollback: {pillar: {log: $LOG, version: old}}"
	code, steps, _ = b.run(rolloutOf("3", withSilent))
	assert.NotZero(t, code)
	assert.Subset(t, steps["release"]["rollout"], Map{"no_answer": []any{"gone"}, "left_on_release": []any{}})
	assert.Equal(t, []string{"", "", "", ""}, b.got())
	code, _, _ = b.run(rolloutOf("3", "tgt: [nobody, web1], tgt_type: list, expect_minions: False"))
	assert.Zero(t, code)
	assert.Equal(t, []string{"3", "", "", ""}, b.got())
}

func failedRollback(t *testing.T, b bench) {
	jid := b.start(rolloutOf("sickens-web2",
		"waves: 2, check: health, rollback: {sls: release, pillar: {log: $LOG, version: breaks-web1}}"), nil)
	release := b.await(jid, "failed")["release"]
	assert.Contains(t, release["comment"], "Left on the bad release: web1\nFailed on web2: the check: 'answers' failed")
	assert.Contains(t, release["comment"], "No rollback on web1: 'start' failed: Failure!\nRolled back: web2")
	assert.Contains(t, harness.Dig(release, "changes", "ret"), "web1 (rollback)")
	once := b.got()
	assert.Equal(t, []string{"sickens-web2 breaks-web1", "sickens-web2 breaks-web1", "", ""}, once)
	b.await(b.retry(jid), "failed")
	assert.Equal(t, once, b.got(), "a retry begins with the first wave")
}

func previewOfWaves(t *testing.T, b bench) {
	code, steps, _ := b.run(rolloutOf("1", "waves: [1, 100%], spread_by: 'place:zone', rollback: previous"), "test=True")
	assert.Zero(t, code)
	assert.Nil(t, steps["release"]["result"])
	assert.Contains(t, steps["release"]["comment"], "Wave 1 (a): web1\nWave 2 (a): web3\nWave 3 (b): web2, web4\n")
	assert.Equal(t, []string{"", "", "", ""}, b.got())
	code, _, _ = b.run(rolloutOf("2", "tgt: web1, check_cmd: 'false'"))
	assert.NotZero(t, code)
	// Neither a dry run nor a step that failed is a previous release.
	jid := b.start(rolloutOf("3", "tgt: web1, soak: 3600, rollback: previous"), nil)
	b.awaitShown(jid, "(salt.rollout): wave 1 of 1: soaking (web1)\n")
	b.awaitShown(jid, "no earlier rollout")
	b.Runner("jobs.cancel", Map{"jid": jid})
}

func badRollouts(t *testing.T, b bench) {
	for arguments, want := range map[string]string{
		"check: helth":                        "'check' names the SLS 'helth', which does not exist",
		"rollback: {sls: undo}":               "'rollback' names the SLS 'undo', which does not exist",
		"rollback: previus":                   "must be 'previous', or a mapping",
		"rollback: {sls: release, pilar: {}}": "must be 'previous', or a mapping",
		"waves: [1, 0]":                       "each of 'waves' must be a positive number or a percentage, not '0'",
		"max_failures: -1":                    "'max_failures' must be",
		"approval: [0]":                       "must be True, or the numbers",
		"spread_by: rack":                     "none of the agents has the grain 'rack'",
		"chek: health":                        "'chek'",
		"tgt: 'db*'":                          "No wave ran",
		"tgt: [web1, nobody], tgt_type: list": "stopped before wave 1 of 1",
	} {
		code, steps, _ := b.run(rolloutOf("1", arguments))
		assert.NotZero(t, code, arguments)
		assert.Contains(t, fmt.Sprint(steps[""]["comment"], steps["release"]["comment"]), want)
	}
	assert.Equal(t, []string{"", "", "", ""}, b.got())
}

const toOld = "rollback: {pillar: {log: $LOG, version: old}}"

func approvalOfWaves(t *testing.T, b bench) {
	jid := b.start(rolloutOf("1", "waves: 1, approval: [1, 3], retry: {attempts: 2, interval: 0}, "+toOld), nil)
	b.await(jid, "waiting")
	assert.Equal(t, []string{"1", "", "", ""}, b.got())
	b.Runner("jobs.approve", Map{"jid": jid})
	b.awaitShown(jid, "wave 4 of 4 waits for an approval")
	b.Runner("jobs.reject", Map{"jid": jid, "comment": "slow"})
	steps := b.await(jid, "failed")
	assert.Contains(t, steps["release"]["comment"], "stopped before wave 4 of 4, because admin rejected it (slow)")
	assert.Equal(t, []string{"old", "1 old", "1 old", ""}, b.got())
	assert.Equal(t, []string{"mourned"}, b.logged())

	_, steps, _ = b.run(rolloutOf("2", "approval: True, approval_timeout: 0.1, "+toOld))
	assert.Contains(t, steps["release"]["comment"], "nobody approved")
	assert.Equal(t, []string{"2 old", "", "", ""}, b.got())
}

func steeringOfWaves(t *testing.T, b bench) {
	// An approval holds the rollout while the test sets its mark.
	paused := func(keywords Map) string {
		jid := b.start(rolloutOf("1", "waves: [1, 100%], approval: [1], "+toOld), nil)
		b.await(jid, "waiting")
		keywords["jid"] = jid
		b.Runner("state.pause", keywords)
		b.Runner("jobs.approve", Map{"jid": jid})
		return jid
	}
	jid := paused(Map{"state_id": "release"})
	b.awaitShown(jid, "wave 2 of 2 is paused")
	assert.Equal(t, []string{"1", "", "", ""}, b.got())
	b.Runner("state.resume", Map{"jid": jid})
	b.await(jid, "succeeded")
	assert.Equal(t, []string{"", "1", "1", "1"}, b.got())

	b.await(paused(Map{"duration": 0.2}), "succeeded")
	assert.Equal(t, []string{"1", "1", "1", "1"}, b.got())

	jid = paused(Map{})
	b.Runner("state.soft_kill", Map{"jid": jid})
	assert.Contains(t, b.await(jid, "failed")["release"]["comment"],
		"Left on the new release: web1\nNot run: web2, web3, web4")
	assert.Equal(t, []string{"1", "", "", ""}, b.got())

	jid = b.start(rolloutOf("2", "soak: 3600, "+toOld), nil)
	b.awaitShown(jid, "wave 1 of 4: soaking")
	b.Runner("jobs.rollback", Map{"jid": jid})
	assert.Contains(t, b.await(jid, "failed")["release"]["comment"], "admin asked for a rollback")
	assert.Equal(t, []string{"2 old", "", "", ""}, b.got())

	jid = b.start(rolloutOf("3", "soak: 3600, "+toOld), nil)
	b.awaitShown(jid, "soaking")
	b.Runner("jobs.cancel", Map{"jid": jid})
	assert.Contains(t, b.await(jid, "cancelled")["release"]["comment"], "Left on the new release: web1")
	assert.Equal(t, []string{"3", "", "", ""}, b.got())
}

func batchThatStops(t *testing.T, b bench) {
	const arguments = "tgt: 'web*', sls: release, pillar: {log: $LOG, version: breaks-web2}, batch: 1, failhard: True"
	_, steps, _ := b.run("plain: {salt.state: [" + arguments + "]}")
	assert.Equal(t, "Run failed on minions: web2\nNot run: web3, web4", steps["plain"]["comment"])
	assert.NotContains(t, harness.Dig(steps["plain"], "changes", "ret"), "web3")
	b.got()

	_, steps, _ = b.run("waves: {salt.rollout: [waves: 3, " + toOld + ", " + arguments + "]}")
	assert.Subset(t, steps["waves"]["rollout"], Map{"failed": []any{"web2"}, "not_run": []any{"web3", "web4"}})
	assert.Equal(t, []string{"breaks-web2 old", "breaks-web2 old", "", ""}, b.got())

	done := b.CLI("salt", "-b", "1", "--failhard", "--summary", "web*", "cmd.run", "false")
	assert.NotZero(t, done.Code)
	assert.Contains(t, done.Stderr, "Not run: web2, web3, web4")
	assert.Contains(t, done.Stdout, "# of minions not run: 3")
	assert.NotContains(t, done.Stdout+done.Stderr, "Minion did not return")
}
