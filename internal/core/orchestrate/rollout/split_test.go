package rollout_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
)

func TestSplit(t *testing.T) {
	ids := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for want, given := range map[string]struct {
		sizes  []string
		groups map[string]string
	}{
		"[[a] [b c] [d e] [f g h]]": {sizes: []string{"1", "2", "25%", "100%"}},
		"[[a] [b c d] [e f g] [h]]": {sizes: []string{"1%", "3"}},
		"[[a] [c] [b d e f g] [h]]": {[]string{"1", "5"}, map[string]string{"a": "z", "c": "z", "h": "y"}},
	} {
		waves, err := rollout.Split(ids, given.sizes, given.groups)
		require.NoError(t, err)
		var got [][]string
		for _, wave := range waves {
			got = append(got, rollout.IDs(wave.All(), rollout.Any))
		}
		assert.Equal(t, want, fmt.Sprint(got))
	}
	_, err := rollout.Split(make([]string, rollout.MostWaves+1), []string{"1"}, nil)
	assert.ErrorContains(t, err, "more than 1000 waves")
}

func TestBudget(t *testing.T) {
	for text, want := range map[string]int{"0": 0, "3": 3, "10%": 1, "5%": 0, "100%": 19} {
		got, err := rollout.Budget(text, 19)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"-1", "1.5", "101%", "NaN%", "some"} {
		_, err := rollout.Budget(text, 19)
		assert.Error(t, err, text)
	}
}
