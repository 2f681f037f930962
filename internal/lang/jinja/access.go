package jinja

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// attribute is of.name: an attribute or method, and failing that an item.
func (r *renderer) attribute(of any, name string) any {
	mustExist(of)
	if v, ok := r.ownAttribute(of, name); ok {
		return v
	}
	if v, ok := r.ownItem(of, name); ok {
		return v
	}
	return r.missing(of, name)
}

// item is of[key]: an item, and failing that an attribute or method.
func (r *renderer) item(of, key any) any {
	mustExist(of)
	if v, ok := r.ownItem(of, usable(key)); ok {
		return v
	}
	if name, isName := value.AsString(key); isName {
		if v, ok := r.ownAttribute(of, name); ok {
			return v
		}
	}
	return r.missing(of, key)
}

func (r *renderer) ownAttribute(of any, name string) (any, bool) {
	if method := r.library.methodsOf(of)[name]; method != nil {
		return &bound{method, of}, true
	}
	switch of := of.(type) {
	case interface {
		attribute(r *renderer, name string) (any, bool)
	}:
		return of.attribute(r, name)
	case Attributer:
		return of.Attr(name)
	case value.Text:
		// Event text stays a marked string where Python would make bytes of it.
		if method := r.library.bytesMethods[name]; method != nil {
			return &bound{method, of}, true
		}
	}
	return nil, false
}

func (r *renderer) ownItem(of, key any) (any, bool) {
	switch of := of.(type) {
	case *value.Dict:
		if !r.hashable(key) {
			return nil, false
		}
		return of.Lookup(key)
	case Indexer:
		r.survey(key)
		return of.Item(key)
	}
	index, isIndex := smallInt(key)
	if !isIndex {
		return nil, false
	}
	switch of.(type) {
	case string, value.Text, []byte:
		size, _ := r.length(of)
		if index < -size || index >= size {
			return nil, false
		}
		index = (index + size) % size
		return r.items(r.slice(of, index, index+1, nil))[0], true
	}
	items, _ := sequenceOf(of)
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

// sequenceOf returns the items of a value that has them by position.
func sequenceOf(v any) ([]any, bool) {
	if v, ok := v.(*view); ok {
		return v.parts(), true
	}
	return value.AsSlice(v)
}

func (r *renderer) missing(of, key any) *undefined {
	return r.undefined(func() string {
		owner := fmt.Sprintf("'%s object'", value.TypeName(of))
		if of == nil {
			owner = "'None'"
		}
		name, isName := value.AsString(key)
		if !isName {
			r.survey(key)
			return fmt.Sprintf("%s has no element %s", owner, quoted(key))
		}
		var names []string
		switch of := of.(type) {
		case Explainer:
			return of.Missing(name)
		case Namer:
			names = of.Names()
		case *value.Dict:
			names = value.Strings(value.Tuple(of.Keys()))
		}
		names = slices.Concat(names, slices.Sorted(maps.Keys(r.library.methodsOf(of))))
		return fmt.Sprintf("%s has no attribute %s%s", owner, quoted(name), suggest.Hint(name, names))
	})
}

// stride is a slice's bounds, resolved for a length.
type stride struct {
	start, count, step int
}

func sliceIndex(v any) int {
	if huge, ok := v.(*big.Int); ok {
		return huge.Sign() * math.MaxInt32
	}
	return min(max(intOf(v, "a slice's bound"), -math.MaxInt32), math.MaxInt32)
}

func strideOf(size int, start, stop, step any) stride {
	by := 1
	if step != nil {
		if by = sliceIndex(step); by == 0 {
			fail("a slice's step cannot be zero")
		}
	}
	lowest, highest := 0, size
	if by < 0 {
		lowest, highest = -1, size-1
	}
	resolve := func(bound any, fallback int) int {
		if bound == nil {
			return fallback
		}
		index := sliceIndex(bound)
		if index < 0 {
			index += size
		}
		return min(max(index, lowest), highest)
	}
	if by > 0 {
		from := resolve(start, lowest)
		return stride{from, max(0, (resolve(stop, highest)-from+by-1)/by), by}
	}
	from := resolve(start, highest)
	return stride{from, max(0, (from-resolve(stop, lowest)-by-1)/-by), by}
}

func pick[T any](items []T, start, stop, step any) []T {
	s := strideOf(len(items), start, stop, step)
	picked := make([]T, s.count)
	for i := range picked {
		picked[i] = items[s.start+i*s.step]
	}
	return picked
}

func (r *renderer) slice(of, start, stop, step any) any {
	r.spend(shallowSize(of) / stepsBytes)
	switch of := of.(type) {
	case string, value.Text:
		text := textOf(of, "")
		if step == nil || step == 1 {
			s := strideOf(utf8.RuneCountInString(text.S), start, stop, nil)
			from := byteOffset(text.S, s.start)
			return cut(text, from, from+byteOffset(text.S[from:], s.count)).Value()
		}
		return r.join(value.Text{}, pick(r.items(of), start, stop, step))
	case []byte:
		return pick(of, start, stop, step)
	case value.Tuple:
		return value.Tuple(pick(of, start, stop, step))
	}
	items, ok := sequenceOf(of)
	if !ok {
		mustExist(of)
		fail("'%s' object cannot be sliced", value.TypeName(of))
	}
	return value.NewList(pick(items, start, stop, step)...)
}
