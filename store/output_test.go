package store_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

func TestOutputIsStoredOnceWithinItsLimitsAndGoesWithItsJob(t *testing.T) {
	db, ctx, jid := open(t, testdb.New(t)), t.Context(), wire.NewJID()
	var tasks []int64
	require.NoError(t, db.Write(ctx, func(tx *store.Tx) (err error) {
		job := store.Job{
			JID: jid, Kind: wire.KindModule, Args: value.NewList(), Kwargs: value.NewDict(), Chain: store.NewID(),
		}
		if err = tx.InsertJobs([]store.NewJob{{Job: job, Agents: []string{"web"}}}); err == nil {
			tasks, err = tx.ClaimAll(ctx, jid)
		}
		return err
	}))
	add := func(agent string, from int, texts ...string) (taken bool) {
		sent := store.TaskOutput{Agent: agent, Output: wire.Output{Task: tasks[0], From: from}}
		for _, text := range texts {
			sent.Pieces = append(sent.Pieces, wire.Piece{Source: wire.SourceStdout, Text: text})
		}
		require.NoError(t, db.Write(ctx, func(tx *store.Tx) error {
			terms, err := tx.AddOutput(ctx, []store.TaskOutput{sent})
			taken = err == nil && terms[0] != nil
			return err
		}))
		return taken
	}
	stored := func() (all string) {
		end, err := db.OutputEnd(ctx)
		require.NoError(t, err)
		pieces, _, err := db.OutputBetween(ctx, []string{jid}, "", 0, end)
		require.NoError(t, err)
		for _, piece := range pieces {
			all += piece.Text
		}
		return all
	}
	run := func(sql string) {
		_, err := db.Pool().Exec(ctx, sql)
		require.NoError(t, err)
	}

	assert.True(t, add("web", 0, "a"))
	assert.True(t, add("web", 0, "a", "b"))
	assert.False(t, add("db", 2, "forged"))
	add("web", 2, strings.Repeat("x", 2*wire.OutputLimit))
	assert.Equal(t, "ab", stored())

	run(`UPDATE output_end SET place = place + (1 << 30)`)
	add("web", 3, "c")
	assert.Equal(t, "c", stored())

	run(`UPDATE jobs SET ended_at = now(), status = 'succeeded'`)
	_, err := db.PruneJobs(ctx, store.Horizon{Before: time.Now().Add(time.Hour)}, 10)
	require.NoError(t, err)
	var left int
	require.NoError(t, db.Pool().QueryRow(ctx,
		`SELECT (SELECT count(*) FROM output) + (SELECT count(*) FROM progress)`).Scan(&left))
	assert.Zero(t, left)
}

func TestProgressCountsATaskThatNeverBeganAsNotRun(t *testing.T) {
	db, ctx, jid := open(t, testdb.New(t)), t.Context(), wire.NewJID()
	require.NoError(t, db.Write(ctx, func(tx *store.Tx) (err error) {
		job := store.Job{
			JID: jid, Kind: wire.KindModule, Args: value.NewList(), Kwargs: value.NewDict(), Chain: store.NewID(),
		}
		if err = tx.InsertJobs([]store.NewJob{{Job: job, Agents: []string{"web"}}}); err == nil {
			_, err = tx.CancelTasks(ctx, jid, "root")
		}
		return err
	}))
	progress, _, err := db.Progress(ctx, []string{jid}, "")
	require.NoError(t, err)
	assert.Equal(t, stream.Counts{NotRun: 1}, progress.Counts)
}
