package jmespath

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

const maxNesting = 200

// How tightly each operator holds what is on its left. A projection goes on while they hold above projectionPower.
const (
	pipePower = 1 + iota
	orPower
	andPower
	comparePower
	flattenPower
	projectionPower
	starPower
	filterPower
	dotPower
	notPower
	indexPower
)

// parser turns an expression straight into the function that evaluates it.
type parser struct {
	Host
	rest    string
	nesting int
}

func (p *parser) sees(prefix string) bool {
	p.rest = strings.TrimLeft(p.rest, " \t\r\n")
	return strings.HasPrefix(p.rest, prefix)
}

func (p *parser) accept(prefix string) bool {
	found := p.sees(prefix)
	if found {
		p.rest = p.rest[len(prefix):]
	}
	return found
}

func (p *parser) expect(prefix string) {
	if !p.accept(prefix) {
		fail("expected '%s' at '%.20s'", prefix, p.rest)
	}
}

func (p *parser) nextOperator() (string, int) {
	for _, op := range []struct {
		text  string
		power int
	}{
		{"||", orPower}, {"|", pipePower}, {"&&", andPower}, {"==", comparePower}, {"!=", comparePower},
		{"<=", comparePower}, {">=", comparePower}, {"<", comparePower}, {">", comparePower},
		{"[]", flattenPower}, {"[?", filterPower}, {"[", indexPower}, {".", dotPower},
	} {
		if p.sees(op.text) {
			return op.text, op.power
		}
	}
	return "", 0
}

func (p *parser) expression(above int) query {
	defer func(nesting int) { p.nesting = nesting }(p.nesting)
	p.deeper()
	left := p.operand()
	for op, power := p.nextOperator(); power > above; op, power = p.nextOperator() {
		p.deeper()
		p.accept(op)
		left = p.infix(left, op, power)
	}
	return left
}

func (p *parser) deeper() {
	p.nesting++
	if p.nesting > maxNesting {
		fail("the expression nests deeper than the limit of %d", maxNesting)
	}
}

func (p *parser) infix(left query, op string, power int) query {
	switch op {
	case ".":
		return chain(left, p.afterDot(power))
	case "|":
		return chain(left, p.expression(power))
	case "[", "[]", "[?":
		return chain(left, p.bracket(op))
	case "||", "&&":
		right := p.expression(power)
		return func(v any) any {
			if first := left(v); isTrue(first) == (op == "||") {
				return first
			}
			return right(v)
		}
	}
	right := p.expression(power)
	return func(v any) any { return p.compare(op, left(v), right(v)) }
}

func (p *parser) operand() query {
	switch {
	case p.accept("@"):
		return itself
	case p.accept("*"):
		return p.project(valuesOf, starPower)
	case p.accept("("):
		inner := p.expression(0)
		p.expect(")")
		return inner
	case p.accept("!"):
		inner := p.expression(notPower)
		return func(v any) any { return !isTrue(inner(v)) }
	case p.accept("&"):
		return constant(p.expression(0))
	case p.sees("`"):
		return p.literal()
	case p.sees("'"):
		return constant(strings.ReplaceAll(p.delimited(), `\'`, "'"))
	case p.accept("{"):
		return p.selectHash()
	case p.accept("[]"):
		return p.bracket("[]")
	case p.accept("[?"):
		return p.bracket("[?")
	case p.accept("["):
		if p.sees("*]") || strings.IndexAny(p.rest, "-:0123456789") == 0 {
			return p.bracket("[")
		}
		return p.selectList()
	}
	name := p.name()
	if p.accept("(") {
		return p.function(name)
	}
	return func(v any) any {
		dict, _ := v.(*value.Dict)
		return dict.Get(name)
	}
}

// delimited reads up to the next unescaped copy of the first character.
func (p *parser) delimited() string {
	for end := 1; end < len(p.rest); end++ {
		switch p.rest[end] {
		case '\\':
			end++
		case p.rest[0]:
			inner := p.rest[1:end]
			p.rest = p.rest[end+1:]
			return inner
		}
	}
	fail("%c is never closed", p.rest[0])
	return ""
}

func (p *parser) literal() query {
	text := strings.ReplaceAll(p.delimited(), "\\`", "`")
	v, err := value.FromJSON([]byte(text))
	if err != nil {
		// The old form of a string has no quotes.
		return constant(unquote(strings.TrimLeft(text, " ")))
	}
	return constant(v)
}

func unquote(inner string) (text string) {
	if json.Unmarshal([]byte(`"`+inner+`"`), &text) != nil {
		fail("malformed string '%.20s'", inner)
	}
	return text
}

func (p *parser) name() string {
	if p.sees(`"`) {
		return unquote(p.delimited())
	}
	after := strings.TrimLeft(p.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")
	name := p.rest[:len(p.rest)-len(after)]
	if name == "" || name[0] <= '9' {
		fail("expected a name at '%.20s'", p.rest)
	}
	p.rest = after
	return name
}

func (p *parser) afterDot(power int) query {
	switch {
	case p.accept("["):
		return p.selectList()
	case p.accept("{"):
		return p.selectHash()
	case strings.IndexAny(p.rest, "@(!&`'") == 0:
		fail("expected a name at '%.20s'", p.rest)
	}
	return p.expression(power)
}

// number reads an integer, or gives None if there is none.
func (p *parser) number() any {
	p.sees("")
	after := strings.TrimLeft(p.rest, "-0123456789")
	n, err := strconv.Atoi(p.rest[:len(p.rest)-len(after)])
	if err != nil || n == math.MinInt {
		return nil
	}
	p.rest = after
	return n
}

// bracket reads what follows an opening bracket: an index, or one of the projections.
func (p *parser) bracket(opening string) query {
	switch {
	case opening == "[]":
		return p.project(p.flattened, flattenPower)
	case opening == "[?":
		condition := p.expression(0)
		p.expect("]")
		return p.project(func(v any) any { return p.filtered(v, condition) }, filterPower)
	case p.accept("*"):
		p.expect("]")
		return p.project(itself, starPower)
	}
	start := p.number()
	if index, ok := start.(int); ok && p.accept("]") {
		return func(v any) any { return itemAt(v, index) }
	}
	p.expect(":")
	stop, step := p.number(), any(nil)
	if p.accept(":") {
		step = p.number()
	}
	p.expect("]")
	return p.project(func(v any) any {
		if kindOf(v) != "array" {
			return nil
		}
		return p.Slice(v, start, stop, step)
	}, starPower)
}

func (p *parser) list(closing string, item func()) {
	for item(); p.accept(","); {
		item()
	}
	p.expect(closing)
}
