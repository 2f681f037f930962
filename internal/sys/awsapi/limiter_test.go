package awsapi

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/brine-sh/brine/internal/sys/retry"
)

// bucket is Auto Scaling with a limit on calls, and no network.
type bucket struct {
	*rate.Limiter
	mutex             sync.Mutex
	served, throttled int
}

func (b *bucket) Do(r *http.Request) (*http.Response, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	status, body := http.StatusOK, "<"+r.FormValue("Action")+"Response/>"
	if b.Allow() {
		b.served++
	} else {
		b.throttled++
		status, body = http.StatusBadRequest, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>"
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// crowd has 300 instances each ask for a heartbeat every second, while the test goes on.
func crowd(t *testing.T, limit rate.Limit, test func(*testing.T, *Client, *bucket)) {
	client := clientFor(t, "eu-west-1", "http://127.0.0.1:1")
	synctest.Test(t, func(t *testing.T) {
		aws := &bucket{Limiter: rate.NewLimiter(limit, int(limit))}
		client.config.HTTPClient = aws
		ctx, stop := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for i := range 300 {
			callers.Go(func() {
				for pause := time.Duration(i) * time.Second / 300; retry.Sleep(ctx, pause); pause = time.Second {
					_, _ = client.Heartbeat(ctx, Action{})
				}
			})
		}
		test(t, client, aws)
		stop()
		callers.Wait()
	})
}

func (b *bucket) after(length time.Duration) (served, throttled int) {
	time.Sleep(length)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	served, throttled, b.served, b.throttled = b.served, b.throttled, 0, 0
	return served, throttled
}

func TestThrottlingSlowsCallsAndCompletionsGoFirst(t *testing.T) {
	crowd(t, 5, func(t *testing.T, client *Client, aws *bucket) {
		served, throttled := aws.after(time.Minute)
		t.Log(served, "served and", throttled, "throttled in a minute")
		assert.Greater(t, served, 200)
		assert.Less(t, throttled, served/5)
		for range 20 {
			_, err := client.Complete(t.Context(), Action{}, "CONTINUE")
			assert.NotErrorIs(t, err, ErrPutOff)
		}
	})
}

func TestCallsBackOffWhileNoneIsServedAndThenRecover(t *testing.T) {
	crowd(t, 0, func(t *testing.T, client *Client, aws *bucket) {
		_, throttled := aws.after(time.Minute)
		assert.Less(t, throttled, 15)
		_, err := client.Heartbeat(t.Context(), Action{})
		require.ErrorContains(t, err, "Throttling")
		aws.SetLimit(rate.Inf)
		aws.after(time.Minute)
		served, _ := aws.after(time.Second)
		assert.InDelta(t, time.Second/narrowestGap, served, 2)
	})
}
