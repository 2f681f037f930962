package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire/stream"
)

const (
	// reconnectFor is how long a job is still followed while its server is away.
	reconnectFor   = 2 * time.Minute
	reconnectEvery = 250 * time.Millisecond
)

// Run starts a job, and passes each update to handle until the job ends. A request is never sent twice, but a reply
// that breaks off is taken up again: handle sees the job, and each agent's result, once.
func (c *Client) Run(ctx context.Context, request stream.Request, handle func(stream.Update) error) error {
	reply, err := c.Do(ctx, http.MethodPost, stream.PathJobs, request)
	if err != nil {
		return err
	}
	f := follower{
		client: c, handle: handle, onlyStart: request.Async, answered: map[string]bool{}, steps: map[int]string{},
	}
	f.query = "?unmask=true"
	return f.follow(ctx, reply)
}

// Follow is Run for a job that exists, from its beginning.
func (c *Client) Follow(ctx context.Context, jid string, handle func(stream.Update) error) error {
	reply, err := c.attach(ctx, jid, "")
	if err != nil {
		return err
	}
	f := follower{client: c, handle: handle, answered: map[string]bool{}, steps: map[int]string{}}
	return f.follow(ctx, reply)
}

func (c *Client) attach(ctx context.Context, jid, query string) (io.ReadCloser, error) {
	return c.Do(ctx, http.MethodGet, stream.PathJobs+"/"+url.PathEscape(jid)+query, nil)
}

type follower struct {
	client    *Client
	handle    func(stream.Update) error
	onlyStart bool
	// query keeps a job's returns real for its caller, who has to attach again after a break.
	query string

	jid       string
	answered  map[string]bool
	steps     map[int]string
	lastHeard time.Time
}

func (f *follower) follow(ctx context.Context, reply io.ReadCloser) error {
	for {
		broken, err := f.read(reply)
		switch {
		case !broken:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case f.jid == "":
			return fmt.Errorf("the server's answer broke off, and the job may have started: %w", err)
		}
		if reply, err = f.reconnect(ctx, err); err != nil {
			return fmt.Errorf("job %s goes on, but cannot be followed: %w", f.jid, err)
		}
	}
}

// read consumes one reply. broken tells a fault that another connection may not have.
func (f *follower) read(reply io.ReadCloser) (broken bool, err error) {
	defer reply.Close()
	for decoder := json.NewDecoder(reply); ; {
		var update stream.Update
		if err := decoder.Decode(&update); err != nil {
			return true, err
		}
		if update.Failure != nil {
			return mayPass(update.Failure), update.Failure
		}
		f.lastHeard = time.Now()
		if f.isRepeat(update) {
			continue
		}
		if err := f.handle(update); err != nil {
			return false, err
		}
		if update.End != nil || update.Job != nil && (f.jid == "" || f.onlyStart) {
			return false, nil
		}
	}
}

func (f *follower) isRepeat(update stream.Update) (repeat bool) {
	if update.Job != nil {
		repeat, f.jid = f.jid != "", update.Job.JID
	} else if step := update.Step; step != nil {
		said := step.Status + " " + step.Comment
		repeat, f.steps[step.Index] = f.steps[step.Index] == said, said
	} else if update.Result != nil {
		repeat, f.answered[update.Result.Agent] = f.answered[update.Result.Agent], true
	}
	return repeat
}

func (f *follower) reconnect(ctx context.Context, err error) (reply io.ReadCloser, _ error) {
	for mayPass(err) && time.Since(f.lastHeard) < reconnectFor {
		if err := retry.Pause(ctx, reconnectEvery); err != nil {
			return nil, err
		}
		if reply, err = f.client.attach(ctx, f.jid, f.query); err == nil {
			return reply, nil
		}
	}
	return nil, err
}

// mayPass is false for a refusal, which asking again would not change.
func mayPass(err error) bool {
	failure, answered := errors.AsType[*stream.Failure](err)
	return !answered || failure.Status >= http.StatusInternalServerError
}
