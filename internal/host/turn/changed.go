package turn

import (
	"os"
	"time"
)

// ChangedSince tells whether a run has joined or left the queue since a time, however briefly it ran.
func ChangedSince(dataDir string, since time.Time) bool {
	const fileClockLag = 10 * time.Millisecond // file times come from a coarser clock
	info, err := os.Stat(string(queueIn(dataDir)))
	return err == nil && info.ModTime().After(since.Add(-fileClockLag))
}
