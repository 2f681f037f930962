package plan

import (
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
	// Skipped steps never ran and have no result: failhard stopped the run, or a listener heard nothing.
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
}

func (p Progress) failed() bool {
	return p.Phase == Ended && p.Result.Verdict == state.Failed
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
		if moves = append(moves, more...); len(more) == 0 || p.LaneLimit == 0 {
			return moves, over
		}
	}
}

// sweep makes the moves of one pass, in progress.
func sweep(p *Plan, progress []Progress) (moves []Move, over bool) {
	s := pass{Plan: p, progress: progress, book: newLaneBook(p, progress)}
	for i, step := range p.Steps {
		s.stopped = s.stopped || step.FailHard && progress[i].failed()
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
	// These say which kinds of earlier step have yet to end.
	anyOpen, serialOpen, laneOpen bool
}

func (s *pass) record(step Step, progress Progress) {
	s.stopped = s.stopped || step.FailHard && progress.failed()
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

func inherit(cause string) Move {
	move := end(state.Result{Verdict: state.Failed, Comment: cause})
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
	if step.Lane == 0 {
		return move
	}
	cause := s.book.cause(step)
	handlesFailure := slices.ContainsFunc(step.Requisites, Edge.IsOnFail)
	if cause != "" && !handlesFailure {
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

func (s *pass) byRequisites(step Step) Move {
	if result, unresolved := state.Unresolved(step.Chunk); unresolved {
		return end(result)
	}
	requisites := make([]state.Requisite, len(step.Requisites))
	for i, edge := range step.Requisites {
		requisites[i] = state.Requisite{Kind: edge.Kind, Chunk: s.Steps[edge.Step].Chunk}
		if result := s.progress[edge.Step].Result; result != nil {
			requisites[i].Result = *result
		}
	}
	decision := state.Decide(requisites)
	if !decision.Runs() {
		return end(state.Withheld(decision, requisites))
	}
	return Move{Progress: Progress{Phase: Running}, React: decision == state.React}
}

// decideListener goes on after failhard, as Salt does: the changes that it answers have been made.
func (s *pass) decideListener(step Step) Move {
	if s.anyOpen {
		return wait
	}
	if slices.ContainsFunc(step.Requisites, func(edge Edge) bool {
		result := s.progress[edge.Step].Result
		return edge.Kind == sls.Listen && result != nil && result.Changed()
	}) {
		return Move{Progress: Progress{Phase: Running}}
	}
	return skip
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
