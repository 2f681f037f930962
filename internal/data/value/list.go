package value

// List is Python's list.
type List struct {
	Items []any
	// Aggregates is as in Dict.
	Aggregates bool
}

// Tuple is Python's tuple.
type Tuple []any

// NewList returns a list of the given values.
func NewList(items ...any) *List {
	return &List{Items: items}
}

// Len returns the number of items; a nil list has none.
func (l *List) Len() int {
	if l == nil {
		return 0
	}
	return len(l.Items)
}

// Append adds items to the end.
func (l *List) Append(items ...any) {
	l.Items = append(l.Items, items...)
}

// AsSlice returns the items of a list or a tuple.
func AsSlice(v any) ([]any, bool) {
	switch v := v.(type) {
	case *List:
		if v == nil {
			return nil, true
		}
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Listify returns the items of a list or tuple, nothing for None, and any other value as the only item.
func Listify(v any) []any {
	if items, ok := AsSlice(v); ok || v == nil {
		return items
	}
	return []any{v}
}

// Strings is Listify with each item printed as Python's str would.
func Strings(v any) []string {
	items := Listify(v)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Str(item)
	}
	return texts
}
