package sls

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
)

// file reads one rendered file's declarations into high data.
type file struct {
	high     *High
	document render.Document
	sls, env string
	errors   *Errors
	// isReactor lets one ID have several functions of a module, since there the module is only the kind of call.
	isReactor bool
}

func (f *file) fail(at render.Position, format string, args ...any) {
	*f.errors = append(*f.errors, at.Say(format, args...))
}

// declareAll adds everything but the includes, and returns the new declarations.
func (f *file) declareAll(top *value.Dict) []*declaration {
	first := f.high.Len()
	for id, body := range top.All() {
		at := f.document.KeyAt(top, id)
		switch key := value.Str(id); {
		case key == "extend":
			f.extend(body, at)
		case key == "__extend__":
			for _, extension := range value.Listify(body) {
				f.extend(extension, at)
			}
		case key == "exclude" || key == "__exclude__":
			items, ok := value.AsSlice(body)
			if !ok {
				f.fail(at, "Exclude Declaration in SLS %s is not formed as a list", f.sls)
			}
			f.high.Exclude(items)
		case key != "include" && !isInternal(key):
			f.add(f.declaration(id, body, at))
		}
	}
	return f.high.declarations[first:]
}

func (f *file) add(declared *declaration) {
	if earlier := f.high.byID[declared.key]; earlier != nil {
		f.fail(declared.at, "Detected conflicting IDs, SLS IDs need to be globally unique.\n"+
			"    The conflicting ID is '%s' and is found in SLS '%s:%s' (%s) and SLS '%s:%s'",
			declared.key, earlier.env, earlier.sls, earlier.at, declared.env, declared.sls)
		return
	}
	f.high.byID[declared.key] = declared
	f.high.declarations = append(f.high.declarations, declared)
}

func (f *file) extend(body any, at render.Position) {
	extensions, ok := body.(*value.Dict)
	if !ok {
		f.fail(at, "Extension value in SLS '%s' is not a dictionary", f.sls)
	}
	for id, extension := range extensions.All() {
		f.high.extends = append(f.high.extends, f.declaration(id, extension, f.document.KeyAt(extensions, id)))
	}
}

func (f *file) declaration(id, body any, at render.Position) *declaration {
	declared := &declaration{id: id, key: value.Str(id), sls: f.sls, env: f.env, at: at}
	if short, ok := value.AsText(body); ok && strings.Contains(short.S, ".") {
		body = value.DictOf(body, value.NewList())
	}
	states, ok := body.(*value.Dict)
	if !ok {
		f.fail(at, "ID %s in SLS %s is not a dictionary", declared.key, f.sls)
	}
	if states.Has("__sls__") {
		declared.sls = states.GetString("__sls__")
	}
	if states.Has("__env__") {
		declared.env = states.GetString("__env__")
	}
	// Salt moves module.function keys behind plain module keys, which shows in the automatic order.
	for _, dotted := range []bool{false, true} {
		for key, args := range states.All() {
			if name := value.Str(key); !isInternal(name) && strings.Contains(name, ".") == dotted {
				keyAt := f.document.KeyAt(states, key)
				if keyAt.Line == 0 {
					keyAt = at
				}
				f.state(declared, name, args, keyAt)
			}
		}
	}
	return declared
}

func (f *file) state(declared *declaration, name string, body any, at render.Position) {
	module, function, dotted := strings.Cut(name, ".")
	args, isList := value.AsSlice(body)
	switch {
	case body == nil:
		f.fail(at, "ID '%s' in SLS '%s' contains a short declaration (%s) with a trailing colon. "+
			"When not passing any arguments to a state, the colon must be omitted.", declared.key, declared.sls, name)
	case !isList:
		f.fail(at, "State '%s' in SLS '%s' is not formed as a list; start each argument with a dash",
			declared.key, declared.sls)
	case declared.state(module) != nil && !f.isReactor:
		f.fail(at, "ID '%s' in SLS '%s' contains multiple state declarations of the same type", declared.key, declared.sls)
	default:
		// There is room for the function and the order.
		args = append(make([]any, 0, len(args)+2), args...)
		if dotted {
			args = append(args, function)
		}
		declared.states = append(declared.states, &state{owner: declared, module: module, key: name, args: args, at: at})
	}
}

