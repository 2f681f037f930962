package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/lang/sls"
)

// Decision is what a state's requisites make of it.
type Decision int

// The decisions. Only Proceed and React run the state.
const (
	Proceed Decision = iota
	// React runs the state, and then its watch handler if the state itself changed nothing.
	React
	// Fail is for a state with a failed requisite.
	Fail
	SkipPrereq
	SkipOnFail
	SkipOnChanges
)

// Runs tells whether the state's function is called.
func (d Decision) Runs() bool { return d == Proceed || d == React }

// Requisite is one state that another depends on, and how it ended. For a prereq, Result is that of a dry run.
type Requisite struct {
	Kind   sls.Kind
	Chunk  *sls.Chunk
	Result Result
}

// signal is a set of things that requisites say.
type signal uint

const (
	met signal = 1 << iota
	failed
	watchFired
	changeSeen
	changeAbsent
	failureAbsent
	changeComing
	nothingComing
)

func (r Requisite) signal() signal {
	result := r.Result
	switch {
	case r.Kind == sls.OnFail || r.Kind == sls.OnFailAny || r.Kind == sls.OnFailAll:
		return either(result.Verdict == Succeeded, failureAbsent, met)
	case result.Verdict == Failed:
		return failed
	case r.Kind == sls.OnChanges || r.Kind == sls.OnChangesAny:
		return either(result.Triggers(), changeSeen, changeAbsent)
	case r.Kind == sls.Prereq:
		return either(result.Verdict == Pending && !result.isSlight(), changeComing, nothingComing)
	case (r.Kind == sls.Watch || r.Kind == sls.WatchAny) && result.Triggers():
		return watchFired
	}
	return either(result.NotRun, 0, met)
}

func either(condition bool, yes, no signal) signal {
	if condition {
		return yes
	}
	return no
}

// Decide says what becomes of a state once all its requisites have ended. It is a pure function. Listen and
// listen_in have no part in it.
func Decide(requisites []Requisite) Decision {
	if len(requisites) == 0 {
		return Proceed
	}
	byKind := map[sls.Kind]signal{}
	for _, requisite := range requisites {
		byKind[requisite.Kind] |= requisite.signal()
	}
	var all signal
	for kind, said := range byKind {
		oneIsEnough := kind == sls.OnFail || strings.HasSuffix(string(kind), "_any")
		if oneIsEnough && said&(met|watchFired|changeSeen) != 0 {
			said &^= failed | failureAbsent
		}
		all |= said
	}
	// The precedence between different kinds is Salt's.
	switch has := func(s signal) bool { return all&s != 0 }; {
	case has(failed):
		return Fail
	case has(nothingComing) && has(changeComing):
		return Proceed
	case has(nothingComing):
		return SkipPrereq
	case has(failureAbsent) && (!has(changeSeen) || !has(watchFired)):
		return SkipOnFail
	case has(changeAbsent) && !has(changeSeen):
		return SkipOnChanges
	case has(watchFired):
		return React
	}
	return Proceed
}

// Withheld returns the result of a state that a decision does not run.
func Withheld(decision Decision, requisites []Requisite) Result {
	skipped := Result{Verdict: Succeeded, Started: time.Now()}
	switch decision {
	case SkipPrereq:
		skipped.Comment = "No changes detected"
	case SkipOnFail:
		skipped.Comment, skipped.NotRun = "State was not run because onfail req did not change", true
	case SkipOnChanges:
		skipped.Comment, skipped.NotRun = "State was not run because none of the onchanges reqs changed", true
	default:
		var names []string
		for _, requisite := range requisites {
			name := requisite.Chunk.SLS + "." + requisite.Chunk.ID
			if requisite.signal() == failed && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return failure("One or more requisite failed: %s", strings.Join(names, ", "))
	}
	return skipped
}

// Unresolved returns the result of a state whose requisites name a state that does not exist, if they do.
func Unresolved(chunk *sls.Chunk) (Result, bool) {
	var lost, hints strings.Builder
	var heading sls.Kind
	for _, missing := range chunk.Missing {
		if missing.Kind == sls.Listen || missing.Kind == sls.ListenIn {
			continue
		}
		if missing.Kind != heading {
			heading = missing.Kind
			fmt.Fprintf(&lost, "%19s%s:\n", "", heading)
		}
		fmt.Fprintf(&lost, "%23s%s: %s\n", "", missing.State, missing.Name)
		fmt.Fprintf(&hints, "%snothing is named '%s'%s\n", position(chunk), missing.Name, missing.Hint)
	}
	if heading == "" {
		return Result{}, false
	}
	return failure("The following requisites were not found:\n%s%s", lost.String(), hints.String()), true
}

// position returns "file:line: " to begin a message with, or as much of it as is known.
func position(chunk *sls.Chunk) string {
	switch {
	case chunk.File == "":
		return ""
	case chunk.Line == 0:
		return chunk.File + ": "
	}
	return fmt.Sprintf("%s:%d: ", chunk.File, chunk.Line)
}
