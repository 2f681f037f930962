package tree

import (
	"context"
	"sync"
)

// Reader is one job, or one rendering outside any. A tree that has versions shows it the same one throughout.
type Reader struct {
	// Job is the job's id, or "".
	Job string
	// Versions holds what each tree has chosen for this reader, under a key of the tree's own.
	Versions sync.Map
}

type readerKey struct{}

// WithReader returns a context that reads for a job. Without a job, it keeps the reader that ctx may have.
func WithReader(ctx context.Context, job string) context.Context {
	if current, ok := ctx.Value(readerKey{}).(*Reader); ok && (job == "" || job == current.Job) {
		return ctx
	}
	return context.WithValue(ctx, readerKey{}, &Reader{Job: job})
}

// ReaderOf returns the context's reader, or else a new one.
func ReaderOf(ctx context.Context) *Reader {
	if current, ok := ctx.Value(readerKey{}).(*Reader); ok {
		return current
	}
	return &Reader{}
}

// WithNewReader returns a context that reads for the same job, and for which no version has been chosen yet.
func WithNewReader(ctx context.Context) context.Context {
	return context.WithValue(ctx, readerKey{}, &Reader{Job: ReaderOf(ctx).Job})
}
