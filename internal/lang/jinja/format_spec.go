package jinja

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// spec is Python's format specification, which % and format() both come down to.
type spec struct {
	fill string
	// align is one of < > ^ =, sign one of + and space, and grouping one of , and _. Each may be 0.
	align, sign, grouping byte
	alternate             bool
	width                 int
	// precision is -1 if there is none.
	precision int
	kind      byte
}

// scanner reads a format from left to right.
type scanner struct {
	s  string
	at int
}

// take consumes the next byte if it is one of the given ones, and returns 0 otherwise.
func (s *scanner) take(choices string) byte {
	if s.at < len(s.s) && strings.IndexByte(choices, s.s[s.at]) >= 0 {
		s.at++
		return s.s[s.at-1]
	}
	return 0
}

func (s *scanner) number() (n int) {
	for digit := s.take("0123456789"); digit != 0; digit = s.take("0123456789") {
		if n = n*10 + int(digit-'0'); n > math.MaxInt32 {
			fail("a width or precision in a format is too large")
		}
	}
	return n
}

func parseSpec(text string, forNumber bool) spec {
	f, s := spec{precision: -1}, scanner{s: text, at: byteOffset(text, 1)}
	if f.align = s.take("<>^="); f.align != 0 {
		f.fill = text[:s.at-1]
	} else {
		s.at = 0
		f.align = s.take("<>^=")
	}
	f.sign, f.alternate = s.take("+- "), s.take("#") != 0
	if s.take("0") != 0 && f.fill == "" {
		f.fill = "0"
		if f.align == 0 && forNumber {
			f.align = '='
		}
	}
	f.width, f.grouping = s.number(), s.take(",_")
	if s.take(".") != 0 {
		f.precision = s.number()
	}
	f.kind = s.take("sbcdoxXneEfFgG%")
	if s.at < len(text) {
		fail("invalid format specifier %s", quoted(text))
	}
	return f
}

func (f spec) filler() value.Text {
	if f.fill == "" {
		return plain(" ")
	}
	return plain(f.fill)
}

func (r *renderer) formatText(t value.Text, f spec) value.Text {
	if f.precision >= 0 {
		t = cut(t, 0, byteOffset(t.S, f.precision))
	}
	return r.pad(t, f.width, f.filler(), f.align)
}

// formatValue is Python's format(v, text).
func (r *renderer) formatValue(v any, text string) value.Text {
	if text == "" {
		return r.str(v)
	}
	f := parseSpec(text, isNumber(v))
	t, isText := value.AsText(v)
	switch {
	case isText && (f.kind == 0 || f.kind == 's') && f.sign == 0 && f.grouping == 0 && f.align != '=':
		return r.formatText(t, f)
	case isNumber(v) && strings.IndexByte("eEfFgG%", f.kind) >= 0 || isFloat(v) && (f.kind == 0 || f.kind == 'n'):
		return r.formatFloat(floatOf(v, ""), f)
	case isNumber(v) && !isFloat(v) && f.kind != 's' && f.precision < 0:
		return r.formatInteger(bigOf(v, ""), f)
	}
	mustExist(v)
	panic(problem("the format %s does not apply to a '%s'", quoted(text), value.TypeName(v)))
}

func (r *renderer) formatInteger(n *big.Int, f spec) value.Text {
	base, prefix := 10, ""
	if at := strings.IndexByte("boxX", f.kind); at >= 0 {
		base = []int{2, 8, 16, 16}[at]
		if f.alternate {
			prefix = "0" + string(f.kind)
		}
	}
	digits := new(big.Int).Abs(n).Text(base)
	switch f.kind {
	case 'X':
		digits = strings.ToUpper(digits)
	case 'c':
		digits = character(value.Integer(n))
	}
	return r.layOutNumber(n.Sign() < 0, prefix, r.pad(plain(digits), f.precision, plain("0"), '>').S, "", f)
}

func (r *renderer) formatFloat(x float64, f spec) value.Text {
	r.fits(f.precision, 1)
	suffix := ""
	if f.kind == '%' {
		x, suffix = x*100, "%"
	}
	text := floatDigits(math.Abs(x), f)
	if f.kind >= 'A' && f.kind <= 'Z' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	whole := text[:len(text)-len(rest)]
	if f.alternate && whole != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	return r.layOutNumber(math.Signbit(x) && !math.IsNaN(x), "", whole, rest+suffix, f)
}

func floatDigits(x float64, f spec) string {
	if math.IsInf(x, 0) || math.IsNaN(x) || f.kind == 0 && f.precision < 0 {
		return value.FormatFloat(x)
	}
	if f.precision < 0 {
		f.precision = 6
	}
	switch f.kind {
	case 'f', 'F', '%':
		return strconv.FormatFloat(x, 'f', f.precision, 64)
	case 'e', 'E':
		return strconv.FormatFloat(x, 'e', f.precision, 64)
	}
	significant := max(f.precision, 1)
	digits, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', significant-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	power = "e" + power
	if exponent >= -4 && exponent < significant && (f.kind != 0 || exponent < significant-1) {
		digits, power = strconv.FormatFloat(x, 'f', significant-1-exponent, 64), ""
	}
	if strings.Contains(digits, ".") && !f.alternate {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	if f.kind == 0 && power == "" && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + power
}

func (r *renderer) layOutNumber(negative bool, prefix, whole, rest string, f spec) value.Text {
	if negative {
		prefix = "-" + prefix
	} else if f.sign == '+' || f.sign == ' ' {
		prefix = string(f.sign) + prefix
	}
	if f.grouping != 0 && whole != "" {
		whole = r.groupDigits(whole, f.width-len(prefix)-len(rest), f)
	}
	switch f.align {
	case '=':
		return plain(prefix + r.pad(plain(whole+rest), f.width-len(prefix), f.filler(), '>').S)
	case 0:
		f.align = '>'
	}
	return r.pad(plain(prefix+whole+rest), f.width, f.filler(), f.align)
}

// groupDigits adds separators, also among the zeros that fill the given room.
func (r *renderer) groupDigits(digits string, room int, f spec) string {
	size := 3
	if strings.IndexByte("boxX", f.kind) >= 0 {
		size = 4
	}
	if f.align == '=' && f.fill == "0" {
		digits = r.pad(plain(digits), room-(room-1)/(size+1), plain("0"), '>').S
	}
	var grouped []byte
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			grouped = append(grouped, f.grouping)
		}
		grouped = append(grouped, digits[i])
	}
	return string(grouped)
}
