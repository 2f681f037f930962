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
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/sls"
	"github.com/brine-sh/brine/internal/sys/panics"
	"github.com/brine-sh/brine/store"
)

// A function that has been told to stop has this long to do so, and to say where it was.
const stopGrace = 2 * time.Second

func (r *Reactor) renderTimeout() time.Duration { return render.Timeout(r.host.Opts) }

// renderInTime is render within render_timeout, whatever the renderer. It leaves behind a function that cannot be
// stopped, such as a read from a hung mount, so that the tag's later events still react.
func (r *Reactor) renderInTime(ctx context.Context, file string, event store.Event) ([]Call, error) {
	ctx, cancel := render.WithTimeout(ctx, r.host.Opts)
	defer cancel()
	type outcome struct {
		calls []Call
		err   error
	}
	rendered := make(chan outcome, 1)
	go func() {
		calls, err := r.render(ctx, file, event)
		rendered <- outcome{calls, err}
	}()
	var late outcome
	select {
	case done := <-rendered:
		if ctx.Err() == nil {
			return done.calls, done.err
		}
		late = done
	case <-ctx.Done():
		select {
		case late = <-rendered:
		case <-time.After(stopGrace):
		}
	}
	if cause := context.Cause(ctx); late.err == nil || !strings.Contains(late.err.Error(), cause.Error()) {
		return nil, errors.Join(fmt.Errorf("%s: %w", file, cause), late.err)
	}
	return nil, late.err
}

// render returns the calls that a file makes about an event. Every string of the event is marked as its text.
func (r *Reactor) render(ctx context.Context, file string, event store.Event) (calls []Call, err error) {
	defer panics.Recover(r.host.Log, file, func(fault error) { calls, err = nil, fault })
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
	found = slices.DeleteFunc(found, func(path string) bool {
		return filepath.Base(path)[0] == '.' && filepath.Base(entry)[0] != '.'
	})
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
