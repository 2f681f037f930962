package jinja

import (
	"github.com/brine-sh/brine/internal/data/value"
)

// store sets a key within the budget.
func (r *renderer) store(dict *value.Dict, key, item any) {
	before := dict.Len()
	dict.Set(r.key(key), item)
	r.fits(dict.Len(), entryCost)
	r.allocate((dict.Len() - before) * entryCost)
}

func (r *renderer) remove(dict *value.Dict, key any) (any, bool) {
	r.spend(dict.Len() / 8)
	return dict.Delete(r.key(key))
}

// update is Python's dict.update: from a mapping or pairs, and then from keyword arguments.
func (r *renderer) update(dict *value.Dict, sources []any, kwargs *value.Dict) *value.Dict {
	if len(sources) > 1 {
		fail("a dict takes at most one positional argument, but %d were given", len(sources))
	}
	for _, source := range append(sources[:len(sources):len(sources)], kwargs) {
		if mapping, ok := source.(*value.Dict); ok {
			r.spend(mapping.Len())
			for key, item := range mapping.All() {
				r.store(dict, key, item)
			}
			continue
		}
		for _, item := range r.items(source) {
			pair := r.unpack(item, 2)
			r.store(dict, pair[0], pair[1])
		}
	}
	return dict
}

func (r *renderer) pairsOf(dict *value.Dict) []any {
	r.spend(dict.Len() / 2)
	r.allocate(dict.Len() * entryCost)
	return (&view{kind: itemsView, dict: dict}).parts()
}

func addDictMethods(t table) {
	t.passing("get(key, default=)", func(c *call) any {
		if item, ok := c.dict().Lookup(c.key(c.args[0])); ok {
			return item
		}
		return c.arg(1, nil)
	})
	t.passing("keys|values|items()", func(c *call) any { return &view{kind: "dict_" + c.native.name, dict: c.dict()} })
	t.tracing("copy()", func(c *call) any { return c.dict().Clone() })
	t.tracing("fromkeys(iterable, value=)", fromKeys)
	t.passing("update(*, **)", func(c *call) any {
		c.update(c.dict(), c.rest, c.kwargs)
		return nil
	})
	t.passing("setdefault(key, default=)", func(c *call) any {
		if !c.dict().Has(c.key(c.args[0])) {
			c.store(c.dict(), c.args[0], c.arg(1, nil))
		}
		return c.dict().Get(c.args[0])
	})
	t.passing("pop(key, default=)", func(c *call) any {
		if item, found := c.remove(c.dict(), c.args[0]); found {
			return item
		}
		if !c.has(1) {
			fail("the dict has no key %s to pop", quoted(c.args[0]))
		}
		return c.args[1]
	})
	// Salt's mappings are mostly OrderedDicts, whose popitem and move_to_end take `last`.
	t.passing("popitem(last=)", func(c *call) any {
		keys := c.items(c.self)
		if len(keys) == 0 {
			fail("popitem() found the dict empty")
		}
		if c.flag(0, true) {
			keys = keys[len(keys)-1:]
		}
		item, _ := c.remove(c.dict(), keys[0])
		return value.Tuple{keys[0], item}
	})
	t.passing("move_to_end(key, last=)", moveToEnd)
	t.passing("clear()", func(c *call) any {
		c.dict().Clear()
		return nil
	})
}

func fromKeys(c *call) any {
	dict := value.NewDict()
	for _, key := range c.items(c.args[0]) {
		dict.Set(c.key(key), c.arg(1, nil))
	}
	return dict
}

func moveToEnd(c *call) any {
	dict, keys := c.dict(), c.items(c.self)
	at := c.mustFind(keys)
	item, _ := c.remove(dict, keys[at])
	others := value.NewDict()
	if !c.flag(1, true) {
		others = dict.Clone()
		dict.Clear()
	}
	dict.Set(keys[at], item)
	dict.Update(others)
	return nil
}
