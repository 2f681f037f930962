package jinja

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// builder joins text within a rendering's budget.
type builder struct {
	*value.Builder
	budget *budget
	// isOutput is set for a writer, whose text is read again later, so that its buffer cannot be handed on.
	isOutput bool
	// appending is set if the first part is long. Of that part, reused bytes did not have to be copied.
	appending bool
	reused    int
}

func (b *builder) add(s string) {
	b.addText(value.Text{S: s})
}

func (b *builder) addText(t value.Text) {
	b.budget.fits(b.Len()+len(t.S), 1)
	if !b.resume(t) {
		b.budget.allocate(len(t.Spans) * entryCost)
		b.AddText(t)
	}
}

func (b *builder) repeat(t value.Text, count int) {
	if count <= 0 {
		return
	}
	b.budget.fits(count, len(t.S)+len(t.Spans)*entryCost)
	if !t.IsMarked() {
		b.add(strings.Repeat(t.S, count))
		return
	}
	for range count {
		b.addText(t)
	}
}

func (b *builder) value() any { return b.finish().Value() }

// finish returns the text. Unless it is a writer, the builder must not be used again.
func (b *builder) finish() value.Text {
	text := b.Text()
	if b.appending {
		b.budget.buffers.keep(textExtent(text.S), b.Builder, shallowSize(text), b.reused)
	}
	return text
}

func (b *budget) newBuilder() *builder { return &builder{Builder: &value.Builder{}, budget: b} }

// writer is a builder that remembers where each line came from.
type writer struct {
	builder
	origins []origin
	// midLine means that the current line already has its first visible character.
	midLine bool
}

func (b *budget) newWriter() *writer {
	return &writer{builder: builder{Builder: &value.Builder{}, budget: b, isOutput: true}}
}

// write adds text. Its origins count their offsets from its own start.
func (w *writer) write(t value.Text, origins ...origin) {
	lastLine := strings.LastIndexByte(t.S, '\n') + 1
	if t.S != "" && (!w.midLine || lastLine > 0) {
		w.budget.allocate(len(origins) * entryCost)
		for _, from := range origins {
			from.offset += w.Len()
			w.origins = append(w.origins, from)
		}
		w.midLine = strings.TrimLeft(t.S[lastLine:], " \t") != ""
	}
	w.budget.allocate(len(t.S))
	w.addText(t)
}

// print writes a value's text at the current line.
func (r *renderer) print(t value.Text) {
	if origins := r.originsOf(t); origins != nil {
		r.out.write(t, origins...)
		return
	}
	r.out.write(t, origin{file: r.file.name, line: r.line})
}

// originsOf knows where text was written if it is the latest macro's, block's or import's output.
func (r *renderer) originsOf(t value.Text) []origin {
	if r.captured != nil && r.captured.Len() == len(t.S) && r.captured.Text().S == t.S {
		return r.captured.origins
	}
	return nil
}

// capture returns what run writes.
func (r *renderer) capture(run func()) *writer {
	outer := r.out
	r.out = r.newWriter()
	run()
	r.captured, r.out = r.out, outer
	return r.captured
}
