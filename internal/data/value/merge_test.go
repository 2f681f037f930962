package value_test

import (
	"testing"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

func TestStrategies(t *testing.T) {
	const earlier, later = "{d: {x: 1, l: [1, [2]]}, s: 1}", "{d: {y: 2, l: [[2], 1, 3]}, n: 2}"
	for _, c := range []struct {
		strategy value.MergeStrategy
		lists    bool
		want     string
	}{
		{value.MergeSmart, false, "{d: {x: 1, y: 2, l: [[2], 1, 3]}, s: 1, n: 2}"},
		{value.MergeRecurse, true, "{d: {x: 1, y: 2, l: [1, [2], 3]}, s: 1, n: 2}"},
		{value.MergeNone, true, "{d: {x: 1, y: 2, l: [[2], 1, 3]}, s: 1, n: 2}"},
		{value.MergeOverwrite, true, "{d: {y: 2, l: [[2], 1, 3]}, s: 1, n: 2}"},
		{value.MergeList, false, "{d: [{x: 1, l: [1, [2]]}, {y: 2, l: [[2], 1, 3]}], s: 1}"},
	} {
		a, b := treetest.Load(t, earlier).(*value.Dict), treetest.Load(t, later).(*value.Dict)
		treetest.Equal(t, c.want, value.Merge(a, b, c.strategy, c.lists))
		treetest.Equal(t, earlier, a)
		treetest.Equal(t, later, b)
	}
}
