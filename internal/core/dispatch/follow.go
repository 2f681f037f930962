package dispatch

import (
	"context"
	"errors"

	"github.com/brine-sh/brine/store"
)

// Outcome is a job with its tasks and their results.
type Outcome struct {
	Job   store.Job
	Tasks []store.Task
}

// Wait returns once a job has ended. Every job ends: a task that is not claimed expires, and one whose agent falls
// silent is lost.
func (d *Dispatcher) Wait(ctx context.Context, jid string) (outcome Outcome, err error) {
	err = d.store.Signals.Until(ctx, store.JobEndTopic(jid), func() (done bool, err error) {
		outcome.Job, outcome.Tasks, err = d.store.Outcome(ctx, jid)
		return outcome.Job.Ended(), err
	})
	d.reveal(outcome.Tasks)
	return outcome, err
}

// Run starts a job and waits for it.
func (d *Dispatcher) Run(ctx context.Context, request Request) (Outcome, error) {
	job, err := d.Start(ctx, request)
	if err != nil {
		return Outcome{}, err
	}
	return d.Wait(ctx, job.JID)
}

// Progress is one look at a job.
type Progress struct {
	Job store.Job
	// Ended holds the tasks that have ended since the last look, with their results.
	Ended []store.Task
	// Open holds the tasks that are still queued or running.
	Open []store.Task
	// Steps holds an orchestration's steps that have changed since the last look.
	Steps []store.RunStep
}

// Follow reports a job's progress from its beginning: when a task ends, and at least every second. The last report
// has a job that has ended.
func (d *Dispatcher) Follow(ctx context.Context, jid string, report func(Progress) error) error {
	reported, sequence := map[int64]bool{}, 0
	// Kept apart from the database's errors, which Until would ride out.
	var reportErr error
	err := d.store.Signals.Until(ctx, store.JobTopic(jid), func() (bool, error) {
		progress, err := d.look(ctx, jid, reported)
		if err == nil && isOnServer(progress.Job) {
			progress.Steps, err = d.store.RunSteps(ctx, jid, sequence)
		}
		if err != nil {
			return false, err
		}
		for _, step := range progress.Steps {
			sequence = step.Sequence
		}
		for _, task := range progress.Ended {
			reported[task.ID] = true
		}
		reportErr = report(progress)
		return progress.Job.Ended() || reportErr != nil, nil
	})
	return errors.Join(reportErr, err)
}

// look reads the job before its tasks, so that a job that has ended comes with all of its results.
func (d *Dispatcher) look(ctx context.Context, jid string, reported map[int64]bool) (progress Progress, err error) {
	if progress.Job, err = d.store.Job(ctx, jid); err != nil {
		return progress, err
	}
	tasks, err := d.store.TaskStatuses(ctx, jid)
	var news []int64
	for _, task := range tasks {
		if !task.Ended() {
			progress.Open = append(progress.Open, task)
		} else if !reported[task.ID] {
			news = append(news, task.ID)
		}
	}
	if len(news) > 0 {
		progress.Ended, err = d.store.TasksByID(ctx, news)
		d.reveal(progress.Ended)
	}
	return progress, err
}
