// Package retry waits for a condition that only asking again can reveal.
package retry

import (
	"context"
	"time"
)

// Until calls try, at least once and then every period, until it is done or fails, or the time is up.
func Until(ctx context.Context, limit, period time.Duration, try func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		if done, err := try(); done || err != nil {
			return done, err
		}
		left := time.Until(deadline)
		if left <= 0 {
			return false, nil
		}
		if err := Pause(ctx, min(period, left)); err != nil {
			return false, err
		}
	}
}

// Pause waits, unless ctx ends first. It returns the cause if ctx has ended.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
