package jmespath

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

// function is a built-in. Its signature gives the kinds of each argument; with "..." the last one can repeat.
type function struct {
	signature string
	run       func(h Host, args []any) any
}

func (p *parser) function(name string) query {
	var parts []query
	if !p.accept(")") {
		p.list(")", func() { parts = append(parts, p.expression(0)) })
	}
	f, known := functions()[name]
	if !known {
		fail("there is no function %.40s()", name)
	}
	signature, repeats := strings.CutSuffix(f.signature, "...")
	kinds := strings.Fields(signature)
	if len(parts) < len(kinds) || len(parts) > len(kinds) && !repeats {
		fail("%s() takes %d argument(s), not %d", name, len(kinds), len(parts))
	}
	return func(v any) any {
		args := evaluate(parts, v)
		for i, arg := range args {
			require(kinds[min(i, len(kinds)-1)], arg)
		}
		return p.Built(f.run(p.Host, args))
	}
}

func require(kinds string, values ...any) {
	for _, v := range values {
		if kinds != "any" && !strings.Contains(kinds, kindOf(v)) {
			fail("expected a value of type %s, not %s", kinds, kindOf(v))
		}
	}
}

var functions = sync.OnceValue(func() map[string]function {
	rounding := func(towards func(float64) float64) function {
		return function{"number", func(_ Host, a []any) any {
			if f, ok := a[0].(float64); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
				whole, _ := big.NewFloat(towards(f)).Int(nil)
				return value.Integer(whole)
			}
			return a[0]
		}}
	}
	return map[string]function{
		"abs": {"number", absolute}, "ceil": rounding(math.Ceil), "floor": rounding(math.Floor),
		"sum": {"array", sum}, "avg": {"array", average},
		"contains": {"array|string any", contains},
		"starts_with": {
			"string string", func(_ Host, a []any) any { return strings.HasPrefix(value.Str(a[0]), value.Str(a[1])) },
		},
		"ends_with": {
			"string string", func(_ Host, a []any) any { return strings.HasSuffix(value.Str(a[0]), value.Str(a[1])) },
		},
		"join":   {"string array", join},
		"keys":   {"object", func(_ Host, a []any) any { return value.NewList(a[0].(*value.Dict).Keys()...) }},
		"values": {"object", func(_ Host, a []any) any { return valuesOf(a[0]) }},
		"length": {"string|array|object", length},
		"map":    {"expref array", func(_ Host, a []any) any { return value.NewList(keysOf(a[1], a[0].(query))...) }},
		"merge":  {"object...", merge},
		"not_null": {
			"any...", func(_ Host, a []any) any { return itemAt(value.Tuple(slices.DeleteFunc(a, isNull)), 0) },
		},
		"reverse": {"string|array", func(h Host, a []any) any { return h.Slice(a[0], nil, nil, -1) }},
		"sort":    {"array", ordered(1, false)}, "sort_by": {"array expref", ordered(1, false)},
		"min": {"array", ordered(1, true)}, "min_by": {"array expref", ordered(1, true)},
		"max": {"array", ordered(-1, true)}, "max_by": {"array expref", ordered(-1, true)},
		"to_array": {"any", toArray}, "to_number": {"any", toNumber}, "to_string": {"any", toString},
		"type": {"any", func(_ Host, a []any) any { return kindOf(a[0]) }},
	}
})

func isNull(v any) bool { return v == nil }

func asFloat(v any) float64 {
	switch v := v.(type) {
	case int:
		return float64(v)
	case *big.Int:
		f, _ := v.Float64()
		return f
	}
	return v.(float64)
}

func asBig(v any) *big.Int {
	if n, ok := v.(int); ok {
		return big.NewInt(int64(n))
	}
	n, _ := v.(*big.Int)
	return n
}

func absolute(_ Host, a []any) any {
	if n := asBig(a[0]); n != nil {
		return value.Integer(new(big.Int).Abs(n))
	}
	return math.Abs(asFloat(a[0]))
}

func sum(_ Host, a []any) any {
	var total any = 0
	for _, item := range value.Listify(a[0]) {
		require("number", item)
		if x, y := asBig(total), asBig(item); x != nil && y != nil {
			total = value.Integer(new(big.Int).Add(x, y))
		} else {
			total = asFloat(total) + asFloat(item)
		}
	}
	return total
}

func average(h Host, a []any) any {
	if count := len(value.Listify(a[0])); count > 0 {
		return asFloat(sum(h, a)) / float64(count)
	}
	return nil
}

func contains(h Host, a []any) any {
	if text, ok := value.AsString(a[0]); ok {
		require("string", a[1])
		return strings.Contains(text, value.Str(a[1]))
	}
	return slices.ContainsFunc(value.Listify(a[0]), func(item any) bool { return h.Equal(item, a[1]) })
}

func join(h Host, a []any) any {
	require("string", value.Listify(a[1])...)
	separator, _ := value.AsText(a[0])
	return h.Join(separator, value.Listify(a[1]))
}

func length(_ Host, a []any) any {
	if text, ok := value.AsString(a[0]); ok {
		return utf8.RuneCountInString(text)
	}
	if dict, ok := a[0].(*value.Dict); ok {
		return dict.Len()
	}
	return len(value.Listify(a[0]))
}

func merge(_ Host, a []any) any {
	merged := value.NewDict()
	for _, dict := range a {
		merged.Update(dict.(*value.Dict))
	}
	return merged
}

func keysOf(list any, key query) []any {
	keys := slices.Clone(value.Listify(list))
	for i, item := range keys {
		keys[i] = key(item)
	}
	return keys
}

// ordered sorts a list by its items, or by the expression that follows it.
func ordered(direction int, onlyFirst bool) func(Host, []any) any {
	return func(_ Host, a []any) any {
		key := query(itself)
		if len(a) > 1 {
			key = a[1].(query)
		}
		items, keys := value.Listify(a[0]), keysOf(a[0], key)
		order := make([]int, len(keys))
		for i := range order {
			require("number|string", keys[i])
			require(kindOf(keys[0]), keys[i])
			order[i] = i
		}
		slices.SortStableFunc(order, func(i, j int) int { return direction * value.CompareKeys(keys[i], keys[j]) })
		sorted := value.NewList()
		for _, at := range order {
			sorted.Append(items[at])
		}
		if onlyFirst {
			return itemAt(sorted, 0)
		}
		return sorted
	}
}

func toArray(_ Host, a []any) any {
	if kindOf(a[0]) == "array" {
		return a[0]
	}
	return value.NewList(a[0])
}

func toNumber(_ Host, a []any) any {
	v := a[0]
	if text, ok := value.AsString(v); ok {
		// Text that is no number gives None.
		v, _ = value.FromJSON([]byte(text))
	}
	if kindOf(v) != "number" {
		return nil
	}
	return v
}

func toString(h Host, a []any) any {
	if kindOf(a[0]) == "string" {
		return a[0]
	}
	return h.JSON(a[0])
}
