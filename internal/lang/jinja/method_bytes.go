package jinja

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
)

// bytesMethodsFrom lends bytes the methods of strings, by reading each byte as the character with its number.
func bytesMethodsFrom(stringMethods table) table {
	t := table{}
	for name := range strings.FieldsSeq(`capitalize center count endswith expandtabs find index isalnum isalpha isascii
		isdigit islower isspace istitle isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind
		rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill`) {
		t.deriving(name+"(*, **)", func(c *call) any {
			args := mapLeaves(value.Tuple(c.rest), widenBytes).(value.Tuple)
			return mapLeaves(stringMethods[name].invoke(c.renderer, widenBytes(c.self), args, c.kwargs), narrowString)
		})
	}
	t.deriving("hex()", func(c *call) any { return hex.EncodeToString(bytesOf(c.self, "")) })
	t.deriving("decode(encoding=, errors=)", func(c *call) any {
		return decode(bytesOf(c.self, ""), c.textArg(0, "utf-8").S, c.textArg(1, "strict").S)
	})
	return t
}

// Bytes beyond ASCII go to a private use area, where no character has case or is a space.
const privateUse = 0xe000

func widenBytes(v any) any {
	data, ok := v.([]byte)
	if !ok {
		return v
	}
	var wide strings.Builder
	for _, b := range data {
		wide.WriteRune(rune(b) + rune(b/utf8.RuneSelf)*privateUse)
	}
	return wide.String()
}

func narrowString(v any) any {
	s, ok := value.AsString(v)
	if !ok {
		return v
	}
	data := []byte{}
	for _, r := range s {
		data = append(data, byte(r))
	}
	return data
}

// mapLeaves copies a surveyed value, and passes each key and plain item through change.
func mapLeaves(v any, change func(any) any) any {
	if dict, ok := v.(*value.Dict); ok {
		changed := &value.Dict{Ordered: dict != nil && dict.Ordered}
		for key, item := range dict.All() {
			changed.Set(mapLeaves(key, change), mapLeaves(item, change))
		}
		return changed
	}
	items, ok := value.AsSlice(v)
	if !ok {
		return change(v)
	}
	changed := make([]any, len(items))
	for i, item := range items {
		changed[i] = mapLeaves(item, change)
	}
	if _, isTuple := v.(value.Tuple); isTuple {
		return value.Tuple(changed)
	}
	return value.NewList(changed...)
}

func encode(s, encoding, onError string) []byte {
	return []byte(must(must(charset.Lookup(encoding)).Encode(s, onError)))
}

func decode(data []byte, encoding, onError string) string {
	return must(must(charset.Lookup(encoding)).DecodeWith(string(data), onError))
}

// escapeNonASCII is what Python's ascii() does to a repr.
func escapeNonASCII(s string) string { return string(encode(s, "ascii", "backslashreplace")) }
