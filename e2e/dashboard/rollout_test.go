package dashboard

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestARolloutIsPausedResumedAndRolledBack(t *testing.T) {
	t.Parallel()
	fleet := harness.Start(t, harness.Spec{
		Agents: map[string]Map{"web1": nil, "web2": nil, "web3": nil, "web4": nil},
		Files: map[string]string{
			"salt/release.sls": "{{ grains.scratch }}/version: {file.managed: [contents: '{{ pillar.version }}']}",
			// A wave lasts until the test lets its check end.
			"salt/health.sls": "'until test -e $ROOT/healthy; do sleep 0.05; done': cmd.run",
			"salt/deploy.sls": `
shop:
  salt.rollout: [tgt: 'web*', sls: release, pillar: {version: new}, waves: [1, 2], check: health, approval: [2],
                 rollback: {pillar: {version: old}}]`,
		},
	})
	b := asAdmin(t, fleet)
	look := func(name string) {
		for _, width := range []int64{360, 1280} {
			b.do(chromedp.EmulateViewport(width, 800))
			assert.True(t, evaluate[bool](b, `document.documentElement.scrollWidth <= innerWidth`), "%s at %d", name, width)
		}
		if *screenshots != "" {
			b.photograph(filepath.Join(*screenshots, name))
		}
	}
	jid := harness.Dig(fleet.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "mods": "deploy"}), "jid")
	b.visit("/runs/" + jid.(string))
	b.await(".rollout", "wave 1 of 3: checking")
	assert.Equal(t, 3, b.count(".waves li"))
	assert.Contains(t, b.text(".waves [aria-current]"), "web1")

	b.follow("Pause")
	b.await(".rollout", "It pauses after this wave.")
	fleet.Write("healthy", "")
	b.await(".rollout", "wave 2 of 3 is paused")
	look("rollout-paused")
	assert.Empty(t, fleet.Read("scratch/web2/version"))

	b.follow("Go on")
	b.await("main", "shop waits for an approval")
	assert.Contains(t, b.text(".rollout h2"), "3 succeeded")

	b.follow("Roll back")
	b.await("#status", "failed")
	look("rollout-rolled-back")
	assert.Contains(t, b.text(".rollout h2"), "3 rolled back")
	assert.Contains(t, b.text(".waves li:last-child"), "1 not run")
	assert.Zero(t, b.count(".rollout button"))
	assert.Equal(t, "old\n", fleet.Read("scratch/web3/version"))
	assert.Empty(t, fleet.Read("scratch/web4/version"))
}
