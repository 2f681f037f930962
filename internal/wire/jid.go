package wire

import (
	"strings"
	"sync/atomic"
	"time"
)

// JIDAt returns the jid of a moment: its UTC time to the microsecond, in 20 digits.
func JIDAt(moment time.Time) string {
	return strings.Replace(moment.UTC().Format("20060102150405.000000"), ".", "", 1)
}

var lastJID atomic.Int64

// NewJID returns the present time as a jid, later than any that this process has made.
func NewJID() string {
	for {
		last := lastJID.Load()
		next := max(time.Now().UnixMicro(), last+1)
		if lastJID.CompareAndSwap(last, next) {
			return JIDAt(time.UnixMicro(next))
		}
	}
}
