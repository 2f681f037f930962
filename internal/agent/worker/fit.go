package worker

import (
	"fmt"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// shortestCut is the length below which cutting strings gains too little.
const shortestCut = 64

// fit cuts a result whose encoding is over the limit. It shortens the longest strings first, so that a state run
// still shows every state's outcome.
func fit(result wire.Result, limit int) wire.Result {
	whole := result.Return.V
	encoded, err := value.Encode(whole)
	if err != nil {
		return wire.ErrorResult(fmt.Errorf("the result cannot be sent: %w", err))
	}
	if len(encoded) <= limit {
		return result
	}
	result.Truncated = true
	for longest := limit - limit/8; longest >= shortestCut; longest /= 2 {
		result.Return.V = shorten(whole, longest)
		if cut, err := value.Encode(result.Return.V); err == nil && len(cut) <= limit {
			return result
		}
	}
	const worstEscape = 8
	result.Return.V, result.Outputter = cutString(value.Repr(whole), limit/worstEscape), ""
	return result
}

func shorten(v any, longest int) any {
	if text, ok := value.AsText(v); ok && len(text.S) > longest {
		return text.Derive(cutString(text.S, longest)).Value()
	}
	if items, ok := value.AsSlice(v); ok {
		list := value.NewList()
		for _, item := range items {
			list.Append(shorten(item, longest))
		}
		return list
	}
	switch v := v.(type) {
	case []byte:
		return v[:min(len(v), longest)]
	case *value.Dict:
		dict := value.NewDict()
		for key, item := range v.All() {
			dict.Set(key, shorten(item, longest))
		}
		return dict
	}
	return v
}

func cutString(s string, length int) string {
	if len(s) <= length {
		return s
	}
	for back := 1; back < utf8.UTFMax && length > 0 && !utf8.RuneStart(s[length]); back++ {
		length--
	}
	return fmt.Sprintf("%s\n[%d more bytes were cut]", s[:length], len(s)-length)
}
