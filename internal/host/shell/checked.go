package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrNoUser ends the error for a user who does not exist.
var ErrNoUser = errors.New("is not available")

// ExitError is a program's non-zero exit status, with its own complaint.
type ExitError struct {
	Program   string
	Code      int
	Complaint string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("%s ended with status %d: %s", e.Program, e.Code, e.Complaint)
}

// Checked is Output for a whole Command. A non-zero exit status is an *ExitError.
func Checked(ctx context.Context, command Command) (string, error) {
	result, err := RunChecked(ctx, command)
	return result.Stdout, err
}

// RunChecked is Checked for a caller that needs the whole Result.
func RunChecked(ctx context.Context, command Command) (Result, error) {
	result, err := Run(ctx, command)
	if err == nil && result.Code != 0 {
		err = &ExitError{command.Argv[0], result.Code, strings.TrimSpace(cmp.Or(result.Stderr, result.Stdout))}
	}
	return result, err
}

// Exited tells whether err is that of a program which ended with this status.
func Exited(err error, code int) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Code == code
}
