package migrations

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
)

// firstRelease returns a database with brine's tables as the first release made them.
func firstRelease(t *testing.T) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), testdb.New(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	require.NoError(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		names, err := pendingNames(t.Context(), tx.Conn())
		for i := 0; err == nil && names[i] < "0010"; i++ {
			err = apply(t.Context(), tx, names[i])
		}
		return err
	}))
	return pool
}

func TestStoredStepsLearnWhetherTheyWereKeptOrNeverRan(t *testing.T) {
	const blocked = "One or more requisite failed: site.build"
	steps := []struct {
		id, status, comment, jids string
		// ended is counted from the start of the run.
		ended any
		want  string
	}{
		{"from an earlier run", "succeeded", "", "{1}", "-1 hour", "succeeded, kept: true"},
		{"ended at once", "succeeded", "", "{}", "0 s", "succeeded, kept: false"},
		{"under way", "running", "", "{2}", nil, "running, kept: false"},
		{"after a failure", "failed", blocked, "{}", "1 s", "skipped, kept: false"},
		{"passed on its job's words", "failed", blocked, "{3}", "1 s", "failed, kept: false"},
		{"failed with no job", "failed", "No minions returned", "{}", "1 s", "failed, kept: false"},
	}
	ctx, pool := t.Context(), firstRelease(t)
	_, err := pool.Exec(ctx, `
		INSERT INTO runs (jid, plan, agent, revision, began_seq, seen_seq, lock_name, admitted, created_at)
		VALUES ('retry', '{}', 'server', 1, 0, 0, '', true, now()),
		       ('later', '{}', 'server', 1, 0, 0, '', true, now() + '1 day')`)
	require.NoError(t, err)
	for i, step := range steps {
		_, err := pool.Exec(ctx, `
			INSERT INTO run_steps
			SELECT jid, $1, 1, $2, 'salt.state', $3, false, $4, $5::text::text[], created_at,
			       created_at + $6::text::interval, '{}'
			FROM runs WHERE jid = 'retry'`, i, step.id, step.status, step.comment, step.jids, step.ended)
		require.NoError(t, err)
	}

	require.NoError(t, Apply(ctx, pool))

	for _, step := range steps {
		var status, comment string
		var kept bool
		row := pool.QueryRow(ctx, `SELECT status, kept, comment FROM run_steps WHERE id = $1`, step.id)
		require.NoError(t, row.Scan(&status, &kept, &comment))
		assert.Equal(t, step.want, fmt.Sprintf("%s, kept: %t", status, kept), step.id)
		assert.Equal(t, step.comment, comment)
	}
}
