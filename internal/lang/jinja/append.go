package jinja

import (
	"slices"
	"unsafe"

	"github.com/brine-sh/brine/internal/data/value"
)

// A loop such as {% set ns.all = ns.all ~ host %}, or ns.all + [host], would copy all that it has so far on each turn.
// So the buffer of a long joined value is kept, and a join that starts with exactly that value goes on in the same
// buffer. The shorter value stays valid, as a prefix of the longer.

const (
	// shortestKept is the size in bytes below which copying is cheaper than keeping a buffer.
	shortestKept = 1 << 10
	// generationBytes bounds what is kept for values that nothing is appended to.
	generationBytes = 4 << 20
)

// extent identifies a string or a slice by where it starts and how long it is.
type extent struct {
	start  any
	length int
}

// textExtent takes the pointer only to compare it.
func textExtent(s string) extent { return extent{unsafe.StringData(s), len(s)} }

// buffers holds the buffers of the values that were joined most recently.
type buffers struct {
	recent, older map[extent]any
	// copied counts the bytes written since recent began.
	copied int
	// reused is how much of the latest value was there already, and so is not charged for again.
	reused int
}

func (b *buffers) take(of extent) any {
	for _, generation := range []map[extent]any{b.recent, b.older} {
		if buffer, found := generation[of]; found {
			delete(generation, of)
			return buffer
		}
	}
	return nil
}

func (b *buffers) keep(of extent, buffer any, size, reused int) {
	if b.recent == nil || b.copied > generationBytes {
		b.recent, b.older, b.copied = map[extent]any{}, b.recent, 0
	}
	b.recent[of] = buffer
	b.copied += size - reused
	b.reused = reused
}

// resume makes an empty builder go on in the buffer of its first part, if that was kept with the same marks.
func (b *builder) resume(first value.Text) bool {
	if b.isOutput || len(first.S) < shortestKept || b.Len() > 0 || b.Text().IsMarked() {
		return false
	}
	b.appending = true
	kept, found := b.budget.buffers.take(textExtent(first.S)).(*value.Builder)
	if !found {
		return false
	}
	spans := kept.Text().Spans
	if len(spans) != len(first.Spans) || len(spans) > 0 && &spans[0] != &first.Spans[0] {
		return false
	}
	b.Builder, b.reused = kept, shallowSize(first)
	return true
}

// joinItems returns first followed by rest. The result has no spare capacity, which tells splice that it may be shared.
func (b *budget) joinItems(first, rest []any) []any {
	if len(first)*itemBytes < shortestKept {
		return slices.Concat(first, rest)
	}
	reused := len(first) * itemBytes
	buffer, found := b.buffers.take(extent{&first[0], len(first)}).([]any)
	if !found {
		buffer, reused = slices.Clone(first), 0
	}
	buffer = append(buffer, rest...)
	b.buffers.keep(extent{&buffer[0], len(buffer)}, buffer, len(buffer)*itemBytes, reused)
	return slices.Clip(buffer)
}
