package state

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/live"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/sys/retry"
)

// Retry is a state's retry argument.
type Retry struct {
	Until    bool          `arg:"until" default:"true"`
	Attempts int           `arg:"attempts" default:"2"`
	Interval time.Duration `arg:"interval" default:"30"`
	Splay    time.Duration `arg:"splay" default:"0"`
	_        struct{}      `unknown:"warn"`
}

// RetryOf reads a state's retry argument, and returns nil if it has none. As in Salt, what cannot be read gives the
// defaults; the warnings say so.
func RetryOf(chunk *sls.Chunk) (*Retry, []string) {
	given, ok := chunk.Low.Lookup("retry")
	if !ok || given == false {
		return nil, nil
	}
	options, isMapping := given.(*value.Dict)
	retry, warnings, err := decl.Bind[Retry](nil, options)
	if err != nil {
		retry, _, _ = decl.Bind[Retry](nil, nil)
		warnings = append(warnings, err.Error()+", so the defaults apply")
	} else if !isMapping && given != true {
		warnings = append(warnings, "it takes True or a mapping, so the defaults apply")
	}
	for i, warning := range warnings {
		warnings[i] = position(chunk) + "in 'retry': " + warning
	}
	return &retry, warnings
}

// Again tells whether to try once more, after an attempt (counted from 1) with this result.
func (r *Retry) Again(attempt int, result Result) bool {
	return attempt < r.Attempts && result.Verdict != VerdictOf(r.Until)
}

// Pause returns how long to wait before the next attempt.
func (r *Retry) Pause() time.Duration {
	return r.Interval + rand.N(max(r.Splay, 0)+1)
}

func (e Executor) withRetries(chunk *sls.Chunk, function *Function, planner Planner) Result {
	ctx, end := live.BeginState(e.Call.Context, chunk.ID, chunk.Function())
	defer end()
	if value.Truth(chunk.Low.Get("no_log")) {
		ctx = live.Hidden(ctx)
	}
	e.Call = e.Call.WithContext(ctx)
	result := e.attempt(chunk, function, planner)
	retry, warnings := RetryOf(chunk)
	if retry == nil {
		return result
	}
	started, earlier := result.Started, ""
	if isDryRun(e.Call) {
		result.Comment += fmt.Sprintf("  The state would be retried every %g seconds (with a splay of up to %g seconds) "+
			"a maximum of %d times or until a result of %s is returned",
			retry.Interval.Seconds(), retry.Splay.Seconds(), retry.Attempts, value.Str(retry.Until))
	}
	for attempt := 1; !isDryRun(e.Call) && retry.Again(attempt, result) && e.sleep(retry.Pause()); attempt++ {
		earlier += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			attempt, value.Str(result.Verdict.Value()), result.Comment)
		result = e.attempt(chunk, function, planner)
	}
	result.Comment, result.Warnings = earlier+result.Comment, append(result.Warnings, warnings...)
	result.Started, result.Duration = started, time.Since(started)
	return result
}

func (e Executor) sleep(pause time.Duration) bool { return retry.Pause(e.Call.Context, pause) == nil }
