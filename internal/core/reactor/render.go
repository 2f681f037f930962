package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/store"
)

// render returns the calls that a file makes about an event. Every string of the event is marked as its text.
func (r *Reactor) render(ctx context.Context, file string, event store.Event) (calls []Call, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			calls, err = nil, fmt.Errorf("%s: a fault in brine: %v", file, cause)
		}
	}()
	job := module.NewCall(ctx, r.host, module.Job{User: user})
	sources, err := findSources(job, file)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		vars := value.DictOf("tag", value.MarkAll(event.Tag), "data", value.MarkAll(event.Data))
		source.IsReactor = true
		if err := checkWithheld(event, map[string]string{source.Name: source.Text.S}); err != nil {
			return nil, err
		}
		// Only the rendering shows what the file imports.
		texts := map[string]string{}
		high, err := sls.RenderSource(render.NoteImports(job, texts), source, vars)
		if err = cmp.Or(checkWithheld(event, texts), err); err != nil {
			return nil, err
		}
		made, faults := Calls(high, r.dispatcher.BuiltIns)
		for _, call := range made {
			if call.Slip != nil {
				faults = append(faults, call.explain(call.Slip))
			}
		}
		if len(faults) > 0 {
			return nil, errors.Join(faults...)
		}
		calls = append(calls, made...)
	}
	return calls, nil
}

// SplitURL takes a rule's salt:// entry apart.
func SplitURL(entry string) (env, path string, inTree bool) {
	rest, inTree := strings.CutPrefix(entry, "salt://")
	path, query, _ := strings.Cut(rest, "?")
	parameters, _ := url.ParseQuery(query)
	return cmp.Or(parameters.Get("saltenv"), "base"), path, inTree
}

// Paths returns the files that a rule's entry matches, or else the entry. As in Python, a wildcard matches no hidden
// file, such as an editor's lock.
func Paths(entry string) []string {
	found, _ := filepath.Glob(strings.ReplaceAll(entry, "[!", "[^"))
	found = slices.DeleteFunc(found, func(path string) bool { return filepath.Base(path)[0] == '.' && filepath.Base(entry)[0] != '.' })
	if len(found) == 0 {
		return []string{entry}
	}
	return found
}

// findSources reads a salt:// file, or the files that a path matches.
func findSources(job *module.Call, entry string) (sources []render.Source, err error) {
	if env, path, inTree := SplitURL(entry); inTree {
		source, err := render.Find(job, env, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry, err)
		}
		return []render.Source{source}, nil
	}
	for _, path := range Paths(entry) {
		source, err := render.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}
