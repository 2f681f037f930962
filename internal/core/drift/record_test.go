package drift

import (
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

func TestNeitherAnOlderAgentNorAnEarlierRunMakesAHostRight(t *testing.T) {
	url := testdb.New(t)
	db, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer db.Close()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(),
		`INSERT INTO agents (id, key_state, public_key, version) VALUES ('web1', 'accepted', 'k', 1)`)
	require.NoError(t, err)
	service := Service{Functions: module.NewRegistry()}
	statusAfter := func(age time.Duration, surveys ...wire.Survey) string {
		own := wire.OwnJob{JID: "1", Age: age, Result: wire.Result{Outputter: "highstate", Surveys: surveys}}
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			return service.OnUnlisted(t.Context(), tx, "web1", own)
		}))
		standings, err := db.Standings(t.Context(), []string{"web1"})
		require.NoError(t, err)
		return standings[0].Status
	}
	now, wish := time.Now(), wire.Wish{Key: 1, Arguments: 1}
	right := func(at time.Duration) wire.Survey {
		return wire.Survey{At: now.Add(at), Whole: true, Right: wish.Append(nil)}
	}
	drifted := wire.Survey{At: now, Whole: true, States: []wire.SurveyedState{{Wish: wish, Outcome: wire.StateDiffers}}}
	assert.Equal(t, "unseen", statusAfter(49*time.Hour, right(-49*time.Hour)), "it waited too long to be heard of")
	assert.Equal(t, "right", statusAfter(0, right(-time.Second)))
	assert.Equal(t, "unseen", statusAfter(0), "a state run with no survey")
	assert.Equal(t, "drifted", statusAfter(0, drifted))
	assert.Equal(t, "drifted", statusAfter(time.Hour, right(-time.Hour)), "it ran before the one that found the drift")
	assert.Equal(t, "right", statusAfter(0, right(-time.Hour)), "the agent's clock was put back")
	assert.Equal(t, "right", statusAfter(0, right(time.Hour)))
	assert.Equal(t, "unseen", statusAfter(time.Hour, drifted), "what an earlier run found may be so still")
}
