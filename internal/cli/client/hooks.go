package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/brine-sh/brine/internal/core/trace"
	"github.com/brine-sh/brine/internal/sys/retry"
)

const (
	resendFor = 30 * time.Second
	// Proxies drop a request that is quiet for long, so a long wait is made of short ones.
	waitPerRequest = 20 * time.Second
)

// Hook posts a JSON body, and returns its event's id. Its key makes it safe to send again, which it does for a while
// if the server is away or busy.
func (c *Client) Hook(ctx context.Context, path string, body []byte, key string) (eventID string, err error) {
	var answer struct{ Event string }
	err = persist(ctx, time.Now().Add(resendFor), func() error {
		reply, err := c.send(ctx, http.MethodPost, (&url.URL{Path: path}).EscapedPath(), bytes.NewReader(body),
			http.Header{"Idempotency-Key": {key}})
		if err != nil {
			return err
		}
		defer reply.Close()
		return json.NewDecoder(reply).Decode(&answer)
	})
	if err == nil && answer.Event == "" {
		err = fmt.Errorf("the answer from %s names no event", path)
	}
	return answer.Event, err
}

// Trace returns the trace of an event or a job once all of it has ended, or once patience has. While it waits, it
// outlasts a restart of the server.
func (c *Client) Trace(ctx context.Context, id string, patience time.Duration) (found *trace.Trace, err error) {
	for deadline := time.Now().Add(patience); ; {
		err := persist(ctx, time.Now().Add(min(time.Until(deadline), reconnectFor)), func() error {
			found = &trace.Trace{}
			wait := max(min(time.Until(deadline), waitPerRequest), 0)
			return c.Call(ctx, http.MethodGet,
				fmt.Sprintf("/traces/%s?wait=%.3f", url.PathEscape(id), wait.Seconds()), nil, found)
		})
		if err == nil && found.Root == nil {
			err = fmt.Errorf("the answer about %s is not a trace", id)
		}
		if err != nil || found.Verdict != trace.Running || !time.Now().Before(deadline) {
			return found, err
		}
	}
}

// persist tries again after each fault that may pass, until a deadline.
func persist(ctx context.Context, deadline time.Time, try func() error) error {
	for {
		if err := try(); err == nil || !mayPass(err) || !time.Now().Before(deadline) {
			return err
		}
		if err := retry.Pause(ctx, reconnectEvery); err != nil {
			return err
		}
	}
}
