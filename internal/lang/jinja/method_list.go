package jinja

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

func addTupleMethods(t table) {
	t.passing("count(value)", func(c *call) any {
		count := 0
		for _, item := range c.items(c.self) {
			if c.equal(item, c.args[0]) {
				count++
			}
		}
		return count
	})
	t.passing("index(value, start=, stop=)", func(c *call) any {
		items := c.items(c.self)
		within := strideOf(len(items), c.arg(1, nil), c.arg(2, nil), nil)
		return within.start + c.mustFind(items[within.start:within.start+within.count])
	})
}

func (c *call) mustFind(items []any) int {
	at := c.indexIn(items, c.args[0])
	if at < 0 {
		fail("%s is not in the %s", quoted(c.args[0]), value.TypeName(c.self))
	}
	return at
}

// extendList appends within the budget.
func (r *renderer) extendList(list *value.List, items ...any) {
	r.fits(list.Len()+len(items), itemBytes)
	r.allocate(len(items) * itemBytes)
	list.Append(items...)
}

// splice replaces some of a list's items.
func (r *renderer) splice(list *value.List, from, to int, items ...any) {
	r.fits(list.Len()+len(items), itemBytes)
	r.allocate(len(items) * itemBytes)
	r.spend((list.Len() - to) / 64)
	if len(list.Items) == cap(list.Items) { // joinItems may have given these items to another list too.
		list.Items = slices.Grow(list.Items, 1)
	}
	list.Items = slices.Replace(list.Items, from, to, items...)
}

func addListMethods(t table) {
	change := func(signature string, apply func(c *call, list *value.List)) {
		t.passing(signature, func(c *call) any {
			apply(c, c.self.(*value.List))
			return nil
		})
	}
	change("append(object)", func(c *call, list *value.List) { c.extendList(list, c.args[0]) })
	change("extend(iterable)", func(c *call, list *value.List) { c.extendList(list, c.items(c.args[0])...) })
	change("insert(index, object)", func(c *call, list *value.List) {
		at := strideOf(list.Len(), c.intArg(0, 0), nil, nil).start
		c.splice(list, at, at, c.args[1])
	})
	change("remove(value)", func(c *call, list *value.List) {
		at := c.mustFind(c.items(list))
		c.splice(list, at, at+1)
	})
	change("clear()", func(_ *call, list *value.List) { list.Items = nil })
	change("reverse()", func(c *call, list *value.List) { list.Items = pick(c.items(list), nil, nil, -1) })
	change("sort(key=, reverse=)", func(c *call, list *value.List) {
		list.Items = c.sorted(c.items(list), c.flag(1, false), func(item any) any {
			if c.given(0) {
				return c.call(c.args[0], []any{item}, nil)
			}
			return item
		})
	})
	t.passing("pop(index=)", func(c *call) any {
		list, at := c.self.(*value.List), c.intArg(0, -1)
		if at < 0 {
			at += list.Len()
		}
		if at < 0 || at >= list.Len() {
			fail("cannot pop item %d of a list of %d", c.intArg(0, -1), list.Len())
		}
		item := list.Items[at]
		c.splice(list, at, at+1)
		return item
	})
	t.tracing("copy()", func(c *call) any { return listOf(c.items(c.self)) })
}

// listOf returns a new list with the same items.
func listOf(items []any) *value.List {
	return value.NewList(slices.Clone(items)...)
}

// sorted returns the items in the order of their keys; equal ones keep their order.
func (r *renderer) sorted(items []any, reverse bool, keyOf func(any) any) []any {
	type keyed struct{ key, item any }
	pairs := make([]keyed, len(items))
	for i, item := range items {
		pairs[i] = keyed{keyOf(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		r.spend(1)
		if reverse {
			a, b = b, a
		}
		return r.order(a.key, b.key)
	})
	result := make([]any, len(items))
	for i, pair := range pairs {
		result[i] = pair.item
	}
	return result
}
