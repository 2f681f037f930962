package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/brine-sh/brine/internal/core/autoscale"
)

const (
	autoscaleWorkers = 8
	// Most of their time goes in waiting for machines that are still booting.
	sshWorkers = 16
	// Rounds wait out AWS's throttling, where the others come back later.
	roundWorkers = 4
)

func addAutoscaleWorkers(workers *river.Workers, service *autoscale.Service) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[autoscale.NoticeArgs]) error {
		return repeatAfter(service.Notice(ctx, job.Args, time.Since(job.CreatedAt)))
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[autoscale.TendArgs]) error {
		return repeatAfter(service.Tend(ctx, job.Args))
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[autoscale.InstallArgs]) error {
		return repeatAfter(service.Install(ctx, job.Args))
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[autoscale.ReconcileArgs]) error {
		service.Reconcile(ctx, job.Args)
		return nil
	}))
}

// repeatAfter snoozes, which costs no attempt.
func repeatAfter(after time.Duration, err error) error {
	if err != nil || after == 0 {
		return err
	}
	return snoozeFor(after)
}

// startAutoscaling has a queue work for the service, and reconcile its groups on a timer.
func startAutoscaling(queue *river.Client[pgx.Tx], service *autoscale.Service) error {
	// A round that is slow is not joined by the next.
	options := &river.InsertOpts{Queue: autoscale.RoundQueue,
		UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateScheduled, rivertype.JobStateRunning,
		}}}
	for args, every := range service.Rounds() {
		queue.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(every),
			func() (river.JobArgs, *river.InsertOpts) { return args, options }, &river.PeriodicJobOpts{RunOnStart: true}))
	}
	return errors.Join(
		queue.Queues().Add(autoscale.Queue, river.QueueConfig{MaxWorkers: autoscaleWorkers}),
		queue.Queues().Add(autoscale.RoundQueue, river.QueueConfig{MaxWorkers: roundWorkers}),
		queue.Queues().Add(autoscale.SSHQueue, river.QueueConfig{MaxWorkers: sshWorkers}))
}
