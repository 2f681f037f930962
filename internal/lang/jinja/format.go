package jinja

import (
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// placed marks a formatted field whose directive, the given part of the format, came from an event.
func placed(field, format value.Text, start, end int) value.Text {
	return standingIn(field, cut(format, start, end))
}

// percentFormatter is one use of Python's % on a string.
type percentFormatter struct {
	*renderer
	scanner
	operand any
	args    []any
}

func (r *renderer) percentFormat(format value.Text, operand any) any {
	p := percentFormatter{r, scanner{s: format.S}, operand, []any{operand}}
	if tuple, ok := operand.(value.Tuple); ok {
		p.args = tuple
	}
	formatted := r.newBuilder()
	for {
		index := strings.IndexByte(p.s[p.at:], '%')
		if index < 0 {
			break
		}
		r.spend(1)
		start := p.at + index
		formatted.addText(cutBetween(format, p.at, start))
		p.at = start + 1
		field := p.directive()
		formatted.addText(placed(field, format, start, p.at))
	}
	switch operand.(type) {
	case *value.Dict, *value.List:
	default:
		if len(p.args) > 0 {
			fail("not all arguments converted during string formatting")
		}
	}
	if p.at == 0 {
		return format.Value()
	}
	formatted.addText(cutBetween(format, p.at, len(format.S)))
	return formatted.value()
}

func (p *percentFormatter) nextArgument() any {
	if len(p.args) == 0 {
		fail("not enough arguments for format string")
	}
	arg := p.args[0]
	p.args = p.args[1:]
	return arg
}

func (p *percentFormatter) size() int {
	if p.take("*") != 0 {
		return sliceIndex(p.nextArgument())
	}
	return p.number()
}

func (p *percentFormatter) directive() value.Text {
	if p.take("%") != 0 {
		return plain("%")
	}
	if p.take("(") != 0 {
		key, _, closed := strings.Cut(p.s[p.at:], ")")
		arg, found := dictOf(p.operand, "the operand of a format with names").Lookup(key)
		if !closed || !found {
			fail("the format names %s, which the mapping lacks", quoted(key))
		}
		p.at, p.args = p.at+len(key)+1, []any{arg}
	}
	start := p.at
	for p.take("-+ #0") != 0 {
		p.spend(1)
	}
	has := func(flag string) bool { return strings.Contains(p.s[start:p.at], flag) }
	f := spec{align: '>', precision: -1, alternate: has("#")}
	left, zeros := has("-"), has("0")
	if has("+") {
		f.sign = '+'
	} else if has(" ") {
		f.sign = ' '
	}
	if f.width = p.size(); f.width < 0 || left {
		f.width, f.align, zeros = max(f.width, -f.width), '<', false
	}
	if p.take(".") != 0 {
		f.precision = max(p.size(), 0)
	}
	p.take("hlL")
	if f.kind = p.take("srac" + "diuoxX" + "eEfFgG"); f.kind == 0 {
		fail("unsupported or incomplete format at index %d of %s", p.at, quoted(p.s))
	}
	return p.field(p.nextArgument(), f, zeros)
}

func (p *percentFormatter) field(arg any, f spec, zeros bool) value.Text {
	switch f.kind {
	case 's', 'r', 'a':
		return p.formatText(p.converted(arg, f.kind), f)
	case 'c':
		if text, ok := value.AsText(arg); ok && width(text.S) == 1 {
			return p.formatText(text, f)
		}
		return p.formatText(plain(character(arg)), f)
	}
	if zeros {
		f.fill, f.align = "0", '='
	}
	what := "the argument of %" + string(f.kind)
	if strings.IndexByte("eEfFgG", f.kind) >= 0 {
		return p.formatFloat(floatOf(arg, what), f)
	}
	if x, ok := arg.(float64); ok && strings.IndexByte("diu", f.kind) >= 0 {
		arg = truncated(x)
	}
	return p.formatInteger(bigOf(arg, what), f)
}

// converted applies str, repr or ascii, by its first letter.
func (r *renderer) converted(v any, conversion byte) value.Text {
	switch conversion {
	case 's':
		return r.str(v)
	case 'r':
		return r.repr(v)
	}
	return r.encoded(v, func(any) string { return escapeNonASCII(value.Repr(v)) })
}

// braceFormatter is one use of Python's str.format.
type braceFormatter struct {
	*renderer
	args   []any
	kwargs *value.Dict
	// automatic counts the fields that gave no number, and manual tells whether any gave one.
	automatic int
	manual    bool
}

func (r *renderer) braceFormat(format value.Text, args []any, kwargs *value.Dict) any {
	return (&braceFormatter{renderer: r, args: args, kwargs: kwargs}).expand(format, 0).Value()
}

func (b *braceFormatter) expand(format value.Text, depth int) value.Text {
	s, formatted := format.S, b.newBuilder()
	if !strings.ContainsAny(s, "{}") {
		return format
	}
	if depth > 1 {
		fail("the fields of a format nest too deeply")
	}
	for at := 0; ; {
		b.spend(1)
		index := strings.IndexAny(s[at:], "{}")
		if index < 0 {
			formatted.addText(cutBetween(format, at, len(s)))
			return formatted.finish()
		}
		start := at + index
		if start+1 < len(s) && s[start+1] == s[start] {
			formatted.addText(cut(format, at, start+1))
			at = start + 2
			continue
		}
		formatted.addText(cutBetween(format, at, start))
		at = fieldEnd(s, start)
		formatted.addText(placed(b.field(s[start+1:at-1], depth), format, start, at))
	}
}

func fieldEnd(s string, start int) int {
	for at, open := start, 0; at < len(s) && s[start] == '{'; at++ {
		switch s[at] {
		case '{':
			open++
		case '}':
			open--
			if open == 0 {
				return at + 1
			}
		}
	}
	panic(problem("single '%c' in the format %s; double it to print it", s[start], quoted(s)))
}

func (b *braceFormatter) field(field string, depth int) value.Text {
	s := scanner{s: field}
	v := b.argument(s.until(".[!:"))
	for step := s.take(".["); step != 0; step = s.take(".[") {
		if step == '.' {
			v = b.attribute(v, s.until(".[!:"))
			continue
		}
		v = b.item(v, indexOrName(s.until("]")))
		s.take("]")
	}
	if s.take("!") != 0 {
		conversion := s.take("sra")
		if conversion == 0 {
			fail("a format's conversion must be !s, !r or !a")
		}
		v = b.converted(v, conversion).Value()
	}
	if s.take(":") == 0 && s.at < len(field) {
		fail("malformed field %s in a format", quoted(field))
	}
	layout := b.expand(plain(field[s.at:]), depth+1)
	return standingIn(b.formatValue(v, layout.S), layout)
}

func (s *scanner) until(stops string) string {
	rest := s.s[s.at:]
	if end := strings.IndexAny(rest, stops); end >= 0 {
		rest = rest[:end]
	}
	s.at += len(rest)
	return rest
}

// indexOrName reads a part of a path: digits are an index.
func indexOrName(part string) any {
	if index, err := strconv.ParseUint(part, 10, 31); err == nil {
		return int(index)
	}
	return part
}

func (b *braceFormatter) argument(name string) any {
	index, isIndex := indexOrName(name).(int)
	switch {
	case name == "":
		index = b.automatic
		b.automatic++
	case isIndex:
		b.manual = true
	default:
		v, found := b.kwargs.Lookup(name)
		if !found {
			fail("the format names %s, which is not among its arguments", quoted(name))
		}
		return v
	}
	if b.manual && b.automatic > 0 {
		fail("a format cannot mix numbered and unnumbered fields")
	}
	if index >= len(b.args) {
		fail("the format needs argument %d, but has only %d", index, len(b.args))
	}
	return b.args[index]
}
