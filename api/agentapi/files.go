package agentapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/brine-sh/brine/internal/core/fleet"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
)

// treeFailure makes a tree's error final, so that the job fails with its cause and does not keep asking.
func treeFailure(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case errors.Is(err, tree.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return &wire.Failure{Code: wire.CodeNotFound, Message: err.Error()}
	}
	return invalid(err)
}

func (s *server) envs(link fleet.Link, ctx context.Context, request wire.FileRequest) ([]string, error) {
	// Every reading of top files begins here, also salt-call's and the schedule's.
	if err := link.CheckTops(); err != nil {
		return nil, err
	}
	files, err := s.treeFor(ctx, link, request)
	if err != nil {
		return nil, err
	}
	envs, err := files.Envs(ctx)
	return envs, treeFailure(ctx, err)
}

func (s *server) find(link fleet.Link, ctx context.Context, request wire.FileRequest) (wire.FoundFile, error) {
	files, err := s.treeFor(ctx, link, request)
	if err != nil {
		return wire.FoundFile{}, err
	}
	file, err := files.Find(ctx, request.Env, request.Path)
	if errors.Is(err, tree.ErrNotFound) {
		return wire.FoundFile{}, nil
	}
	return wire.FoundFile{File: &file}, treeFailure(ctx, err)
}

func (s *server) findAll(link fleet.Link, ctx context.Context, request wire.FilesRequest) ([]wire.FoundFile, error) {
	if len(request.Paths) > wire.MostFiles {
		return nil, invalid(fmt.Errorf("a request may name up to %d files", wire.MostFiles))
	}
	found := make([]wire.FoundFile, len(request.Paths))
	for i, path := range request.Paths {
		var err error
		found[i], err = s.find(link, ctx, wire.FileRequest{Env: request.Env, Path: path, Proposed: request.Proposed})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *server) list(link fleet.Link, ctx context.Context, request wire.FileRequest) (tree.Listing, error) {
	files, err := s.treeFor(ctx, link, request)
	if err != nil {
		return tree.Listing{}, err
	}
	listing, err := files.List(ctx, request.Env, request.Path)
	return listing, treeFailure(ctx, err)
}

func (s *server) download(w http.ResponseWriter, r *http.Request) error {
	link, request, err := receive[wire.FileRequest](s, w, r)
	if err != nil {
		return err
	}
	files, err := s.treeFor(r.Context(), link, request)
	if err != nil {
		return err
	}
	found, err := files.Find(r.Context(), request.Env, request.Path)
	if err != nil {
		return treeFailure(r.Context(), err)
	}
	file, err := os.Open(found.Path)
	if err != nil {
		return treeFailure(r.Context(), err)
	}
	sendFile(w, file)
	return nil
}

// sendFile closes the file too.
func sendFile(w http.ResponseWriter, file *os.File) {
	defer func() { _ = file.Close() }()
	w.Header().Set("Content-Type", "application/octet-stream")
	if _, err := io.Copy(w, file); err != nil {
		// The agent must see a broken download, not a short file.
		panic(http.ErrAbortHandler)
	}
}
