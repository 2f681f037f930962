package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// searchBudget is how many bytes one call may search for outside text. Past it, whole strings are marked unsearched.
const searchBudget = 1 << 30

// outsideText carries marks across a call. Python's strings cannot hold them, so it remembers the marked text that went
// in, and marks it again wherever it comes out. Plain words are left alone: they do no harm, and would match the
// author's own.
type outsideText struct {
	spans    map[string]value.Span
	searched int
}

// remember notes the marked text in a message that was sent.
func (o *outsideText) remember(sent any) {
	if !value.HasMarks(sent) {
		return
	}
	if o.spans == nil {
		o.spans = map[string]value.Span{}
	}
	mapStrings(sent, func(text value.Text) value.Text {
		for _, span := range text.Spans {
			if part := text.S[span.Start:span.End]; span.Mark != value.Safe && !value.IsPlainWord(part) {
				o.spans[part] = span
			}
		}
		return text
	})
}

// restore returns a value from Python with its marks.
func (o *outsideText) restore(received any) any {
	if len(o.spans) == 0 {
		return received
	}
	return mapStrings(received, o.mark)
}

func (o *outsideText) mark(text value.Text) value.Text {
	if span, whole := o.spans[text.S]; whole {
		return span.Cover(text.S)
	}
	if value.IsPlainWord(text.S) {
		return text
	}
	const costOfASearch = 64
	o.searched += len(o.spans) * (len(text.S) + costOfASearch)
	if o.searched > searchBudget {
		return value.Marked(text.S, value.Raw)
	}
	var found []value.Span
	for part, span := range o.spans {
		// A lone space or dash is far more likely the author's.
		if strings.Trim(part, " -*,=") != "" {
			found = appendMatches(found, text.S, part, span)
		}
	}
	slices.SortFunc(found, func(a, b value.Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	for _, span := range found {
		last := len(text.Spans) - 1
		if last < 0 || span.Start >= text.Spans[last].End {
			text.Spans = append(text.Spans, span)
		} else if previous := text.Spans[last]; span.End > previous.End {
			text.Spans[last] = value.Span{Start: previous.Start, End: span.End, Origin: min(previous.Origin, span.Origin)}
		}
	}
	return text
}

// appendMatches adds a span for each place where part stands in s. One that shlex.quote has wrapped counts as quoted.
func appendMatches(found []value.Span, s, part string, span value.Span) []value.Span {
	for end := 0; ; {
		offset := strings.Index(s[end:], part)
		if offset < 0 {
			return found
		}
		match := span
		match.Start = end + offset
		match.End = match.Start + len(part)
		end = match.End
		if strings.HasSuffix(s[:match.Start], "'") && strings.HasPrefix(s[end:], "'") && !strings.Contains(part, "'") {
			match = value.Span{Start: match.Start - 1, End: end + 1, Mark: value.Quoted, Origin: span.Origin}
		}
		found = append(found, match)
	}
}

// mapStrings copies a value that has no cycle, and changes each string in it, keys included.
func mapStrings(v any, change func(value.Text) value.Text) any {
	switch v := v.(type) {
	case *value.Dict:
		changed := value.NewDict()
		for key, item := range v.All() {
			changed.Set(mapStrings(key, change), mapStrings(item, change))
		}
		return changed
	case *value.List:
		return value.NewList(mapStrings(value.Tuple(value.Listify(v)), change).(value.Tuple)...)
	case value.Tuple:
		changed := make(value.Tuple, len(v))
		for i, item := range v {
			changed[i] = mapStrings(item, change)
		}
		return changed
	}
	if text, ok := value.AsText(v); ok {
		return change(text).Value()
	}
	return v
}
