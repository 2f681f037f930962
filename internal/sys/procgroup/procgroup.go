// Package procgroup tells a job's owner which process groups the job has started, so that they can be signalled,
// and ended after the owner has crashed.
package procgroup

import (
	"bytes"
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Observer hears that a group has started, and returns what to call once its leader has been waited for.
type Observer func(pid int) (ended func())

type observerKey struct{}

// WithObserver returns a context whose process groups are reported to observer.
func WithObserver(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

// Started reports the leader of a new process group. Whoever starts one for a job calls it.
func Started(ctx context.Context, pid int) (ended func()) {
	if observer, ok := ctx.Value(observerKey{}).(Observer); ok {
		return observer(pid)
	}
	return func() {}
}

// Group names a process group in a way that outlasts the reuse of its number.
type Group struct {
	PID    int    `json:"pid"`
	BootID string `json:"boot_id"`
	// Start is when the leader started, in clock ticks since boot.
	Start string `json:"start"`
}

// Identify describes the group that a living process leads.
func Identify(pid int) Group {
	return Group{PID: pid, BootID: BootID(), Start: startOf(pid)}
}

// Kill ends what is left of the group, and tells whether anything was.
func (g Group) Kill() bool {
	if g.PID <= 1 || g.BootID == "" || g.BootID != BootID() {
		return false
	}
	// The number is not given out again while the group has a member, so a missing leader is no reason to stop.
	if start := startOf(g.PID); start != "" && start != g.Start {
		return false
	}
	return syscall.Kill(-g.PID, syscall.SIGKILL) == nil
}

// BootID changes each time that the machine starts. It is empty where the system has none.
var BootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func startOf(pid int) string {
	const startField = 19 // counted from the field after the command, which may hold spaces
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startField {
		return ""
	}
	return string(fields[startField])
}
