// Package jinja renders Jinja templates as Salt 3006 sets Jinja up, on Python's values, and follows event text
// through them.
package jinja

import (
	"context"
	"errors"

	"github.com/brine-sh/brine/internal/value"
)

// Render renders source, which is called name in errors. It leaves vars itself unchanged, but a template can change
// the lists and dicts in it. Every error is an *Error.
func Render(ctx context.Context, name, source string, vars *value.Dict, o Options) (Output, error) {
	return Output{}, errors.ErrUnsupported
}

// Parse checks a template's syntax and the names of its filters and tests, without running it.
func Parse(name, source string, o Options) error {
	return errors.ErrUnsupported
}
