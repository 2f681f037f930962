package jinja

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
)

// cut is Text.Slice in time that does not grow with the spans outside the cut.
func cut(t value.Text, start, end int) value.Text {
	first := sort.Search(len(t.Spans), func(i int) bool { return t.Spans[i].End >= start })
	last := sort.Search(len(t.Spans), func(i int) bool { return t.Spans[i].Start > end })
	t.Spans = t.Spans[first:max(first, last)]
	return t.Slice(start, end)
}

// byteOffset returns where the character with the given index starts, or the end.
func byteOffset(s string, index int) int {
	for offset := range s {
		index--
		if index < 0 {
			return offset
		}
	}
	return len(s)
}

func width(s string) int { return utf8.RuneCountInString(s) }

func plain(s string) value.Text { return value.Text{S: s} }

// join prints each item, with the separator between them.
func (r *renderer) join(separator value.Text, items []any) any {
	joined := r.newBuilder()
	for i, item := range items {
		if i > 0 {
			joined.addText(separator)
		}
		joined.addText(r.str(item))
	}
	return joined.value()
}

// convert changes each marked and unmarked run on its own. Only Safe text keeps its standing.
func (r *renderer) convert(t value.Text, change func(string) string) any {
	converted, at := r.newBuilder(), 0
	for _, span := range t.Spans {
		converted.add(change(t.S[at:span.Start]))
		converted.addText(span.Part().Cover(change(t.S[span.Start:span.End])))
		at = span.End
	}
	converted.add(change(t.S[at:]))
	return converted.value()
}

func trimmed(t value.Text, left, right bool, strips func(rune) bool) value.Text {
	start, end := 0, len(t.S)
	if right {
		end = len(strings.TrimRightFunc(t.S, strips))
	}
	if left {
		start = end - len(strings.TrimLeftFunc(t.S[:end], strips))
	}
	return cut(t, start, end)
}

// replace is Python's str.replace.
func (r *renderer) replace(t value.Text, old string, with value.Text, count int) any {
	replaced, copied := r.newBuilder(), 0
	for from := 0; count != 0 && from <= len(t.S); count-- {
		index := strings.Index(t.S[from:], old)
		if index < 0 {
			break
		}
		r.spend(1)
		replaced.addText(cutBetween(t, copied, from+index))
		replaced.addText(standingIn(with, cut(t, from+index, from+index+len(old))))
		copied = from + index + len(old)
		from = copied
		if old == "" {
			_, size := utf8.DecodeRuneInString(t.S[from:])
			from += max(size, 1)
		}
	}
	if copied == 0 && replaced.Len() == 0 {
		return t.Value()
	}
	replaced.addText(cutBetween(t, copied, len(t.S)))
	return replaced.value()
}

// standingIn marks a replacement if what it replaces was marked: the sender chose where it goes, so a new line or a
// space must not become the author's structure.
func standingIn(replacement, replaced value.Text) value.Text {
	if replaced = replaced.WithoutPlainWords(); !replaced.IsMarked() {
		return replacement
	}
	mark := value.Safe
	for _, span := range append(replaced.Spans[:len(replaced.Spans):len(replaced.Spans)], replacement.Spans...) {
		if span.Mark != value.Safe {
			mark = value.Raw
		}
	}
	return value.Span{Mark: mark, Origin: min(replaced.Origin(), replacement.Origin())}.Cover(replacement.S)
}

// cutBetween is cut, but gives no empty span for an empty stretch between two edits.
func cutBetween(t value.Text, start, end int) value.Text {
	if start == end {
		return value.Text{}
	}
	return cut(t, start, end)
}

// lineSpan is a line's start, the end of its text, and the end of its line break.
type lineSpan struct {
	start, end, next int
}

// lines splits as Python's splitlines does.
func (r *renderer) lines(s string) (lines []lineSpan) {
	for start := 0; start < len(s); {
		line := lineSpan{start, len(s), len(s)}
		if index := strings.IndexAny(s[start:], "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); index >= 0 {
			line.end = start + index
			_, size := utf8.DecodeRuneInString(s[line.end:])
			if strings.HasPrefix(s[line.end:], "\r\n") {
				size = 2
			}
			line.next = line.end + size
		}
		r.fits(len(lines), itemBytes)
		lines, start = append(lines, line), line.next
	}
	return lines
}

// pad widens text to a number of characters. The alignment is one of < > ^.
func (r *renderer) pad(t value.Text, size int, fill value.Text, align byte) value.Text {
	if size <= 0 {
		return t
	}
	missing := size - width(t.S)
	before := 0
	switch align {
	case '>':
		before = missing
	case '^':
		before = missing / 2
	}
	padded := r.newBuilder()
	padded.repeat(fill, before)
	padded.addText(t)
	padded.repeat(fill, missing-before)
	return padded.Text()
}

// center is Python's str.center, which puts an odd space on the left when the width is odd.
func (r *renderer) center(t value.Text, size int, fill value.Text) value.Text {
	if missing := max(size, 0) - width(t.S); missing > 0 && missing&size&1 == 1 {
		t = r.pad(t, width(t.S)+1, fill, '>')
	}
	return r.pad(t, size, fill, '^')
}
