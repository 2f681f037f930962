package auth

import (
	"context"
	"slices"
	"time"

	"github.com/brine-sh/brine/store"
)

// FailedReactions is store.FailedReactions for the events that the user may read. It also tells whether the limit left
// any unread. Times counts everyone's events, so it is 0 unless the user may read all.
func (r *Reader) FailedReactions(
	ctx context.Context, since time.Time, limit int,
) (visible []store.FailedReaction, cut bool, err error) {
	failed, err := r.service.store.FailedReactions(ctx, since, !r.seesAll, limit)
	if err != nil {
		return nil, false, err
	}
	for _, reaction := range failed {
		if !r.seesAll {
			reaction.Times = 0
		}
		if sees, err := r.SeesEvent(ctx, reaction.Event); err != nil {
			return nil, false, err
		} else if sees && !slices.ContainsFunc(visible, func(other store.FailedReaction) bool {
			return other.SLS == reaction.SLS && other.Error == reaction.Error &&
				(other.SLS != "" || other.Event.Tag == reaction.Event.Tag)
		}) {
			visible = append(visible, reaction)
		}
	}
	visible, err = masked(ctx, r, visible, nil, maskFailedReaction)
	return visible, len(failed) == limit, err
}

// FailedJob is the latest of the jobs that failed in one way.
type FailedJob struct {
	store.Job
	Times int
}

// FailedJobs is store.FailedJobs for the jobs that the user may read. It also tells whether the limit left any unread.
func (r *Reader) FailedJobs(
	ctx context.Context, since time.Time, limit int,
) (visible []FailedJob, cut bool, err error) {
	failed, err := r.service.store.FailedJobs(ctx, since, limit)
	if err != nil {
		return nil, false, err
	}
	jids := make([]string, len(failed))
	for i, each := range failed {
		jids[i] = each.JID
	}
	jobs, err := r.service.store.JobsByJID(ctx, jids)
	if err != nil {
		return nil, false, err
	}
	jobs, err = r.Jobs(ctx, jobs)
	for _, each := range failed {
		if at := slices.IndexFunc(jobs, func(job store.Job) bool { return job.JID == each.JID }); at >= 0 {
			visible = append(visible, FailedJob{jobs[at], each.Times})
		}
	}
	return visible, len(failed) == limit, err
}
