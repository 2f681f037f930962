package value

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The stored and wire form of a value is JSON. What JSON cannot hold is an object with one of these keys.
const (
	tagPrefix = "$brine:"
	tagText   = tagPrefix + "text"   // [string, [start, end, mark, value]...]
	tagBinary = tagPrefix + "binary" // a string that is not UTF-8, in base64
	tagBytes  = tagPrefix + "bytes"  // base64
	tagFloat  = tagPrefix + "float"  // "nan", "inf" or "-inf"
	tagPairs  = tagPrefix + "pairs"  // [key, value, key, value...]
	tagTuple  = tagPrefix + "tuple"  // only as a key; other tuples become lists, as they do on Salt's wire
)

// machineSpan is the value of a stored span that came from a machine. Any other is read as an event's, which is
// stricter. An Encoded span has the origin of its value.
const machineSpan = "machine"

type tupleKey Tuple

// Encode writes v as JSON from which Decode gives it back: marks, bytes, key order and key types included.
// The result is valid UTF-8 with no NUL byte, so Postgres can keep it as text.
func Encode(v any) ([]byte, error) {
	w := jsonWriter{JSONOptions: JSONOptions{ItemSeparator: ",", KeySeparator: ":"}, lossless: true}
	err := w.write(v, 0)
	return w.out, err
}

// Decode reads what Encode wrote.
func Decode(data []byte) (any, error) {
	return readJSON(data, MaxDepth+1, true)
}

// DecodePart is Decode for a dict of which only one key is wanted. It leaves out the others, unless some key is not
// plain text.
func DecodePart(data []byte, key string) (any, error) {
	if !bytes.HasPrefix(data, []byte("{")) || bytes.HasPrefix(data, []byte(`{"`+tagPrefix)) {
		return Decode(data)
	}
	r := jsonReader{data: data, nesting: MaxDepth + 1, lossless: true}
	if err := r.validate(); err != nil {
		return nil, err
	}
	for r.at++; r.peek() != '}'; r.skip() {
		if name, err := r.string(); err != nil {
			return nil, err
		} else if name == key {
			item, err := r.read(1)
			return DictOf(key, item), err
		}
	}
	return NewDict(), nil
}

func tagged(v any) (tag string, content any, needed bool) {
	switch v := v.(type) {
	case string:
		if !utf8.ValidString(v) {
			return tagBinary, base64.StdEncoding.EncodeToString([]byte(v)), true
		}
	case []byte:
		return tagBytes, base64.StdEncoding.EncodeToString(v), true
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return tagFloat, FormatFloat(v), true
		}
	case Text:
		parts := Tuple{v.S}
		for _, span := range v.Spans {
			if span.Value == nil && span.Origin != FromEvent {
				span.Value = machineSpan
			}
			parts = append(parts, Tuple{span.Start, span.End, int(span.Mark), span.Value})
		}
		return tagText, parts, true
	case tupleKey:
		return tagTuple, Tuple(v), true
	case *Dict:
		if v != nil && slices.ContainsFunc(v.entries, hasUnusualKey) {
			return tagPairs, pairsOf(v), true
		}
	}
	return "", nil, false
}

func hasUnusualKey(e entry) bool {
	key, ok := e.key.(string)
	return !ok || strings.HasPrefix(key, tagPrefix) || !utf8.ValidString(key)
}

func pairsOf(d *Dict) Tuple {
	pairs := make(Tuple, 0, 2*d.Len())
	for key, item := range d.All() {
		if tuple, ok := key.(Tuple); ok {
			key = tupleKey(tuple)
		}
		pairs = append(pairs, key, item)
	}
	return pairs
}

func untagged(d *Dict) (any, error) {
	if d.Len() != 1 {
		return d, nil
	}
	tag, content := Str(d.entries[0].key), d.entries[0].value
	switch tag {
	case tagBinary:
		data, err := base64.StdEncoding.DecodeString(Str(content))
		return string(data), err
	case tagBytes:
		return base64.StdEncoding.DecodeString(Str(content))
	case tagFloat:
		return strconv.ParseFloat(Str(content), 64)
	case tagTuple:
		return Tuple(Listify(content)), nil
	case tagPairs:
		if pairs := Listify(content); len(pairs)%2 == 0 {
			return DictOf(pairs...), nil
		}
	case tagText:
		if text, ok := textOf(Listify(content)); ok {
			return text.Value(), nil
		}
	default:
		return d, nil
	}
	return nil, fmt.Errorf("malformed %s value", tag)
}

func textOf(parts []any) (Text, bool) {
	if len(parts) == 0 {
		return Text{}, false
	}
	text, previous := Text{S: Str(parts[0])}, 0
	for _, part := range parts[1:] {
		fields := Listify(part)
		if len(fields) != 4 {
			return Text{}, false
		}
		start, _ := fields[0].(int)
		end, _ := fields[1].(int)
		mark, _ := fields[2].(int)
		if start < previous || end < start || end > len(text.S) || mark < 0 || mark > int(Encoded) {
			return Text{}, false
		}
		span := Span{Start: start, End: end, Mark: Mark(mark), Value: fields[3]}
		if span.Mark == Encoded && HasMarks(span.Value) {
			span.Origin = leastTrusted(span.Value)
		} else if span.Mark != Encoded && Equal(span.Value, machineSpan) {
			span.Origin, span.Value = FromMachine, nil
		}
		text.Spans = append(text.Spans, span)
		previous = end
	}
	return text, true
}

// Box carries any value through encoding/json in the form that Encode writes. Dict and List need no box.
type Box struct {
	V any
}

// MarshalJSON implements json.Marshaler.
func (b Box) MarshalJSON() ([]byte, error) { return Encode(b.V) }

// UnmarshalJSON implements json.Unmarshaler.
func (b *Box) UnmarshalJSON(data []byte) (err error) {
	b.V, err = Decode(data)
	return err
}

// MarshalJSON implements json.Marshaler with Encode. Clients get ToJSON instead.
func (d *Dict) MarshalJSON() ([]byte, error) { return Encode(d) }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Dict) UnmarshalJSON(data []byte) error { return decodeInto(data, d) }

// MarshalJSON implements json.Marshaler with Encode. Clients get ToJSON instead.
func (l *List) MarshalJSON() ([]byte, error) { return Encode(l) }

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(data []byte) error { return decodeInto(data, l) }

func decodeInto[T Dict | List](data []byte, into *T) error {
	v, err := Decode(data)
	if err != nil {
		return err
	}
	decoded, ok := v.(*T)
	if !ok {
		return fmt.Errorf("expected a %s, not a %s", TypeName(into), TypeName(v))
	}
	*into = *decoded
	return nil
}
