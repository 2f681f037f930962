// Package jmespath runs JMESPath queries on brine's values. The Go library works on plain maps and floats, and so
// would lose the order of keys, integers and marks.
package jmespath

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Host does the work that must stay within a budget or keep marks. Its methods may panic to end a query.
type Host interface {
	// Built is told of each new value, and returns it.
	Built(v any) any
	Equal(a, b any) bool
	Slice(of, start, stop, step any) any
	Join(separator value.Text, items []any) any
	JSON(v any) any
}

// query is a compiled expression.
type query func(current any) any

type mistake struct{ error }

func fail(format string, args ...any) {
	panic(mistake{fmt.Errorf("JMESPath: "+format, args...)})
}

// Search evaluates an expression on data.
func Search(expression string, data any, host Host) (result any, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case mistake:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	p := parser{Host: host, rest: expression}
	compiled := p.expression(0)
	p.sees("")
	if p.rest != "" {
		fail("unexpected '%.20s'", p.rest)
	}
	return compiled(data), nil
}

func itself(v any) any { return v }

func constant(v any) query { return func(any) any { return v } }

func chain(first, second query) query { return func(v any) any { return second(first(v)) } }

func kindOf(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int, float64, *big.Int:
		return "number"
	case string, value.Text:
		return "string"
	case *value.List, value.Tuple:
		return "array"
	case *value.Dict:
		return "object"
	case query:
		return "expref"
	}
	return value.TypeName(v)
}

func isTrue(v any) bool { return kindOf(v) == "number" || value.Truth(v) }

func valuesOf(v any) any {
	if dict, ok := v.(*value.Dict); ok {
		return value.NewList(dict.Values()...)
	}
	return nil
}

func itemAt(v any, index int) any {
	items, _ := value.AsSlice(v)
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return nil
	}
	return items[index]
}

func (p *parser) compare(op string, a, b any) any {
	if op == "==" || op == "!=" {
		return (kindOf(a) == kindOf(b) && p.Equal(a, b)) == (op == "==")
	}
	if kind := kindOf(a); kind != kindOf(b) || kind != "number" && kind != "string" {
		return nil
	}
	order, err := value.Compare(a, b)
	return err == nil && (order == 0 && strings.HasSuffix(op, "=") || order < 0 && op[0] == '<' ||
		order > 0 && op[0] == '>')
}

// collect gives the list of what each item of v yields, or None if v is no list.
func (p *parser) collect(v any, yield func(item any) []any) any {
	items, isList := value.AsSlice(v)
	if !isList {
		return nil
	}
	collected := value.NewList()
	for _, item := range items {
		collected.Append(p.Built(value.Tuple(yield(item))).(value.Tuple)...)
	}
	return collected
}

func (p *parser) flattened(v any) any {
	return p.collect(v, func(item any) []any {
		if inner, isList := value.AsSlice(item); isList {
			return inner
		}
		return []any{item}
	})
}

func (p *parser) filtered(v any, condition query) any {
	return p.collect(v, func(item any) []any {
		if isTrue(condition(item)) {
			return []any{item}
		}
		return nil
	})
}

// project reads the rest of a projection, which applies to each item that source gives.
func (p *parser) project(source query, power int) query {
	each := query(itself)
	if op, holds := p.nextOperator(); op == "." {
		p.accept(op)
		each = p.afterDot(power)
	} else if holds > projectionPower {
		each = p.expression(power)
	}
	return func(v any) any {
		return p.collect(source(v), func(item any) []any {
			if found := each(item); found != nil {
				return []any{found}
			}
			return nil
		})
	}
}

func (p *parser) selectList() query {
	var parts []query
	p.list("]", func() { parts = append(parts, p.expression(0)) })
	return func(v any) any {
		if v == nil {
			return nil
		}
		return p.Built(value.NewList(evaluate(parts, v)...))
	}
}

func (p *parser) selectHash() query {
	var names []string
	var parts []query
	p.list("}", func() {
		names = append(names, p.name())
		p.expect(":")
		parts = append(parts, p.expression(0))
	})
	return func(v any) any {
		if v == nil {
			return nil
		}
		selected := value.NewDict()
		for i, item := range evaluate(parts, v) {
			selected.Set(names[i], item)
		}
		return p.Built(selected)
	}
}

func evaluate(parts []query, v any) []any {
	results := make([]any, len(parts))
	for i, part := range parts {
		results[i] = part(v)
	}
	return results
}
