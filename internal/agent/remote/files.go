package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
)

// Files opens the server's state tree for one job. Each answer is remembered, so the job sees one version of a file
// and asks for it once.
func (c *Client) Files() tree.Source { return &files{client: c} }

type files struct {
	client  *Client
	answers sync.Map // by question
}

type question struct {
	path string
	wire.FileRequest
}

// remember keeps answers and never errors, which may pass.
func remember[T any](f *files, asked question, find func() (T, error)) (T, error) {
	if known, ok := f.answers.Load(asked); ok {
		return known.(T), nil
	}
	answer, err := find()
	if err == nil {
		first, _ := f.answers.LoadOrStore(asked, answer)
		answer = first.(T)
	}
	return answer, err
}

func askOnce[T any](ctx context.Context, f *files, asked question) (T, error) {
	return remember(f, asked, func() (answer T, err error) {
		err = f.client.askForJob(ctx, asked.path, asked.FileRequest, &answer)
		return answer, err
	})
}

func (f *files) Envs(ctx context.Context) ([]string, error) {
	return askOnce[[]string](ctx, f, question{path: wire.PathEnvs})
}

func (f *files) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	return askOnce[tree.Listing](ctx, f, question{wire.PathList, wire.FileRequest{Env: env, Path: prefix}})
}

func (f *files) Find(ctx context.Context, env, path string) (tree.File, error) {
	request := wire.FileRequest{Env: env, Path: path}
	file, err := remember(f, question{wire.PathFind, request}, func() (*tree.File, error) { return f.fetch(ctx, request) })
	if err != nil {
		return tree.File{}, fmt.Errorf("cannot fetch %s: %w", path, err)
	}
	if file == nil {
		return tree.File{}, tree.ErrNotFound
	}
	if !intact(*file) { // as after saltutil.clear_cache
		f.answers.Delete(question{wire.PathFind, request})
		if file, err = f.fetch(ctx, request); err != nil || file == nil {
			return tree.File{}, errors.Join(fmt.Errorf("%s left the cache, and cannot be fetched again", path), err)
		}
	}
	return *file, nil
}

// fetch returns nil if there is no such file. It starts again if the file changes between the two requests.
func (f *files) fetch(ctx context.Context, request wire.FileRequest) (file *tree.File, err error) {
	const tries = 3
	for range tries {
		var found wire.FoundFile
		if err = f.client.askForJob(ctx, wire.PathFind, request, &found); err != nil || found.File == nil {
			return nil, err
		}
		if err = f.client.cache(ctx, request, found.File); err == nil {
			return found.File, nil
		}
		if !errors.Is(err, errChanged) && !wire.HasCode(err, wire.CodeNotFound) {
			break
		}
	}
	return nil, err
}
