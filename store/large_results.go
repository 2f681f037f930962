package store

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/brine-sh/brine/internal/data/value"
)

// A state run's result is large, repetitive, and most of the history. So a result past largestPlainResult is
// compressed here, to a third of what Postgres would make of it, and the event of its return holds no copy. Reading
// that event puts the result back, and retention keeps the task for as long as the event.

const largestPlainResult = 2 << 10

// The sizes of a task t's result and of an event e's data, as they are once read.
const (
	resultSize = `coalesce(t.packed_from, octet_length(t.result), 0)`
	eventSize  = `(octet_length(e.data) + coalesce(e.result_size, 0))`
)

// Only a wrong option could make these fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		made, _ := zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(1))
		return made
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		made, _ := zstd.NewReader(nil)
		return made
	})
)

// storedResult is a result as its task's row holds it: either plain, or packed from size bytes.
type storedResult struct {
	plain  string
	packed []byte
	size   *int
}

func (e *encoder) encodeResult(result any) storedResult {
	encoded := e.encode(result)
	if len(encoded) <= largestPlainResult {
		return storedResult{plain: encoded}
	}
	return storedResult{packed: packer().EncodeAll(setDigitsApart(encoded), nil), size: new(len(encoded))}
}

// setDigitsApart returns the text with 0 for each digit, a NUL, and then the digits. States' results differ mostly in
// their times and numbers, and without those they compress to a third less.
func setDigitsApart(text string) []byte {
	apart := append([]byte(text), 0)
	for i := range len(text) {
		if c := text[i]; '0' <= c && c <= '9' {
			apart[i] = '0'
			apart = append(apart, c)
		}
	}
	return apart
}

func putDigitsBack(apart []byte) []byte {
	text, digits, _ := bytes.Cut(apart, []byte{0})
	for i, c := range text {
		if c == '0' && len(digits) > 0 {
			text[i], digits = digits[0], digits[1:]
		}
	}
	return text
}

// unpacked scans the column packed, and passes on the result unless it is NULL.
type unpacked func(result any)

func (take unpacked) ScanBytes(packed []byte) error {
	if packed == nil {
		return nil
	}
	encoded, err := unpacker().DecodeAll(packed, nil)
	if err != nil {
		return err
	}
	result, err := value.Decode(putDigitsBack(encoded))
	take(result)
	return err
}

// storedEvent is an event's data as its row holds it. task and size are those of a result that was left out.
type storedEvent struct {
	data       string
	task, size *int64
}

func (e *encoder) encodeEvent(event NewEvent) storedEvent {
	if event.ReturnOf == nil || event.ReturnOf.Size <= largestPlainResult {
		return storedEvent{data: e.encode(event.Data)}
	}
	rest := event.Data.Clone()
	rest.Set("return", nil)
	return storedEvent{e.encode(rest), &event.ReturnOf.ID, &event.ReturnOf.Size}
}
