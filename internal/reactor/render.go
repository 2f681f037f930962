package reactor

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/glob"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/render"
	"github.com/brine-sh/brine/internal/sls"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/store"
)

// render returns the calls that a file makes about an event. Every string of the event is marked as its text.
func (r *Reactor) render(ctx context.Context, file string, event store.Event) (calls []call, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			calls, err = nil, fmt.Errorf("%s: a fault in brine: %v", file, cause)
		}
	}()
	job := module.NewCall(ctx, r.host, module.Job{User: "Reactor"})
	sources, err := findSources(job, file)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		vars := value.DictOf("tag", value.MarkAll(event.Tag), "data", value.MarkAll(event.Data))
		high, err := sls.RenderSource(job, source, vars)
		if err != nil {
			return nil, err
		}
		compiled, err := high.Compile(sls.Options{})
		if err != nil {
			return nil, err
		}
		for _, chunk := range compiled.Chunks {
			made, err := newCall(chunk, r.dispatcher.BuiltIns)
			if err != nil {
				return nil, err
			}
			calls = append(calls, made)
		}
	}
	return calls, nil
}

// findSources reads a salt:// file, or the files that a path matches.
func findSources(job *module.Call, file string) ([]render.Source, error) {
	if inTree, ok := strings.CutPrefix(file, "salt://"); ok {
		path, query, _ := strings.Cut(inTree, "?")
		parameters, _ := url.ParseQuery(query)
		source, err := render.Find(job, cmp.Or(parameters.Get("saltenv"), "base"), path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		return []render.Source{source}, nil
	}
	paths := []string{file}
	if glob.IsPattern(file) {
		if found, _ := filepath.Glob(file); len(found) > 0 {
			paths = found
		}
	}
	sources := make([]render.Source, len(paths))
	for i, path := range paths {
		var err error
		if sources[i], err = render.ReadFile(path); err != nil {
			return nil, err
		}
	}
	return sources, nil
}
