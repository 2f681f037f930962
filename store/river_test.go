package store_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/store"
)

// If this fails after an upgrade of River, read its migration, check each statement in river.go, and update the list.
// The package jobs tests what the statements do to a client that is at work.
func TestRiversTablesAreAsRiverGoExpects(t *testing.T) {
	rows, _ := open(t, testdb.New(t)).Pool().Query(t.Context(), `
		SELECT table_name || '.' || column_name || ' ' || udt_name FROM information_schema.columns
		WHERE table_name IN ('river_job', 'river_leader')`)
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"river_job.id int8", "river_job.kind text", "river_job.queue text", "river_job.args jsonb",
		"river_job.metadata jsonb",
		"river_job.state river_job_state", "river_job.priority int2", "river_job.attempt int2",
		"river_job.max_attempts int2", "river_job.attempted_by _text", "river_job.errors _jsonb", "river_job.tags _varchar",
		"river_job.created_at timestamptz", "river_job.scheduled_at timestamptz", "river_job.attempted_at timestamptz",
		"river_job.finalized_at timestamptz", "river_job.unique_key bytea", "river_job.unique_states bit",
		"river_leader.name text", "river_leader.leader_id text", "river_leader.elected_at timestamptz",
		"river_leader.expires_at timestamptz",
	}, columns)
}

func TestAHooksRiverJobIsWhatRiverWouldInsert(t *testing.T) {
	db := open(t, testdb.New(t))
	db.UseRules(store.Rules{{Pattern: "*", SLS: "a.sls", Options: "{}"}, {Pattern: "*", SLS: "b.sls", Options: "{}"}})
	delivery := hook(`a "tag"`)
	delivery.Event.Sender = "user ana"
	_, err := db.Deliver(t.Context(), delivery)
	require.NoError(t, err)
	client, err := river.NewClient(riverpgxv5.New(db.Pool()), &river.Config{})
	require.NoError(t, err)
	_, err = client.Insert(t.Context(), store.ReactArgs(<-db.NewlyPending()), nil)
	require.NoError(t, err)

	listed, err := client.JobList(t.Context(), river.NewJobListParams())
	require.NoError(t, err)
	require.Len(t, listed.Jobs, 2)
	ours, rivers := *listed.Jobs[0], *listed.Jobs[1]
	assert.Equal(t, rivertype.JobStateAvailable, ours.State)
	ours.ID, ours.CreatedAt, ours.ScheduledAt = rivers.ID, rivers.CreatedAt, rivers.ScheduledAt
	assert.Equal(t, rivers, ours)
}
