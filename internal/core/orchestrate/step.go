package orchestrate

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/core/orchestrate/plan"
	"github.com/brine-sh/brine/internal/core/orchestrate/rollout"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/store"
)

// stage is where a running step is within one attempt.
type stage string

const (
	// stageHeld waits for the end of a state.pause.
	stageHeld stage = "held"
	// stageGate evaluates conditions and slots on the server's host.
	stageGate stage = "gate"
	stageWork stage = "work"
	// stageCheck runs check_cmd and fail_function on the server's host.
	stageCheck stage = "check"
	// stagePause waits for the next attempt of a retry.
	stagePause stage = "pause"
)

const longestShownComment = 2000

// step is all that is known of one step of a run. It is stored as JSON.
type step struct {
	plan.Progress
	React     bool      `json:"react,omitempty"`
	Cancelled bool      `json:"cancelled,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Attempts holds the comments of the attempts before this one.
	Attempts []string `json:"attempts,omitempty"`
	// AllJIDs lists every job that it has made.
	AllJIDs []string `json:"all_jids,omitempty"`
	// Cursor is where the events stood when it last started work on Agents.
	Cursor int64    `json:"cursor,omitempty"`
	Agents []string `json:"agents,omitempty"`
	// Heard holds the events that its waits have used up.
	Heard []heard `json:"heard,omitempty"`
	// FailedParts lists the ids of the parallel runners, or of the agents to reboot, that failed.
	FailedParts []string `json:"failed_parts,omitempty"`
	// FailedRuns has the jobs of those parallel runners that are nested runs.
	FailedRuns map[string]string `json:"failed_runs,omitempty"`
	// Bytes counts those of the returns in its result.
	Bytes int64 `json:"bytes,omitempty"`
	// Rollout is that of a salt.rollout's latest attempt. Only editRollout gives one that may be changed.
	Rollout *rollout.Progress `json:"rollout,omitempty"`
	// Redo narrows it, in a run that retries another.
	Redo *redo `json:"redo,omitempty"`
	attempt
}

// attempt is what starts afresh with each try.
type attempt struct {
	Stage stage `json:"stage,omitempty"`
	// Arguments replace the written ones once slots are filled.
	Arguments *value.Dict `json:"arguments,omitempty"`
	// Work lists the jobs of stageWork, Latest those of the present stage, and Awaited those that have yet to end.
	Work    []string `json:"work,omitempty"`
	Latest  []string `json:"latest,omitempty"`
	Awaited []string `json:"awaited,omitempty"`
	// Missing holds the listed ids that name no accepted agent or, with PillarsFailed, agents whose pillar failed.
	Missing       []string `json:"missing,omitempty"`
	PillarsFailed bool     `json:"pillars_failed,omitempty"`
	// WakeAt is when to look at it again, and Deadline when it gives up.
	WakeAt   time.Time `json:"wake_at,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	Wait     *wait     `json:"wait,omitempty"`
	PutOff   *putOff   `json:"put_off,omitempty"`
	// Approval says that it waits for a person.
	Approval bool `json:"approval,omitempty"`
	// Asking lists those of the awaited jobs that are nested runs, and wait for a person.
	Asking []string `json:"asking,omitempty"`
	// Boots gives the boot id that each agent had when it was told to reboot.
	Boots map[string]string `json:"boots,omitempty"`
}

func pendingSteps(count int) []*step {
	steps := make([]*step, count)
	for i := range steps {
		steps[i] = &step{}
	}
	return steps
}

// clone returns a copy that can be changed, provided that its slices are only appended to or replaced.
func (s *step) clone() *step {
	own := *s
	own.Attempts, own.AllJIDs, own.Heard = slices.Clip(s.Attempts), slices.Clip(s.AllJIDs), slices.Clip(s.Heard)
	return &own
}

// unmatched returns the agents of which it is not known whether the step's target names them.
func (s *step) unmatched() []string {
	if s.PillarsFailed {
		return s.Missing
	}
	return nil
}

func (s *step) isHeld() bool { return s.Phase == plan.Running && s.Stage == stageHeld }

func (s *step) hasTimer() bool {
	return s.Phase == plan.Running && !s.WakeAt.IsZero() && s.PutOff == nil
}

func (s *step) status() string {
	switch {
	case s.Cancelled:
		return store.StepCancelled
	case s.Phase == plan.Pending:
		return store.StepPending
	case s.awaitsPerson():
		return store.StepWaiting
	case s.Phase == plan.Running:
		return store.StepRunning
	case s.Phase == plan.Skipped || s.Result.NotRun || s.Inherited:
		return store.StepSkipped
	case s.Result.Verdict == state.Failed:
		return store.StepFailed
	}
	return store.StepSucceeded
}

func (s *step) row(secrets *secret.Set, index int, planned plan.Step) (store.RunStep, error) {
	encoded, err := json.Marshal(s)
	row := store.RunStep{
		Step: index, ID: planned.Chunk.ID, Function: planned.Chunk.Function(), Status: s.status(),
		JIDs: s.AllJIDs, StartedAt: s.StartedAt, Kept: s.Kept, State: encoded,
	}
	if planned.Role == plan.Prediction {
		row.ID += " (dry run for prereq)"
	}
	if s.Phase >= plan.Ended {
		row.EndedAt = &s.EndedAt
	}
	row.Changed = s.Result != nil && s.Result.Changed()
	row.Comment = fmt.Sprintf("%.*s", longestShownComment, secrets.Text(s.comment(planned)))
	return row, err
}

// comment says how a step ended, or what holds it up.
func (s *step) comment(planned plan.Step) string {
	switch {
	case s.Result != nil:
		return s.Result.Logged(planned.Chunk).Comment
	case s.Phase == plan.Skipped && planned.Role == plan.Listener:
		return "Not run, because nothing that it listens to has changed"
	case s.Phase == plan.Skipped:
		return "Not run, because failhard stopped the run"
	case s.isHeld():
		return "Paused by state.pause"
	case s.isRollingOut():
		return s.Rollout.Doing(s.Approval)
	case s.Approval:
		return s.question(planned)
	case len(s.Asking) > 0:
		return s.whoAsks()
	}
	return ""
}

func failure(format string, details ...any) *state.Result {
	return &state.Result{Verdict: state.Failed, Comment: fmt.Sprintf(format, details...)}
}

// predicted is a dry run's result for a step that would do something.
func predicted(format string, details ...any) *state.Result {
	return &state.Result{Verdict: state.Pending, Comment: fmt.Sprintf(format, details...)}
}
