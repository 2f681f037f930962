// Package panics keeps a fault in one piece of work from ending the process.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrPanic is in every error that Recover makes.
var ErrPanic = errors.New("hit a fault in brine")

// Recover, when deferred, ends a panic: it logs the stack, and gives fail an error that names the work.
func Recover(log *slog.Logger, work string, fail func(error)) {
	if cause := recover(); cause != nil {
		log.Error("recovered from a panic", "in", work, "cause", cause, "stack", string(debug.Stack()))
		fail(fmt.Errorf("%s %w: %v", work, ErrPanic, cause))
	}
}
