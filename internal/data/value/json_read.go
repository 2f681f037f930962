package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// DefaultNesting is the deepest input that is read, unless a setting says otherwise.
const DefaultNesting = 200

// Python refuses longer integers too, because converting them takes quadratic time.
const maxIntegerDigits = 4300

// JSONError says where JSON is wrong.
type JSONError struct {
	Line  int
	Cause string
}

func (e *JSONError) Error() string {
	return fmt.Sprintf("invalid JSON at line %d: %s", e.Line, e.Cause)
}

// FromJSON reads one JSON document, keeping the order of keys and the exact value of integers. A BOM is skipped.
func FromJSON(data []byte) (any, error) {
	return FromJSONWithin(data, DefaultNesting)
}

// FromJSONWithin is FromJSON with another limit on nesting.
func FromJSONWithin(data []byte, nesting int) (any, error) {
	return readJSON(data, nesting, false)
}

func readJSON(data []byte, nesting int, lossless bool) (any, error) {
	r := jsonReader{data: bytes.TrimPrefix(data, []byte("\ufeff")), nesting: nesting, lossless: lossless}
	if err := r.validate(); err != nil {
		return nil, err
	}
	return r.read(0)
}

// jsonReader builds values from a document that encoding/json has already found valid.
type jsonReader struct {
	data     []byte
	at       int
	nesting  int
	lossless bool
}

func (r *jsonReader) fail(cause string) error {
	return &JSONError{Line: 1 + bytes.Count(r.data[:min(r.at, len(r.data))], []byte("\n")), Cause: cause}
}

func (r *jsonReader) validate() error {
	if !utf8.Valid(r.data) {
		for {
			char, size := utf8.DecodeRune(r.data[r.at:])
			if char == utf8.RuneError && size == 1 {
				return r.fail("the text is not UTF-8")
			}
			r.at += size
		}
	}
	if json.Valid(r.data) {
		return nil
	}
	err := json.Unmarshal(r.data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.at = max(int(syntax.Offset)-1, 0)
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return r.tooDeep()
	}
	return r.fail(err.Error())
}

func (r *jsonReader) tooDeep() error {
	return r.fail(fmt.Sprintf("nesting is deeper than the limit of %d", r.nesting))
}

// peek moves to the next token. Commas and colons carry nothing once the syntax is known to be right.
func (r *jsonReader) peek() byte {
	for {
		switch c := r.data[r.at]; c {
		case ' ', '\t', '\n', '\r', ',', ':':
			r.at++
		default:
			return c
		}
	}
}

func (r *jsonReader) read(depth int) (any, error) {
	switch c := r.peek(); c {
	case '{', '[':
		if depth >= r.nesting {
			return nil, r.tooDeep()
		}
		r.at++
		if c == '{' {
			return r.object(depth)
		}
		return r.array(depth)
	case '"':
		return r.string()
	case 't':
		r.at += len("true")
		return true, nil
	case 'f':
		r.at += len("false")
		return false, nil
	case 'n':
		r.at += len("null")
		return nil, nil
	}
	return r.number()
}

func (r *jsonReader) array(depth int) (any, error) {
	list := NewList()
	for r.peek() != ']' {
		item, err := r.read(depth + 1)
		if err != nil {
			return nil, err
		}
		list.Append(item)
	}
	r.at++
	return list, nil
}

func (r *jsonReader) object(depth int) (any, error) {
	dict := NewDict()
	for r.peek() != '}' {
		key, err := r.string()
		if err != nil {
			return nil, err
		}
		item, err := r.read(depth + 1)
		if err != nil {
			return nil, err
		}
		dict.Set(key, item)
	}
	r.at++
	if r.lossless {
		return untagged(dict)
	}
	return dict, nil
}

// skip passes over the value of an object's member.
func (r *jsonReader) skip() {
	for depth := 0; ; {
		switch r.peek() {
		case '"':
			r.skipString()
		case '{', '[':
			r.at, depth = r.at+1, depth+1
		case '}', ']':
			r.at, depth = r.at+1, depth-1
		default:
			r.at += bytes.IndexAny(r.data[r.at:], ",}]")
		}
		if depth == 0 {
			return
		}
	}
}

func (r *jsonReader) skipString() (escaped bool) {
	for r.at++; r.data[r.at] != '"'; r.at++ {
		if r.data[r.at] == '\\' {
			escaped = true
			r.at++
		}
	}
	r.at++
	return escaped
}

func (r *jsonReader) string() (string, error) {
	start := r.at
	if escaped := r.skipString(); !escaped {
		return string(r.data[start+1 : r.at-1]), nil
	}
	var text string
	err := json.Unmarshal(r.data[start:r.at], &text)
	return text, err
}

func (r *jsonReader) number() (any, error) {
	start := r.at
	for r.at < len(r.data) && strings.IndexByte("+-.eE0123456789", r.data[r.at]) >= 0 {
		r.at++
	}
	text := string(r.data[start:r.at])
	if strings.ContainsAny(text, ".eE") {
		// Out of range gives an infinity, as in Python.
		f, _ := strconv.ParseFloat(text, 64)
		return f, nil
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n, nil
	}
	if len(text) > maxIntegerDigits && !r.lossless {
		return nil, r.fail(fmt.Sprintf("an integer has more than %d digits", maxIntegerDigits))
	}
	n, _ := new(big.Int).SetString(text, 10)
	return n, nil
}
