package jinja

import (
	"maps"
	"slices"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// Most scopes hold a loop's few names, for which a scan beats a map.
const indexFrom = 12

// scope holds the names that a template, loop turn, macro call or block has set.
type scope struct {
	parent   *scope
	instance *instance
	bindings []binding
	index    map[string]int
}

type binding struct {
	name  string
	value any
	// imported names are not passed on to those who import this template.
	imported bool
}

func (s *scope) child() *scope {
	return &scope{parent: s, instance: s.instance}
}

func (s *scope) find(name string) *binding {
	if s.index != nil {
		if at, ok := s.index[name]; ok {
			return &s.bindings[at]
		}
		return nil
	}
	for at := range s.bindings {
		if s.bindings[at].name == name {
			return &s.bindings[at]
		}
	}
	return nil
}

func (s *scope) set(name string, v any) {
	s.bind(binding{name: name, value: v})
}

func (s *scope) bind(b binding) {
	if existing := s.find(b.name); existing != nil {
		*existing = b
		return
	}
	if s.bindings == nil {
		s.bindings = make([]binding, 0, 3)
	}
	s.bindings = append(s.bindings, b)
	if s.index == nil && len(s.bindings) >= indexFrom {
		s.index = map[string]int{}
	}
	for at := len(s.index); s.index != nil && at < len(s.bindings); at++ {
		s.index[s.bindings[at].name] = at
	}
}

// snapshot returns every visible name with its present value.
func (s *scope) snapshot() *scope {
	flat := &scope{}
	for ; s != nil; s = s.parent {
		for _, b := range s.bindings {
			if flat.find(b.name) == nil {
				flat.bind(b)
			}
		}
	}
	return flat
}

func (r *renderer) lookUp(name string, from *scope) any {
	for s := from; s != nil; s = s.parent {
		if b := s.find(name); b != nil {
			return b.value
		}
	}
	if v, ok := r.vars.Lookup(name); ok {
		return r.forced(name, v)
	}
	if global := r.library.globals[name]; global != nil {
		return &bound{native: global, self: from}
	}
	if name == "self" {
		return from.instance
	}
	return r.undefined(func() string {
		names := slices.Sorted(maps.Keys(r.library.globals))
		for _, b := range from.snapshot().bindings {
			names = append(names, b.name)
		}
		return "'" + name + "' is undefined" + suggest.Hint(name,
			append(value.Strings(value.Tuple(r.vars.Keys())), names...))
	})
}

func (r *renderer) forced(name string, v any) any {
	lazy, ok := v.(Lazy)
	if !ok {
		return v
	}
	if _, done := r.lazies[name]; !done {
		if r.lazies == nil {
			r.lazies = map[string]any{}
		}
		r.lazies[name] = value.From(must(lazy()))
	}
	return r.lazies[name]
}
