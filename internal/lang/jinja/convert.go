package jinja

import (
	"math/big"
	"strconv"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

// wrongType is the failure for a value of the wrong kind, or the better one if the value is undefined.
func wrongType(v any, what, wanted string) failure {
	mustExist(v)
	return problem("%s must be %s, not '%s'", what, wanted, value.TypeName(v))
}

func textOf(v any, what string) value.Text {
	text, ok := value.AsText(v)
	if !ok {
		panic(wrongType(v, what, "a string"))
	}
	return text
}

func dictOf(v any, what string) *value.Dict {
	dict, ok := v.(*value.Dict)
	if !ok {
		panic(wrongType(v, what, "a mapping"))
	}
	return dict
}

func smallInt(v any) (int, bool) {
	switch v := v.(type) {
	case int:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func intOf(v any, what string) int {
	n, ok := smallInt(v)
	if _, isHuge := v.(*big.Int); isHuge {
		fail("%s is too large", what)
	} else if !ok {
		panic(wrongType(v, what, "an integer"))
	}
	return n
}

// bytesOf is Salt's to_bytes.
func bytesOf(v any, what string) []byte {
	if data, ok := v.([]byte); ok {
		return data
	}
	return []byte(textOf(v, what).S)
}

// str is Python's str(v), with marks.
func (r *renderer) str(v any) value.Text {
	switch v := usable(v).(type) {
	case string:
		return value.Text{S: v}
	case value.Text:
		return v
	case int:
		return value.Text{S: strconv.Itoa(v)}
	case *module:
		r.captured = v.written
		return v.written.Text()
	}
	return r.encoded(v, func(any) string { return value.Str(v) })
}

// repr is Python's repr(v), with marks.
func (r *renderer) repr(v any) value.Text {
	return r.encoded(v, func(any) string { return value.Repr(v) })
}

// encoded serialises v. If v holds event text, the result is one span that stands for v.
func (r *renderer) encoded(v any, serialise func(plain any) string) value.Text {
	found := r.survey(v)
	if found.hasComposite {
		v = exported(v)
	}
	text := serialise(v)
	r.made(text)
	if !found.marked {
		return value.Text{S: text}
	}
	r.allocate(found.bytes)
	return value.EncodedText(text, v)
}

// exported returns a surveyed value as other packages can read it: views and sets become lists.
func exported(v any) any {
	all := func(items []any) []any {
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = exported(item)
		}
		return converted
	}
	switch v := v.(type) {
	case *value.List:
		return value.NewList(all(value.Listify(v))...)
	case value.Tuple:
		return value.Tuple(all(v))
	case *value.Dict:
		dict := &value.Dict{Ordered: v != nil && v.Ordered}
		for key, item := range v.All() {
			dict.Set(exported(key), exported(item))
		}
		return dict
	case *namespace:
		return exported(v.attributes)
	case composite:
		return value.NewList(all(v.parts())...)
	}
	return v
}

// iterate returns what a loop over v would see, which must not be changed, or false if there can be no such loop.
func (r *renderer) iterate(v any) (items []any, ok bool) {
	switch v := usable(v).(type) {
	case string, value.Text:
		text := textOf(v, "")
		r.fits(len(text.S), itemBytes)
		for at := 0; at < len(text.S); {
			_, size := utf8.DecodeRuneInString(text.S[at:])
			items = append(items, cut(text, at, at+size).Value())
			at += size
		}
	case []byte:
		r.fits(len(v), itemBytes)
		for _, b := range v {
			items = append(items, int(b))
		}
	case *value.Dict:
		items = v.Keys()
	case *set:
		items = v.parts()
	case *undefined:
	case *loop:
		return nil, false
	case Namer:
		items = value.Listify(value.From(v.Names()))
	default:
		if items, ok = sequenceOf(v); !ok {
			return nil, false
		}
	}
	r.spend(len(items) / 64)
	return items, true
}

func (r *renderer) items(v any) []any {
	items, ok := r.iterate(v)
	if !ok {
		fail("'%s' object is not iterable", value.TypeName(v))
	}
	return items
}

func (r *renderer) length(v any) (int, bool) {
	switch v := v.(type) {
	case string, value.Text:
		r.spend(shallowSize(v) / stepsBytes)
		return utf8.RuneCountInString(value.Str(v)), true
	case []byte:
		return len(v), true
	case *value.Dict:
		return v.Len(), true
	case *loop:
		return v.length(r), true
	case *view:
		return v.size(), true
	case *value.List, value.Tuple:
		return len(value.Listify(v)), true
	}
	items, ok := r.iterate(v)
	return len(items), ok
}

func (r *renderer) hashable(v any) bool {
	switch v := usable(v).(type) {
	case value.Tuple:
		return !r.survey(v).hasComposite && value.Hashable(v)
	case composite:
		return false
	}
	r.spend(shallowSize(v) / stepsBytes)
	return value.Hashable(v)
}

// key returns v if it can be a dict's key.
func (r *renderer) key(v any) any {
	if !r.hashable(v) {
		fail("unhashable type: '%s'", value.TypeName(v))
	}
	return v
}
