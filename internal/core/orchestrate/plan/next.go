package plan

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/sls"
)

// Phase is how far a step has come.
type Phase int

// The phases, in order. They are stored, so their numbers never change.
const (
	Pending Phase = iota
	Running
	Ended
	// Skipped steps never ran. Each has a result that says why, unless failhard stopped the run or it is a listener
	// that heard nothing.
	Skipped
)

// Progress is what the scheduler knows of a step.
type Progress struct {
	Phase  Phase         `json:"phase"`
	Result *state.Result `json:"result,omitempty"`
	// Inherited says that it failed only because of its lane.
	Inherited bool `json:"inherited,omitempty"`
	// Kept says that it ended in an earlier run, which this one retries.
	Kept bool `json:"kept,omitempty"`
	// Unapproved says that it ran a nested run, which ended without an approval that it has a step for.
	Unapproved bool `json:"unapproved,omitempty"`
}

func (p Progress) failed() bool {
	return p.Phase == Ended && p.Result.Verdict == state.Failed
}

// held tells whether the step was kept from starting for want of an approval.
func (p Progress) held() bool {
	return p.Phase == Skipped && p.Result != nil
}

// Halts tells whether a step has ended so that only onfail steps may still start: it is an approval that failed, for
// whatever reason, or it failed with a nested run that has one.
func Halts(step Step, progress Progress) bool {
	return progress.failed() && (step.IsApproval() || step.Role == Written && progress.Unapproved)
}

// LacksApproval tells whether a run that is over has an approval that was not given, or never asked for.
func LacksApproval(p *Plan, progress []Progress) bool {
	for i, step := range p.Steps {
		if Halts(step, progress[i]) || step.IsApproval() && progress[i].Phase != Ended {
			return true
		}
	}
	return false
}

// tookPlace tells whether the step put its lane under way in this run.
func (p Progress) tookPlace() bool {
	return (p.Phase == Running || p.Phase == Ended) && !p.Inherited && !p.Kept
}

// Move takes a step out of Pending: to Running, which its caller must then start, or straight to its end.
type Move struct {
	Step int
	Progress
	// React says that a watched step changed.
	React bool
}

// Next returns every move that can be made now, and whether the run is over once they are.
func Next(p *Plan, progress []Progress) (moves []Move, over bool) {
	progress = slices.Clone(progress)
	for {
		more, over := sweep(p, progress)
		// Only the place that a lane gives up can be of use to an earlier step.
		moves = append(moves, more...)
		if len(more) == 0 || p.LaneLimit == 0 {
			return moves, over
		}
	}
}

// sweep makes the moves of one pass, in progress.
func sweep(p *Plan, progress []Progress) (moves []Move, over bool) {
	s := pass{Plan: p, progress: progress, book: newLaneBook(p, progress)}
	for i, step := range p.Steps {
		s.noteFailure(step, progress[i])
	}
	for i, step := range p.Steps {
		if s.progress[i].Phase == Pending {
			if move := s.decide(step); move.Phase != Pending {
				move.Step, s.progress[i] = i, move.Progress
				moves = append(moves, move)
				s.record(step, move.Progress)
			}
		}
		s.passed(step, s.progress[i])
	}
	return moves, !s.anyOpen
}

// pass goes once over the steps, each of which waits only for earlier ones.
type pass struct {
	*Plan
	progress []Progress
	book     *laneBook
	stopped  bool
	// haltedBy is the first step that Halts the run.
	haltedBy *sls.Chunk
	// These say which kinds of earlier step have yet to end.
	anyOpen, serialOpen, laneOpen bool
}

func (s *pass) noteFailure(step Step, progress Progress) {
	s.stopped = s.stopped || step.FailHard && progress.failed()
	if s.haltedBy == nil && Halts(step, progress) {
		s.haltedBy = step.Chunk
	}
}

func (s *pass) record(step Step, progress Progress) {
	s.noteFailure(step, progress)
	if step.Lane == 0 {
		return
	}
	if progress.tookPlace() {
		s.book.begin(step)
	}
	if progress.Phase >= Ended {
		s.book.end(step, progress)
	}
}

func (s *pass) passed(step Step, progress Progress) {
	open := progress.Phase < Ended
	s.anyOpen = s.anyOpen || open
	if step.Lane != 0 {
		s.laneOpen = s.laneOpen || open
		s.book.passed(step, progress)
	} else if !step.Parallel {
		s.serialOpen = s.serialOpen || open
	}
}

