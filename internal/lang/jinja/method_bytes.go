package jinja

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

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

// codec is an encoding: a byte order for UTF-16, or else the highest character that fits in one byte, if not UTF-8.
type codec struct {
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	bom     bool
	highest rune
}

func codecOf(name string) codec {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8":
		return codec{}
	case "ascii", "usascii":
		return codec{highest: 0x7f}
	case "latin1", "iso88591":
		return codec{highest: 0xff}
	case "utf16":
		return codec{order: binary.LittleEndian, bom: true}
	case "utf16le":
		return codec{order: binary.LittleEndian}
	case "utf16be":
		return codec{order: binary.BigEndian}
	}
	panic(problem("brine does not know the encoding %s; it has utf-8, utf-16, ascii and latin-1", quoted(name)))
}

func encode(s, encoding, onError string) []byte {
	codec, data := codecOf(encoding), []byte{}
	if codec.bom {
		s = "\ufeff" + s
	}
	if codec.order != nil {
		for _, unit := range utf16.Encode([]rune(s)) {
			data = codec.order.AppendUint16(data, unit)
		}
		return data
	}
	if codec.highest == 0 {
		return []byte(s)
	}
	for _, r := range s {
		switch {
		case r <= codec.highest:
			data = append(data, byte(r))
		case onError == "replace":
			data = append(data, '?')
		case onError == "xmlcharrefreplace":
			data = fmt.Appendf(data, "&#%d;", r)
		case onError == "backslashreplace":
			data = append(data, escapeNonASCII(string(r))...)
		case onError != "ignore":
			fail("the character %q cannot be encoded as %s", r, encoding)
		}
	}
	return data
}

func decode(data []byte, encoding, onError string) string {
	codec := codecOf(encoding)
	if codec.order != nil {
		return decodeUTF16(data, codec)
	}
	var text strings.Builder
	for len(data) > 0 {
		r, size := rune(data[0]), 1
		valid := r <= codec.highest
		if codec.highest == 0 {
			r, size = utf8.DecodeRune(data)
			valid = r != utf8.RuneError || size > 1
		}
		switch {
		case valid:
			text.WriteRune(r)
		case onError == "replace":
			text.WriteRune(utf8.RuneError)
		case onError != "ignore":
			fail("the byte 0x%02x cannot be decoded as %s", data[0], encoding)
		}
		data = data[size:]
	}
	return text.String()
}

func decodeUTF16(data []byte, codec codec) string {
	if len(data)%2 != 0 {
		fail("an odd number of bytes cannot be decoded as utf-16")
	}
	if codec.bom && strings.HasPrefix(string(data), "\xfe\xff") {
		codec.order = binary.BigEndian
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = codec.order.Uint16(data[2*i:])
	}
	text := string(utf16.Decode(units))
	if codec.bom {
		return strings.TrimPrefix(text, "\ufeff")
	}
	return text
}

// escapeNonASCII is what Python's ascii() does to a repr.
func escapeNonASCII(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		switch {
		case r < utf8.RuneSelf:
			escaped.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&escaped, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		default:
			fmt.Fprintf(&escaped, `\U%08x`, r)
		}
	}
	return escaped.String()
}
