package jinja

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

const (
	longestQuote = 200
	longestChain = 12
)

// Error is a fault in a template. It prints as "file:line: cause", then the line's text and the chain.
type Error struct {
	File  string
	Line  int
	Cause string
	// Source is the text of the line.
	Source string
	// Chain lists the includes, imports and macro calls that led here, innermost first.
	Chain []Frame
	// Err is the host's or the context's error behind this one, if any.
	Err error
}

// Frame is one link in an error's chain.
type Frame struct {
	// What is such as "included", "imported" or "in macro 'name', called".
	What string
	File string
	Line int
}

func (e *Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s:%d: %s", e.File, e.Line, e.Cause)
	if e.Source != "" {
		fmt.Fprintf(&text, "\n    %s", shorten(strings.TrimSpace(e.Source)))
	}
	for i, frame := range e.Chain {
		if skipped := len(e.Chain) - longestChain; skipped > 0 && i >= longestChain/2 && i < longestChain/2+skipped {
			if i == longestChain/2 {
				fmt.Fprintf(&text, "\n  ... %d more", skipped)
			}
			continue
		}
		fmt.Fprintf(&text, "\n  %s from %s:%d", frame.What, frame.File, frame.Line)
	}
	return text.String()
}

func (e *Error) Unwrap() error { return e.Err }

// errInternal stands for a panic that is not the template's fault.
var errInternal = errors.New("internal error")

// failure unwinds a rendering. Render recovers it and adds the place.
type failure struct {
	error
}

func fail(format string, args ...any) {
	panic(problem(format, args...))
}

// problem is fail for where the compiler needs to see the panic.
func problem(format string, args ...any) failure {
	return failure{fmt.Errorf(format, args...)}
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func shorten(s string) string { return value.Shorten(s, longestQuote) }

// quoted prints a value for a message.
func quoted(v any) string {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Dict, composite:
		return "a " + value.TypeName(v)
	}
	return shorten(value.Repr(v))
}

func lineOf(source string, line int) string {
	for text := range strings.Lines(source) {
		line--
		if line == 0 {
			return strings.TrimRight(text, "\r\n")
		}
	}
	return ""
}
