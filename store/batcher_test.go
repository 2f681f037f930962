package store

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestBatchesAreBoundedInBytesAndSmallInputsPassLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		proceed := make(chan struct{})
		batcher := &Batcher[int, int]{serve: func(_ context.Context, sizes []int) ([]int, error) {
			<-proceed
			batches = append(batches, sizes)
			return sizes, nil
		}}
		batcher.LimitBytes(func(size int) int { return size })
		send := func(ctx context.Context, size int) {
			go func() { _, _ = batcher.Do(ctx, size) }()
			synctest.Wait()
		}
		const huge, half = 4 * batchBytes, batchBytes/2 - 10
		gone, leave := context.WithCancel(t.Context())
		for _, size := range []int{1, huge, huge + 1, half, half, half, 2} {
			send(t.Context(), size)
		}
		send(gone, 3)
		leave()
		close(proceed)
		synctest.Wait()
		assert.Equal(t, [][]int{{1}, {huge, half, half, 2}, {huge + 1, half}}, batches)
	})
}

func TestSizeOfCountsTextAtAnyDepth(t *testing.T) {
	text := string(make([]byte, 1000))
	assert.InDelta(t, 3000, SizeOf(value.DictOf("a", value.NewList(text, value.MarkAll(text), []byte(text), 1))), 50)
}
