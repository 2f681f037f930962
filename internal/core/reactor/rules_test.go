package reactor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

func rulesOf(t *testing.T, master string) (Rules, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "master"), []byte("id: server\n"+master), 0o600))
	cfg, err := config.Load(config.Server, dir)
	require.NoError(t, err)
	rules, _, err := ReadRules(cfg)
	return rules, err
}

func filesFor(rules Rules, tag string) (files []string) {
	for _, rule := range rules.ByFile().Match(tag) {
		files = append(files, rule.SLS)
	}
	return files
}

func TestFilesReactInOrderAndOnce(t *testing.T) {
	rules, err := rulesOf(t, "reactor: ['a/*': [two, one], a/b: one, '*': {sls: three, max_age: 5}, c: ]")
	require.NoError(t, err)
	assert.Equal(t, []string{"two", "one", "three"}, filesFor(rules, "a/b"))
	assert.Equal(t, []string{"three"}, filesFor(rules, "c"))
}

func TestRulesMayBeInAFileOfTheirOwn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(file, []byte("- a: [one]\n"), 0o600))
	rules, err := rulesOf(t, "reactor: "+file)
	require.NoError(t, err)
	assert.Equal(t, []string{"one"}, filesFor(rules, "a"))
}

func TestBadRulesAreRefusedByName(t *testing.T) {
	for rule, want := range map[string]string{
		"just a word":                           "must be a list of mappings",
		"a: [1]":                                "1 is not the name of a file",
		"a: {debounce: 1}":                      "no files under 'sls'",
		"{a: f, debounce: 1}":                   "indent it under its tag",
		"a: {sls: f, debounce: soon}":           "'debounce'",
		"a: {sls: f, debounce: -1}":             "must be positive",
		"a: {sls: f, max_depth: 0}":             "at least 1",
		"a: {sls: f, key: id}":                  "no effect",
		"a: {sls: f, rate_limit: {count: 1}}":   "'per' is required",
		"a: {sls: f, rate_limit: {per: 0}}":     "positive",
		"a: {sls: f, ratelimit: {per: 1}}":      "did you mean 'rate_limit'",
		"a: {sls: f, max_wait: 1, max_age: 10}": "without 'debounce'",
	} {
		_, err := rulesOf(t, "reactor:\n- "+rule)
		require.ErrorContains(t, err, want, rule)
		assert.ErrorContains(t, err, "master:2: ")
	}
}

func TestWhatIsSuppressed(t *testing.T) {
	ownRun := store.Event{Origin: store.OriginJob, Tag: "salt/run/1/ret", Data: value.DictOf("user", user)}
	ownJob := store.Event{Origin: store.OriginJob, Tag: "salt/job/1/new", Data: value.DictOf("user", user)}
	usual := Options{MaxDepth: 20}
	for i, each := range []struct {
		reaction store.PendingReaction
		options  Options
		want     string
	}{
		{store.PendingReaction{Event: store.Event{Depth: 19}, Age: time.Hour}, usual, ""},
		{store.PendingReaction{Event: store.Event{Depth: 20}}, usual, store.ByDepth},
		{store.PendingReaction{ChainCount: 100_000}, usual, store.ByChainSize},
		{store.PendingReaction{Event: store.Event{Periodic: true}, Age: 61 * time.Second}, usual, store.ByAge},
		{store.PendingReaction{
			Event: store.Event{Periodic: true}, Age: 61 * time.Second,
		}, Options{MaxDepth: 20, MaxAge: new(time.Hour)}, ""},
		{store.PendingReaction{Event: ownRun}, usual, store.ByOwnRun},
		{store.PendingReaction{Event: ownRun}, Options{MaxDepth: 20, OwnRuns: true}, ""},
		{store.PendingReaction{Event: ownJob}, usual, ""},
	} {
		by, _ := whySuppressed(each.reaction, each.options)
		assert.Equal(t, each.want, by, "case %d", i)
	}
}

func TestWhenAGateOpens(t *testing.T) {
	now := time.Now()
	ago := func(seconds time.Duration) time.Time { return now.Add(-seconds * time.Second) }
	debounce, limit := Options{Debounce: 10 * time.Second}, Options{RateLimit: &RateLimit{Count: 1, Per: time.Minute}}
	both := Options{Debounce: debounce.Debounce, RateLimit: limit.RateLimit}
	for i, each := range []struct {
		options Options
		since   time.Time
		passed  *time.Time
		seconds float64
	}{
		{debounce, now, nil, 10},
		{debounce, ago(97), nil, 3},
		{debounce, ago(200), nil, 0},
		{limit, now, nil, 0},
		{limit, now, new(ago(20)), 40},
		{limit, now, new(ago(70)), 0},
		{both, now, new(ago(55)), 10},
		{both, ago(200), new(ago(20)), 40},
	} {
		at, _ := each.options.opensAt(store.Gate{Now: now, NthPassed: each.passed}, each.since)
		assert.InDelta(t, each.seconds, max(at.Sub(now), 0).Seconds(), 0.001, "case %d", i)
	}
}
