package awsapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// All of an account's calls to a service in a region draw on one bucket, which its other programs need too. So calls
// are spaced out. Each throttled one doubles the gap, and each that is served narrows it a little. Throttling that goes
// on also stops all calls, for a pause that doubles.
const (
	// EC2 refills its bucket at 20 calls a second. Auto Scaling publishes no figure.
	narrowestGap = 50 * time.Millisecond
	widestGap    = time.Second
	longestPause = 20 * time.Second
)

// urgency says whom a call waits behind, and for how long at most. Most are impatient, since they hold a worker.
type urgency struct {
	rank     int
	patience time.Duration
}

var (
	completing = urgency{0, 2 * time.Second}
	asking     = urgency{1, 2 * time.Second}
	listing    = urgency{1, time.Minute}
	reminding  = urgency{2, 200 * time.Millisecond}
)

// ErrPutOff says that a call was not made, to spare AWS.
var ErrPutOff = errors.New("the call is put off, to keep within AWS's limit")

type limiter struct {
	mutex      sync.Mutex
	gap, pause time.Duration
	// next is the earliest moment for a call, and slowed that of the latest throttling, which cause was.
	next, slowed time.Time
	cause        error
	// waiting counts the calls of each rank.
	waiting [3]int
}

// wait returns when a call may be made.
func (l *limiter) wait(ctx context.Context, u urgency) error {
	deadline := time.Now().Add(u.patience)
	l.count(u, 1)
	defer l.count(u, -1)
	for {
		left, err := l.take(u, deadline)
		if left == 0 {
			return err
		}
		if err := retry.Pause(ctx, left); err != nil {
			return err
		}
	}
}

func (l *limiter) count(u urgency, change int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.waiting[u.rank] += change
}

// take gives a call its turn, or says how soon to ask again.
func (l *limiter) take(u urgency, deadline time.Time) (left time.Duration, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now := time.Now()
	outranked := slices.ContainsFunc(l.waiting[:u.rank], func(count int) bool { return count > 0 })
	if !outranked && !now.Before(l.next) {
		l.next = now.Add(max(l.gap, narrowestGap))
		return 0, nil
	}
	if left = max(l.next.Sub(now), narrowestGap/10); now.Add(left).Before(deadline) {
		return left, nil
	}
	if l.cause != nil {
		return 0, fmt.Errorf("%w, after %v", ErrPutOff, l.cause)
	}
	return 0, ErrPutOff
}

// note takes the outcome of a call. Those that were under way together count as one.
func (l *limiter) note(began time.Time, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case began.Before(l.slowed):
	case IsThrottling(err):
		l.gap = min(2*max(l.gap, narrowestGap), widestGap)
		l.pause = min(cmp.Or(2*l.pause, 4*narrowestGap), longestPause)
		l.slowed, l.cause = time.Now(), err
		l.next = l.slowed.Add(max(l.gap, l.pause/2) + rand.N(l.pause/2))
	case err == nil || isRefusal(err):
		l.gap, l.pause, l.cause = l.gap*19/20, 0, nil
	}
}

// IsThrottling tells whether a call was refused or put off because there are too many.
func IsThrottling(err error) bool {
	_, isListed := sdkretry.DefaultThrottleErrorCodes[codeOf(err)]
	return isListed || codeOf(err) == "429" || errors.Is(err, ErrPutOff)
}
