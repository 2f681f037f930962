package jinja

import (
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

// addTests adds what can follow `is`.
func addTests(t table) {
	is := func(names string, holds func(v any) bool) {
		t.passing(names+"()", func(c *call) any { return holds(c.self) })
	}
	for names, kind := range map[string]string{
		"none": "NoneType", "boolean": "bool", "integer": "int", "float": "float", "string": "str", "mapping": "dict",
		"list": "list", "undefined": "Undefined",
	} {
		is(names, func(v any) bool { return value.TypeName(v) == kind })
	}
	is("defined", func(v any) bool { return !isUndefined(v) })
	is("true", func(v any) bool { return v == true })
	t.passing("false()", func(c *call) any {
		c.checkTruth(c.self)
		return c.self == false
	})
	is("number", isNumber)
	is("escaped", func(any) bool { return false })
	is("callable", func(v any) bool {
		switch v.(type) {
		case invoker, Callable, *undefined:
			return true
		}
		return false
	})
	is("sequence", func(v any) bool {
		if v, ok := v.(*view); ok {
			return v.kind == "range" || v.kind == groupView
		}
		return isSubscriptable(v)
	})
	is("iterable", isIterable)
	t.passing("lower()", func(c *call) any { return hasOnlyCase(c.printed().S, unicode.IsLower) })
	t.passing("upper()", func(c *call) any { return hasOnlyCase(c.printed().S, unicode.IsUpper) })
	t.passing("odd()", func(c *call) any { return value.Equal(c.binary("%", c.self, 2), 1) })
	t.passing("even()", func(c *call) any { return value.Equal(c.binary("%", c.self, 2), 0) })
	t.passing("divisibleby(num)", func(c *call) any { return value.Equal(c.binary("%", c.self, c.args[0]), 0) })
	t.passing("in(seq)", func(c *call) any { return c.contains(c.args[0], c.self) })
	for op, aliases := range map[string]string{
		"==": "eq|equalto", "!=": "ne", "<": "lt|lessthan", "<=": "le", ">": "gt|greaterthan", ">=": "ge",
	} {
		t.passing(op+"|"+aliases+"(other)", func(c *call) any { return c.holds(op, c.self, c.args[0]) })
	}
	t.passing("sameas(other)", sameAs)
	t.passing("filter()", func(c *call) any {
		return c.library.filters[c.printed().S] != nil || c.options.Filters[c.printed().S] != nil
	})
	t.passing("test()", func(c *call) any { return c.library.tests[c.printed().S] != nil })
	t.passing("match(rgx, ignorecase=, multiline=)", func(c *call) any {
		return must(c.regexp(1).Match(c.text().S)) != nil
	})
}

func isSubscriptable(v any) bool {
	switch v.(type) {
	case string, value.Text, []byte, *value.List, value.Tuple, *value.Dict:
		return true
	}
	return false
}

func isIterable(v any) bool {
	switch usable(v).(type) {
	case *view, *set, *undefined, Namer:
		return true
	}
	return isSubscriptable(v)
}

// sameAs is Python's `is`. Values that cannot change have no identity here, so equal ones of one type are the same.
func sameAs(c *call) any {
	c.checkComparison(c.self, c.args[0])
	switch c.self.(type) {
	case *value.List, *value.Dict, *set, *view, *undefined, *macro, *module:
		return c.self == c.args[0]
	}
	return value.TypeName(c.self) == value.TypeName(c.args[0]) && c.equal(c.self, c.args[0])
}
