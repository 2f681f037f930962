// Package jinja renders Jinja templates as Salt 3006 sets Jinja up, on Python's values, and follows event text
// through them.
//
// Inside the package a fault in a template unwinds as a panic (see fail), which Render turns into an *Error.
package jinja

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// renderer is the state of one rendering. Nothing in it is shared with another.
type renderer struct {
	budget
	options Options
	library *library
	vars    *value.Dict
	lazies  map[string]any

	out *writer
	// captured is the latest output that became a value. If it is printed or loaded, its origins still hold.
	captured   *writer
	autoescape bool

	file  *file
	line  int
	chain []link

	files   map[string]*file
	modules map[*file]*module
	// location holds tpldir and its kin as the latest import left them, which is how Salt keeps them.
	location *scope
}

// link is a call, include or import that is under way.
type link struct {
	what string
	file *file
	line int
}

// Render renders source, which is called name in errors. It leaves vars itself unchanged, but a template can change
// the lists and dicts in it. Every error is an *Error.
func Render(ctx context.Context, name, source string, vars *value.Dict, o Options) (output Output, err error) {
	r := &renderer{options: o, library: builtins(), vars: vars, files: map[string]*file{}, modules: map[*file]*module{}}
	defer r.start(ctx, o.Limits)()
	defer r.recoverInto(&err)
	top := r.parse(name, source)
	r.options.HeaderLine = 0 // What it imports has its settings, and is read whole.
	r.out = r.newWriter()
	r.runFile(top, nil)
	if strings.HasSuffix(source, "\n") {
		r.out.add("\n")
	}
	if len(r.out.origins) == 0 {
		r.out.origins = []origin{{file: name, line: 1}}
	}
	return newOutput(r.out.Text(), r.out.origins), nil
}

// Parse checks a template's syntax and the names of its filters and tests, without running it.
func Parse(name, source string, o Options) (err error) {
	r := &renderer{options: o, library: builtins()}
	defer r.recoverInto(&err)
	r.parse(name, source)
	return nil
}

func (r *renderer) recoverInto(err *error) {
	var cause error
	switch recovered := recover().(type) {
	case nil:
		return
	case failure:
		cause = recovered.error
	default:
		cause = fmt.Errorf("%w: %v", errInternal, recovered)
	}
	located := &Error{
		File: r.file.name, Line: r.line, Cause: cause.Error(), Source: lineOf(r.file.source, r.line), Err: cause,
	}
	for _, link := range slices.Backward(r.chain) {
		located.Chain = append(located.Chain, Frame{link.what, link.file.name, link.line})
	}
	*err = located
}

// enter notes a call, include or import. A failure skips leave, and so finds the chain as it stood.
func (r *renderer) enter(what string) {
	if len(r.chain) >= r.limits.Depth {
		fail("macros, includes and imports nest deeper than the limit of %d", r.limits.Depth)
	}
	r.chain = append(r.chain, link{what, r.file, r.line})
}

func (r *renderer) leave() {
	last := r.chain[len(r.chain)-1]
	r.file, r.line, r.chain = last.file, last.line, r.chain[:len(r.chain)-1]
}
