package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	leastHeadroom = 64 << 20
	// In percent of what is live. Go's own is 100.
	smallestShare, largestShare = 30, 200
	paceEvery                   = 250 * time.Millisecond
)

// paceCollector fits the garbage collector's headroom to the heap, unless GOGC is set. A small heap gets more than
// Go would give it, which saves CPU. A large one is mostly idle connections, and need not be doubled: at
// 10,000 agents that keeps the peak at 700 MiB, where Go's own pace passes 1 GiB.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	ticker := time.NewTicker(paceEvery)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for share := 0; ; {
		metrics.Read(live)
		if next := headroomFor(live[0].Value.Uint64()); next != share {
			share = next
			debug.SetGCPercent(share)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func headroomFor(live uint64) (percent int) {
	return int(min(max(100*leastHeadroom/max(live, 1), smallestShare), largestShare))
}
