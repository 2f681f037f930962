package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
)

// Files opens the server's state tree for one job. Each answer is remembered, so the job sees one version of a file
// and asks for it once.
func (c *Client) Files() tree.Source { return &files{client: c} }

var _ tree.Remote = (*files)(nil)

type files struct {
	client   *Client
	proposed bool
	answers  sync.Map // by question
}

type question struct {
	path string
	wire.FileRequest
}

// askOnce keeps answers and never errors, which may pass.
func askOnce[T any](ctx context.Context, f *files, asked question) (answer T, err error) {
	asked.Proposed = f.proposed
	if known, ok := f.answers.Load(asked); ok {
		return known.(T), nil
	}
	if err := f.client.askForJob(ctx, asked.path, asked.FileRequest, &answer); err != nil {
		return answer, err
	}
	first, _ := f.answers.LoadOrStore(asked, answer)
	return first.(T), nil
}

func (f *files) Envs(ctx context.Context) ([]string, error) {
	return askOnce[[]string](ctx, f, question{path: wire.PathEnvs})
}

func (f *files) List(ctx context.Context, env, prefix string) (tree.Listing, error) {
	return askOnce[tree.Listing](ctx, f, question{wire.PathList, wire.FileRequest{Env: env, Path: prefix}})
}

func (f *files) Describe(ctx context.Context, env, path string) (tree.File, error) {
	found, err := askOnce[wire.FoundFile](ctx, f, question{wire.PathFind, wire.FileRequest{Env: env, Path: path}})
	if err != nil {
		return tree.File{}, fmt.Errorf("cannot fetch %s: %w", path, err)
	}
	if found.File == nil {
		return tree.File{}, tree.ErrNotFound
	}
	return *found.File, nil
}

func (f *files) Expect(ctx context.Context, env string, paths []string) {
	about := func(path string) question {
		return question{wire.PathFind, wire.FileRequest{Env: env, Path: path, Proposed: f.proposed}}
	}
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		_, known := f.answers.Load(about(path))
		return known
	})
	for some := range slices.Chunk(paths, wire.MostFiles) {
		var found []wire.FoundFile
		err := f.client.askForJob(ctx, wire.PathFindAll, wire.FilesRequest{Env: env, Paths: some, Proposed: f.proposed},
			&found)
		if err != nil || len(found) != len(some) {
			return
		}
		for i, path := range some {
			f.answers.LoadOrStore(about(path), found[i])
		}
	}
}

// Find starts again if the file changes between the two requests.
func (f *files) Find(ctx context.Context, env, path string) (tree.File, error) {
	const tries = 3
	request := wire.FileRequest{Env: env, Path: path, Proposed: f.proposed}
	for try := 1; ; try++ {
		file, err := f.Describe(ctx, env, path)
		if err != nil {
			return tree.File{}, err
		}
		err = f.client.cache(ctx, request, &file)
		if err == nil {
			return file, nil
		}
		f.answers.Delete(question{wire.PathFind, request})
		if try == tries || !errors.Is(err, errChanged) && !wire.HasCode(err, wire.CodeNotFound) {
			return tree.File{}, fmt.Errorf("cannot fetch %s: %w", path, err)
		}
	}
}

func (f *files) CacheDir(env, path string) string {
	return f.client.versionsDir(wire.FileRequest{Env: env, Path: path, Proposed: f.proposed})
}
