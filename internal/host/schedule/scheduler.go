package schedule

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

// longestNap bounds a wait, which is by the monotonic clock, so that a change of the wall clock is noticed.
const longestNap = time.Minute

// Launcher starts a Scheduler's jobs. Neither method may wait, or call the scheduler.
type Launcher interface {
	Launch(entry Entry)
	// Running counts the entry's jobs that have not ended.
	Running(name string) int
}

// Scheduler starts entries when they are due. A time that passes while it is not running is not made up for.
type Scheduler struct {
	launcher Launcher
	log      *slog.Logger

	mu    sync.Mutex
	slots []*slot
	timer *time.Timer
}

type slot struct {
	Entry
	// due is before splay and start is after it. They are zero if the entry is not to run again.
	due, start time.Time
	// extra is the next time of run_explicit, which leaves the others as they are.
	extra time.Time
	past  Past
}

// Past is what has become of an entry's times since the scheduler began.
type Past struct {
	Ran, Skipped time.Time
	// Reason says why the latest time was skipped, and is empty if it was not.
	Reason string
}

// NewScheduler returns a scheduler with no entries.
func NewScheduler(launcher Launcher, log *slog.Logger) *Scheduler {
	return &Scheduler{launcher: launcher, log: log}
}

// Update replaces the entries; with none, the scheduler rests. An entry that has not changed keeps its time.
func (s *Scheduler) Update(entries []Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	slots := make([]*slot, len(entries))
	for i, entry := range entries {
		slots[i] = &slot{Entry: entry}
		old := s.find(entry.Name)
		slots[i].inherit(old, now)
		if old != nil && old.Enabled == entry.Enabled && value.Equal(regular(old.Written), regular(entry.Written)) {
			slots[i].due, slots[i].start = old.due, old.start
			// The names in `when` may stand for other times by now.
			if entry.Written.Has("when") && old.due.After(now) || entry.Enabled && old.due.IsZero() {
				slots[i].plan(now)
			}
			continue
		}
		if !entry.Enabled {
			continue
		}
		slots[i].plan(now)
		if entry.Timing.RunOnStart {
			s.launchOrSay(slots[i], entry)
		}
	}
	s.slots = slots
	s.sleep()
}

// RunNow starts an entry out of its turn, even a disabled one.
func (s *Scheduler) RunNow(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.find(name)
	if found == nil {
		return fmt.Errorf("the agent has not loaded a scheduled job %s; its log says if that is faulty", name)
	}
	return s.launch(found, found.Entry)
}

// NextStart returns when an entry is next due, splay included, or the zero time. It passes over skip_explicit's times.
func (s *Scheduler) NextStart(name string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.find(name)
	if found == nil {
		return time.Time{}
	}
	due, start, extra := found.due, found.start, found.extra
	for !start.IsZero() && found.Timing.calledOff(due, start) {
		// The splay of a later run has yet to be drawn.
		due, _ = found.Timing.Next(due)
		start = due
	}
	for !extra.IsZero() && found.Timing.calledOff(extra, extra) {
		extra = found.Timing.nextExtra(extra)
	}
	return earlier(start, extra)
}

// Past returns what has become of an entry's times.
func (s *Scheduler) Past(name string) Past {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.find(name); found != nil {
		return found.past
	}
	return Past{}
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// inherit keeps the past of the slot that this one replaces, and an extra run that is due but has yet to start.
func (s *slot) inherit(old *slot, now time.Time) {
	if old != nil {
		s.past = old.past
		if !old.extra.IsZero() && !old.extra.After(now) {
			now = old.extra.Add(-time.Nanosecond)
		}
	}
	if s.Enabled {
		s.extra = s.Timing.nextExtra(now)
	}
}

func (s *Scheduler) find(name string) *slot {
	if index := slices.IndexFunc(s.slots, func(each *slot) bool { return each.Name == name }); index >= 0 {
		return s.slots[index]
	}
	return nil
}

func (s *slot) plan(after time.Time) {
	due, ok := s.Timing.Next(after)
	if !ok {
		s.due, s.start = time.Time{}, time.Time{}
	} else if !due.Equal(s.due) {
		s.due, s.start = due, due.Add(s.Timing.Splay(rand.Float64()))
	}
}

func (s *Scheduler) sleep() {
	if s.timer != nil {
		s.timer.Stop()
	}
	nap, needed := longestNap, false
	for _, each := range s.slots {
		if next := earlier(each.start, each.extra); !next.IsZero() {
			nap, needed = min(nap, time.Until(next)), true
		}
	}
	if needed {
		s.timer = time.AfterFunc(nap, s.wake)
	}
}

func (s *Scheduler) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	reached := func(at time.Time) bool { return !at.IsZero() && !at.After(now) }
	for _, each := range s.slots {
		isRegular, isExtra := reached(each.start), reached(each.extra)
		if !isRegular && !isExtra {
			continue
		}
		wanted := isRegular && !each.Timing.calledOff(each.due, each.start) ||
			isExtra && !each.Timing.calledOff(each.extra, each.extra)
		s.fire(each, wanted, now)
		each.extra = each.Timing.nextExtra(now)
		if !isRegular {
			continue
		}
		// Counting from the due time keeps an interval from drifting. After a stall, missed times are passed over.
		each.plan(each.due)
		if !each.due.After(now) {
			each.plan(now)
		}
	}
	s.sleep()
}

func (s *Scheduler) fire(each *slot, wanted bool, now time.Time) {
	reason := each.Timing.objection(now)
	if !wanted {
		reason = SkipExplicit
	}
	if reason == "" {
		s.launchOrSay(each, each.Entry)
		return
	}
	if each.SkipFunction != "" && (!wanted || each.Timing.Skips(now)) {
		standIn := each.Entry
		standIn.Function, standIn.Args, standIn.Kwargs = each.SkipFunction, nil, nil
		s.launchOrSay(each, standIn)
	}
	each.past.Skipped, each.past.Reason = now, reason
}

func (s *Scheduler) launchOrSay(each *slot, entry Entry) {
	if err := s.launch(each, entry); err != nil {
		s.log.Warn("skipped a run", "reason", err)
	}
}

func (s *Scheduler) launch(each *slot, entry Entry) error {
	if running := s.launcher.Running(entry.Name); running >= entry.MaxRunning {
		each.past.Skipped, each.past.Reason = time.Now(), "maxrunning"
		return fmt.Errorf("the scheduled job %s has %d running, which is its maxrunning", entry.Name, running)
	}
	each.past.Ran, each.past.Reason = time.Now(), ""
	if entry.DryRun {
		s.log.Info("a scheduled job has dry_run, and is not started", "job", entry.Name)
		return nil
	}
	s.launcher.Launch(entry)
	return nil
}