// verify reports what is wrong with the states' functions and requisites.
func (h *High) verify() Errors {
	v := verifier{High: h, latest: map[string]requisiteList{}}
	for _, declared := range h.declarations {
		if _, ok := value.AsString(declared.id); !ok {
			v.errors = append(v.errors, declared.at.Say("ID '%s' in SLS '%s' is not formed as a string, but is a %s. "+
				"It may need to be quoted.", declared.key, declared.sls, value.TypeName(declared.id)))
		}
		for _, s := range declared.states {
			v.state(s)
		}
	}
	return v.errors
}

type verifier struct {
	*High
	errors Errors
	// latest holds each ID's latest list of requisites. Salt refuses two states whose latest lists name each other;
	// any other cycle fails its states in the run.
	latest map[string]requisiteList
}

type requisiteList struct {
	ownModule string
	// modules gives the module by which the list names each ID.
	modules map[string]string
}

func (v *verifier) fail(s *state, format string, args ...any) {
	v.errors = append(v.errors, s.at.Say(format, args...))
}

func (v *verifier) state(s *state) {
	id, sls := s.owner.key, s.owner.sls
	functions := 0
	for _, arg := range s.args {
		if function, ok := value.AsString(arg); ok {
			functions++
			if strings.Contains(strings.TrimSpace(function), " ") {
				v.fail(s, `The function "%s" in state "%s" in SLS "%s" has whitespace, a function with whitespace is not `+
					`supported, perhaps this is an argument that is missing a ":"`, function, id, sls)
			}
		}
		key, given, _ := firstPair(arg)
		_, isList := value.AsSlice(given)
		if key == "names" && !isList {
			v.fail(s, "The 'names' argument in state '%s' in SLS '%s' needs to be formed as a list", id, sls)
		}
		if slices.Contains([]Kind{Require, Watch, Prereq, OnChanges}, Kind(key)) {
			v.requisites(s, key, arg.(*value.Dict))
		}
	}
	switch {
	case functions > 1:
		v.fail(s, "Too many functions declared in state '%s' in SLS '%s'; is an argument missing its colon?", s.module, sls)
	case functions == 0 && (s.module == "require" || s.module == "watch"):
		v.warn(s.at, "%s has no effect on '%s' here; indent it under a state, after a dash", s.module, id)
	case functions == 0:
		v.fail(s, "No function declared in state '%s' in SLS '%s'", s.module, sls)
	}
}

func (v *verifier) requisites(s *state, kind string, arg *value.Dict) {
	id, sls := s.owner.key, s.owner.sls
	if arg.Len() != 1 {
		v.fail(s, "Multiple dictionaries defined in argument of state '%s' in SLS '%s'", id, sls)
	}
	items, isList := value.AsSlice(arg.Get(kind))
	if !isList {
		v.fail(s, "The %s statement in state '%s' in SLS '%s' needs to be formed as a list", kind, id, sls)
	}
	own := requisiteList{s.module, map[string]string{}}
	v.latest[id] = own
	for _, item := range items {
		module, name, ok := splitReference(item)
		switch before, _, dotted := strings.Cut(module, "."); {
		case !ok:
			v.fail(s, "Requisite declaration %s in SLS %s is not formed as a single key dictionary", value.Repr(item), sls)
		case dotted:
			v.fail(s, "Invalid requisite type '%s' in state '%s', in SLS '%s'. Requisite types must not contain dots, "+
				"did you mean '%s'?", module, id, sls, before)
		case !value.Hashable(name):
			v.fail(s, `Illegal requisite "%s", please check your syntax.`, value.Repr(name))
		default:
			other := value.Str(name)
			own.modules[other] = module
			if theirs := v.latest[other]; theirs.ownModule == module && theirs.modules[id] == s.module {
				v.fail(s, `A recursive requisite was found, SLS "%s" ID "%s" ID "%s"`, sls, id, other)
			}
		}
	}
}

// anyModule stands for the module of a requisite that is a bare name.
const anyModule = "id"

// splitReference reads one item of a requisite's list: "name", or {module: name}.
func splitReference(item any) (module string, name any, ok bool) {
	if _, bare := value.AsString(item); bare {
		return anyModule, item, true
	}
	return firstPair(item)
}
