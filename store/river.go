package store

import (
	"context"

	"github.com/riverqueue/river"
)

// This file holds every statement on River's own tables. Each does what River's API cannot, and the compiler will not
// notice if River changes them: river_test.go does.

// ReactQueue is River's queue for ReactArgs. It is apart, so that slow templates keep no other kind of job waiting.
const ReactQueue = "react"

// ReactArgs is the River job that drains a tag's pending reactions.
type ReactArgs PendingTag

// Kind implements river.JobArgs.
func (ReactArgs) Kind() string { return "react" }

// InsertOpts implements river.JobArgsWithInsertOpts. The jobs are not unique: River would drop one whose twin is
// running, and perhaps past its last read.
func (ReactArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: ReactQueue} }

// insertReactJobs is Enqueue for the commit of a hook, to which River's own insert would add three round trips.
// It sends no notification, so River finds the jobs at its next poll.
func (t *Tx) insertReactJobs(tags []PendingTag) {
	t.queue(`
		INSERT INTO river_job (kind, queue, max_attempts, args)
		SELECT $1, $2, $3, jsonb_build_object('tag', tag, 'sender', sender)
		FROM unnest($4::text[], $5::text[]) t (tag, sender)`,
		ReactArgs{}.Kind(), ReactQueue, river.MaxAttemptsDefault,
		column(tags, func(t PendingTag) string { return t.Tag }),
		column(tags, func(t PendingTag) string { return t.Sender }))
}

// River's JobRetry passes over a job that is running, and its own rescue comes only after minutes.
const (
	requeueRunningJobs = `
		UPDATE river_job SET state = 'available', scheduled_at = now(), attempt = greatest(attempt - 1, 0)
		WHERE state = 'running'`
	jobsServer = `attempted_by[cardinality(attempted_by)]`
)

// requeueOrphanedJobs frees the jobs that a server took which is no longer registered.
func (t *Tx) requeueOrphanedJobs() {
	t.queue(requeueRunningJobs + ` AND ` + jobsServer + ` NOT IN (SELECT id FROM servers)`)
}

// deposeLeader ends a dead server's lease as River's leader, which would otherwise have to run out.
func (t *Tx) deposeLeader(serverID string) {
	t.queue(`DELETE FROM river_leader WHERE leader_id = $1`, serverID)
}

// HoldJob notes that this process is working on a River job, until release.
func (s *Store) HoldJob(id int64) (release func()) {
	holder := &id
	s.jobsInHand.Store(holder, nil)
	return func() { s.jobsInHand.Delete(holder) }
}

// Reclaim frees work that nobody is doing. River can mark a job as running and lose the answer, or fail to record its
// end; and a server that was given up can take more work before it dies for good.
func (s *Store) Reclaim(ctx context.Context, agent string) error {
	return s.Write(ctx, func(tx *Tx) error {
		inHand := []int64{}
		for holder := range s.jobsInHand.Range {
			inHand = append(inHand, *holder.(*int64))
		}
		tx.queue(
			requeueRunningJobs+` AND `+jobsServer+
				` = $1 AND id <> ALL ($2) AND attempted_at < now() - interval '2 seconds'`,
			s.ServerID, inHand)
		tx.adoptOrphans(agent)
		return nil
	})
}
