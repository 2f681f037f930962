package agent

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/host/turn"
	"github.com/brine-sh/brine/internal/wire"
)

// freeMemoryAfter is how long after its last job an agent gives its spare memory back.
const freeMemoryAfter = 2 * time.Second

// activity remembers which jobs have been running. It implements beacon.Activity.
type activity struct {
	dataDir   string
	freeTimer *time.Timer

	mu        sync.Mutex
	running   []string
	last      string
	lastEnded time.Time
}

func newActivity(dataDir string) *activity {
	return &activity{dataDir: dataDir, freeTimer: time.AfterFunc(freeMemoryAfter, freeMemory)}
}

// freeMemory collects twice, since pooled buffers, as large as the largest result, outlive one collection.
func freeMemory() {
	runtime.GC()
	debug.FreeOSMemory()
}

// activityServer counts a report as activity, since a large one takes memory long after its job has ended.
type activityServer struct {
	wire.Server
	activity *activity
}

func (s activityServer) Report(ctx context.Context, report wire.Report) (wire.Receipt, error) {
	receipt, err := s.Server.Report(ctx, report)
	if err == nil {
		s.activity.freeTimer.Reset(freeMemoryAfter)
	}
	return receipt, err
}

func (a *activity) begin(task wire.Task) (ended func()) {
	// Blaming a monitor's ping for a changed file would hide the loop that really changes it.
	subject, _, _ := strings.Cut(task.Function, ".")
	if slices.Contains([]string{"test", "saltutil", "status", "mine", "pillar", "sys", "match", "config", "key"},
		subject) {
		return func() { a.freeTimer.Reset(freeMemoryAfter) }
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running = append(a.running, task.JID)
	return func() {
		a.freeTimer.Reset(freeMemoryAfter)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.running = slices.DeleteFunc(a.running, func(jid string) bool { return jid == task.JID })
		a.last, a.lastEnded = task.JID, time.Now()
	}
}

// Cause takes the latest job, which in a loop is the deepest in its chain. One that has just ended comes before one
// that is running, which may have been running for hours.
func (a *activity) Cause(since time.Time) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.lastEnded.After(since):
		return a.last
	case len(a.running) > 0:
		return a.running[len(a.running)-1]
	}
	return ""
}

// AppliedStates asks the queue of state runs, which salt-call's are in too.
func (a *activity) AppliedStates(since time.Time) bool {
	holders, _ := turn.Running(context.Background(), a.dataDir)
	return len(holders) > 0 || turn.ChangedSince(a.dataDir, since)
}
