package jinja

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// addCombinationFilters adds the functions of Python's itertools that Salt offers.
func addCombinationFilters(t table) {
	t.tracing("zip|zip_longest(*, **)", zip)
	t.tracing("compress(selectors)", func(c *call) any {
		items, kept := c.items(c.self), value.NewList()
		for i, selector := range c.items(c.args[0]) {
			if i < len(items) && c.truth(selector) {
				kept.Append(items[i])
			}
		}
		return kept
	})
	t.tracing("product(*, **)", func(c *call) any {
		pools, times := c.pools(), intOf(c.onlyKeyword("repeat", 1), "the argument 'repeat'")
		return c.tuples(pools, max(0, min(times, value.MaxDepth+1))*len(pools), func([]int, int) bool { return true })
	})
	choices := func(signature string, allows func(chosen []int, next int) bool) {
		t.tracing(signature, func(c *call) any {
			items := c.items(c.self)
			return c.tuples([][]any{items}, c.intArg(0, len(items)), allows)
		})
	}
	choices("permutations(r=)", func(chosen []int, next int) bool { return !slices.Contains(chosen, next) })
	choices("combinations(r)", func(chosen []int, next int) bool {
		return len(chosen) == 0 || next > chosen[len(chosen)-1]
	})
	choices("combinations_with_replacement(r)", func(chosen []int, next int) bool {
		return len(chosen) == 0 || next >= chosen[len(chosen)-1]
	})
}

// onlyKeyword returns the one keyword that may follow a function's * arguments.
func (c *call) onlyKeyword(name string, fallback any) any {
	v, given := c.kwargs.Delete(name)
	if c.kwargs.Len() > 0 {
		fail("%s() has no argument %s", c.native.name, quoted(c.kwargs.Keys()[0]))
	}
	if !given {
		return fallback
	}
	return v
}

func (c *call) pools() [][]any {
	pools := [][]any{c.items(c.self)}
	for _, other := range c.rest {
		pools = append(pools, c.items(other))
		c.allocate(len(pools[len(pools)-1]) * itemBytes)
	}
	return pools
}

func zip(c *call) any {
	pools, byLength := c.pools(), func(a, b []any) int { return len(a) - len(b) }
	count, longest := len(slices.MinFunc(pools, byLength)), len(slices.MaxFunc(pools, byLength))
	var filler any
	if c.native.name == "zip_longest" {
		count, filler = longest, c.onlyKeyword("fillvalue", nil)
	} else if c.truth(c.onlyKeyword("strict", false)) && count != longest {
		fail("the arguments of zip() differ in length")
	}
	rows := value.NewList()
	for i := range count {
		row := make(value.Tuple, len(pools))
		for j, pool := range pools {
			row[j] = filler
			if i < len(pool) {
				row[j] = pool[i]
			}
		}
		rows.Append(c.made(row))
	}
	return rows
}

// tuples lists every allowed way to choose size items, each from the next of the pools in turn.
func (c *call) tuples(pools [][]any, size int, allows func(chosen []int, next int) bool) any {
	if size < 0 || size > value.MaxDepth {
		fail("%s() can choose from 0 to %d items", c.native.name, value.MaxDepth)
	}
	rows := value.NewList()
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if len(chosen) < size {
			for next := range pools[len(chosen)%len(pools)] {
				c.spend(1)
				if allows(chosen, next) {
					extend(append(chosen, next))
				}
			}
			return
		}
		row := make(value.Tuple, size)
		for i, at := range chosen {
			row[i] = pools[i%len(pools)][at]
		}
		c.extendList(rows, c.made(row))
	}
	extend(make([]int, 0, size))
	return rows
}
