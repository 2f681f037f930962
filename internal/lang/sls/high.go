package sls

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
)

// High is rendered states before they are compiled: Salt's high data.
type High struct {
	declarations []*declaration
	byID         map[string]*declaration
	extends      []*declaration
	excludes     []any
	log          *slog.Logger
}

// declaration is one ID with the states under it, or one entry of an extend.
type declaration struct {
	// id keeps its marks and its type; key is its text.
	id       any
	key      string
	sls, env string
	at       render.Position
	states   []*state
}

// state is one state module under an ID.
type state struct {
	owner  *declaration
	module string
	// key is the module as written, perhaps with its function.
	key string
	// args are the function's name and single-key dicts, in written order.
	args []any
	at   render.Position
}

func newHigh(log *slog.Logger) *High {
	return &High{byID: map[string]*declaration{}, log: log}
}

// Len returns the number of IDs.
func (h *High) Len() int { return len(h.declarations) }

// Exclude adds to what Compile leaves out. An item is an SLS glob, {sls: glob} or {id: id}.
func (h *High) Exclude(items []any) {
	h.excludes = append(h.excludes, items...)
}

// Value returns the states as state.show_sls and state.show_highstate print them.
func (h *High) Value() *value.Dict {
	shown := value.NewDict()
	for _, declared := range h.declarations {
		shown.Set(declared.id, declared.body())
	}
	if len(h.extends) > 0 {
		extends := value.NewList()
		for _, extension := range h.extends {
			extends.Append(value.DictOf(extension.id, extension.body()))
		}
		shown.Set("__extend__", extends)
	}
	if len(h.excludes) > 0 {
		shown.Set("__exclude__", value.NewList(h.excludes...))
	}
	return shown
}

func (d *declaration) body() *value.Dict {
	body := value.NewDict()
	for _, s := range d.states {
		key := s.module
		if body.Has(key) {
			key = s.key // Only a reactor file repeats a module.
		}
		body.Set(key, value.NewList(slices.Clone(s.args)...))
	}
	d.addOrigin(body)
	return body
}

func (d *declaration) addOrigin(to *value.Dict) {
	if d.sls != "" {
		to.Set("__sls__", d.sls)
	}
	if d.env != "" {
		to.Set("__env__", d.env)
	}
}

// state returns the ID's state of one module, or nil.
func (d *declaration) state(module string) *state {
	if d != nil {
		for _, s := range d.states {
			if s.module == module {
				return s
			}
		}
	}
	return nil
}

// clone copies all that compiling changes.
func (h *High) clone() *High {
	copied := &High{byID: make(map[string]*declaration, h.Len()), extends: h.extends, excludes: h.excludes, log: h.log}
	for _, original := range h.declarations {
		declared := *original
		declared.states = nil
		for _, s := range original.states {
			declared.adopt(s)
		}
		copied.declarations = append(copied.declarations, &declared)
		copied.byID[declared.key] = &declared
	}
	return copied
}

// adopt adds a copy of a state to the ID.
func (d *declaration) adopt(s *state) *state {
	copied := &state{owner: d, module: s.module, key: s.key, args: make([]any, len(s.args)), at: s.at}
	for i, arg := range s.args {
		copied.args[i] = ownRequisite(arg)
	}
	d.states = append(d.states, copied)
	return copied
}

// ownRequisite copies an argument that is a requisite, so that adding to it cannot reach an alias of it.
func ownRequisite(arg any) any {
	key, given, ok := firstPair(arg)
	items, isList := value.AsSlice(given)
	if !ok || !isList || !accumulates(key) {
		return arg
	}
	copied := arg.(*value.Dict).Clone()
	copied.Set(key, value.NewList(slices.Clone(items)...))
	return copied
}

// accumulates tells whether extending this argument adds to it. Any other is replaced.
func accumulates(key string) bool {
	return key == "onfail_stop" || key != string(ListenIn) && slices.Contains(Kinds, Kind(key))
}

// firstPair returns the first key of a dict, and its value. Salt knows an argument or a requisite by that key.
func firstPair(v any) (key string, item any, ok bool) {
	dict, _ := v.(*value.Dict)
	for key, item := range dict.All() {
		return value.Str(key), item, true
	}
	return "", nil, false
}

func (s *state) has(key string) bool {
	return slices.ContainsFunc(s.args, func(arg any) bool {
		own, _, ok := firstPair(arg)
		return ok && own == key
	})
}

func isInternal(key string) bool {
	return strings.HasPrefix(key, "__")
}

// warn logs what Salt passes over in silence, although it is most likely a mistake.
func (h *High) warn(at render.Position, format string, args ...any) {
	h.log.Warn(at.Say(format, args...))
}
