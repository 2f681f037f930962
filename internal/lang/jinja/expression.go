package jinja

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// eval returns an expression's value, and leaves the current line at the expression's own.
func (r *renderer) eval(expr syntax.Expr, s *scope) any {
	r.line = expr.Line()
	r.spend(1)
	switch n := expr.(type) {
	case *syntax.Const:
		return n.Value
	case *syntax.Name:
		return r.lookUp(n.Name, s)
	case *syntax.Attr:
		of := r.eval(n.Of, s)
		r.line = n.Line()
		return r.attribute(of, n.Name)
	case *syntax.Item:
		return r.item(r.eval(n.Of, s), r.eval(n.Key, s))
	case *syntax.Slice:
		return r.made(r.slice(r.eval(n.Of, s), r.evalOptional(n.Start, s), r.evalOptional(n.Stop, s),
			r.evalOptional(n.Step, s)))
	case *syntax.Call:
		callee := r.eval(n.Callee, s)
		args, kwargs := r.evalArguments(&n.Arguments, s)
		r.line = n.Line()
		return r.call(callee, args, kwargs)
	case *syntax.Filter:
		if n.IsTest && n.Name == "escaped" || !n.IsTest && (n.Name == "e" || n.Name == "escape") {
			return r.applyToMarkup(n, s)
		}
		return r.applyFilter(n, r.eval(n.Of, s), s)
	case *syntax.List:
		return r.made(value.NewList(r.evalAll(n.Items, s)...))
	case *syntax.Tuple:
		return r.made(value.Tuple(r.evalAll(n.Items, s)))
	case *syntax.Dict:
		return r.evalDict(n, s)
	case *syntax.Unary:
		if n.Op == "not" {
			return !r.truth(r.eval(n.Operand, s))
		}
		return unary(n.Op, r.eval(n.Operand, s))
	case *syntax.Binary:
		return r.evalBinary(n, s)
	case *syntax.Concat:
		return r.evalConcat(n, s)
	case *syntax.Compare:
		return r.evalCompare(n, s)
	case *syntax.Conditional:
		return r.evalConditional(n, s)
	}
	panic(fmt.Sprintf("no rule for a %T", expr))
}

func (r *renderer) evalOptional(expr syntax.Expr, s *scope) any {
	if expr == nil {
		return nil
	}
	return r.eval(expr, s)
}

func (r *renderer) evalAll(exprs []syntax.Expr, s *scope) []any {
	values := make([]any, len(exprs))
	for i, expr := range exprs {
		values[i] = r.eval(expr, s)
	}
	return values
}

func (r *renderer) evalDict(n *syntax.Dict, s *scope) any {
	dict := value.NewDict()
	for i, key := range n.Keys {
		dict.Set(r.key(r.eval(key, s)), r.eval(n.Values[i], s))
	}
	return r.made(dict)
}

func (r *renderer) evalBinary(n *syntax.Binary, s *scope) any {
	left := r.eval(n.Left, s)
	if n.Op == "and" || n.Op == "or" {
		if r.truth(left) == (n.Op == "or") {
			return left
		}
		return r.eval(n.Right, s)
	}
	right := r.eval(n.Right, s)
	r.line = n.Line()
	return r.made(r.binary(n.Op, left, right))
}

func (r *renderer) evalConcat(n *syntax.Concat, s *scope) any {
	joined := r.newBuilder()
	for _, part := range n.Parts {
		joined.addText(r.str(r.eval(part, s)))
	}
	return r.made(joined.value())
}

func (r *renderer) evalCompare(n *syntax.Compare, s *scope) bool {
	left := r.eval(n.Operands[0], s)
	for i, op := range n.Ops {
		right := r.eval(n.Operands[i+1], s)
		if !r.holds(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (r *renderer) evalConditional(n *syntax.Conditional, s *scope) any {
	if r.truth(r.eval(n.Test, s)) {
		return r.eval(n.Then, s)
	}
	if n.Else != nil {
		return r.eval(n.Else, s)
	}
	// Jinja lets this one print as nothing, however strict it is otherwise.
	return &undefined{
		explain: func() string { return fmt.Sprintf("the inline if of line %d is false and has no else", n.Line()) },
	}
}

func (r *renderer) evalArguments(a *syntax.Arguments, s *scope) (args []any, kwargs *value.Dict) {
	args = r.evalAll(a.Args, s)
	if a.Star != nil {
		args = append(args, r.items(r.eval(a.Star, s))...)
		r.made(value.Tuple(args))
	}
	if a.Keywords == nil && a.StarStar == nil {
		return args, nil
	}
	kwargs = value.NewDict()
	add := func(name, v any) {
		if kwargs.Has(name) {
			fail("the argument %s is given twice", quoted(name))
		}
		kwargs.Set(name, v)
	}
	for _, keyword := range a.Keywords {
		add(keyword.Name, r.eval(keyword.Value, s))
	}
	if a.StarStar != nil {
		for name, v := range dictOf(r.eval(a.StarStar, s), "what follows **").All() {
			add(textOf(name, "an argument's name").Value(), v)
		}
	}
	r.made(kwargs)
	return args, kwargs
}

func (r *renderer) applyFilter(n *syntax.Filter, to any, s *scope) any {
	r.line = n.Line()
	filter := r.findFilter(n.Name, n.IsTest)
	args, kwargs := r.evalArguments(&n.Arguments, s)
	r.line = n.Line()
	return filter.invoke(r, to, args, kwargs)
}

// invoker is an object of this package that can be called.
type invoker interface {
	invoke(r *renderer, args []any, kwargs *value.Dict) any
}

func (r *renderer) call(callee any, args []any, kwargs *value.Dict) any {
	switch callee := callee.(type) {
	case invoker:
		return callee.invoke(r, args, kwargs)
	case Callable:
		return r.callHost(callee, args, kwargs)
	}
	mustExist(callee)
	panic(problem("'%s' object is not callable", value.TypeName(callee)))
}

// callHost lets an undefined argument through, as Salt does, and fails if the function turns out to need it.
func (r *renderer) callHost(callee Callable, args []any, kwargs *value.Dict) any {
	found := r.survey(value.Tuple{value.Tuple(args), kwargs})
	if found.hasComposite {
		args, kwargs = exported(value.Tuple(args)).(value.Tuple), exported(kwargs).(*value.Dict)
	}
	for _, u := range found.undefined {
		u.used = false
	}
	result, err := callee.Call(args, kwargs)
	for _, u := range found.undefined {
		if u.used || err != nil {
			usable(u)
		}
	}
	check(err)
	r.spend(1)
	return value.From(result)
}
