package jinja

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// maxRange is the limit of Jinja's sandbox.
const maxRange = 100_000

// addGlobals adds the functions that need no import. Their input is the scope that named them.
func addGlobals(t table) {
	t.tracing("range(start, stop=, step=)", rangeOf)
	t.tracing("dict|odict(*, **)", func(c *call) any {
		return c.update(&value.Dict{Ordered: c.native.name == "odict"}, c.rest, c.kwargs)
	})
	t.tracing("namespace(*, **)", func(c *call) any { return &namespace{c.update(value.NewDict(), c.rest, c.kwargs)} })
	t.passing("joiner(sep=)", func(c *call) any { return &joiner{separator: c.arg(0, ", ")} })
	t.passing("cycler(*)", func(c *call) any {
		if len(c.rest) == 0 {
			fail("cycler() needs at least one item")
		}
		return &cycler{items: c.rest}
	})
	t.deriving("lipsum(n=, html=, min=, max=)", fillerText)
	t.passing("raise(msg)", func(c *call) any { panic(problem("%s", c.str(c.args[0]).S)) })
	t.tracing("show_full_context()", func(c *call) any {
		context := value.NewDict()
		for name, v := range c.vars.All() {
			context.Set(name, c.forced(value.Str(name), v))
		}
		for _, b := range c.self.(*scope).instance.top.snapshot().bindings {
			context.Set(b.name, b.value)
		}
		c.survey(context)
		return mapLeaves(context, func(v any) any {
			if _, isObject := v.(value.Object); isObject {
				return c.repr(v).Value()
			}
			return v
		})
	})
	t.passing("ifelse(*, **)", func(c *call) any { return c.callSalt("match.ifelse", c.rest) })
}

// addHostFilters adds Salt's filters that reach the network, which this package does not. Options.Filters come first.
func addHostFilters(t table) {
	t.deriving("http_query(*, **)", func(c *call) any {
		return c.callSalt("http.query", append([]any{c.self}, c.rest...))
	})
	t.deriving("dns_check(*, **)", func(c *call) any { panic(problem("brine lacks Salt's filter '%s'", c.native.name)) })
}

// callSalt runs the execution function that one of Salt's filters or globals is another name for.
func (c *call) callSalt(function string, args []any) any {
	found, ok := c.ownItem(c.forced("salt", c.vars.Get("salt")), function)
	if !ok {
		fail("'%s' needs the function %s, which is not available here", c.native.name, function)
	}
	return c.call(found, args, c.kwargs)
}

func rangeOf(c *call) any {
	start, stop, step := 0, c.intArg(0, 0), c.intArg(2, 1)
	if c.has(1) {
		start, stop = stop, intOf(c.args[1], c.describe(1))
	}
	if step == 0 {
		fail("the step of range() cannot be zero")
	}
	// The count is rounded up, in arithmetic that cannot overflow.
	count := unary("-", arithmetic("//", arithmetic("-", start, stop), step))
	if c.holds(">", count, maxRange) {
		fail("range() is limited to %d items", maxRange)
	}
	numbers := &view{kind: "range", printed: fmt.Sprintf("range(%d, %d)", start, stop)}
	if step != 1 {
		numbers.printed = fmt.Sprintf("range(%d, %d, %d)", start, stop, step)
	}
	if c.holds(">", count, 0) {
		numbers.items = make([]any, count.(int))
	}
	for i := range numbers.items {
		numbers.items[i] = start + i*step
	}
	return numbers
}

func fillerText(c *call) any {
	words := strings.Fields(
		"lorem ipsum dolor sit amet consectetuer adipiscing elit sed tempor magna aliquam enim minim quis nisi")
	fewest, most := c.intArg(2, 20), c.intArg(3, 100)
	if fewest < 1 || most <= fewest {
		fail("lipsum() needs 0 < min < max")
	}
	opening, closing, between := "", ".", "\n\n"
	if c.flag(1, true) {
		opening, closing, between = "<p>", ".</p>", "\n"
	}
	text := c.newBuilder()
	for paragraph := range c.intArg(0, 5) {
		if paragraph > 0 {
			text.add(between)
		}
		text.add(opening + "Lorem")
		for range fewest - 1 + rand.IntN(most-fewest) {
			text.add(" " + words[rand.IntN(len(words))])
		}
		text.add(closing)
	}
	return text.value()
}
