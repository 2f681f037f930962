package jinja

import (
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// flow is how a run of statements ended.
type flow uint8

const (
	onward flow = iota
	broke
	continued
)

func (r *renderer) run(body []syntax.Statement, s *scope) flow {
	for _, statement := range body {
		r.line = statement.Line()
		r.spend(1)
		if how := r.runOne(statement, s); how != onward {
			return how
		}
	}
	return onward
}

func (r *renderer) runOne(statement syntax.Statement, s *scope) flow {
	switch n := statement.(type) {
	case *syntax.Text:
		r.out.write(value.Text{S: n.S}, origin{file: r.file.name, line: r.line, literal: true})
	case *syntax.Print:
		text := r.printable(n.Value, s)
		r.line = n.Line()
		r.print(text)
	case *syntax.If:
		return r.run(r.chooseBranch(n, s), s)
	case *syntax.For:
		return r.runLoop(n, r.eval(n.Items, s), s, 0)
	case *syntax.Break:
		return broke
	case *syntax.Continue:
		return continued
	case *syntax.Set:
		r.assign(n.Target, r.eval(n.Value, s), s)
	case *syntax.Do:
		r.eval(n.Value, s)
	case *syntax.Capture:
		return r.runCapture(n, s)
	case *syntax.With:
		inner := s.child()
		for _, assignment := range n.Assignments {
			r.assign(assignment.Target, r.eval(assignment.Value, s), inner)
		}
		return r.run(n.Body, inner)
	case *syntax.Macro:
		s.set(n.Name, r.newMacro(n, s))
	case *syntax.CallBlock:
		r.runCallBlock(n, s)
	case *syntax.Include:
		r.include(n, s)
	case *syntax.Import:
		r.runImport(n, s)
	case *syntax.Extends:
		r.extend(n, s)
	case *syntax.Block:
		r.placeBlock(n, s)
	case *syntax.Autoescape:
		defer func(was bool) { r.autoescape = was }(r.autoescape)
		r.autoescape = r.truth(r.eval(n.Enabled, s))
		return r.run(n.Body, s.child())
	case *syntax.Profile:
		return r.runProfile(n, s)
	}
	return onward
}

func (r *renderer) chooseBranch(n *syntax.If, s *scope) []syntax.Statement {
	for _, branch := range n.Branches {
		if r.truth(r.eval(branch.Test, s)) {
			return branch.Body
		}
	}
	return n.Else
}

func (r *renderer) runCapture(n *syntax.Capture, s *scope) (how flow) {
	result := r.capture(func() { how = r.run(n.Body, s.child()) }).value()
	if how != onward {
		return how
	}
	for _, filter := range n.Filters {
		result = r.applyFilter(filter, result, s)
	}
	r.line = n.Line()
	if n.Target == nil {
		r.print(r.str(result))
	} else {
		r.assign(n.Target, result, s)
	}
	return onward
}

func (r *renderer) runProfile(n *syntax.Profile, s *scope) flow {
	label, began := r.str(r.eval(n.Label, s)).S, time.Now()
	how := r.run(n.Body, s)
	if r.options.Profile != nil {
		r.options.Profile(label, time.Since(began))
	}
	return how
}

func (r *renderer) assign(target syntax.Expr, v any, s *scope) {
	switch target := target.(type) {
	case *syntax.Name:
		s.set(target.Name, v)
	case *syntax.Attr:
		owner := r.eval(target.Of, s)
		space, ok := owner.(*namespace)
		if !ok {
			mustExist(owner)
			fail("'set' can assign to an attribute only of a namespace(), not of a %s", value.TypeName(owner))
		}
		space.attributes.Set(target.Name, v)
	case *syntax.Tuple:
		for i, item := range r.unpack(v, len(target.Items)) {
			r.assign(target.Items[i], item, s)
		}
	}
}

func (r *renderer) unpack(v any, count int) []any {
	items := r.items(v)
	if len(items) > count {
		fail("too many values to unpack (expected %d, got %d)", count, len(items))
	}
	if len(items) < count {
		fail("not enough values to unpack (expected %d, got %d)", count, len(items))
	}
	return items
}
