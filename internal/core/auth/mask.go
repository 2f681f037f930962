package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// A Reader masks the secrets in all that it gives. It asks the store for them after it has read the data, since a
// secret's fingerprint commits with the data that holds it.

// masked returns copies of items with their secrets masked, unless reading them failed.
func masked[T any](ctx context.Context, r *Reader, items []T, err error, mask func(*secret.Set, *T)) ([]T, error) {
	if err != nil || len(items) == 0 {
		return nil, err
	}
	secrets, err := r.service.store.Secrets(ctx)
	if err != nil {
		return nil, err
	}
	items = slices.Clone(items)
	for i := range items {
		mask(secrets, &items[i])
	}
	return items, nil
}

func maskedOne[T any](
	ctx context.Context, r *Reader, item T, err error, mask func(*secret.Set, *T),
) (shown T, _ error) {
	items, err := masked(ctx, r, []T{item}, err, mask)
	if err != nil {
		return shown, err
	}
	return items[0], nil
}

func maskValue(secrets *secret.Set, v *any) { *v = secrets.Value(*v) }

func maskJob(secrets *secret.Set, job *store.Job) {
	job.Args, _ = secrets.Value(job.Args).(*value.List)
	job.Kwargs, job.Step = secrets.Dict(job.Kwargs), secrets.Text(job.Step)
	job.Target, job.Metadata = secrets.Value(job.Target), secrets.Value(job.Metadata)
}

func maskTask(secrets *secret.Set, task *store.Task) { task.Return = secrets.Value(task.Return) }

func maskEvent(secrets *secret.Set, event *store.Event) { event.Data = secrets.Dict(event.Data) }

func maskReaction(secrets *secret.Set, reaction *store.Reaction) {
	reaction.Error = secrets.Text(reaction.Error)
}

func maskReactionBrief(secrets *secret.Set, brief *store.ReactionBrief) {
	brief.Error = secrets.Text(brief.Error)
}

func maskFailedReaction(secrets *secret.Set, failed *store.FailedReaction) {
	failed.Error = secrets.Text(failed.Error)
	maskEvent(secrets, &failed.Event)
}

func maskStep(secrets *secret.Set, step *store.RunStep) {
	step.ID, step.Comment = secrets.Text(step.ID), secrets.Text(step.Comment)
}

// MaskEvents prepares for showing the events that SeesEvent has passed.
func (r *Reader) MaskEvents(ctx context.Context, events []store.Event) ([]store.Event, error) {
	return masked(ctx, r, events, nil, maskEvent)
}

// MaskSteps prepares for showing the steps of a run that this reader gave.
func (r *Reader) MaskSteps(ctx context.Context, steps []store.RunStep) ([]store.RunStep, error) {
	return masked(ctx, r, steps, nil, maskStep)
}

// MaskValue prepares any other stored data for showing.
func (r *Reader) MaskValue(ctx context.Context, v any) (any, error) {
	return maskedOne(ctx, r, v, nil, maskValue)
}

// Unmask lets the user read what a job returned as it is. That is only for whoever started it, who may have hung up
// or not waited; anyone else gets an error that wraps dispatch.ErrForbidden.
func (r *Reader) Unmask(ctx context.Context, jid string) error {
	own, err := r.service.store.StartedBy(ctx, r.who.Eauth, r.who.User, []string{store.CleanText(jid)})
	if err != nil {
		return err
	}
	if len(own) == 0 {
		return fmt.Errorf("%w: only who started a job may unmask what it returned", dispatch.ErrForbidden)
	}
	r.Started(jid)
	return nil
}

// Started tells the reader that its user is the caller of a job, and so gets its real returns.
func (r *Reader) Started(jid string) { r.ownJID = jid }

// Result returns what the user may read of one result of a job that this reader gave, or that they have just started.
func (r *Reader) Result(ctx context.Context, job store.Job, result any) (any, error) {
	result, err := r.visiblePart(ctx, job, result)
	if err != nil || job.JID == r.ownJID && !showsHistory(job) {
		return result, err
	}
	if job.JID == r.ownJID && job.Function == "jobs.lookup_jid" && value.Truth(job.Kwargs.Get("unmask")) {
		jid, _ := jobNamedBy(r.callOf(job, nil))
		return result, r.Unmask(ctx, jid)
	}
	return r.MaskValue(ctx, result)
}

// showsHistory tells whether what a runner returns is the history, which is masked even for its caller.
func showsHistory(job store.Job) bool {
	subject, _, _ := strings.Cut(job.Function, ".")
	return job.Kind == wire.KindRunner && (subject == "jobs" || subject == "reactor" || job.Function == "state.event")
}
