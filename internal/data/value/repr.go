package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPrinted bounds the printed or encoded form of one value, which shared parts can make exponentially long.
const MaxPrinted = 256 << 20

// Str is Python's str(v), without marks.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// StrText is Python's str(v) with marks: a list or dict that holds event text prints as one span that stands for it.
func StrText(v any) Text {
	if text, ok := AsText(v); ok {
		return text
	}
	return EncodedText(Str(v), v)
}

// Repr is Python's repr(v), without marks.
func Repr(v any) string {
	var p printer
	p.print(v)
	return p.out.String()
}

type printer struct {
	out  strings.Builder
	open []any
}

func (p *printer) print(v any) {
	switch v := v.(type) {
	case nil:
		p.out.WriteString("None")
	case bool:
		if v {
			p.out.WriteString("True")
		} else {
			p.out.WriteString("False")
		}
	case int:
		p.out.WriteString(strconv.Itoa(v))
	case *big.Int:
		p.out.WriteString(v.String())
	case float64:
		p.out.WriteString(FormatFloat(v))
	case string:
		p.quote(v, false)
	case Text:
		p.quote(v.S, false)
	case []byte:
		p.out.WriteByte('b')
		p.quote(string(v), true)
	case *List:
		p.container(v, "[", "]", v.Len(), func(i int) { p.print(v.Items[i]) })
	case Tuple:
		closing := ")"
		if len(v) == 1 {
			closing = ",)"
		}
		p.container(nil, "(", closing, len(v), func(i int) { p.print(v[i]) })
	case *Dict:
		p.container(v, "{", "}", v.Len(), func(i int) {
			p.print(v.entries[i].key)
			p.out.WriteString(": ")
			p.print(v.entries[i].value)
		})
	case Object:
		p.out.WriteString(v.Repr())
	default:
		fmt.Fprintf(&p.out, "<%T>", v)
	}
}

func (p *printer) container(identity any, opening, closing string, size int, printItem func(int)) {
	p.out.WriteString(opening)
	defer p.out.WriteString(closing)
	if identity != nil && slices.Contains(p.open, identity) || len(p.open) > MaxDepth {
		p.out.WriteString("...")
		return
	}
	p.open = append(p.open, identity)
	for i := 0; i < size && p.out.Len() < MaxPrinted; i++ {
		if i > 0 {
			p.out.WriteString(", ")
		}
		printItem(i)
	}
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) quote(s string, asBytes bool) {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	p.out.WriteRune(quote)
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		single := asBytes || r == utf8.RuneError && size == 1
		if single {
			r, size = rune(s[0]), 1
		}
		s = s[size:]
		switch {
		case r == quote || r == '\\':
			p.out.WriteByte('\\')
			p.out.WriteRune(r)
		case r == '\n':
			p.out.WriteString(`\n`)
		case r == '\r':
			p.out.WriteString(`\r`)
		case r == '\t':
			p.out.WriteString(`\t`)
		case unicode.IsPrint(r) && (!single || r < utf8.RuneSelf):
			p.out.WriteRune(r)
		default:
			p.out.WriteString(EscapeRune(r))
		}
	}
	p.out.WriteRune(quote)
}

// EscapeRune returns Python's backslash escape for a character.
func EscapeRune(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

// FormatFloat prints f as Python's repr does.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// Shorten cuts text for display to about limit bytes, on a character's edge.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
