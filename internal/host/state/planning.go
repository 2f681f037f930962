package state

import (
	"errors"
	"os/exec"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

// Will plans one action whose changes are known beforehand. If it fails, none are reported.
func Will(pending, done string, changes *value.Dict, act func() error) Plan {
	return Plan{Comment: pending, Changes: changes, Apply: func() (Outcome, error) {
		if err := act(); err != nil {
			return Outcome{}, err
		}
		return Outcome{Comment: done, Changes: changes}, nil
	}}
}

type notYetError struct{ error }

func (e notYetError) Unwrap() error { return e.error }

// NotYet marks an error as the lack of something that an earlier state may provide, such as a running server.
func NotYet(err error) error { return notYetError{err} }

// Patient wraps a planner that needs a program, a user or something NotYet there in order to look. Without it the
// state is pending in a dry run, and fails in a real one.
func Patient[A any](plan func(*Step, A) (Plan, error)) func(*Step, A) (Plan, error) {
	return func(step *Step, args A) (Plan, error) {
		planned, err := plan(step, args)
		_, marked := errors.AsType[notYetError](err)
		if marked || errors.Is(err, exec.ErrNotFound) || errors.Is(err, shell.ErrNoUser) {
			return Will("This cannot be checked yet, and fails unless an earlier state mends it: "+err.Error(), "",
				nil, func() error { return err }), nil
		}
		return planned, err
	}
}
