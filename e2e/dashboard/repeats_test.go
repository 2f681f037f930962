package dashboard

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

func aJobIsRetriedWhole(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("scratch/web2/broken", "")
	fleet.Write("scratch/web2/runs", "")
	first := startOn(fleet, "web*", "state.apply", "app")
	b.open(first, "failed")
	const repeats = "A retry runs all of state.apply again, on each agent where it did not succeed. " +
		"That includes the states that succeeded there."
	assert.Equal(t, repeats, b.text("#repeats"))
	b.fits("job-failed")

	require.NoError(t, os.Remove(fleet.Path("scratch/web2/broken")))
	b.follow("Retry where it failed")
	b.await("#status", "succeeded")
	assert.Equal(t, repeats, b.text("#repeats"))
	assert.Equal(t, "web2", b.text(".outcome .chip"))
	assert.Equal(t, "ran\nran\n", fleet.Read("scratch/web2/runs"))
	retry := b.shownID()
	b.press("#retry-of")
	assert.Equal(t, first, b.shownID())
	assert.Equal(t, retry, b.text("#retried-as"))
	assert.Equal(t, retry, fleet.Job(first)["RetriedAs"])
	assert.Contains(t, fleet.CLI("brine", "trace", first).Stdout, "retried as "+retry)
}

func aRetryOfARunKeepsWhatSucceeded(t *testing.T, fleet *harness.Fleet, b *browser) {
	fleet.Write("salt/outer.sls", `
migrate: {salt.function: [name: test.sleep, tgt: web1, arg: [0.1]]}
deploy: {salt.state: [tgt: 'web*', sls: app]}
probe: {salt.function: [name: cmd.run, tgt: 'web*', arg: ['test ! -e $ROOT/scratch/{{ "{{ grains.id }}" }}/broken'],
                        kwarg: {template: jinja}]}
inner: {salt.runner: [name: state.orchestrate, mods: inner]}
announce: {salt.function: [name: test.ping, tgt: web1, require: [deploy]]}`)
	fleet.Write("salt/inner.sls", "again: {salt.state: [tgt: 'web*', sls: app]}")
	fleet.Write("scratch/web2/broken", "")
	first := startRun(fleet, "outer", Map{})
	b.open(first, "failed")
	b.fits("run-to-retry")
	require.NoError(t, os.Remove(fleet.Path("scratch/web2/broken")))
	b.follow("Retry what failed")
	b.await("#status", "succeeded")
	retry := b.shownID()
	assert.Regexp(t, `1 kept\s+4 succeeded`, b.text("#timeline h2"))
	assert.Contains(t, b.text("#step-0"), "kept from an earlier run")
	assert.Contains(t, b.text("#step-1"), "Updating web2.\nKept from the earlier run: web1")
	assert.Contains(t, b.text("#step-2"), "ran on web2.\nKept from the earlier run: web1")
	assert.Regexp(t, `kept +migrate`, fleet.CLI("brine", "follow", retry).Stderr)
	b.fits("run-retry")

	t.Log("the nested run is linked to its own earlier try")
	b.press("#step-3 a")
	inner := b.shownID()
	b.press("#retry-of")
	assert.Equal(t, inner, b.text("#retried-as"))
	b.follow("inner")
	assert.Equal(t, first, b.shownID())
	assert.Equal(t, retry, b.text("#retried-as"))
}

func aReplayIsLinkedBothWays(t *testing.T, fleet *harness.Fleet, b *browser) {
	first := fleet.Hook("push", Map{"message": "Ship it 🚀\n\nAnd tell Zoë"})
	b.visit("/events/" + first)
	b.follow("Replay")
	b.await("#status", "succeeded")
	replay := b.shownID()
	b.fits("event-replay")
	b.press("#replay-of")
	assert.Equal(t, first, b.shownID())
	b.fits("event-replayed")
	b.press("#replays a")
	assert.Equal(t, replay, b.shownID())
	assert.Contains(t, fleet.CLI("brine", "trace", first).Stdout, "replayed as "+replay)
	assert.Contains(t, fleet.CLI("brine", "trace", replay).Stdout, "a replay of "+first)
}
