package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/control"
	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/internal/sys/procgroup"
	"github.com/brine-sh/brine/internal/wire"
)

var (
	errInterrupted = errors.New("the agent stopped while the job ran")
	errCancelled   = errors.New("the job was cancelled")
)

type job struct {
	task     wire.Task
	own      *control.Own
	place    *turn.Place // nil unless it is a state run
	stop     context.CancelCauseFunc
	underWay chan struct{}
	begun    func()
	// held says that it is left for the next process, since another job is alone.
	held bool
	// These are under Worker.mu.
	order     int
	cancelled bool
	groups    []int
	// endWithGroups is why the job ends as soon as its present commands have.
	endWithGroups error
}

// StartOwn starts a job that no server asked for. Its task has no ID. Once the worker is stopping it does nothing.
func (w *Worker) StartOwn(task wire.Task, own control.Own) { w.start(task, &own, false) }

// Jobs lists what is running or waits its turn, in the order of starting.
func (w *Worker) Jobs() []control.Running {
	w.mu.Lock()
	defer w.mu.Unlock()
	running := make([]control.Running, len(w.jobs))
	byOrder := func(a, b *job) int { return cmp.Compare(a.order, b.order) }
	for i, j := range slices.SortedFunc(maps.Values(w.jobs), byOrder) {
		running[i] = control.Running{Task: j.task, Own: j.own, PID: os.Getpid(), Groups: slices.Clone(j.groups)}
	}
	return running
}

// Signal sends a signal to a job's commands, and tells whether the job is running. A signal that would end a Salt
// job's process also ends the job: SIGKILL at once, and SIGTERM or SIGINT after its commands have had the grace.
func (w *Worker) Signal(jid string, signal syscall.Signal) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, j := range w.jobs {
		if j.task.JID == jid {
			w.signal(j, signal)
			return true
		}
	}
	return false
}

func (w *Worker) signal(target *job, signal syscall.Signal) {
	if signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGINT {
		cause := fmt.Errorf("the job was ended by signal %d", int(signal))
		if signal == syscall.SIGKILL || len(target.groups) == 0 {
			target.stop(cause)
		} else {
			target.endWithGroups = cause
			time.AfterFunc(w.options.Grace, func() { target.stop(cause) })
		}
	}
	for _, group := range target.groups {
		_ = syscall.Kill(-group, signal) // it may have just ended
	}
}

// start runs a task in the background. A resumed one is in the journal as waiting.
func (w *Worker) start(task wire.Task, own *control.Own, resumed bool) *job {
	ctx, stop := context.WithCancelCause(w.jobsContext)
	j := &job{task: task, own: own, stop: stop, underWay: make(chan struct{})}
	j.begun = sync.OnceFunc(func() { close(j.underWay) })
	if !w.add(j) {
		stop(nil)
		return nil
	}
	if w.options.Reserve != nil {
		j.place = w.options.Reserve(task)
	}
	// A state run that began during a stop would be killed half done.
	waits := resumed || j.held || j.place != nil && (!j.place.HasTurn() || w.running.Err() != nil)
	if !waits || own != nil {
		w.storeStarted(j)
	} else if !resumed {
		task.StateSettings = nil // The next process asks for the server's present ones.
		w.store(taskKey(task), entry{Kind: kindWaiting, Task: &task})
	}
	go w.run(ctx, j, waits)
	return j
}

func (w *Worker) storeStarted(j *job) {
	noted := j.task
	if j.own == nil {
		noted = wire.Task{
			ID: j.task.ID, JID: j.task.JID, Kind: j.task.Kind, Function: j.task.Function, Returners: j.task.Returners,
		}
	}
	w.store(taskKey(j.task), entry{Kind: kindStarted, Task: &noted, Own: j.own})
}

func (w *Worker) run(ctx context.Context, j *job, waits bool) {
	defer w.active.Done()
	defer j.stop(nil)
	ctx = procgroup.WithObserver(turn.WithPlace(ctx, j.place), func(pid int) func() { return w.track(j, pid) })
	ctx, runEpilogue := module.WithEpilogue(ctx)
	w.announceStart(ctx, j.task)
	var err error
	if waits {
		j.begun()
		err = w.awaitTurn(ctx, j)
	}
	var result wire.Result
	if err == nil {
		result = w.execute(ctx, j.task)
	} else {
		result = wire.ErrorResult(err)
		result.Interrupted = errors.Is(err, errInterrupted)
	}
	j.place.Release()
	j.begun()
	var queued *item
	if leftWaiting := errors.Is(err, errInterrupted) && j.own == nil; !leftWaiting && !w.isAlone(j) {
		queued = w.queueResult(j.task, j.own, result)
	}
	w.remove(j)
	w.outbox.syncUnlessSent(queued)
	runEpilogue()
}

// announceStart sends the event that a job may ask for. Its id makes one event of it, should the task be resumed.
func (w *Worker) announceStart(ctx context.Context, task wire.Task) {
	if !task.StartEvent {
		return
	}
	data := value.DictOf("jid", task.JID, "fun", wire.SaltFunction(task.Function, task.Args), "tgt", task.Target.V,
		"tgt_type", task.TargetType, "user", task.User)
	err := w.Send(ctx, wire.Event{
		ID: "start-" + task.JID, Kind: wire.EventBeacon, Tag: "salt/job/" + task.JID + "/start/" + w.options.ID,
		Data: value.Box{V: data}, CauseJID: task.JID,
	})
	if err != nil {
		w.log.Error("cannot announce a job's start", "jid", task.JID, "error", err)
	}
}

