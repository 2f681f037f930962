package jinja

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func addSequenceFilters(t table) {
	t.passing("length|count()", func(c *call) any {
		size, ok := c.length(c.self)
		if !ok {
			fail("object of type '%s' has no length", value.TypeName(c.self))
		}
		return size
	})
	t.tracing("list()", func(c *call) any { return listOf(c.items(c.self)) })
	t.passing("first|last()", func(c *call) any {
		items, ok := sequenceOf(c.self)
		if !ok {
			items = c.items(c.self)
		}
		switch {
		case len(items) == 0:
			return c.undefinedf("there is no %s item: the sequence is empty", c.native.name)
		case c.native.name == "first":
			return items[0]
		}
		return items[len(items)-1]
	})
	t.tracing("reverse()", func(c *call) any {
		if _, isText := value.AsText(c.self); isText {
			return c.slice(c.self, nil, nil, -1)
		}
		return value.NewList(pick(c.items(c.self), nil, nil, -1)...)
	})
	t.tracing("join(d=, attribute=)", func(c *call) any {
		return c.join(c.str(c.arg(0, "")), mapped(c.items(c.self), c.getter(c.arg(1, nil), nil)))
	})
	t.tracing("sum(attribute=, start=)", func(c *call) any {
		return c.sum(mapped(c.items(c.self), c.getter(c.arg(0, nil), nil)), c.arg(1, 0))
	})
	t.tracing("items()", func(c *call) any {
		if isUndefined(c.self) {
			return value.NewList()
		}
		return value.NewList(c.pairsOf(c.dict())...)
	})
	t.tracing("sort(reverse=, case_sensitive=, attribute=)", sortFilter)
	t.tracing("dictsort(case_sensitive=, by=, reverse=)", func(c *call) any {
		position := slices.Index([]string{"key", "value"}, c.textArg(1, "key").S)
		if position < 0 {
			fail("dictsort() can sort only by 'key' or 'value'")
		}
		return value.NewList(c.sorted(c.pairsOf(c.dict()), c.flag(2, false), c.sortKey(position, nil, c.flag(0, false)))...)
	})
	t.tracing("groupby(attribute, default=, case_sensitive=)", groupBy)
	t.tracing("batch(linecount, fill_with=)", batch)
	t.tracing("slice(slices, fill_with=)", columns)
}

func mapped(items []any, change func(any) any) []any {
	changed := make([]any, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func (r *renderer) sum(items []any, total any) any {
	for _, item := range items {
		r.spend(1)
		total = r.made(r.binary("+", total, item))
	}
	return total
}

// getter follows a path such as "user.groups.0" from an item. The fallback, unless None, stands in for what is missing.
func (r *renderer) getter(path, fallback any) func(any) any {
	steps := value.Listify(path)
	if dotted, ok := value.AsString(path); ok {
		r.fits(len(dotted), itemBytes)
		steps = nil
		for part := range strings.SplitSeq(dotted, ".") {
			steps = append(steps, indexOrName(part))
		}
	}
	return func(item any) any {
		r.spend(len(steps))
		for _, step := range steps {
			if item = r.item(item, step); fallback != nil && isUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

func (r *renderer) sortKey(path, fallback any, caseSensitive bool) func(any) any {
	get := r.getter(path, fallback)
	return func(item any) any {
		key := get(item)
		if s, ok := value.AsString(key); ok && !caseSensitive {
			return r.made(strings.ToLower(s))
		}
		return key
	}
}

func sortFilter(c *call) any {
	keyOf := c.sortKey(c.arg(2, nil), nil, c.flag(1, false))
	if paths, _ := value.AsString(c.arg(2, nil)); strings.Contains(paths, ",") {
		keyOf = func(item any) any {
			var keys value.Tuple
			for path := range strings.SplitSeq(paths, ",") {
				keys = append(keys, usable(c.sortKey(path, nil, c.flag(1, false))(item)))
			}
			return keys
		}
	}
	return value.NewList(c.sorted(c.items(c.self), c.flag(0, false), keyOf)...)
}

func groupBy(c *call) any {
	keyOf, label := c.sortKey(c.args[0], c.arg(1, nil), c.flag(2, false)), c.getter(c.args[0], c.arg(1, nil))
	groups := value.NewList()
	var members *value.List
	for _, item := range c.sorted(c.items(c.self), false, keyOf) {
		if members == nil || !c.equal(keyOf(members.Items[0]), keyOf(item)) {
			members = value.NewList()
			groups.Append(&view{kind: groupView, items: []any{label(item), members}})
		}
		c.extendList(members, item)
	}
	return groups
}

func (c *call) positive(at int) int {
	n := c.intArg(at, 0)
	if n <= 0 {
		fail("%s must be above 0", c.describe(at))
	}
	return n
}

func batch(c *call) any {
	size, batches := c.positive(0), value.NewList()
	for items := range slices.Chunk(c.items(c.self), size) {
		row := listOf(items)
		for c.given(1) && row.Len() < size {
			c.extendList(row, c.args[1])
		}
		batches.Append(c.made(row))
	}
	return batches
}

func columns(c *call) any {
	items, count, result := c.items(c.self), c.positive(0), value.NewList()
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		taken := size
		if i < longer {
			taken++
		}
		column := listOf(items[:taken])
		items = items[taken:]
		if c.given(1) && i >= longer {
			column.Append(c.args[1])
		}
		c.spend(1)
		c.extendList(result, c.made(column))
	}
	return result
}

func addSelectionFilters(t table) {
	t.tracing("map(*, **)", mapFilter)
	t.tracing("select|reject(*, **)", func(c *call) any { return c.selection(nil) })
	t.tracing("selectattr|rejectattr(attribute, *, **)", func(c *call) any { return c.selection(c.args[0]) })
}

// itemsIfAny reads a false input, such as None, as empty.
func (c *call) itemsIfAny() []any {
	if !value.Truth(usable(c.self)) {
		return nil
	}
	return c.items(c.self)
}

// named returns the filter or test that the first spare argument names, bound to the others.
func (c *call) named(isTest bool) func(any) any {
	function := c.findFilter(textOf(c.rest[0], "the name given to "+c.native.name+"()").S, isTest)
	return func(item any) any {
		c.enter("in '" + c.native.name + "', applied")
		result := function.invoke(c.renderer, item, c.rest[1:], c.kwargs)
		c.leave()
		return result
	}
}

func mapFilter(c *call) any {
	if len(c.rest) > 0 {
		return value.NewList(mapped(c.itemsIfAny(), c.named(false))...)
	}
	path, hasPath := c.kwargs.Delete("attribute")
	fallback, _ := c.kwargs.Delete("default")
	if !hasPath || c.kwargs.Len() > 0 {
		fail("map() takes a filter's name, or else 'attribute' and perhaps 'default'")
	}
	return value.NewList(mapped(c.itemsIfAny(), c.getter(path, fallback))...)
}

func (c *call) selection(path any) any {
	get, test := c.getter(path, nil), func(v any) any { return v }
	if len(c.rest) > 0 {
		test = c.named(true)
	}
	kept := value.NewList()
	for _, item := range c.itemsIfAny() {
		if c.truth(test(get(item))) == strings.HasPrefix(c.native.name, "select") {
			kept.Append(item)
		}
	}
	return kept
}
