package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Verdict is the "result" of a state. Its zero value is a failure, so that nothing succeeds by omission.
type Verdict int

// The verdicts are Salt's False, True and None.
const (
	Failed Verdict = iota
	Succeeded
	// Pending is a dry run's verdict on a state that would change something.
	Pending
)

// VerdictOf reads Salt's True, False or None.
func VerdictOf(v any) Verdict {
	switch {
	case v == nil:
		return Pending
	case value.Truth(v):
		return Succeeded
	}
	return Failed
}

// Value returns Salt's True, False or None.
func (v Verdict) Value() any {
	if v == Pending {
		return nil
	}
	return v == Succeeded
}

// Result is how one state ended. All that is exported survives encoding/json.
type Result struct {
	Verdict  Verdict     `json:"verdict"`
	Comment  string      `json:"comment"`
	Changes  *value.Dict `json:"changes,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	// NotRun says that onchanges or onfail held the state back, and SkipWatch that a condition did.
	NotRun    bool `json:"not_run,omitempty"`
	SkipWatch bool `json:"skip_watch,omitempty"`
	// Extra has further keys, or another name.
	Extra    *value.Dict   `json:"extra,omitempty"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration"`

	// content is the hash of what Step.Want was given, and reacted says that only a watch made the state act.
	content []byte
	reacted bool
	// blind is the plan's Blind.
	blind bool
}

// Changed tells whether the state reports changes.
func (r Result) Changed() bool { return r.Changes.Len() > 0 }

// skipRequisites is Salt's key for a result whose changes are too slight for other states to react to.
const skipRequisites = "skip_req"

func (r Result) isSlight() bool { return value.Truth(r.Extra.Get(skipRequisites)) }

// Triggers tells whether watch, onchanges and listen react to the state.
func (r Result) Triggers() bool { return r.Changed() && !r.isSlight() }

func failure(format string, details ...any) Result {
	return Result{Verdict: Failed, Comment: fmt.Sprintf(format, details...), Started: time.Now()}
}

// Dict returns the result in Salt's shape. RunNumber is the state's place among the run's results.
// It honours no_log, and hides URLs' logins in the comment and warnings. Secrets are masked when it leaves its host.
func (r Result) Dict(chunk *sls.Chunk, runNumber int) *value.Dict {
	r = r.Logged(chunk)
	changes := r.Changes
	if changes == nil {
		changes = value.NewDict()
	}
	dict := value.DictOf("name", chunk.Name(), "changes", changes, "result", r.Verdict.Value(),
		"comment", secret.HideLogins(r.Comment))
	dict.Update(r.Extra)
	if len(r.Warnings) > 0 {
		dict.Set("warnings", value.From(secret.HideLoginsInEach(r.Warnings)))
	}
	if r.SkipWatch {
		dict.Set("skip_watch", true)
	}
	if r.NotRun {
		dict.Set("__state_ran__", false)
	}
	dict.Set("__sls__", chunk.Low.Get("__sls__"))
	dict.Set("__run_num__", runNumber)
	dict.Set("start_time", r.Started.Format("15:04:05.000000"))
	dict.Set("duration", float64(r.Duration.Microseconds())/1000)
	dict.Set("__id__", chunk.ID)
	if name, ok := r.Extra.Get("name").(string); ok {
		dict.Set("name", secret.HideLogins(name))
	}
	return dict
}

// Logged returns the result without what the state's no_log hides: its comment, changes, warnings and sub-states.
func (r Result) Logged(chunk *sls.Chunk) Result {
	if !value.Truth(chunk.Low.Get("no_log")) {
		return r
	}
	r.Comment, r.Warnings = secret.Mask, slices.Repeat([]string{secret.Mask}, len(r.Warnings))
	r.Changes, _ = secret.Blank(r.Changes).(*value.Dict)
	r.Extra = r.Extra.Clone()
	r.Extra.Delete(subStates)
	return r
}

// ParseResult reads a result in Salt's shape, such as a user's state returns.
func ParseResult(returned any) (Result, error) {
	dict, ok := returned.(*value.Dict)
	if !ok {
		return Result{}, fmt.Errorf("a state must return a mapping, not a value of type %s", value.TypeName(returned))
	}
	for _, key := range []string{"name", "result", "changes", "comment"} {
		if !dict.Has(key) {
			return Result{}, fmt.Errorf("the state's return lacks the key '%s'", key)
		}
	}
	rest := dict.Clone()
	take := func(key string) any {
		taken, _ := rest.Delete(key)
		return taken
	}
	changes, ok := take("changes").(*value.Dict)
	if !ok {
		return Result{}, errors.New("the state's 'changes' must be a mapping")
	}
	return Result{
		Verdict:   VerdictOf(take("result")),
		Comment:   commentOf(take("comment")),
		Changes:   changes,
		Warnings:  value.Strings(take("warnings")),
		SkipWatch: value.Truth(take("skip_watch")),
		NotRun:    take("__state_ran__") == false,
		Extra:     rest,
	}.heedSubStates()
}

func commentOf(lines any) string { return strings.Join(value.Strings(lines), "\n") }
