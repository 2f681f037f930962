// Package topfile reads the top files of state and pillar trees, and matches their targets.
package topfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/target"
)

// AnyEnv is the root that serves every environment without one of its own.
const AnyEnv = "__env__"

// Entry is one target of a top file, with the SLS names and options under it.
type Entry struct {
	Env    string
	Target any
	Items  []any
	At     render.Position
}

// Envs lists the tree's environments, base first.
func Envs(call *module.Call) ([]string, error) {
	envs, err := call.Files().Envs(call.Context)
	others := slices.DeleteFunc(slices.Clone(envs), func(env string) bool { return env == "base" })
	return append([]string{"base"}, others...), err
}

// Read returns the entries of an environment's top file and of those that it includes; none if there is no file.
// An empty path means the state_top setting.
func Read(call *module.Call, env, path string) ([]Entry, error) {
	path = cmp.Or(path, call.Opts().GetString("state_top"), "top.sls")
	source, err := render.Find(call, env, strings.TrimLeft(strings.TrimPrefix(path, "salt://"), "/"))
	if errors.Is(err, tree.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := reader{call: call, env: env, included: map[string]bool{}}
	err = r.read(source)
	return r.entries, err
}

type reader struct {
	call     *module.Call
	env      string
	entries  []Entry
	included map[string]bool
}

func (r *reader) read(source render.Source) error {
	source.SLS = ""
	document, err := render.Data(r.call, source, nil)
	if err != nil {
		return err
	}
	top, ok := document.Value.(*value.Dict)
	if !ok {
		return fmt.Errorf("%s: a top file is a mapping of environments, not a %s", source.Name,
			value.TypeName(document.Value))
	}
	if err := document.RequireOwnKey(top, "include"); err != nil {
		return err
	}
	for env, body := range top.All() {
		if value.Str(env) == "include" {
			continue
		}
		targets, ok := body.(*value.Dict)
		if !ok && body != nil {
			return errors.New(document.KeyAt(top, env).Say("the environment '%v' must hold a mapping of targets", env))
		}
		for expression, listed := range targets.All() {
			at := document.KeyAt(targets, expression)
			items, ok := value.AsSlice(listed)
			if !ok {
				return errors.New(at.Say("the target '%v' must hold a list of SLS names", expression))
			}
			r.entries = append(r.entries, Entry{value.Str(env), expression, items, at})
		}
	}
	for _, pattern := range value.Strings(top.Get("include")) {
		if err := r.include(pattern); err != nil {
			return fmt.Errorf("%w\n  included from %s", err, document.KeyAt(top, "include"))
		}
	}
	return nil
}

func (r *reader) include(pattern string) error {
	names, err := render.MatchSLS(r.call, r.env, pattern)
	if err != nil {
		return err
	}
	for _, name := range names {
		if r.included[name] {
			continue
		}
		r.included[name] = true
		source, err := render.FindSLS(r.call, r.env, name)
		if errors.Is(err, tree.ErrNotFound) {
			r.call.Host.Log.Warn("a top file includes an SLS that does not exist", "sls", name, "env", r.env)
			continue
		}
		if err == nil {
			err = r.read(source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Option returns the last value of an option among the entry's items, such as match.
func (e Entry) Option(name string) (found any) {
	for _, item := range e.Items {
		if options, ok := item.(*value.Dict); ok && options.Has(name) {
			found = options.Get(name)
		}
	}
	return found
}

// Names returns the entry's SLS names.
func (e Entry) Names() []string {
	var names []string
	for _, item := range e.Items {
		if _, isOption := item.(*value.Dict); !isOption && item != nil {
			names = append(names, value.Str(item))
		}
	}
	return names
}

// Matches tells whether the entry's target names the call's agent.
func (e Entry) Matches(call *module.Call) (bool, error) {
	kind := target.Compound
	if named := e.Option("match"); named != nil {
		kind = value.Str(named)
	}
	opts := call.Opts()
	groups := target.Nodegroups(opts)
	if kind == "nodegroup" && !groups.Has(e.Target) {
		// Top files outlive their groups, and in Salt such an entry matches nobody.
		call.Host.Log.Warn(e.At.Say("there is no nodegroup '%v', so this entry matches no agent", e.Target))
		return false, nil
	}
	compiled, err := target.Compile(e.Target, kind, target.Options{Nodegroups: groups})
	if err != nil {
		return false, errors.New(e.At.Say("%v", err))
	}
	subject := target.Subject{ID: cmp.Or(opts.GetString("id"), call.Host.ID), Pillar: call.Pillar}
	if compiled.NeedsGrains() {
		subject.Grains = call.Grains()
	}
	matched, err := compiled.Match(subject)
	if err != nil {
		return false, fmt.Errorf("%s: %w", e.At, err)
	}
	return matched, nil
}

// Merged is the entries of several top files. An environment or a target keeps the place where it first came.
type Merged struct {
	envs    []string
	entries map[string][]Entry
	places  map[[2]string]int
}

// Get returns the entry with the same environment and target as another.
func (m *Merged) Get(like Entry) (Entry, bool) {
	if at, ok := m.places[like.key()]; ok {
		return m.entries[like.Env][at], true
	}
	return Entry{}, false
}

// Put adds an entry, or replaces the one with its environment and target.
func (m *Merged) Put(entry Entry) {
	if m.places == nil {
		m.entries, m.places = map[string][]Entry{}, map[[2]string]int{}
	}
	if at, ok := m.places[entry.key()]; ok {
		m.entries[entry.Env][at] = entry
		return
	}
	if !slices.Contains(m.envs, entry.Env) {
		m.envs = append(m.envs, entry.Env)
	}
	m.places[entry.key()] = len(m.entries[entry.Env])
	m.entries[entry.Env] = append(m.entries[entry.Env], entry)
}

// Envs returns the environments that have entries.
func (m *Merged) Envs() []string { return m.envs }

// Of returns an environment's entries.
func (m *Merged) Of(env string) []Entry { return m.entries[env] }

func (e Entry) key() [2]string { return [2]string{e.Env, value.Str(e.Target)} }
