package orchestration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestEveryStepRunsOnceThroughCrashesOfTheServer(t *testing.T) {
	t.Parallel()
	b := bench{harness.Start(t, harness.Spec{Agents: map[string]Map{"web0": nil, "web1": nil}}), t}
	const steps = 50
	jid := b.start(`
{% for n in range(`+fmt.Sprint(steps)+`) %}
step{{ n }}: {salt.function: [name: cmd.run, tgt: web{{ n % 2 }}, arg: ['echo {{ n }} >> $LOG'], ttl: 300, failhard: True]}
{% endfor %}`, nil)
	crashes := 0
	for next := 1; next < steps; next = len(b.logged()) + 1 + rand.IntN(10) {
		harness.Until(t, fmt.Sprint("step ", next), func() bool { return len(b.logged()) >= next })
		b.CrashServer()
		crashes++
	}
	t.Log("crashes:", crashes)
	assert.Len(t, b.await(jid, "succeeded"), steps)
	want := make([]string, steps)
	for n := range want {
		want[n] = fmt.Sprint(n)
	}
	assert.Equal(t, want, b.logged())
}

func TestTimersAndWorkOnTheServerThroughACrash(t *testing.T) {
	t.Parallel()
	b := bench{harness.Start(t, harness.Spec{Agents: map[string]Map{"web1": nil}}), t}
	jid := b.start(`
wait: {salt.wait_for_event: [name: app/back, id_list: [web1], parallel: True]}
cut: {cmd.run: [name: 'echo cut >> $LOG; exec sleep 600']}`, nil)
	b.AwaitFile(b.logName(), "cut")
	b.CrashServer()
	b.Local("web1", "event.send", "app/back")
	steps := b.await(jid, "failed")
	assert.Equal(t, true, steps["wait"]["result"])
	assert.Contains(t, steps["cut"]["comment"], "interrupted")
	assert.Equal(t, "cut", strings.TrimSpace(b.Read(b.logName())))
}
