package orchestration

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

// What the agents and runners return decides each step, and so what follows it.
func TestOutcomes(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]Map{"app1": nil, "app2": nil},
		Server: Map{"runner_dirs": []string{"$ROOT/runners"}},
		Files: map[string]string{
			"salt/app1_fails.sls": "s: test.{{ 'fail' if grains.id == 'app1' else 'succeed' }}_without_changes",
			"salt/changes.sls":    "s: test.succeed_with_changes",
			"runners/audit.py": `
def fixed():
    return {'name': 'audit', 'result': True, 'changes': {'fixed': 1}, 'comment': 'one was fixed'}

def broken():
    raise OSError('no ledger')

def marked():
    __context__['retcode'] = 2
    return 'fine, it says'

def run():
    return globals().get('__orchestration_jid__', 'none')
`,
		},
	})
	for name, test := range map[string]func(*testing.T, bench){
		"agents": agentsDecide, "runners": runnersDecide, "retries": stepsRetry, "side by side": stepsMeet,
		"nested": nestedGetsItsPillar, "wait": waitNeedsEveryAgent, "edited": theStoredPlanIsFollowed,
	} {
		t.Run(name, func(t *testing.T) { test(t, bench{fleet.For(t), t}) })
	}
}

func resultsOf(steps map[string]Map) Map {
	results := Map{}
	for id, step := range steps {
		results[id] = step["result"]
	}
	return results
}

func agentsDecide(t *testing.T, b bench) {
	code, steps, _ := b.run(`
strict: {salt.state: [tgt: 'app*', sls: app1_fails]}
counted: {salt.state: [tgt: 'app*', sls: app1_fails, allow_fail: 1]}
named: {salt.state: [tgt: 'app*', sls: app1_fails, fail_minions: [app1]]}
nobody: {salt.state: [tgt: 'db*', sls: changes]}
untrue: {salt.function: [name: test.false, tgt: app2]}
changing: {salt.state: [tgt: app2, sls: changes, watch: [calm]]}
calm: {salt.state: [tgt: app2, sls: app1_fails]}
needs: {cmd.run: [name: 'echo needs >> $LOG', require: [strict]]}
undoes: {cmd.run: [name: 'echo undoes >> $LOG', onfail: [strict]]}
idle: {cmd.run: [name: 'echo idle >> $LOG', onchanges: [calm]]}
follows: {cmd.run: [name: 'echo follows >> $LOG', onchanges: [changing]]}
canary: {salt.function: [name: cmd.run, tgt: 'app*', arg: ['echo canary >> $LOG; false'], batch: 1, failhard: True]}`)
	assert.NotZero(t, code)
	assert.Subset(t, resultsOf(steps),
		Map{"strict": false, "counted": true, "named": true, "nobody": false, "untrue": false, "canary": false})
	assert.Contains(t, steps["strict"]["comment"], "app1")
	assert.Greater(t, steps["changing"]["__run_num__"], steps["calm"]["__run_num__"])
	assert.Equal(t, []string{"undoes", "follows", "canary"}, b.logged())
}

func runnersDecide(t *testing.T, b bench) {
	jid := b.start(`
fixed: {salt.runner: [name: audit.fixed]}
broken: {salt.runner: [name: audit.broken]}
marked: {salt.runner: [name: audit.marked]}
run: {salt.runner: [name: audit.run]}
keys: {salt.wheel: [name: key.list_all]}
follows: {cmd.run: [name: 'echo follows >> $LOG', onchanges: [fixed]]}`, nil)
	steps := b.await(jid, "failed")
	assert.Subset(t, resultsOf(steps), Map{"fixed": true, "broken": false, "marked": false, "run": true, "keys": true})
	assert.Equal(t, "one was fixed", steps["fixed"]["comment"])
	assert.Equal(t, Map{"return": jid}, steps["run"]["changes"])
	assert.Equal(t, "none", b.Runner("audit.run", nil))
	assert.Equal(t, []any{"app1", "app2"}, harness.Dig(steps["keys"], "changes", "return", "minions"))
	assert.Equal(t, []string{"follows"}, b.logged())
}

func stepsRetry(t *testing.T, b bench) {
	code, _, stderr := b.run(`
again:
  salt.function:
    - name: cmd.run
    - tgt: app1
    - arg: ['if test -e $LOG; then echo worked >> $LOG; else echo failed > $LOG; false; fi']
    - retry: {attempts: 5, interval: 0}`)
	assert.Zero(t, code, stderr)
	assert.Equal(t, []string{"failed", "worked"}, b.logged())
}

// app1's first step ends only after app2's second, so steps that ran one by one would never end.
func stepsMeet(t *testing.T, b bench) {
	const text = `
{% for id, first in [('app1', 'until grep -qs app2 $LOG; do sleep 0.05; done'), ('app2', 'exit 0')] %}
first {{ id }}: {salt.function: [name: cmd.run, tgt: {{ id }}, arg: ['{{ first }}'], parallel: {{ pillar.parallel }}]}
second {{ id }}:
  salt.function:
    - name: cmd.run
    - tgt: {{ id }}
    - arg: ['echo {{ id }} >> $LOG']
    {% if pillar.parallel %}
    - parallel: True
    - require: [first {{ id }}]
    {% endif %}
{% endfor %}`
	for _, args := range [][]string{{"pillar={parallel: True}"}, {"pillar={parallel: False}", "lanes=True"}} {
		b.Write(b.logName(), "")
		code, _, stderr := b.run(text, args...)
		assert.Zero(t, code, stderr)
		assert.Equal(t, []string{"app2", "app1"}, b.logged(), args)
	}
}

func nestedGetsItsPillar(t *testing.T, b bench) {
	b.write("_inner", "say: {cmd.run: [name: 'echo {{ pillar.inner }} >> $LOG']}")
	code, _, stderr := b.run(
		"nested: {salt.runner: [name: state.orchestrate, mods: $SELF_inner, pillar: {inner: {{ pillar.outer }}}]}",
		"pillar={outer: given}")
	assert.Zero(t, code, stderr)
	assert.Equal(t, []string{"given"}, b.logged())
}

func waitNeedsEveryAgent(t *testing.T, b bench) {
	_, steps, _ := b.run(`
one tells: {salt.function: [name: event.send, tgt: app1, arg: [shop/up]]}
one: {salt.wait_for_event: [name: shop/up, id_list: [app1, app2], timeout: 0.2]}
both tell: {salt.function: [name: event.send, tgt: 'app*', arg: [shop/open]]}
both: {salt.wait_for_event: [name: 'shop/o*', id_list: [app1, app2]]}`)
	assert.Subset(t, resultsOf(steps), Map{"one": false, "both": true})
	assert.Contains(t, steps["one"]["comment"], "came for: app2")
}

func theStoredPlanIsFollowed(t *testing.T, b bench) {
	jid := b.start("ask: salt.approval\n"+first, nil)
	b.await(jid, "waiting")
	b.write("", "{% no longer a template")
	b.CrashServer()
	b.Runner("jobs.approve", Map{"jid": jid})
	b.await(jid, "succeeded")
	assert.Equal(t, []string{"ran"}, b.logged())
}
