package jinja

import (
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// macro is a macro, or a call block's body, with the scope that it was defined in.
type macro struct {
	*syntax.Macro
	file       *file
	scope      *scope
	what       string
	autoescape bool
}

func (r *renderer) newMacro(n *syntax.Macro, s *scope) *macro {
	return &macro{n, r.file, s, "in macro '" + n.Name + "', called", r.autoescape}
}

func (m *macro) TypeName() string { return "Macro" }
func (m *macro) Repr() string     { return "<Macro '" + m.Name + "'>" }

func (m *macro) parameterNames() []string {
	names := make([]string, len(m.Params))
	for i, param := range m.Params {
		names[i] = param.Name
	}
	return names
}

func (m *macro) Attr(name string) (any, bool) {
	return value.DictOf(
		"name", m.Name, "arguments", value.Tuple(value.Listify(value.From(m.parameterNames()))),
		"catch_kwargs", m.Kwargs, "catch_varargs", m.Varargs, "caller", m.Caller,
	).Lookup(name)
}

func (m *macro) invoke(r *renderer, args []any, kwargs *value.Dict) any {
	s, missing := m.bind(r, args, kwargs)
	r.enter(m.what)
	r.file, r.line = m.file, m.Line()
	outerEscape := r.autoescape
	r.autoescape = m.autoescape
	for _, param := range missing {
		if param.Value != nil {
			s.set(param.Name, r.eval(param.Value, s))
		}
	}
	written := r.capture(func() { r.run(m.Body, s) })
	r.autoescape = outerEscape
	r.leave()
	return written.value()
}

// bind returns a call's scope, and the parameters that the call left out.
func (m *macro) bind(r *renderer, args []any, kwargs *value.Dict) (s *scope, missing []syntax.Keyword) {
	r.spend(2 + len(m.Params))
	s, unused := m.scope.child(), kwargs.Clone()
	for i, param := range m.Params {
		if i < len(args) {
			s.set(param.Name, args[i])
		} else if given, ok := unused.Delete(param.Name); ok {
			s.set(param.Name, given)
		} else {
			s.set(param.Name, r.undefinedf("the parameter '%s' of macro '%s' was not provided", param.Name, m.Name))
			missing = append(missing, param)
		}
	}
	if m.Caller {
		caller, given := unused.Delete("caller")
		if !given {
			caller = r.undefinedf("'caller' is undefined: macro '%s' was not called from a call block", m.Name)
		}
		s.set("caller", caller)
	}
	if m.Kwargs {
		s.set("kwargs", unused)
	} else if unused.Len() > 0 {
		name := value.Str(unused.Keys()[0])
		if s.find(name) != nil {
			fail("macro '%s' got two values for the argument '%s'", m.Name, name)
		}
		fail("macro '%s' takes no keyword argument '%s'%s", m.Name, name, suggest.Hint(name, m.parameterNames()))
	}
	if extra := args[min(len(args), len(m.Params)):]; m.Varargs {
		s.set("varargs", value.Tuple(extra))
	} else if len(extra) > 0 {
		fail("macro '%s' takes not more than %d argument(s)", m.Name, len(m.Params))
	}
	return s, missing
}

func (r *renderer) runCallBlock(n *syntax.CallBlock, s *scope) {
	callee := r.eval(n.Call.Callee, s)
	args, kwargs := r.evalArguments(&n.Call.Arguments, s)
	kwargs = kwargs.Clone()
	kwargs.Set("caller", r.newMacro(n.Caller, s))
	r.line = n.Line()
	r.print(r.str(r.call(callee, args, kwargs)))
}
