package jinja

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// marking says how a built-in function treats marked text.
type marking uint8

const (
	// derives is the default: if any input is marked, every string in the result is wholly marked.
	derives marking = iota
	// traces means that the function carries each span through to the new value that it builds.
	traces
	// passes means that the result is one of the inputs, a part of one, or holds no text.
	passes
)

// native is a filter, test, method or global that is written in Go.
type native struct {
	name   string
	params []string
	// required counts the leading parameters that have no default.
	required        int
	varargs, kwargs bool
	marking         marking
	run             func(*call) any
}

// table holds functions by name. A signature reads "name|alias(required, optional=, *, **)", and leaves out the
// filtered value or the method's owner.
type table map[string]*native

func (t table) deriving(signature string, run func(*call) any) { t.add(signature, derives, run) }
func (t table) tracing(signature string, run func(*call) any)  { t.add(signature, traces, run) }
func (t table) passing(signature string, run func(*call) any)  { t.add(signature, passes, run) }

func (t table) add(signature string, marking marking, run func(*call) any) {
	names, params, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	n := native{marking: marking, run: run}
	for param := range strings.SplitSeq(params, ", ") {
		switch name, optional := strings.CutSuffix(param, "="); name {
		case "":
		case "*":
			n.varargs = true
		case "**":
			n.kwargs = true
		default:
			n.params = append(n.params, name)
			if !optional {
				n.required++
			}
		}
	}
	for name := range strings.SplitSeq(names, "|") {
		named := n
		named.name = name
		t[name] = &named
	}
}

// library is everything that templates have without the host.
type library struct {
	filters, tests, globals                            table
	stringMethods, bytesMethods, numberMethods         table
	listMethods, tupleMethods, dictMethods, setMethods table
	loopMethods, cyclerMethods                         table
}

var (
	libraryOnce   sync.Once
	sharedLibrary *library
)

func builtins() *library {
	libraryOnce.Do(func() {
		build := func(groups ...func(table)) table {
			t := table{}
			for _, addTo := range groups {
				addTo(t)
			}
			return t
		}
		sharedLibrary = &library{
			filters: build(addValueFilters, addTextFilters, addHTMLFilters, addSequenceFilters, addSelectionFilters,
				addSerialisers, addSaltTextFilters, addSaltListFilters, addSaltDictFilters, addCombinationFilters,
				addHashFilters, addRandomFilters, addNetworkFilters, addFileFilters, addDateFilters, addHostFilters),
			tests:         build(addTests),
			globals:       build(addGlobals),
			stringMethods: build(addStringEdits, addStringSplits, addStringQueries),
			numberMethods: build(addNumberMethods),
			listMethods:   build(addTupleMethods, addListMethods),
			tupleMethods:  build(addTupleMethods),
			dictMethods:   build(addDictMethods),
			setMethods:    build(addSetMethods),
			loopMethods:   build(addLoopMethods),
			cyclerMethods: build(addCyclerMethods),
		}
		sharedLibrary.bytesMethods = bytesMethodsFrom(sharedLibrary.stringMethods)
	})
	return sharedLibrary
}

func (l *library) methodsOf(v any) table {
	switch v.(type) {
	case string, value.Text:
		return l.stringMethods
	case *value.Dict:
		return l.dictMethods
	case *value.List:
		return l.listMethods
	case value.Tuple, *view:
		return l.tupleMethods
	case []byte:
		return l.bytesMethods
	case int, float64, *big.Int:
		return l.numberMethods
	case *set:
		return l.setMethods
	case *loop:
		return l.loopMethods
	case *cycler:
		return l.cyclerMethods
	}
	return nil
}

func (r *renderer) findFilter(name string, isTest bool) *native {
	kind, known := "filter", r.library.filters
	if isTest {
		kind, known = "test", r.library.tests
	} else if host := r.options.Filters[name]; host != nil {
		return &native{name: name, varargs: true, kwargs: true, run: func(c *call) any {
			return c.callHost(host, append([]any{c.self}, c.rest...), c.kwargs)
		}}
	}
	if found := known[name]; found != nil {
		return found
	}
	panic(problem("no %s named '%s'%s", kind, shorten(name), suggest.Hint(name, slices.Sorted(maps.Keys(known)))))
}

