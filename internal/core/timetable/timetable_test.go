package timetable_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/timetable"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestWhatOnlyAgentsHonourIsRefused(t *testing.T) {
	read := func(key string, setting any) error {
		entry := value.DictOf("function", "manage.up", "hours", 1, key, setting)
		cfg, err := config.FromDict(config.Server, t.TempDir(), value.DictOf("schedule", value.DictOf("sweep", entry)))
		require.NoError(t, err)
		_, err = timetable.Read(cfg)
		return err
	}
	times := []any{value.DictOf("time", "2030-01-02T03:04:05", "time_fmt", "%Y-%m-%dT%H:%M:%S")}
	for key, setting := range map[string]any{"dry_run": true, "skip_explicit": times, "run_explicit": times} {
		assert.ErrorContains(t, read(key, setting), "the scheduled job sweep: "+key+" is not supported")
	}
	assert.NoError(t, read("dry_run", false))
}
