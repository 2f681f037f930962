package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// The statuses on which the commands decide.
const (
	taskReturned = "returned"
	jobSucceeded = "succeeded"
)

// runJob starts a job, and watches it.
func (s *session) runJob(ctx context.Context, request stream.Request, handle func(stream.Update) error) error {
	return s.watchJob(ctx, liveOptions{}, func(handle func(stream.Update) error) error {
		return s.client.Run(ctx, request, handle)
	}, handle)
}

// watchJob passes a job's updates to handle. Meanwhile it shows the steps, live output and the progress line. Ctrl-C
// ends only the wait.
func (s *session) watchJob(
	ctx context.Context, live liveOptions, follow func(func(stream.Update) error) error,
	handle func(stream.Update) error,
) error {
	screen := newJobScreen(s, live)
	var cancelledBy string
	err := follow(func(update stream.Update) error {
		if update.End != nil {
			cancelledBy = update.End.CancelledBy
		}
		return screen.update(ctx, update, handle)
	})
	screen.close()
	if cancelledBy != "" {
		fmt.Fprintln(os.Stderr, inert(output.Harmless("Cancelled by "+cancelledBy)))
	}
	jid := screen.job.JID
	switch {
	case err != nil && ctx.Err() != nil && jid == "":
		return exit(exitInterrupted,
			"\nInterrupted before the server answered. The job may have started: see salt-run jobs.list_jobs")
	case err != nil && ctx.Err() != nil:
		return exit(exitInterrupted, fmt.Sprintf("\nThis job's jid is: %s\nIt goes on without this command.\n"+
			"  To follow it: brine follow %[1]s\n  Its results:  salt-run jobs.lookup_jid %[1]s\n"+
			"  To stop it:   salt-run jobs.cancel %[1]s", jid))
	case needsLogin(err):
		return fmt.Errorf("%w (log in with `brine login URL`, or set BRINE_TOKEN)", err)
	}
	return err
}

func needsLogin(err error) bool {
	failure, ok := errors.AsType[*stream.Failure](err)
	return ok && failure.Status == http.StatusUnauthorized
}

// runOnServer runs a runner or a wheel function, and returns its one result.
func (s *session) runOnServer(ctx context.Context, request stream.Request) (*stream.Result, error) {
	result := &stream.Result{Status: "ended with no result"}
	var jid string
	err := s.runJob(ctx, request, func(update stream.Update) error {
		if update.Job != nil {
			jid = update.Job.JID
		} else if update.Result != nil {
			result = update.Result
		}
		return nil
	})
	if err == nil && result.Status != taskReturned {
		err = fmt.Errorf("%s did not return (job %s): %s", request.Function, jid, result.Status)
	}
	return result, err
}

// wheel calls a wheel function that returns a mapping.
func (s *session) wheel(ctx context.Context, function string, keywords ...any) (*value.Dict, error) {
	result, err := s.runOnServer(ctx, stream.Request{
		Kind: wire.KindWheel, Function: function, Kwargs: value.DictOf(keywords...),
	})
	if err != nil {
		return nil, err
	}
	returned, ok := result.Return.V.(*value.Dict)
	if !ok || !result.Success {
		return nil, fmt.Errorf("%s failed: %s", function, value.Str(result.Return.V))
	}
	return returned, nil
}
