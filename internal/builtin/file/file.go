// Package file has Salt's file states, and the execution functions of the same name.
package file

import (
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// States returns the file states.
func States() []*state.Function {
	return []*state.Function{
		managedState().WithBeacon(fileBeacon), directoryState().WithBeacon(directoryBeacon),
		recurseState(), serializeState(), decodeState(), accumulatedState(),
		symlinkState(), hardlinkState(), mknodState(), copyState(), renameState(), touchState(),
		absentState(), existsState(), missingState(), tidiedState(), prunedState(), retentionState(),
		appendState(), prependState(), replaceState(), lineState(), keyValueState(), blockState(),
		commentState(), uncommentState(), patchState(), cachedState(), notCachedState(),
	}
}

// Functions returns the file execution functions.
func Functions() []*module.Function {
	return slices.Concat(pathFunctions(), statFunctions(), ownerFunctions(), contentFunctions(), editFunctions(),
		entryFunctions(), backupFunctions(), findFunctions(), attrFunctions(), templateFunctions(),
		sourceFunctions(), manageFunctions(), labelFunctions(), sedFunctions(), nodeFunctions())
}

// ownership is the owner that a state asks for.
type ownership struct {
	User  any `arg:"user" help:"The owner, by name or number."`
	Group any `arg:"group" help:"The group, by name or number."`
	Owner any `arg:"owner" help:"Another name for user, which wins if both are given."`

	_ struct{} `ignored:"win_owner,win_perms,win_deny_perms,win_inheritance,win_perms_reset"`
}

func (o ownership) perms(mode hostfs.Mode) hostfs.Perms {
	if o.User == nil {
		o.User = o.Owner
	}
	return hostfs.Perms{User: o.User, Group: o.Group, Mode: mode}.Resolve()
}

// nothingToDo is the plan of a state that has nothing to do.
func nothingToDo(format string, details ...any) (state.Plan, error) {
	return state.Plan{Comment: fmt.Sprintf(format, details...)}, nil
}

// pending is the plan of a state that knows its outcome in advance.
func pending(comment string, predicted *value.Dict, outcome state.Outcome, apply func() error) (state.Plan, error) {
	return state.Plan{Comment: comment, Changes: predicted, Apply: func() (state.Outcome, error) {
		if err := apply(); err != nil {
			return state.Outcome{}, err
		}
		return outcome, nil
	}}, nil
}

// done is an outcome with changes given as keys and values in turn.
func done(comment string, changes ...any) state.Outcome {
	return state.Outcome{Comment: comment, Changes: value.DictOf(changes...)}
}
