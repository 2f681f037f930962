package sls

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/topfile"
)

// Match is the SLS names, or globs of them, to render from one environment.
type Match struct {
	Env  string
	Mods []string
}

// Matches is what to render, in order.
type Matches []Match

// Value returns the matches as state.show_top prints them.
func (m Matches) Value() *value.Dict {
	shown := value.NewDict()
	for _, match := range m {
		shown.Set(match.Env, value.From(match.Mods))
	}
	return shown
}

// of returns an environment's match, which it adds if there is none.
func (m *Matches) of(env string) *Match {
	at := slices.IndexFunc(*m, func(match Match) bool { return match.Env == env })
	if at < 0 {
		at, *m = len(*m), append(*m, Match{Env: env})
	}
	return &(*m)[at]
}

func (m *Matches) add(env string, mods ...string) {
	match := m.of(env)
	match.Mods = append(match.Mods, mods...)
}

// TopOptions narrow a highstate.
type TopOptions struct {
	// File replaces the state_top setting.
	File string
	// Whitelist, unless it is empty, keeps only these SLS names.
	Whitelist []string
}

// Top returns what the top files and master_tops assign to the call's agent. A saltenv in the call's opts limits the
// top files to that one.
func Top(call *module.Call, options TopOptions) (Matches, error) {
	matches, err := matchTop(call, options.File)
	if err != nil {
		return nil, Errors{"Unable to render top file: " + err.Error()}
	}
	if err := matches.addFromSources(call); err != nil {
		return nil, Errors{err.Error()}
	}
	if len(options.Whitelist) == 0 {
		return matches, nil
	}
	var kept Matches
	for _, match := range matches {
		for _, mod := range match.Mods {
			if slices.Contains(options.Whitelist, mod) {
				kept.add(match.Env, mod)
			}
		}
	}
	return kept, nil
}

// addFromSources puts what master_tops assign after the top files' names, or before them with master_tops_first.
func (m *Matches) addFromSources(call *module.Call) error {
	if call.Host.Tops == nil {
		return nil
	}
	assigned, err := call.Host.Tops(call)
	if err != nil {
		return err
	}
	for env, names := range assigned.All() {
		match := m.of(value.Str(env))
		first, second := match.Mods, value.Strings(names)
		if value.Truth(call.Opts().Get("master_tops_first")) {
			first, second = second, first
		}
		match.Mods = append(first, slices.DeleteFunc(second, func(mod string) bool {
			return slices.Contains(first, mod)
		})...)
	}
	return nil
}

func setting(call *module.Call, name string) string {
	if set := call.Opts().Get(name); value.Truth(set) {
		return value.Str(set)
	}
	return ""
}

func matchTop(call *module.Call, file string) (Matches, error) {
	known, err := topfile.Envs(call)
	if err != nil {
		return nil, err
	}
	envs := topEnvs(call, known)
	tops := map[string][]topfile.Entry{}
	for _, env := range envs {
		if tops[env], err = topfile.Read(call, env, file); err != nil {
			return nil, err
		}
	}
	merged, err := mergeTops(call, envs, tops)
	if err != nil {
		return nil, err
	}
	m := topMatcher{call: call, known: known}
	for _, env := range merged.Envs() {
		if only := setting(call, "saltenv"); only != "" && env != only {
			continue
		}
		for _, entry := range merged.Of(env) {
			if err := m.match(entry); err != nil {
				return nil, err
			}
		}
	}
	return m.matches, nil
}

// topEnvs returns the environments whose top files count.
func topEnvs(call *module.Call, known []string) []string {
	if only := cmp.Or(setting(call, "saltenv"), setting(call, "state_top_saltenv")); only != "" {
		return []string{only}
	}
	candidates := known
	if ordered := value.Strings(call.Opts().Get("env_order")); len(ordered) > 0 {
		candidates = ordered
	}
	var envs []string
	for _, env := range candidates {
		if env != topfile.AnyEnv && serves(known, env) && !slices.Contains(envs, env) {
			envs = append(envs, env)
		}
	}
	return envs
}

func serves(known []string, env string) bool {
	return slices.Contains(known, env) || slices.Contains(known, topfile.AnyEnv)
}

func mergeTops(call *module.Call, envs []string, tops map[string][]topfile.Entry) (*topfile.Merged, error) {
	merged := &topfile.Merged{}
	putOwn := func(env string, entries []topfile.Entry) {
		for _, entry := range entries {
			if entry.Env == env {
				merged.Put(entry)
			}
		}
	}
	switch strategy := cmp.Or(setting(call, "top_file_merging_strategy"), "merge"); strategy {
	case "merge":
		// The base top file speaks for every environment that it names, and the others only for their own.
		for _, entry := range tops["base"] {
			merged.Put(entry)
		}
		for _, env := range envs {
			if len(merged.Of(env)) == 0 {
				putOwn(env, tops[env])
			}
		}
	case "same":
		for _, env := range envs {
			if len(tops[env]) > 0 {
				putOwn(env, tops[env])
			} else {
				putOwn(env, tops[cmp.Or(setting(call, "default_top"), "base")])
			}
		}
	case "merge_all":
		for _, env := range envs {
			for _, entry := range tops[env] {
				if earlier, ok := merged.Get(entry); ok {
					entry = joinEntries(earlier, entry)
				}
				merged.Put(entry)
			}
		}
	default:
		return nil, fmt.Errorf("top_file_merging_strategy is '%s', but must be merge, same or merge_all", strategy)
	}
	return merged, nil
}

func joinEntries(earlier, later topfile.Entry) topfile.Entry {
	items := slices.Clone(earlier.Items)
	for _, item := range later.Items {
		if !value.Contains(items, item) {
			items = append(items, item)
		}
	}
	later.Items = items
	return later
}

type topMatcher struct {
	call    *module.Call
	known   []string
	matches Matches
}

func (m *topMatcher) match(entry topfile.Entry) error {
	matched, err := entry.Matches(m.call)
	if !matched {
		return err
	}
	m.matches.add(entry.Env)
	for _, item := range entry.Items {
		options, isDict := item.(*value.Dict)
		if !isDict && item != nil {
			m.matches.add(entry.Env, value.Str(item))
		}
		for key, option := range options.All() {
			if slices.Contains(m.known, value.Str(key)) {
				m.matches.add(value.Str(key), value.Strings(option)...)
			}
		}
		for expression, items := range options.GetDict("subfilter").All() {
			inner := topfile.Entry{Env: entry.Env, Target: expression, Items: value.Listify(items), At: entry.At}
			if err := m.match(inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// Envs lists the environments that have a match.
func (m Matches) Envs() []string {
	envs := make([]string, len(m))
	for i, match := range m {
		envs[i] = match.Env
	}
	return envs
}
