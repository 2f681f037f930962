package jinja

import (
	"github.com/brine-sh/brine/internal/data/value"
)

// view is a sequence that cannot be changed and prints in its own way: a range, a dict's keys, values or items, or
// one of groupby's pairs.
type view struct {
	kind  string
	items []any
	// dict takes the place of items in a dict's views, which follow its changes.
	dict *value.Dict
	// printed replaces the usual form.
	printed string
}

const (
	keysView   = "dict_keys"
	valuesView = "dict_values"
	itemsView  = "dict_items"
	groupView  = "_GroupTuple"
)

func (v *view) TypeName() string { return v.kind }
func (v *view) Truth() bool      { return v.size() > 0 }
func (v *view) size() int        { return len(v.items) + v.dict.Len() }
func (v *view) Serialised() any  { return value.Tuple(v.parts()) }

func (v *view) parts() []any {
	switch v.kind {
	case keysView:
		return v.dict.Keys()
	case valuesView:
		return v.dict.Values()
	case itemsView:
		pairs := make([]any, 0, v.dict.Len())
		for key, item := range v.dict.All() {
			pairs = append(pairs, value.Tuple{key, item})
		}
		return pairs
	}
	return v.items
}

func (v *view) Repr() string {
	switch {
	case v.printed != "":
		return v.printed
	case v.kind == groupView:
		return value.Repr(value.Tuple(v.items))
	}
	return v.kind + "(" + value.Repr(value.NewList(v.parts()...)) + ")"
}

func (v *view) Equal(other any) bool {
	if isSetLike(v) {
		return sameMembers(v, other)
	}
	that, ok := other.(*view)
	return ok && v.kind == that.kind && value.Equal(v.Serialised(), that.Serialised())
}

func (v *view) Attr(name string) (any, bool) {
	if v.kind != groupView {
		return nil, false
	}
	return value.DictOf("grouper", v.items[0], "list", v.items[1]).Lookup(name)
}

// namespace is the one object whose attributes `set` can assign to.
type namespace struct {
	attributes *value.Dict
}

func (n *namespace) TypeName() string             { return "Namespace" }
func (n *namespace) Repr() string                 { return "<Namespace " + value.Repr(n.attributes) + ">" }
func (n *namespace) Attr(name string) (any, bool) { return n.attributes.Lookup(name) }
func (n *namespace) Equal(other any) bool         { return other == any(n) }
func (n *namespace) parts() []any                 { return []any{n.attributes} }

type cycler struct {
	items    []any
	position int
}

func (c *cycler) TypeName() string             { return "Cycler" }
func (c *cycler) Repr() string                 { return "<Cycler>" }
func (c *cycler) Attr(name string) (any, bool) { return c.items[c.position], name == "current" }

func addCyclerMethods(t table) {
	t.passing("next()", func(c *call) any {
		own := c.self.(*cycler)
		current := own.items[own.position]
		own.position = (own.position + 1) % len(own.items)
		return current
	})
	t.passing("reset()", func(c *call) any {
		c.self.(*cycler).position = 0
		return nil
	})
}

// joiner gives nothing when it is first called, and its separator from then on.
type joiner struct {
	separator any
	used      bool
}

func (j *joiner) TypeName() string { return "Joiner" }
func (j *joiner) Repr() string     { return "<Joiner>" }

func (j *joiner) invoke(*renderer, []any, *value.Dict) any {
	if j.used {
		return j.separator
	}
	j.used = true
	return ""
}
