// Package value is the data model shared by templates, YAML, functions and the wire.
//
// A value is an `any` that holds one of Python's kinds:
//
//	None   nil            str    string, or Text when it carries marks
//	bool   bool           bytes  []byte
//	int    int, *big.Int  list   *List
//	float  float64        tuple  Tuple
//	dict   *Dict
//
// Lists and dicts are shared by reference, as in Python. Read strings with AsString or AsText, never with a
// bare type assertion, which would miss marked ones.
package value

import (
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
)

// MaxDepth bounds the nesting that any walk over a value follows, so that a cycle ends in an error.
const MaxDepth = 1000

// Object is a value that another package defines, such as a template's macro or a date.
type Object interface {
	// TypeName is Python's name for the type.
	TypeName() string
	// Repr is what Python's repr would print.
	Repr() string
}

// TypeName returns Python's name for the type of v.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string, Text:
		return "str"
	case []byte:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}

// Truth is Python's bool(v).
func Truth(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case *big.Int:
		return v.Sign() != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Text:
		return v.S != ""
	case []byte:
		return len(v) > 0
	case *List:
		return v.Len() > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case interface{ Truth() bool }:
		return v.Truth()
	}
	return true
}

// Integer returns n as an int when it fits, which is the only form that small integers take.
func Integer(n *big.Int) any {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// From converts Go's own numbers, slices and maps to values. A map's keys are sorted. Values pass through.
func From(v any) any {
	switch v := v.(type) {
	case nil, bool, int, float64, string, []byte, *big.Int, Tuple, Object:
		return v
	case Text:
		return v.Value()
	case *List:
		if v == nil {
			return NewList()
		}
		return v
	case *Dict:
		if v == nil {
			return NewDict()
		}
		return v
	}
	return fromReflected(reflect.ValueOf(v))
}

func fromReflected(v reflect.Value) any {
	switch {
	case v.CanInt():
		return int(v.Int())
	case v.CanUint():
		return Integer(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return v.Float()
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = From(v.Index(i).Interface())
		}
		return &List{Items: items}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		entries := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			entries[key.String()] = item.Interface()
		}
		dict := NewDict()
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			dict.Set(key, From(entries[key]))
		}
		return dict
	}
	return v.Interface()
}

// Copy returns a deep copy of v. Parts that v shares, and cycles, are shared in the copy too.
func Copy(v any) any {
	return rebuild(v, func(leaf any, _ bool) any { return leaf }, map[any]any{})
}

// rebuild copies v's containers, passing every key and leaf through convert, which may not change a string's letters.
func rebuild(v any, convert func(leaf any, isKey bool) any, seen map[any]any) any {
	switch v := v.(type) {
	case *List:
		if done, ok := seen[v]; ok {
			return done
		}
		list := &List{Items: make([]any, v.Len()), Aggregates: v != nil && v.Aggregates}
		seen[v] = list
		for i := range list.Items {
			list.Items[i] = rebuild(v.Items[i], convert, seen)
		}
		return list
	case Tuple:
		tuple := make(Tuple, len(v))
		for i, item := range v {
			tuple[i] = rebuild(item, convert, seen)
		}
		return tuple
	case *Dict:
		if done, ok := seen[v]; ok {
			return done
		}
		dict := v.Clone()
		seen[v] = dict
		rehashed := false
		for at := range dict.entries {
			each := &dict.entries[at]
			_, keepsHash := each.hash.(string)
			if keepsHash {
				each.key = convert(each.key, true)
			} else {
				each.key = rebuild(each.key, convert, seen)
				each.hash, rehashed = hashOf(each.key), true
			}
			each.value = rebuild(each.value, convert, seen)
		}
		if rehashed && dict.index != nil {
			clear(dict.index)
			dict.reindex(0)
		}
		return dict
	}
	return convert(v, false)
}

// OrNone returns text, or None if it is empty.
func OrNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}
