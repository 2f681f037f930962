package jinja

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func unary(op string, v any) any {
	if !isNumber(v) {
		panic(wrongType(v, "the operand of unary "+op, "a number"))
	}
	if op == "-" {
		return arithmetic("*", v, -1)
	}
	return arithmetic("*", v, 1)
}

func (r *renderer) binary(op string, a, b any) any {
	if isNumber(a) && isNumber(b) {
		r.spend((shallowSize(a) + shallowSize(b)) / itemBytes)
		return arithmetic(op, a, b)
	}
	var result any
	switch format, isText := value.AsText(a); {
	case op == "+":
		result = r.concatenate(a, b)
	case op == "*":
		if result = r.repeat(a, b); result == nil {
			result = r.repeat(b, a)
		}
	case op == "%" && isText:
		result = r.percentFormat(format, b)
	case op == "-" && (isSetLike(a) || isSetLike(b)):
		result = r.difference(r.setOf(a), r.setOf(b))
	}
	if result == nil {
		mustExist(a, b)
		hint := ""
		if op == "+" && (value.TypeName(a) == "str" || value.TypeName(b) == "str") {
			hint = "; ~ joins any two values as text"
		}
		fail("unsupported operand type(s) for %s: '%s' and '%s'%s", op, value.TypeName(a), value.TypeName(b), hint)
	}
	return result
}

// concatenate is a + b for sequences, or nil.
func (r *renderer) concatenate(a, b any) any {
	if value.TypeName(a) != value.TypeName(b) {
		return nil
	}
	r.fits(shallowSize(a)+shallowSize(b), 1)
	switch a := a.(type) {
	case string, value.Text:
		return r.join(value.Text{}, []any{a, b})
	case []byte:
		return slices.Concat(a, b.([]byte))
	case *value.List:
		return value.NewList(r.joinItems(value.Listify(a), value.Listify(b))...)
	case value.Tuple:
		return value.Tuple(r.joinItems(a, b.(value.Tuple)))
	}
	return nil
}

// repeat is sequence * times, or nil.
func (r *renderer) repeat(sequence, times any) any {
	count, ok := smallInt(times)
	if !ok {
		return nil
	}
	if count < 0 || shallowSize(sequence) == 0 {
		count = 0
	}
	r.fits(count, shallowSize(sequence))
	switch sequence := sequence.(type) {
	case string, value.Text:
		repeated := r.newBuilder()
		repeated.repeat(textOf(sequence, ""), count)
		return repeated.value()
	case []byte:
		return bytes.Repeat(sequence, count)
	case *value.List:
		return value.NewList(slices.Repeat(value.Listify(sequence), count)...)
	case value.Tuple:
		return slices.Repeat(sequence, count)
	}
	return nil
}

// holds applies a comparison operator.
func (r *renderer) holds(op string, a, b any) bool {
	switch op {
	case "==", "!=":
		r.checkComparison(a, b)
		return r.equal(a, b) == (op == "==")
	case "in", "not in":
		return r.contains(b, a) == (op == "in")
	}
	if isSetLike(a) && isSetLike(b) {
		if op[0] == '>' {
			a, b = b, a
		}
		return r.isSubset(a, b) && (len(op) == 2 || !r.isSubset(b, a))
	}
	if isNumber(a) && isNaN(b) || isNaN(a) && isNumber(b) {
		return false
	}
	order := r.order(a, b)
	return order == 0 && len(op) == 2 || order < 0 && op[0] == '<' || order > 0 && op[0] == '>'
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func (r *renderer) equal(a, b any) bool {
	r.surveyPair(usable(a), usable(b))
	return value.Equal(a, b)
}

// surveyPair surveys as much as comparing two values can reach. It is nothing unless both have parts.
func (r *renderer) surveyPair(a, b any) {
	if !hasParts(a) || !hasParts(b) {
		r.spend(min(shallowSize(a), shallowSize(b)) / stepsBytes)
	} else if r.survey(a).hasComposite {
		r.survey(b)
	}
}

func hasParts(v any) bool {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Dict:
		return value.Truth(v)
	case composite:
		return true
	}
	return false
}

func (r *renderer) order(a, b any) int {
	r.surveyPair(a, b)
	order, err := value.Compare(a, b)
	if err != nil {
		mustExist(a, b)
		check(err)
	}
	return order
}

func (r *renderer) contains(container, item any) bool {
	switch container := container.(type) {
	case *view:
		if container.kind == keysView {
			return container.dict.Has(r.key(item))
		}
	case string, value.Text:
		r.spend(shallowSize(container) / stepsBytes)
		return strings.Contains(value.Str(container), textOf(item, "what is looked for in a string").S)
	case []byte:
		if code, ok := item.(int); ok {
			return code >= 0 && code <= math.MaxUint8 && slices.Contains(container, byte(code))
		}
		return bytes.Contains(container, bytesOf(item, "what is looked for in bytes"))
	case *value.Dict:
		return container.Has(r.key(item))
	case *set:
		return container.members.Has(r.key(item))
	case Container:
		return container.Contains(r.key(item))
	case Indexer:
		_, found := container.Item(r.key(item))
		return found
	}
	return r.indexIn(r.items(container), item) >= 0
}

func (r *renderer) indexIn(items []any, wanted any) int {
	return slices.IndexFunc(items, func(item any) bool { return r.equal(wanted, item) })
}
