package drift

// This file decides what a survey means for one agent, and does no I/O.

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// The kinds of change.
const (
	intended   = "intended"
	corrective = "corrective"
)

// change is a state's real change.
type change struct {
	wire.SurveyedState
	kind string
}

// take brings the ledger up to date with a survey, and returns the changes that belong in the history.
func (l *ledger) take(survey wire.Survey, jid string) (changes []change) {
	if survey.Error != "" {
		l.note(Finding{Key: runKey, ID: "highstate", Kind: store.DriftFailed, Comment: survey.Error}, jid)
		return nil
	}
	right := wire.UnpackWishes(survey.Right)
	l.enrol(survey, right)
	for _, wish := range right {
		if l.vouches(survey, wish) {
			l.remember(wish)
			if !l.findings[wish.Key].Owed {
				delete(l.findings, wish.Key)
			}
		}
	}
	// A prereq acts before the state that it follows.
	corrects := map[uint64]bool{}
	for _, state := range survey.States {
		corrects[state.Key] = l.marks[state.Key].had(state.Wish) && !state.Blind
	}
	for _, state := range survey.States {
		if state.Changes.Len() > 0 && !l.repeats(state) {
			if len(state.Follows) > 0 {
				corrects[state.Key] = !slices.ContainsFunc(state.Follows, func(key uint64) bool { return !corrects[key] })
			}
			kind := intended
			if corrects[state.Key] {
				kind = corrective
			}
			changes = append(changes, change{state, kind})
		}
		l.judge(state, survey, jid)
		if survey.Whole && state.Outcome == wire.StateUnreached {
			l.doubt("The highstate ended before it had checked every state", jid)
		}
	}
	return changes
}

// takeEarlier is take for a survey that a later one has overtaken. What it found wrong may be so still.
func (l *ledger) takeEarlier(survey wire.Survey, jid string) []change {
	then := l.clone()
	changes := then.take(survey, jid)
	for key, finding := range then.findings {
		if finding.Owed {
			l.findings[key] = finding
		} else if _, listed := l.findings[key]; !listed {
			l.doubt("An earlier run that found a fault was heard of after a later one", jid)
		}
	}
	return changes
}

// repeats tells whether a change is one that every run makes, which is history only when it is new.
func (l *ledger) repeats(state wire.SurveyedState) bool {
	earlier := l.findings[state.Key]
	failsAgain := state.Outcome == wire.StateFailed && earlier.Kind == store.DriftFailed && !earlier.OnlyDry &&
		strings.HasPrefix(state.Function, "cmd.") && earlier.Comment == state.Comment
	return len(state.Follows) == 0 && (failsAgain || state.Routine && l.marks[state.Key].had(state.Wish))
}

// enrol notes which states are in the highstate. After a whole one, those that have left it are forgotten.
func (l *ledger) enrol(survey wire.Survey, right []wire.Wish) {
	present := make(map[uint64]bool, len(right)+len(survey.States))
	for _, wish := range right {
		present[wish.Key] = true
	}
	for _, state := range survey.States {
		present[state.Key] = true
	}
	others, overlaps := 0, false
	for key, m := range l.marks {
		if !m.inHighstate {
			others++
		}
		overlaps = overlaps || m.inHighstate && present[key]
	}
	maps.DeleteFunc(l.marks, func(key uint64, m mark) bool {
		return !present[key] && (m.inHighstate && survey.Whole || !m.inHighstate && others > mostOtherStates)
	})
	if survey.Whole {
		maps.DeleteFunc(l.findings, func(key uint64, _ Finding) bool { return !present[key] })
	}
	// A key covers its environment, so an overlap says that the chosen one is the highstate's.
	if survey.Whole || survey.InChosenEnv && !survey.Trial && overlaps {
		for key := range present {
			m := l.marks[key]
			m.inHighstate = true
			l.marks[key] = m
		}
	}
}

// vouches tells whether a host that has what a survey wished for has what its highstate wants.
func (l *ledger) vouches(survey wire.Survey, wish wire.Wish) bool {
	m := l.marks[wish.Key]
	return !survey.Trial || !m.inHighstate || m.had(wish) && l.findings[wish.Key].Kind != store.DriftPending
}

// remember records that the host has what a state wants.
func (l *ledger) remember(wish wire.Wish) {
	m := l.marks[wish.Key]
	m.set(wish)
	l.marks[wish.Key] = m
}

// judge lists a state that the host did not have already, or clears it.
func (l *ledger) judge(state wire.SurveyedState, survey wire.Survey, jid string) {
	found := Finding{
		Key: state.Key, ID: state.ID, Name: state.Name, Function: state.Function, SLS: state.SLS,
		Source: state.Source, Kind: store.DriftPending, Comment: state.Comment,
	}
	had := l.marks[state.Key].had(state.Wish)
	earlier, wasWrong := l.findings[state.Key]
	reallyFailed := earlier.Kind == store.DriftFailed && !earlier.OnlyDry
	switch {
	case survey.Trial && survey.Dry && (state.Outcome != wire.StateDiffers || !had):
		return // It tells of the caller's pillar, and not of the host.
	case state.Outcome == wire.StateChanged:
		vouched := state.Routine || l.vouches(survey, state.Wish)
		l.remember(state.Wish)
		if vouched {
			delete(l.findings, state.Key)
			return
		}
		found.Comment = "It was applied with a pillar that the highstate may not have"
	case state.Outcome == wire.StateFailed || state.Owed:
		found.Kind, found.Owed, found.OnlyDry = store.DriftFailed, state.Owed || earlier.Owed, survey.Dry && !reallyFailed
		if state.Routine && state.Changes.Len() > 0 {
			l.remember(state.Wish) // A command that fails on every run is history once, too.
		}
	case earlier.Owed:
		return
	case state.Outcome == wire.StateUnreached:
		if wasWrong || had {
			return
		}
	case state.Routine || state.Blind:
		// A dry run cannot show that a command which failed would now succeed.
		if !reallyFailed && !survey.Trial {
			delete(l.findings, state.Key)
		}
		return
	case had:
		found.Kind = store.DriftDrifted
	}
	if l.marks[state.Key].inHighstate {
		l.note(found, jid)
	}
}
