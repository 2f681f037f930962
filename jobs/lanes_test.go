package jobs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/store"
)

func TestSendersTakeTurnsAndNothingThatComesDuringATurnIsLost(t *testing.T) {
	var ls lanes
	for _, tag := range []string{"a1", "a2", "a3", "a1", "b1"} {
		ls.add("rule", store.PendingTag{Tag: tag, Sender: tag[:1]})
	}
	require.True(t, ls.enter("rule", true))
	var order []string
	for {
		tag, found, _ := ls.next("rule", true)
		if !found {
			break
		}
		order = append(order, tag.Tag)
		if len(order) == 1 {
			ls.add("rule", tag)
		}
		ls.finish("rule", tag, len(order) == 3, false)
	}
	assert.Equal(t, []string{"a1", "b1", "a2", "a3", "a1", "a2"}, order)
	assert.Empty(t, ls.byName)
	assert.Empty(t, ls.again)
}

func TestALaneHasItsOwnPlacesAndSlowWorkIsRivers(t *testing.T) {
	var ls lanes
	for _, tag := range []string{"1", "2", "3", "4", "5", "6"} {
		ls.add("slow", store.PendingTag{Tag: tag})
	}
	assert.Len(t, ls.vacancies(), placesInLane)
	for range placesInLane {
		require.True(t, ls.enter("slow", true))
	}
	assert.False(t, ls.enter("slow", false))
	assert.Empty(t, ls.vacancies())
	ls.add("other", store.PendingTag{Tag: "deploy"})
	assert.True(t, ls.enter("other", true))
	ls.next("other", true)

	tag, _, _ := ls.next("slow", true)
	ls.finish("slow", tag, false, true)
	_, _, left := ls.next("slow", false)
	assert.Equal(t, 5, left)
	assert.Equal(t, []store.PendingTag{{Tag: "2"}}, ls.vacancies())
	assert.False(t, ls.enter("slow", true))
	assert.True(t, ls.enter("slow", false))
}