var (
	wait = Move{}
	skip = Move{Progress: Progress{Phase: Skipped}}
)

func end(result state.Result) Move {
	return Move{Progress: Progress{Phase: Ended, Result: &result}}
}

// NotRun is the result of a step that was kept from running. It is False to requisites and to programs, as in Salt,
// but no summary counts it as a failure.
func NotRun(reason string) state.Result {
	return state.Result{Verdict: state.Failed, Comment: reason, NotRun: true}
}

func inherit(cause string) Move {
	move := end(NotRun(cause))
	move.Inherited = true
	return move
}

func (s *pass) decide(step Step) Move {
	switch {
	case step.Role == Listener:
		return s.decideListener(step)
	case s.stopped:
		return skip
	case s.serialOpen, step.Lane == 0 && s.laneOpen, step.Lane != 0 && s.book.busy(step):
		return wait
	case slices.ContainsFunc(step.Requisites, func(edge Edge) bool { return s.progress[edge.Step].Phase < Ended }):
		return wait
	}
	move := s.byRequisites(step)
	if s.holds(step, move) {
		return s.hold()
	}
	if step.Lane == 0 {
		return move
	}
	cause := s.book.cause(step)
	if cause != "" && !step.HandlesFailure() {
		return inherit(cause)
	}
	switch admitted, never := s.book.admits(step); {
	case never != "":
		return inherit(never)
	case !admitted:
		return wait
	}
	return move
}

// holds tells whether a missing approval keeps a step from its move. One that needs a held step is held too, and not
// failed, so that nothing is undone which was never done.
func (s *pass) holds(step Step, move Move) bool {
	if s.haltedBy == nil || step.HandlesFailure() {
		return false
	}
	return move.Phase == Running ||
		slices.ContainsFunc(step.Requisites, func(edge Edge) bool { return s.progress[edge.Step].held() })
}

func (s *pass) hold() Move {
	comment := fmt.Sprintf("Not run, because '%s' was not approved", s.haltedBy.ID)
	return Move{Progress: Progress{Phase: Skipped, Result: new(NotRun(comment))}}
}

func (s *pass) byRequisites(step Step) Move {
	if result, unresolved := state.Unresolved(step.Chunk); unresolved {
		return end(result)
	}
	requisites := make([]state.Requisite, len(step.Requisites))
	for i, edge := range step.Requisites {
		requisites[i] = state.Requisite{Kind: edge.Kind, Chunk: s.Steps[edge.Step].Chunk}
		if other := s.progress[edge.Step]; other.held() && edge.IsOnFail() {
			requisites[i].Result.Verdict = state.Succeeded
		} else if other.Result != nil {
			requisites[i].Result = *other.Result
		}
	}
	decision := state.Decide(requisites)
	if decision == state.Fail {
		return end(NotRun(state.Withheld(decision, requisites).Comment))
	} else if !decision.Runs() {
		return end(state.Withheld(decision, requisites))
	}
	return Move{Progress: Progress{Phase: Running}, React: decision == state.React}
}

// decideListener goes on after failhard, as Salt does: the changes that it answers have been made.
func (s *pass) decideListener(step Step) Move {
	if s.anyOpen {
		return wait
	}
	heard := slices.ContainsFunc(step.Requisites, func(edge Edge) bool {
		result := s.progress[edge.Step].Result
		return edge.Kind == sls.Listen && result != nil && result.Triggers()
	})
	switch {
	case !heard:
		return skip
	case s.haltedBy != nil:
		return s.hold()
	}
	return Move{Progress: Progress{Phase: Running}}
}

// Keepable tells for each step whether a retry of the run keeps its result.
func Keepable(p *Plan, progress []Progress) []bool {
	keep := make([]bool, len(p.Steps))
	for i, step := range p.Steps {
		result := progress[i].Result
		if progress[i].Phase != Ended || result.Verdict != state.Succeeded {
			continue
		}
		// What was decided by how another step ended must be decided again if that one runs again.
		keep[i] = !slices.ContainsFunc(step.Requisites, func(edge Edge) bool {
			return !keep[edge.Step] && (result.NotRun || edge.IsOnFail() || edge.Kind == sls.Listen)
		})
	}
	return keep
}
