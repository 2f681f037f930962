package replay

import (
	"context"
	"fmt"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
)

// Watched is a tree that remembers what was read from it.
type Watched struct {
	tree.Source
	answers sync.Map // by question
}

type question struct {
	env, path string
	isListing bool
}

// Watch starts to remember.
func Watch(source tree.Source) *Watched { return &Watched{Source: source} }

// Find implements tree.Source.
func (w *Watched) Find(ctx context.Context, env, path string) (tree.File, error) {
	file, err := w.Source.Find(ctx, env, path)
	w.answers.Store(question{env, path, false}, file.Hash)
	return file, err
}

// List implements tree.Source.
func (w *Watched) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	listing, err := w.Source.List(ctx, env, prefix)
	w.answers.Store(question{env, prefix, true}, fmt.Sprint(listing))
	return listing, err
}

// WasRead tells whether anything was looked for.
func (w *Watched) WasRead() bool {
	for range w.answers.Range {
		return true
	}
	return false
}

// differenceIn names something that was read and that another tree has otherwise.
func (w *Watched) differenceIn(ctx context.Context, other tree.Source) (path string, differs bool) {
	again := Watch(other)
	for key, answer := range w.answers.Range {
		asked := key.(question)
		// An error leaves an empty answer, which differs from that of anything that was there.
		if asked.isListing {
			_, _ = again.List(ctx, asked.env, asked.path)
		} else {
			_, _ = again.Find(ctx, asked.env, asked.path)
		}
		if other, _ := again.answers.Load(asked); other != answer && (!differs || asked.path < path) {
			path, differs = asked.path, true
		}
	}
	return path, differs
}
