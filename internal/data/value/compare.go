package value

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Equal is Python's ==. Marks make no difference.
func Equal(a, b any) bool {
	return equal(a, b, 0)
}

func equal(a, b any, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	sameItems := func(x, y []any) bool {
		return slices.EqualFunc(x, y, func(p, q any) bool { return equal(p, q, depth+1) })
	}
	switch a := a.(type) {
	case nil:
		return b == nil
	case string, Text:
		left, _ := AsString(a)
		right, ok := AsString(b)
		return ok && left == right
	case bool, int, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case []byte:
		other, ok := b.([]byte)
		return ok && bytes.Equal(a, other)
	case *List:
		other, ok := b.(*List)
		return ok && (a == other || sameItems(Listify(a), Listify(other)))
	case Tuple:
		other, ok := b.(Tuple)
		return ok && sameItems(a, other)
	case *Dict:
		other, ok := b.(*Dict)
		return ok && (a == other || equalDicts(a, other, depth))
	case interface{ Equal(other any) bool }:
		return a.Equal(b)
	}
	return TypeName(a) == TypeName(b) && Repr(a) == Repr(b)
}

func equalDicts(a, b *Dict, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, item := range a.All() {
		if other, ok := b.Lookup(key); !ok || !equal(item, other, depth+1) {
			return false
		}
	}
	return true
}

// Contains tells whether any of items equals v.
func Contains(items []any, v any) bool {
	return slices.ContainsFunc(items, func(item any) bool { return Equal(item, v) })
}

// Compare orders two values as Python does, and fails where Python's < would.
func Compare(a, b any) (int, error) {
	return compare(a, b, 0)
}

func compare(a, b any, depth int) (int, error) {
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	if TypeName(a) == TypeName(b) && depth <= MaxDepth {
		switch a := a.(type) {
		case string, Text:
			return strings.Compare(Str(a), Str(b)), nil
		case []byte:
			return bytes.Compare(a, b.([]byte)), nil
		case *List, Tuple:
			return compareItems(Listify(a), Listify(b), depth)
		case interface{ Compare(other any) (int, error) }:
			return a.Compare(b)
		}
	}
	return 0, fmt.Errorf("cannot order a %s and a %s", TypeName(a), TypeName(b))
}

func compareItems(a, b []any, depth int) (int, error) {
	for i := range min(len(a), len(b)) {
		if !Equal(a[i], b[i]) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

// compareNumbers reports false unless both are numbers with an order, which NaN lacks.
func compareNumbers(a, b any) (int, bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x := exact(a)
	if x == nil {
		return 0, false
	}
	y := exact(b)
	if y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func exact(v any) *big.Float {
	switch v := v.(type) {
	case bool:
		return exact(hashOf(v))
	case int:
		return new(big.Float).SetInt64(int64(v))
	case *big.Int:
		return new(big.Float).SetInt(v)
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v)
		}
	}
	return nil
}
