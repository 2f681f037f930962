package orchestrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

type waitStep struct {
	Name    string        `arg:"name,required" help:"A glob that the events' tags match."`
	IDs     []string      `arg:"id_list,required" help:"An event must come for each of these."`
	Key     string        `arg:"event_id" default:"id" help:"The key of an event's data that holds its id."`
	Timeout time.Duration `arg:"timeout" default:"300" help:"Seconds to wait."`

	_ struct{} `ignored:"node"`
}

// wait is a salt.wait_for_event under way. It is replaced, never changed.
type wait struct {
	Pattern string `json:"pattern"`
	Key     string `json:"key"`
	// Since gives, for each id that is still awaited, the cursor after which its events count.
	Since map[string]int64 `json:"since"`
	Seen  []string         `json:"seen,omitempty"`
}

// heard is an event that has counted for an id, and so counts for it in no other wait.
type heard struct {
	Seq int64  `json:"seq"`
	ID  string `json:"id"`
}

func (w waitStep) laneAgent() string {
	if len(w.IDs) == 1 {
		return w.IDs[0]
	}
	return ""
}

func (w waitStep) start(a *advance, index int) (*state.Result, error) {
	if a.isDryRun(index) {
		return predicted("Orchestration would wait for event '%s'", w.Name), nil
	}
	since, earliest := map[string]int64{}, a.run.LastSeq
	for _, id := range w.IDs {
		since[id] = a.run.BeganSeq
		for _, each := range a.steps {
			if _, ranThere := slices.BinarySearch(each.Agents, id); ranThere {
				since[id] = max(since[id], each.Cursor)
			}
		}
		earliest = min(earliest, since[id])
	}
	// The search needs the run's lock, so all that a River job does for it is to give it a transaction of its own.
	_, err := weigh(a, index, Cost{Events: a.run.LastSeq - earliest},
		func(context.Context, store.Queries) (bool, error) { return true, nil })
	if err != nil {
		return nil, err
	}
	waiting := a.edit(index)
	waiting.Wait, waiting.WakeAt = &wait{Pattern: w.Name, Key: w.Key, Since: since}, a.run.Now.Add(w.Timeout)
	if err := a.hear([]int{index}, earliest); err != nil || len(waiting.Wait.Since) > 0 {
		return nil, err
	}
	return w.resume(a, index)
}

func (w waitStep) resume(a *advance, index int) (*state.Result, error) {
	waiting := a.steps[index]
	result := &state.Result{
		Verdict: state.Succeeded,
		Comment: fmt.Sprintf("All events seen in %.1f seconds.", a.run.Now.Sub(waiting.StartedAt).Seconds()),
	}
	if silent := slices.Sorted(maps.Keys(waiting.Wait.Since)); len(silent) > 0 {
		result = failure("Timeout value reached.\nNo event '%s' came for: %s", w.Name, strings.Join(silent, ", "))
	}
	if len(waiting.Wait.Seen) > 0 {
		result.Changes = value.DictOf("minions_seen", waiting.Wait.Seen)
	}
	return result, nil
}

// tagsOfWaits returns a glob for the events of each wait in a plan.
func tagsOfWaits(steps []plan.Step) (globs []string) {
	for _, step := range steps {
		if step.Chunk.Function() != "salt.wait_for_event" {
			continue
		} else if name := step.Chunk.Name(); hasSlot(name, 0) {
			globs = append(globs, "*")
		} else {
			globs = append(globs, value.Str(name))
		}
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

// hearEvents shows the waiting steps what has come since the run last looked, and wakes those that are content.
func (a *advance) hearEvents() error {
	var waiting []int
	for i, each := range a.steps {
		if each.Phase == plan.Running && each.Wait != nil {
			waiting = append(waiting, i)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	err := a.hear(waiting, a.run.SeenSeq)
	for _, index := range waiting {
		if len(a.steps[index].Wait.Since) == 0 {
			a.edit(index).WakeAt = a.run.Now
		}
	}
	return err
}

func (a *advance) hear(waiting []int, after int64) error {
	patterns := make([]string, len(waiting))
	for i, index := range waiting {
		patterns[i] = a.steps[index].Wait.Pattern
	}
	slices.Sort(patterns)
	for patterns = slices.Compact(patterns); after < a.run.LastSeq; {
		events, err := a.tx.EventsLike(a.ctx, after, a.run.LastSeq, patterns)
		if len(events) == 0 {
			return err
		}
		for _, event := range events {
			for _, index := range waiting {
				a.offer(index, event)
			}
			after = event.Seq
		}
	}
	return nil
}

func (a *advance) offer(index int, event store.Event) {
	before := a.steps[index].Wait
	named := event.Data.Get(before.Key)
	if named == nil {
		named = event.Data.GetDict("data").Get(before.Key)
	}
	for _, id := range value.Strings(named) {
		current, use := a.steps[index].Wait, heard{event.Seq, id}
		if since, awaited := current.Since[id]; !awaited || event.Seq <= since || !glob.Match(current.Pattern, event.Tag) ||
			slices.ContainsFunc(a.steps, func(other *step) bool { return slices.Contains(other.Heard, use) }) {
			continue
		}
		next := &wait{
			Pattern: current.Pattern, Key: current.Key, Since: maps.Clone(current.Since),
			Seen: append(slices.Clip(current.Seen), id),
		}
		delete(next.Since, id)
		hearing := a.edit(index)
		hearing.Wait, hearing.Heard = next, append(hearing.Heard, use)
		if event.Origin == store.OriginHook {
			a.tx.TakeUp(event.ID, "a waiting step of the run "+a.run.JID)
		}
	}
}
