package jinja

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// addSaltListFilters adds Salt's filters for lists. In each, c.self is the filtered value, and arguments go by their
// place in the signature.
func addSaltListFilters(t table) {
	t.passing("sequence()", func(c *call) any {
		switch c.self.(type) {
		case *value.List, value.Tuple, *value.Dict, *set:
			return c.self
		}
		return value.NewList(c.self)
	})
	t.passing("is_list()", func(c *call) any { return value.TypeName(c.self) == "list" })
	t.passing("is_iter()", func(c *call) any { return isCollection(c.self) })
	t.tracing("unique()", func(c *call) any {
		if givesSet(c.self) {
			return c.setOf(c.self)
		}
		return c.unique(c.items(c.self))
	})
	t.passing("min|max()", func(c *call) any {
		items := c.items(c.self)
		if len(items) == 0 {
			fail("%s() was given an empty sequence", c.native.name)
		}
		if c.native.name == "min" {
			return slices.MinFunc(items, c.order)
		}
		return slices.MaxFunc(items, c.order)
	})
	t.deriving("avg()", func(c *call) any {
		if f, ok := c.asFloat(); ok {
			return f
		}
		items := c.items(c.self)
		return c.binary("/", c.sum(items, 0), len(items))
	})
	addListOperations(t)
	t.tracing("flatten(levels=, preserve_nulls=)", func(c *call) any {
		c.survey(c.self)
		levels, keepNulls := c.intArg(0, value.MaxDepth), c.flag(1, false)
		flat := value.NewList()
		c.flatten(flat, c.self, levels, keepNulls)
		return flat
	})
	t.tracing("sorted_ignorecase()", func(c *call) any {
		return value.NewList(c.sorted(c.items(c.self), false, c.sortKey(nil, nil, false))...)
	})
	t.passing("exactly_n_true(amount=)", func(c *call) any {
		amount := c.intArg(0, 1)
		return c.countTrue() == amount
	})
	t.passing("exactly_one_true()", func(c *call) any { return c.countTrue() == 1 })
	t.passing("substring_in_list(list_to_search)", func(c *call) any {
		return slices.ContainsFunc(c.items(c.args[0]), func(item any) bool { return c.contains(item, c.self) })
	})
	t.tracing("compare_lists(new)", func(c *call) any {
		changes := value.NewDict()
		if added := c.itemsNotIn(c.args[0], c.self); len(added) > 0 {
			changes.Set("new", value.NewList(added...))
		}
		if removed := c.itemsNotIn(c.self, c.args[0]); len(removed) > 0 {
			changes.Set("old", value.NewList(removed...))
		}
		return changes
	})
}

func addListOperations(t table) {
	operation := func(name string, onSets func(*renderer, *set, *set) *set, onLists func(c *call, a, b any) []any) {
		t.tracing(name+"(lst2)", func(c *call) any {
			if givesSet(c.self) && givesSet(c.args[0]) {
				return onSets(c.renderer, c.setOf(c.self), c.setOf(c.args[0]))
			}
			return c.unique(onLists(c, c.self, c.args[0]))
		})
	}
	operation("union", (*renderer).union, func(c *call, a, b any) []any { return c.items(c.binary("+", a, b)) })
	operation("intersect", (*renderer).intersection, func(c *call, a, b any) []any { return c.itemsIn(a, b) })
	operation("difference", (*renderer).difference, func(c *call, a, b any) []any { return c.itemsNotIn(a, b) })
	operation("symmetric_difference", (*renderer).symmetricDifference, func(c *call, a, b any) []any {
		return append(c.itemsNotIn(a, b), c.itemsNotIn(b, a)...)
	})
}

func isCollection(v any) bool { return value.TypeName(v) != "str" && isIterable(v) }

// givesSet tells whether Python can hash a collection, in which case Salt's filters make a set of it.
func givesSet(v any) bool {
	return !isSetLike(v) && value.TypeName(v) != "list" && value.TypeName(v) != "dict"
}

// members answers `in` for a list without a scan, as far as its items can be hashed.
type members struct {
	hashed *value.Dict
	others []any
}

func (r *renderer) isMember(m *members, item any) bool {
	if r.hashable(item) {
		return m.hashed.Has(item)
	}
	return r.indexIn(m.others, item) >= 0
}

func (r *renderer) addMember(m *members, item any) {
	r.spend(1)
	if r.hashable(item) {
		m.hashed.Set(item, nil)
	} else {
		m.others = append(m.others, item)
	}
}

func (r *renderer) unique(items []any) *value.List {
	seen, kept := &members{hashed: value.NewDict()}, value.NewList()
	for _, item := range items {
		if !r.isMember(seen, item) {
			r.addMember(seen, item)
			kept.Append(item)
		}
	}
	return kept
}

// membershipOf returns the test for `in` on a collection.
func (r *renderer) membershipOf(collection any) func(item any) bool {
	items, isSequence := sequenceOf(collection)
	if !isSequence {
		return func(item any) bool { return r.contains(collection, item) }
	}
	index := &members{hashed: value.NewDict()}
	for _, item := range items {
		r.addMember(index, item)
	}
	return func(item any) bool { return r.isMember(index, item) }
}

// itemsIn returns the items of a that b has too.
func (r *renderer) itemsIn(a, b any) []any {
	isIn := r.membershipOf(b)
	return slices.DeleteFunc(slices.Clone(r.items(a)), func(item any) bool { return !isIn(item) })
}

// itemsNotIn returns the items of a that b lacks.
func (r *renderer) itemsNotIn(a, b any) []any {
	return slices.DeleteFunc(slices.Clone(r.items(a)), r.membershipOf(b))
}

func (c *call) flatten(into *value.List, nested any, levels int, keepNulls bool) {
	for _, item := range c.items(nested) {
		word, _ := value.AsString(item)
		switch {
		case (item == nil || word == "None" || word == "null") && !keepNulls:
		case levels >= 1 && isCollection(item):
			c.flatten(into, item, levels-1, keepNulls)
		default:
			c.extendList(into, item)
		}
	}
}

func (c *call) countTrue() (count int) {
	for _, item := range c.items(c.self) {
		if c.truth(item) {
			count++
		}
	}
	return count
}
