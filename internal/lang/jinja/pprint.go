package jinja

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

const prettyWidth = 80

// prettyPrinter lays values out as Python's pprint does.
type prettyPrinter struct {
	*builder
}

func (r *renderer) prettyPrint(v any) string {
	p := prettyPrinter{r.newBuilder()}
	p.print(withSortedKeys(v), 0, 0)
	return p.Text().S
}

func withSortedKeys(v any) any {
	switch v := v.(type) {
	case *value.List:
		return value.NewList(mapped(value.Listify(v), withSortedKeys)...)
	case value.Tuple:
		return value.Tuple(mapped(v, withSortedKeys))
	case *value.Dict:
		sorted, keys := value.NewDict(), v.Keys()
		slices.SortStableFunc(keys, value.CompareKeys)
		for _, key := range keys {
			sorted.Set(key, withSortedKeys(v.Get(key)))
		}
		return sorted
	}
	return v
}

// print writes v from the given column, leaving room for the brackets that follow it.
func (p prettyPrinter) print(v any, column, reserved int) {
	flat := value.Repr(v)
	p.budget.spend(1 + len(flat)/64)
	if width(flat) <= prettyWidth-column-reserved {
		p.add(flat)
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		keys := v.Keys()
		p.rows("{", "}", len(keys), column, reserved, func(i, reserved int) {
			label := value.Repr(keys[i]) + ": "
			p.add(label)
			p.print(v.Get(keys[i]), column+1+width(label), reserved)
		})
	case *value.List, value.Tuple:
		items, closing := value.Listify(v), flat[len(flat)-1:]
		if len(items) == 1 && closing == ")" {
			closing = ",)"
		}
		p.rows(flat[:1], closing, len(items), column, reserved, func(i, reserved int) {
			p.print(items[i], column+1, reserved)
		})
	case string, value.Text:
		p.longString(value.Str(v), column, reserved)
	default:
		p.add(flat)
	}
}

func (p prettyPrinter) rows(opening, closing string, count, column, reserved int, row func(i, reserved int)) {
	p.add(opening)
	for i := range count {
		if i == count-1 {
			row(i, reserved+len(closing))
			break
		}
		row(i, 1)
		p.add(",\n" + strings.Repeat(" ", column+1))
	}
	p.add(closing)
}

// longString breaks a string into adjacent literals, after line breaks and spaces.
func (p prettyPrinter) longString(s string, column, reserved int) {
	isOutermost := column == 0
	if isOutermost {
		column, reserved = 1, reserved+1
	}
	var literals []string
	for start, end := 0, 0; start < len(s); start = end {
		for end < len(s) && (end == start || s[end-1] != '\n') {
			next, room := wordEnd(s, end), prettyWidth-column
			if next == len(s) {
				room -= reserved
			}
			if end > start && width(value.Repr(s[start:next])) > room {
				break
			}
			end = next
		}
		p.budget.spend(8)
		p.budget.fits(len(literals), column)
		literals = append(literals, value.Repr(s[start:end]))
	}
	switch joined := strings.Join(literals, "\n"+strings.Repeat(" ", column)); {
	case len(literals) <= 1:
		p.add(value.Repr(s))
	case isOutermost:
		p.add("(" + joined + ")")
	default:
		p.add(joined)
	}
}

// wordEnd returns the end of a word and the white space after it on its line.
func wordEnd(s string, from int) int {
	rest := strings.TrimLeftFunc(s[from:], func(r rune) bool { return !syntax.IsSpace(r) })
	rest = strings.TrimLeftFunc(rest, func(r rune) bool { return syntax.IsSpace(r) && r != '\n' })
	return len(s) - len(strings.TrimPrefix(rest, "\n"))
}
