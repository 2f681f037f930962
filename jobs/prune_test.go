package jobs_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
)

func TestChangesOutliveJobsFor400Days(t *testing.T) {
	const day = 24 * time.Hour
	url := testdb.New(t)
	db, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer db.Close()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `
		INSERT INTO state_changes (agent, changed_at, kind, failed, state_id, name, function, sls, source, jid,
		                           job_function, username, event, commit, changes)
		SELECT 'web1', now() - days * interval '1 day', 'intended', false, days::text,
		       '', '', '', '', '', '', '', '', '', '{}'
		FROM unnest('{600, 401, 399}'::int[]) days`)
	require.NoError(t, err)
	keptWith := func(keep time.Duration) (ages []string) {
		require.NoError(t, (&jobs.PruneWorker{Store: db, Keep: keep}).Work(t.Context(), nil))
		changes, err := db.StateChanges(t.Context(), "web1", "", 10)
		require.NoError(t, err)
		for _, change := range changes {
			ages = append(ages, change.ID)
		}
		return ages
	}
	assert.Equal(t, []string{"399", "401", "600"}, keptWith(0))
	assert.Equal(t, []string{"399", "401"}, keptWith(500*day))
	assert.Equal(t, []string{"399"}, keptWith(day))
}
