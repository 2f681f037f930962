package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// The cap is low, so that agents are back soon after a server's restart.
const (
	shortest = 50 * time.Millisecond
	longest  = 1500 * time.Millisecond
)

// Backoff is a delay that doubles up to a cap. The zero value starts short.
type Backoff struct {
	delay time.Duration
}

// Wait pauses for between half and all of the delay, and returns false if ctx ends first.
func (b *Backoff) Wait(ctx context.Context) bool {
	b.delay = min(max(2*b.delay, shortest), longest)
	return Pause(ctx, b.delay/2+rand.N(b.delay/2)) == nil
}

// Failing tells whether there has been a Wait since the last Reset.
func (b *Backoff) Failing() bool { return b.delay > 0 }

// Reset follows a success.
func (b *Backoff) Reset() { b.delay = 0 }

// Sleep pauses, and returns false if ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) bool { return Pause(ctx, pause) == nil }
