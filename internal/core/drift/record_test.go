package drift

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestNeitherAnOlderAgentNorAnEarlierRunMakesAHostRight(t *testing.T) {
	db, err := store.Open(t.Context(), testdb.New(t), store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer db.Close()
	var record store.DriftRecord
	now, wish := time.Now(), wire.Wish{Key: 1, Arguments: 1}
	statusAfter := func(surveys ...wire.Survey) string {
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) (err error) {
			record, err = new(Service).record(tx, record, store.StateRun{Agent: "web1", Now: now}, surveys)
			return err
		}))
		standings, err := db.Standings(t.Context(), []string{"web1"})
		require.NoError(t, err)
		return standings[0].Status
	}
	right := wire.Survey{At: now, Whole: true, Right: wish.Append(nil)}
	assert.Equal(t, "right", statusAfter(right))
	assert.Equal(t, "unseen", statusAfter(), "a state run with no survey")
	assert.Equal(t, "drifted", statusAfter(wire.Survey{
		At: now.Add(time.Second), Whole: true, States: []wire.SurveyedState{{Wish: wish, Outcome: wire.StateDiffers}},
	}))
	assert.Equal(t, "drifted", statusAfter(right), "it ran before the one that found the drift")

	now, record = now.Add(-49*time.Hour), store.DriftRecord{}
	assert.Equal(t, "unseen", statusAfter(right), "it was right too long ago")
}