// awaitTurn returns once the job may begin, or with errInterrupted if the worker stops first.
func (w *Worker) awaitTurn(ctx context.Context, j *job) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(w.running, func() { cancel(errInterrupted) })()
	if j.held {
		<-ctx.Done()
	} else if j.place != nil {
		if err := j.place.Wait(ctx); err != nil {
			return err
		}
	}
	if err := cmp.Or(context.Cause(ctx), context.Cause(w.running)); err != nil || j.own != nil {
		return err
	}
	// The server would grant the task to the next process too, so only the disk can keep it from running twice.
	w.storeStarted(j)
	if err := w.journal.Sync(); err != nil {
		return fmt.Errorf("the job did not begin, since the agent cannot write its journal: %w", err)
	}
	return nil
}

func (w *Worker) add(j *job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	j.held = w.alone != "" && w.alone != j.task.JID
	if w.stopping || j.held && j.own != nil {
		return false
	}
	w.added++
	j.order = w.added
	w.jobs[taskKey(j.task)] = j
	w.active.Add(1)
	return true
}

func (w *Worker) remove(j *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.jobs, taskKey(j.task))
	select {
	case w.jobEnded <- struct{}{}:
	default:
	}
}

func (j *job) awaitUnderWay() {
	if j != nil {
		select {
		case <-j.underWay:
		case <-time.After(startGap):
		}
	}
}

func (w *Worker) execute(ctx context.Context, task wire.Task) (result wire.Result) {
	defer panics.Recover(w.log, task.Function, func(fault error) { result = wire.ErrorResult(fault) })
	progress, end := w.watch(task)
	closeLog := sync.OnceFunc(func() { end(ctx.Err() != nil) })
	defer closeLog()
	result = w.options.Execute(live.With(ctx, progress), task)
	closeLog()
	if cause := context.Cause(ctx); cause != nil {
		// Whatever the function says, it may not have done all of its work. What a state run did is worth keeping.
		if _, detailed := result.Return.V.(*value.Dict); !detailed {
			surveys := result.Surveys
			result = wire.ErrorResult(cause)
			if printed := progress.Text(); printed != "" {
				result = wire.ErrorResult(fmt.Errorf("%w. It had printed:\n%s", cause, printed))
			}
			result.Surveys = surveys
		}
		result.Success, result.Retcode = false, max(result.Retcode, 1)
		result.Interrupted = errors.Is(cause, errInterrupted)
	}
	return result
}

// queueResult replaces a started task in the journal by its result. It returns nil if there is nothing to send.
func (w *Worker) queueResult(task wire.Task, own *control.Own, result wire.Result) *item {
	result = fit(result, w.options.MaxResult)
	if w.options.Ended != nil {
		w.options.Ended(task, cmp.Or(own, &control.Own{}).Schedule, result)
	}
	if own != nil && own.Quiet && len(result.Surveys) == 0 && !result.Interrupted {
		w.journal.Delete(taskKey(task))
		return nil
	}
	wrap := func(result wire.Result) entry {
		if own != nil {
			result.Secrets = slices.Concat(result.Secrets, own.Secrets)
			return eventEntry(wire.OwnJob{
				JID: task.JID, Function: task.Function, Args: task.Args, Kwargs: task.Kwargs,
				Schedule: own.Schedule, Metadata: own.Metadata, Result: result, Unlisted: own.Quiet,
			}.Event())
		}
		result.Task = task.ID
		return entry{Kind: kindResult, Result: &result}
	}
	queued, err := w.outbox.add(taskKey(task), wrap(result))
	if err != nil {
		queued, _ = w.outbox.add(taskKey(task), wrap(wire.ErrorResult(fmt.Errorf("the result cannot be sent: %w", err))))
	}
	return queued
}

func (w *Worker) track(j *job, pid int) (ended func()) {
	key, group := "group/"+strconv.Itoa(pid), procgroup.Identify(pid)
	w.store(key, entry{Kind: kindGroup, Group: &group})
	w.mu.Lock()
	j.groups = append(j.groups, pid)
	w.mu.Unlock()
	j.begun()
	return func() {
		w.journal.Delete(key)
		w.mu.Lock()
		defer w.mu.Unlock()
		j.groups = slices.DeleteFunc(j.groups, func(other int) bool { return other == pid })
		if j.endWithGroups != nil && len(j.groups) == 0 {
			j.stop(j.endWithGroups)
		}
	}
}

func (w *Worker) cancel(tasks []int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, j := range w.jobs {
		if j.own == nil && slices.Contains(tasks, j.task.ID) {
			j.cancelled = true
			j.stop(errCancelled)
		}
	}
}

// taskIDs lists the running tasks from the server that pass a test.
func (w *Worker) taskIDs(wanted func(*job) bool) []int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	ids := []int64{}
	for _, j := range w.jobs {
		if j.own == nil && wanted(j) {
			ids = append(ids, j.task.ID)
		}
	}
	return ids
}
