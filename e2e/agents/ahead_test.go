package agents_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestWhatARunReadsAheadIsUsedOnceAndNeverStale(t *testing.T) {
	t.Parallel()
	f := harness.Start(t, harness.Spec{Agents: map[string]object{"web1": nil}, Files: map[string]string{
		"pillar/top.sls":  "base: {'*': [word]}\n",
		"pillar/word.sls": "{% do salt['cmd.run']('echo ' ~ pillar.get('run', '-') ~ ' >> $ROOT/compiled', python_shell=True) %}word: old\n",
		"salt/say.sls":    "echo old {{ pillar.word }} {{ pillar.run }} >> $ROOT/said: cmd.run\n",
		"salt/slow.sls":   "until [ -e $ROOT/go ]; do sleep 0.02; done: cmd.run\n",
	}})
	apply := func(mods, run string) string {
		started := f.Low(object{"client": "local_async", "tgt": "web1", "fun": "state.apply", "kwarg": object{"mods": mods, "pillar": object{"run": run}}})
		return harness.Dig(started, "jid").(string)
	}
	f.AwaitJob(apply("say", "alone"))
	assert.Equal(t, 1, strings.Count(f.Read("compiled"), "alone"))

	// A salt-call holds the turn, and the agent itself runs nothing.
	call := harness.Spawn(t, harness.Command(t, "salt-call", "-c", f.Path("agents/web1"), "state.apply", "slow"))
	harness.Until(t, "the slow run begins", func() bool { return len(f.Local("web1", "state.running")["web1"].([]any)) > 0 })
	queued := apply("say", "behind")
	harness.Until(t, "the run is claimed", func() bool { return harness.Dig(f.Job(queued), "Statuses", "web1") == "running" })
	f.Write("pillar/word.sls", "word: new\n")
	f.Write("salt/say.sls", "echo new {{ pillar.word }} {{ pillar.run }} >> $ROOT/said: cmd.run\n")
	f.Write("go", "")
	call.Wait()
	f.AwaitJob(queued)
	assert.Equal(t, "old old alone\nnew new behind\n", f.Read("said"))
}
