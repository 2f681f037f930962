package cli

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/wire/stream"
)

func TestNoFailingCodeBecomesZero(t *testing.T) {
	require.NoError(t, exit(0, ""))
	for code, want := range map[int]int{2: 2, 256: 1, 512: 1, -9: 247} {
		ending, ok := errors.AsType[*exitError](exit(code, ""))
		require.True(t, ok)
		assert.Equal(t, want, ending.code)
	}
}

func TestProgressLineNamesAFewOfThoseStillAwaited(t *testing.T) {
	var line progress
	line.note(stream.Update{Job: &stream.Job{Agents: []string{"a", "b", "c", "d", "e", "f", "g"}}})
	assert.Empty(t, line.line())
	line.note(stream.Update{
		Waiting: &stream.Waiting{Busy: []string{"a", "b", "c", "d", "e", "f"}, Offline: []string{"g"}},
	})
	line.note(stream.Update{Result: &stream.Result{Agent: "a"}})
	assert.Equal(t, "1 of 7 done; busy: b, c, d and 2 more; offline: g", line.line())
}
