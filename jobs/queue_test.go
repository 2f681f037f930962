package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/testkit/testdb"
	"github.com/brine-sh/brine/jobs"
	"github.com/brine-sh/brine/store"
)

type probeArgs struct{ Name string }

func (probeArgs) Kind() string { return "probe" }

func startQueue(t *testing.T, url string, work func(context.Context, *river.Job[probeArgs]) error) *store.Store {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), url, store.Options{}, log)
	require.NoError(t, err)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(work))
	queue, err := jobs.NewQueue(db, workers, log)
	require.NoError(t, err)
	require.NoError(t, queue.Start(t.Context()))
	t.Cleanup(func() {
		require.NoError(t, queue.StopAndCancel(context.Background()))
		db.Close()
	})
	return db
}

func enqueue(t *testing.T, db *store.Store, names ...string) {
	t.Helper()
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		for _, name := range names {
			tx.Enqueue(probeArgs{name}, nil)
		}
		return nil
	}))
}

func TestANULInAFailureJamsNothing(t *testing.T) {
	db := startQueue(t, testdb.New(t), func(_ context.Context, job *river.Job[probeArgs]) error {
		switch {
		case job.Attempt == 1 && job.Args.Name == "error":
			return errors.New("a\x00b")
		case job.Attempt == 1 && job.Args.Name == "panic":
			panic("a\x00b")
		}
		return nil
	})
	enqueue(t, db, "error", "panic", "healthy")
	require.Eventually(t, func() bool {
		var completed int
		err := db.Pool().QueryRow(t.Context(),
			`SELECT count(*) FROM river_job WHERE kind = 'probe' AND state = 'completed'`).Scan(&completed)
		return err == nil && completed == 3
	}, time.Minute, 20*time.Millisecond)
}

// TakeOver writes to River's own tables, so this pins their shape.
func TestADeadServersJobRunsAgainAtOnce(t *testing.T) {
	url := testdb.New(t)
	dying, err := store.Open(t.Context(), url, store.Options{}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	_, err = dying.Heartbeat(t.Context(), "old/1")
	require.NoError(t, err)

	began, release := make(chan int, 1), make(chan struct{})
	defer close(release)
	heir := startQueue(t, url, func(_ context.Context, job *river.Job[probeArgs]) error {
		began <- job.Attempt
		<-release
		return nil
	})
	enqueue(t, heir, "stranded")
	<-began
	_, err = heir.Pool().Exec(t.Context(),
		`UPDATE river_job SET attempted_by = ARRAY[$1] WHERE kind = 'probe'`, dying.ServerID)
	require.NoError(t, err)
	dead, err := heir.DeadServers(t.Context())
	require.NoError(t, err)
	require.Empty(t, dead)

	dying.Close()
	require.Eventually(t, func() bool {
		dead, _ = heir.DeadServers(t.Context())
		return len(dead) == 1
	}, time.Minute, 5*time.Millisecond)
	require.NoError(t, heir.TakeOver(t.Context(), dead[0], "new/2"))
	select {
	case attempt := <-began:
		require.Equal(t, 1, attempt)
	case <-time.After(time.Minute):
		t.Fatal("the job did not run again")
	}
}

func TestAJobThatRiverLostTrackOfRunsAgain(t *testing.T) {
	began, release := make(chan string, 10), make(chan struct{})
	defer close(release)
	db := startQueue(t, testdb.New(t), func(_ context.Context, job *river.Job[probeArgs]) error {
		began <- job.Args.Name
		<-release
		return nil
	})
	_, err := db.Heartbeat(t.Context(), "server/1")
	require.NoError(t, err)
	enqueue(t, db, "in hand")
	require.Equal(t, "in hand", <-began)
	_, err = db.Pool().Exec(t.Context(), `
		WITH aged AS (UPDATE river_job SET attempted_at = now() - interval '1 minute')
		INSERT INTO river_job (kind, args, max_attempts, state, attempt, attempted_at, attempted_by)
		VALUES ('probe', '{"Name": "answer lost"}', 25, 'running', 1, now() - interval '1 minute', ARRAY[$1])`, db.ServerID)
	require.NoError(t, err)

	require.NoError(t, db.Reclaim(t.Context(), "server/1"))
	select {
	case name := <-began:
		require.Equal(t, "answer lost", name)
	case <-time.After(time.Minute):
		t.Fatal("the job did not run again")
	}
	var disturbed bool
	require.NoError(t, db.Pool().QueryRow(t.Context(), `
		SELECT state <> 'running' OR cardinality(attempted_by) > 1 FROM river_job WHERE args->>'Name' = 'in hand'`).Scan(&disturbed))
	require.False(t, disturbed)
}