// bound is a method with its owner, or a global function with the scope that named it.
type bound struct {
	native *native
	self   any
}

func (b *bound) TypeName() string { return "builtin_function_or_method" }
func (b *bound) Repr() string     { return "<built-in method " + b.native.name + ">" }

func (b *bound) invoke(r *renderer, args []any, kwargs *value.Dict) any {
	return b.native.invoke(r, b.self, args, kwargs)
}

func (n *native) invoke(r *renderer, self any, args []any, kwargs *value.Dict) any {
	c := &call{renderer: r, native: n, self: self}
	c.bind(args, kwargs)
	r.spend(1)
	if n.marking == passes {
		return n.run(c)
	}
	r.spend(shallowSize(self) / stepsBytes)
	inputs := value.Tuple{self, value.Tuple(args), kwargs}
	if n.marking == traces || !r.survey(inputs).marked {
		return r.made(n.run(c))
	}
	result := r.made(n.run(c))
	r.allocate(r.survey(result).bytes)
	return value.MarkLike(exported(inputs), exported(result))
}

// call is one use of a native function.
type call struct {
	*renderer
	native *native
	self   any
	// args go by the signature's parameters; those that were left out are absent.
	args []any
	// rest and kwargs are what * and ** caught.
	rest   []any
	kwargs *value.Dict
}

type absent struct{}

func (c *call) bind(args []any, kwargs *value.Dict) {
	n := c.native
	split := min(len(args), len(n.params))
	c.args, c.rest = args[:split:split], args[split:]
	if len(c.rest) > 0 && !n.varargs {
		fail("%s() takes at most %d argument(s), but %d were given", n.name, len(n.params), len(args))
	}
	if n.kwargs {
		c.kwargs = value.NewDict()
	}
	for key, v := range kwargs.All() {
		switch at := slices.Index(n.params, value.Str(key)); {
		case at < 0 && n.kwargs:
			c.kwargs.Set(key, v)
		case at < 0:
			fail("%s() has no argument %s%s", n.name, quoted(key), suggest.Hint(value.Str(key), n.params))
		case at < split:
			fail("%s() got two values for the argument %s", n.name, quoted(key))
		default:
			for len(c.args) <= at {
				c.args = append(c.args, absent{})
			}
			c.args[at] = v
		}
	}
	for at := split; at < n.required; at++ {
		if !c.has(at) {
			fail("%s() needs the argument '%s'", n.name, n.params[at])
		}
	}
}

func (c *call) has(at int) bool {
	if at >= len(c.args) {
		return false
	}
	_, leftOut := c.args[at].(absent)
	return !leftOut
}

func (c *call) arg(at int, fallback any) any {
	if c.has(at) {
		return c.args[at]
	}
	return fallback
}

// given tells whether an argument is there and is not None.
func (c *call) given(at int) bool { return c.arg(at, nil) != nil }

func (c *call) describe(at int) string {
	return "the argument '" + c.native.params[at] + "' of " + c.native.name + "()"
}

func (c *call) describeSelf() string { return "the input of '" + c.native.name + "'" }

func (c *call) flag(at int, fallback bool) bool { return c.truth(c.arg(at, fallback)) }

// intArg and textArg take None as the default, as nearly all of Python's functions do.
func (c *call) intArg(at, fallback int) int {
	if !c.given(at) && at >= c.native.required {
		return fallback
	}
	if n, ok := smallInt(c.args[at]); ok {
		return n
	}
	return intOf(c.args[at], c.describe(at))
}

func (c *call) textArg(at int, fallback string) value.Text {
	if !c.given(at) && at >= c.native.required {
		return value.Text{S: fallback}
	}
	if text, ok := value.AsText(c.args[at]); ok {
		return text
	}
	return textOf(c.args[at], c.describe(at))
}

// text returns the input, which must be a string.
func (c *call) text() value.Text {
	if text, ok := value.AsText(c.self); ok {
		return text
	}
	return textOf(c.self, c.describeSelf())
}

// printed returns the input as text, whatever it is.
func (c *call) printed() value.Text { return c.str(c.self) }

func (c *call) dict() *value.Dict {
	if dict, ok := c.self.(*value.Dict); ok {
		return dict
	}
	return dictOf(c.self, c.describeSelf())
}
