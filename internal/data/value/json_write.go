package value

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrTooLarge reports a value that is too deep or too long to write out.
var ErrTooLarge = errors.New("the value is too large or too deeply nested to write out, or contains itself")

// JSONOptions are those of Python's json.dumps. The zero value gives its default spacing, in UTF-8.
type JSONOptions struct {
	// Multiline puts each item on a line of its own, after one Indent per level.
	Multiline bool
	Indent    string
	// ItemSeparator and KeySeparator replace ", " and ": ".
	ItemSeparator, KeySeparator string
	SortKeys                    bool
	// ASCII escapes all other characters.
	ASCII bool
	// AllowNaN writes NaN and Infinity as Python does; otherwise they become null, which every parser reads.
	AllowNaN bool
}

// ToJSON writes v as plain JSON. Marks are dropped, keys become strings, and bytes that are not UTF-8 become U+FFFD.
func ToJSON(v any, options JSONOptions) ([]byte, error) {
	if options.ItemSeparator == "" {
		options.ItemSeparator = ", "
		if options.Multiline {
			options.ItemSeparator = ","
		}
	}
	if options.KeySeparator == "" {
		options.KeySeparator = ": "
	}
	w := jsonWriter{JSONOptions: options}
	err := w.write(v, 0)
	return w.out, err
}

type jsonWriter struct {
	JSONOptions
	out      []byte
	lossless bool
}

func (w *jsonWriter) write(v any, depth int) error {
	if depth > MaxDepth || len(w.out) > MaxPrinted {
		return ErrTooLarge
	}
	if w.lossless {
		if tag, content, needed := tagged(v); needed {
			return w.object([]entry{{key: tag, value: content}}, depth)
		}
	}
	switch v := v.(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case bool:
		w.out = strconv.AppendBool(w.out, v)
	case int:
		w.out = strconv.AppendInt(w.out, int64(v), 10)
	case *big.Int:
		w.out = v.Append(w.out, 10)
	case float64:
		w.out = append(w.out, w.float(v)...)
	case string:
		w.string(v)
	case Text:
		w.string(v.S)
	case []byte:
		w.string(string(v))
	case *List, Tuple:
		items := Listify(v)
		return w.sequence('[', ']', len(items), depth, func(i int) error { return w.write(items[i], depth+1) })
	case *Dict:
		if v == nil {
			return w.object(nil, depth)
		}
		return w.object(v.entries, depth)
	case interface{ Serialised() any }:
		return w.write(v.Serialised(), depth+1)
	default:
		return fmt.Errorf("a %s cannot be written as JSON", TypeName(v))
	}
	return nil
}

func (w *jsonWriter) float(f float64) string {
	switch {
	case !math.IsNaN(f) && !math.IsInf(f, 0):
		return FormatFloat(f)
	case !w.AllowNaN:
		return "null"
	case math.IsNaN(f):
		return "NaN"
	case f < 0:
		return "-Infinity"
	}
	return "Infinity"
}

func (w *jsonWriter) object(entries []entry, depth int) error {
	if w.SortKeys {
		entries = slices.Clone(entries)
		slices.SortStableFunc(entries, func(a, b entry) int { return CompareKeys(a.key, b.key) })
	}
	return w.sequence('{', '}', len(entries), depth, func(i int) error {
		switch key := entries[i].key.(type) {
		case nil:
			w.string("null")
		case bool:
			w.string(strconv.FormatBool(key))
		case []byte:
			w.string(string(key))
		default:
			w.string(Str(key))
		}
		w.out = append(w.out, w.KeySeparator...)
		return w.write(entries[i].value, depth+1)
	})
}

// CompareKeys orders any two keys: as Python does where it can, and else by their printed form.
func CompareKeys(a, b any) int {
	if order, err := Compare(a, b); err == nil {
		return order
	}
	return strings.Compare(Str(a), Str(b))
}

func (w *jsonWriter) sequence(opening, closing byte, size, depth int, writeItem func(int) error) error {
	w.out = append(w.out, opening)
	for i := range size {
		if i > 0 {
			w.out = append(w.out, w.ItemSeparator...)
		}
		w.newline(depth + 1)
		if err := writeItem(i); err != nil {
			return err
		}
	}
	if size > 0 {
		w.newline(depth)
	}
	w.out = append(w.out, closing)
	return nil
}

func (w *jsonWriter) newline(depth int) {
	if w.Multiline {
		w.out = append(w.out, '\n')
		for range depth {
			w.out = append(w.out, w.Indent...)
		}
	}
}

func (w *jsonWriter) string(s string) {
	if needed := len(s) + len(`"": `); cap(w.out)-len(w.out) < needed {
		// Append would grow a long text by only a quarter, and so copy it five times over.
		w.out = slices.Grow(w.out, len(w.out)+needed)
	}
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] < 0x7f && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	w.out = append(append(w.out, '"'), s[:plain]...)
	for _, r := range s[plain:] {
		switch {
		case r == '"' || r == '\\':
			w.out = append(w.out, '\\', byte(r))
		case r >= ' ' && r < 0x7f:
			w.out = append(w.out, byte(r))
		case r >= 0x7f && !w.ASCII:
			w.out = utf8.AppendRune(w.out, r)
		case strings.ContainsRune(controlCharacters, r):
			w.out = append(w.out, '\\', controlLetters[strings.IndexRune(controlCharacters, r)])
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				w.out = fmt.Appendf(w.out, `\u%04x`, unit)
			}
		}
	}
	w.out = append(w.out, '"')
}

// JSON's short escapes, and the characters that they stand for.
const (
	controlLetters    = "bfnrt"
	controlCharacters = "\b\f\n\r\t"
)
