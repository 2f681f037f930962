package value

import (
	"slices"
	"strings"
	"unicode"
)

// Origin says where marked text came from. Text that is made of several origins has the first of them in this list.
//
// All of an event's text is marked. A machine's text is marked only where it is more than a plain word, so that most
// grains and mine values are ordinary strings, which a tree reads exactly as it does under Salt.
type Origin uint8

const (
	// FromEvent is an event's text, or the pillar of a caller with limited rights.
	FromEvent Origin = iota
	// FromMachine is what another machine reported: its grains, its mine, or a function's return.
	FromMachine
	// FromSelf is what an agent reported, while the server compiles that agent's pillar. UnmarkSelf ends it.
	FromSelf
)

// IsPlainWord tells whether text means nothing but itself to a shell, to YAML, to the reader of key=value arguments
// and to a pillar file.
func IsPlainWord(text string) bool {
	opensSyntax := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	if slices.ContainsFunc([]string{"-", ":", "@", "...", "__"}, opensSyntax) || strings.HasSuffix(text, ":") {
		return false
	}
	return !strings.EqualFold(text, "include") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@+:./-", r)
	})
}

// MarkAll returns a copy of v in which every string, keys included, is marked as event text.
func MarkAll(v any) any { return MarkFrom(FromEvent, v) }

// MarkFrom returns a copy of v that is marked as coming from origin. Marks that v already has are not believed,
// except to keep a less trusted origin. Keys are always marked, so that a mapping which stands where the author
// expects a word is not taken for the author's arguments.
func MarkFrom(origin Origin, v any) any {
	return rebuild(v, func(leaf any, isKey bool) any {
		text, isText := AsText(leaf)
		data, isBytes := leaf.([]byte)
		if isBytes {
			text.S = string(data)
		}
		if !isText && !isBytes {
			return leaf
		}
		from := min(origin, text.Origin())
		if from != FromEvent && !isKey && IsPlainWord(text.S) {
			return Unmark(leaf)
		}
		return Text{S: text.S, Spans: []Span{{End: len(text.S), Origin: from}}}
	}, map[any]any{})
}

// MarkLike marks a result that was made from inputs in a way that cannot be traced, if they have marks.
func MarkLike(inputs, result any) any {
	if origin, found := OriginOf(inputs); found {
		return MarkFrom(origin, result)
	}
	return result
}

// Origin returns the least trusted origin of the text's spans.
func (t Text) Origin() Origin {
	origin := FromSelf
	for _, span := range t.Spans {
		origin = min(origin, span.Origin)
	}
	return origin
}

func leastTrusted(v any) Origin {
	origin := FromSelf
	search := markSearch{wanted: func(text Text) bool {
		origin = min(origin, text.Origin())
		return origin == FromEvent
	}}
	search.finds(v)
	return origin
}

// OriginOf returns the least trusted origin in v. It reports false if v has no marks but on machines' plain words.
func OriginOf(v any) (origin Origin, found bool) {
	origin = FromSelf
	search := markSearch{wanted: func(text Text) bool {
		if text = text.WithoutPlainWords(); text.IsMarked() {
			origin, found = min(origin, text.Origin()), true
		}
		return origin == FromEvent
	}}
	search.finds(v)
	return origin, found
}

// WithoutPlainWords drops the marks of machines' plain words: keys, and what was cut from longer text.
func (t Text) WithoutPlainWords() Text {
	return t.without(func(span Span) bool {
		switch {
		case span.Origin == FromEvent:
			return false
		case span.Mark == Encoded:
			_, found := OriginOf(span.Value)
			return !found
		}
		return IsPlainWord(t.S[span.Start:span.End])
	})
}

func (t Text) without(drop func(Span) bool) Text {
	if slices.ContainsFunc(t.Spans, drop) {
		t.Spans = slices.DeleteFunc(slices.Clone(t.Spans), drop)
	}
	return t
}

// UnmarkSelf returns v for the agent that it is about, on which its own text is as good as the tree's.
func UnmarkSelf[T any](v T) T {
	if !HasMarks(v) {
		return v
	}
	return rebuild(v, func(leaf any, _ bool) any {
		if text, ok := leaf.(Text); ok {
			return text.without(func(span Span) bool { return span.Origin == FromSelf }).Value()
		}
		return leaf
	}, map[any]any{}).(T)
}

// ExportSelf returns v for use anywhere but on the agent that it is about, whose text is then another machine's.
func ExportSelf(v any) any {
	return rebuild(v, func(leaf any, _ bool) any {
		text, ok := leaf.(Text)
		if !ok {
			return leaf
		}
		text.Spans = slices.Clone(text.Spans)
		for i := range text.Spans {
			span := &text.Spans[i]
			span.Origin, span.Value = min(span.Origin, FromMachine), ExportSelf(span.Value)
		}
		return text
	}, map[any]any{})
}
