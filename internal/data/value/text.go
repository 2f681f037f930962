package value

import "strings"

// Mark says how a span of outside text has been treated since it arrived.
type Mark uint8

// Marks are stored with jobs and sent to agents, so their numbers never change.
const (
	// Raw is outside text as it came.
	Raw Mark = iota
	// Quoted is the output of the quote filter: one shell word, when it stands outside other quotes.
	Quoted
	// Safe has passed the safe filter. A shell may run it, but it still never becomes YAML structure.
	Safe
	// Encoded is a printed list or mapping, or a serialising filter's output. Span.Value is what it stands for.
	Encoded
)

// Span is a run of bytes in a Text that came from outside the tree. It may be empty: an empty string is text too.
type Span struct {
	Start, End int
	Mark       Mark
	Origin     Origin
	Value      any
}

// Text is a string that remembers which of its spans came from outside. Spans are in order and never overlap.
// As a value it always has a span; Value gives the plain string otherwise.
type Text struct {
	S     string
	Spans []Span
}

// Marked returns s with all of it marked as event text.
func Marked(s string, mark Mark) Text {
	return Text{S: s, Spans: []Span{{End: len(s), Mark: mark}}}
}

// Cover returns s as a text of which all has the span's mark and origin.
func (span Span) Cover(s string) Text {
	span.Start, span.End = 0, len(s)
	return Text{S: s, Spans: []Span{span}}
}

// Part returns the span for a part or a changed form of its text. That is Raw, unless it is Safe: part of a quoted word
// is not quoted.
func (span Span) Part() Span {
	if span.Mark != Safe {
		span.Mark, span.Value = Raw, nil
	}
	return span
}

// EncodedText returns the serialised form of v. If v has marks, the whole is one span that stands for v.
func EncodedText(serialised string, v any) Text {
	if !HasMarks(v) {
		return Text{S: serialised}
	}
	return Span{Mark: Encoded, Origin: leastTrusted(v), Value: Copy(v)}.Cover(serialised)
}

// AsText returns a string value with its marks.
func AsText(v any) (Text, bool) {
	switch v := v.(type) {
	case string:
		return Text{S: v}, true
	case Text:
		return v, true
	}
	return Text{}, false
}

// AsString returns a string value without its marks.
func AsString(v any) (string, bool) {
	text, ok := AsText(v)
	return text.S, ok
}

func (t Text) String() string { return t.S }

// IsMarked tells whether any of the text came from outside.
func (t Text) IsMarked() bool { return len(t.Spans) > 0 }

// Value returns the text as a value: a plain string unless it has marks.
func (t Text) Value() any {
	if t.IsMarked() {
		return t
	}
	return t.S
}

// Slice returns the bytes from start to end with their marks.
func (t Text) Slice(start, end int) Text {
	part := Text{S: t.S[start:end]}
	for _, span := range t.Spans {
		from, to := max(span.Start, start), min(span.End, end)
		if from > to || from == to && start < end && span.Start < span.End {
			continue
		}
		if from != span.Start || to != span.End {
			span = span.Part()
		}
		span.Start, span.End = from-start, to-start
		part.Spans = append(part.Spans, span)
	}
	return part
}

// Derive returns s, wholly marked if t has any mark. It serves changes that cannot say which bytes came from where.
func (t Text) Derive(s string) Text {
	if t = t.WithoutPlainWords(); t.IsMarked() {
		return Span{Origin: t.Origin()}.Cover(s)
	}
	return Text{S: s}
}

// Builder joins strings and keeps their marks.
type Builder struct {
	text  strings.Builder
	spans []Span
}

// Add appends the author's own text.
func (b *Builder) Add(s string) {
	b.text.WriteString(s)
}

// AddText appends text with its marks.
func (b *Builder) AddText(t Text) {
	offset := b.text.Len()
	for _, span := range t.Spans {
		span.Start += offset
		span.End += offset
		b.spans = append(b.spans, span)
	}
	b.text.WriteString(t.S)
}

// Len returns the number of bytes so far.
func (b *Builder) Len() int { return b.text.Len() }

// Text returns what has been built.
func (b *Builder) Text() Text {
	return Text{S: b.text.String(), Spans: b.spans[:len(b.spans):len(b.spans)]}
}

// Unmark returns v without marks: a copy if it has any, and v itself if not.
func Unmark(v any) any {
	if !HasMarks(v) {
		return v
	}
	return rebuild(v, func(leaf any, _ bool) any {
		if text, ok := leaf.(Text); ok {
			return text.S
		}
		return leaf
	}, map[any]any{})
}

// HasMarks tells whether any string in v, keys included, came from outside.
func HasMarks(v any) bool {
	return (&markSearch{wanted: Text.IsMarked}).finds(v)
}

// markSearch remembers containers only once it has met many, which keeps small searches free of allocation.
type markSearch struct {
	wanted func(Text) bool
	visits int
	seen   map[any]bool
}

func (s *markSearch) isNew(container any) bool {
	s.visits++
	if s.visits < 200 {
		return true
	}
	if s.seen == nil {
		s.seen = map[any]bool{}
	}
	known := s.seen[container]
	s.seen[container] = true
	return !known
}

func (s *markSearch) finds(v any) bool {
	switch v := v.(type) {
	case Text:
		return s.wanted(v)
	case *List:
		return v != nil && s.isNew(v) && s.findsIn(v.Items)
	case Tuple:
		return s.findsIn(v)
	case *Dict:
		if v == nil || !s.isNew(v) {
			return false
		}
		for _, entry := range v.entries {
			if s.finds(entry.key) || s.finds(entry.value) {
				return true
			}
		}
	}
	return false
}

func (s *markSearch) findsIn(items []any) bool {
	for _, item := range items {
		if s.finds(item) {
			return true
		}
	}
	return false
}
