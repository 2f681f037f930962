package orchestrate

// This file reads the results of a step's jobs. They can be larger than any one value may be, so a run keeps only so
// much of them. The rest stay whole in their jobs, and the step has a note in their place that gives the same verdict.

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const (
	mostBytesForStep = 16 << 20
	mostBytesForRun  = 48 << 20
	// A result this small is no larger than its note.
	smallResult = 256
	// keyLeftOut marks a note, and has the job's id under it.
	keyLeftOut = "too large to show; see the job"
)

// condenser returns what a step keeps of a task's return: all of it, a note, or an empty mapping if nothing is of use.
type condenser func(task store.Task, fits bool) (kept any, whole bool)

// keepIfItFits is the condenser for functions and runners.
func keepIfItFits(task store.Task, fits bool) (any, bool) {
	if fits {
		return task.Return, true
	}
	note := value.DictOf(keyLeftOut, task.JID)
	if returned, _ := task.Return.(*value.Dict); returned.Has("Error") {
		note.Set("Error", keyLeftOut)
	}
	if own := ownResult(task.Return, true); own != nil {
		changes := value.NewDict()
		if own.Changed() {
			changes.Set(keyLeftOut, task.JID)
		}
		note.Update(value.DictOf("result", own.Verdict.Value(), "comment", keyLeftOut+" "+task.JID, "changes", changes))
	}
	return note, false
}

func keepWhole(task store.Task, _ bool) (any, bool) { return task.Return, true }

// results is the tasks of some jobs, in order, with condensed returns.
type results struct {
	tasks []store.Task
	// bytes counts those of the returns that are whole.
	bytes int64
}

// tasksOf returns the tasks of a step's jobs, which have ended.
func (a *advance) tasksOf(index int, condense condenser, jids ...string) ([]store.Task, error) {
	if len(jids) == 0 {
		return nil, nil
	}
	tasks, err := a.tx.TasksWithSmallResults(a.ctx, jids...)
	if err != nil {
		return nil, err
	}
	var cost Cost
	for _, task := range tasks {
		cost.Bytes += task.Size
	}
	room := min(mostBytesForStep, mostBytesForRun-a.keptBytes()+a.steps[index].Bytes)
	read, err := weigh(a, index, cost, func(ctx context.Context, db store.Queries) (results, error) {
		return readResults(ctx, db, tasks, room, condense)
	})
	if err != nil {
		return nil, err
	}
	a.edit(index).Bytes = read.bytes
	return read.tasks, nil
}

func (a *advance) keptBytes() (total int64) {
	for _, each := range a.steps {
		total += each.Bytes
	}
	return total
}

// readResults fills in the returns that tasks lack, a few at a time. Failures get the room first.
func readResults(
	ctx context.Context, db store.Queries, tasks []store.Task, room int64, condense condenser,
) (results, error) {
	read := results{tasks: slices.Clone(tasks)}
	var failed, succeeded []*store.Task
	for i := range read.tasks {
		if task := &read.tasks[i]; task.Succeeded() {
			succeeded = append(succeeded, task)
		} else if task.Status == store.TaskReturned {
			failed = append(failed, task)
		}
	}
	for rest := append(failed, succeeded...); len(rest) > 0; {
		count := 0
		for size := int64(0); count < len(rest) && size < mostBytesForStep/4; count++ {
			size += rest[count].Size
		}
		if err := fillReturns(ctx, db, rest[:count]); err != nil {
			return results{}, err
		}
		for _, task := range rest[:count] {
			fits := task.Size <= smallResult || read.bytes+task.Size <= room
			kept, whole := condense(*task, fits)
			if whole {
				read.bytes += task.Size
			}
			task.Return = kept
		}
		rest = rest[count:]
	}
	return read, nil
}

func fillReturns(ctx context.Context, db store.Queries, tasks []*store.Task) error {
	lacking := map[int64]*store.Task{}
	for _, task := range tasks {
		if task.Return == nil && task.Size > int64(len("null")) {
			lacking[task.ID] = task
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	found, err := db.TasksByID(ctx, slices.Collect(maps.Keys(lacking)))
	for _, task := range found {
		lacking[task.ID].Return = task.Return
	}
	return err
}

// wholeReturn returns what an agent gave, for which a step may have kept only a note.
func (o *Orchestrator) wholeReturn(ctx context.Context, agent string, kept any) (any, error) {
	note, _ := kept.(*value.Dict)
	if !note.Has(keyLeftOut) {
		return kept, nil
	}
	task, err := o.Store.TaskOf(ctx, note.GetString(keyLeftOut), agent)
	return task.Return, err
}
