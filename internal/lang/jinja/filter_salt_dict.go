package jinja

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/jmespath"
)

func addSaltDictFilters(t table) {
	t.passing("traverse(key, default=, delimiter=)", traverse)
	t.tracing("json_query(expr)", func(c *call) any {
		if c.survey(c.self).hasComposite {
			c.self = exported(c.self)
		}
		mustExist(c.self)
		found := must(jmespath.Search(c.textArg(0, "").S, c.self, queryHost{c.renderer}))
		// A query can spell out its own result.
		if c.textArg(0, "").IsMarked() {
			c.allocate(c.survey(found).bytes)
			return value.MarkLike(c.args[0], found)
		}
		return found
	})
	t.tracing("to_entries()", toEntries)
	t.tracing("from_entries()", fromEntries)
	t.tracing("compare_dicts(new)", compareDicts)
	t.deriving("json_encode_dict|json_decode_dict|json_encode_list|json_decode_list()", func(c *call) any {
		return mapLeaves(usable(c.self), func(v any) any {
			if s, ok := value.AsString(v); ok {
				return []byte(s)
			}
			return v
		})
	})
	t.deriving("mysql_to_dict(key)", mysqlToDict)
	// Each changes the value at a path in place, by the named method, after making what is missing.
	for _, method := range []string{"set", "update", "append", "extend"} {
		t.passing(method+"_dict_key_value(keys, value, delimiter=, ordered_dict=)", func(c *call) any {
			c.changeAtPath(method)
			return c.self
		})
	}
}

// queryHost lends a JMESPath query the rendering's budget, and its ways to keep marks.
type queryHost struct{ *renderer }

func (h queryHost) Built(v any) any {
	h.spend(1)
	return h.made(v)
}

func (h queryHost) Equal(a, b any) bool                        { return h.equal(a, b) }
func (h queryHost) Slice(of, start, stop, step any) any        { return h.slice(of, start, stop, step) }
func (h queryHost) Join(separator value.Text, items []any) any { return h.join(separator, items) }

func (h queryHost) JSON(v any) any {
	return h.serialised(v, func(v any) string {
		return string(
			must(value.ToJSON(v, value.JSONOptions{ItemSeparator: ",", KeySeparator: ":", ASCII: true, AllowNaN: true})))
	})
}

func traverse(c *call) any {
	mustExist(c.self)
	c.survey(usable(c.args[0]))
	if found, ok := value.TraverseValue(c.self, c.args[0], c.textArg(2, "").S); ok {
		return found
	}
	return c.arg(1, nil)
}

func toEntries(c *call) any {
	entries := value.NewList()
	add := func(key, item any) {
		c.spend(1)
		entries.Append(value.DictOf("key", key, "value", item))
	}
	if list, ok := usable(c.self).(*value.List); ok {
		for i, item := range list.Items {
			add(i, item)
		}
		return entries
	}
	for key, item := range c.dict().All() {
		add(key, item)
	}
	return entries
}

// fromEntries reads an entry's key, name and value in any case. Unlike Salt it keeps the keys 0 and "", which
// to_entries makes.
func fromEntries(c *call) any {
	made := value.NewDict()
	for _, item := range c.items(c.self) {
		entry := value.NewDict()
		for name, field := range dictOf(item, "an entry of from_entries").All() {
			entry.Set(strings.ToLower(value.Str(name)), field)
		}
		key := entry.Get("key")
		if !value.Truth(key) && entry.Has("name") {
			key = entry.Get("name")
		}
		if key != nil {
			c.store(made, key, entry.Get("value"))
		}
	}
	return made
}

func compareDicts(c *call) any {
	before, after, changes := c.dict(), dictOf(c.args[0], c.describe(0)), value.NewDict()
	for key, item := range after.All() {
		if old, existed := before.Lookup(key); !existed {
			changes.Set(key, value.DictOf("old", "", "new", item))
		} else if !c.equal(old, item) {
			changes.Set(key, value.DictOf("old", old, "new", item))
		}
	}
	for key, old := range before.All() {
		if !after.Has(key) {
			changes.Set(key, value.DictOf("new", "", "old", old))
		}
	}
	return changes
}

func (c *call) changeAtPath(method string) {
	path := c.items(c.library.stringMethods["split"].invoke(c.renderer, c.textArg(0, "").Value(),
		[]any{c.textArg(2, ":").S}, nil))
	owner, last := c.dict(), path[len(path)-1]
	for _, key := range path[:len(path)-1] {
		if owner.GetDict(key) == nil {
			c.store(owner, key, &value.Dict{Ordered: c.flag(3, false)})
		}
		owner = owner.GetDict(key)
	}
	switch {
	case method == "set":
		c.store(owner, last, c.args[1])
		return
	case owner.Get(last) != nil:
	case method == "update":
		c.store(owner, last, &value.Dict{Ordered: c.flag(3, false)})
	default:
		c.store(owner, last, value.NewList())
	}
	change := c.library.methodsOf(owner.Get(last))[method]
	if change == nil {
		fail("the last key holds a %s, which cannot %s", value.TypeName(owner.Get(last)), method)
	}
	change.invoke(c.renderer, owner.Get(last), c.args[1:2], nil)
}

// mysqlToDict reads the lines of a table as the mysql client draws it.
func mysqlToDict(c *call) any {
	var headers []string
	rows := value.NewDict()
	for _, item := range c.items(c.self) {
		line := textOf(item, "a line of the table").S
		c.spend(len(line))
		if line == "" || line[0] == '+' {
			continue
		}
		cells := strings.Split(line, "|")
		if len(headers) <= 1 {
			headers = cells
			continue
		}
		row := value.NewDict()
		for i := 1; i < min(len(headers)-1, len(cells)); i++ {
			row.Set(strings.TrimSpace(headers[i]), toNumber(strings.TrimSpace(cells[i])))
		}
		if !row.Has(c.key(c.args[0])) {
			fail("the table has no column %s", quoted(c.args[0]))
		}
		rows.Set(row.Get(c.args[0]), row)
	}
	return rows
}
