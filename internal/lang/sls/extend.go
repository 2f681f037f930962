package sls

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
)

// editor applies extend, the reverse requisites and exclude to high data of its own.
type editor struct {
	*High
	errors Errors
	// byArgument finds states by their module and the value of any argument, which is how Salt finds one by name.
	// It can also list a state whose argument has since been replaced.
	byArgument map[[2]string][]*state
}

func (e *editor) index() {
	e.byArgument = map[[2]string][]*state{}
	for _, declared := range e.declarations {
		for _, s := range declared.states {
			for _, arg := range s.args {
				e.note(s, arg)
			}
		}
	}
}

func (e *editor) note(s *state, arg any) {
	_, given, _ := firstPair(arg)
	if text, ok := value.AsString(given); ok && e.byArgument != nil {
		key := [2]string{s.module, text}
		e.byArgument[key] = append(e.byArgument[key], s)
	}
}

// named returns the state of a module that has this ID, or else those that have this name, or else those that have
// it as the value of another argument.
func (e *editor) named(module, name string) []*state {
	if s := e.byID[name].state(module); s != nil {
		return []*state{s}
	}
	if e.byArgument == nil {
		e.index()
	}
	var byName, byOther []*state
	for _, s := range slices.Compact(slices.Clone(e.byArgument[[2]string{module, name}])) {
		switch key := s.keyWith(name); key {
		case "":
		case "name":
			byName = append(byName, s)
		default:
			byOther = append(byOther, s)
		}
	}
	if len(byName) > 0 {
		return byName
	}
	return byOther
}

// keyWith returns the argument that has this value, name before any other, or "".
func (s *state) keyWith(text string) (found string) {
	for _, arg := range s.args {
		if key, given, _ := firstPair(arg); found != "name" && value.Equal(given, text) {
			found = key
		}
	}
	return found
}

// A hint compares a name with every ID, so only the first few errors get one.
const mostHints = 20

func (e *editor) cannotExtend(name string, by *declaration, at render.Position, found int) {
	detail := "It is not part of the high state; is an include missing?"
	if found > 1 {
		detail = "Several states have that name; use the ID of one."
	} else if len(e.errors) < mostHints {
		ids := make([]string, e.Len())
		for i, declared := range e.declarations {
			ids[i] = declared.key
		}
		if hint := suggest.Hint(name, ids); hint != "" {
			detail = "It is not part of the high state" + hint
		}
	}
	e.errors = append(e.errors, at.Say("Cannot extend ID '%s' in '%s:%s'. %s", name, by.env, by.sls, detail))
}

func (e *editor) applyExtends() {
	for _, extension := range e.extends {
		if len(extension.states) == 0 {
			continue
		}
		extended := e.byID[extension.key]
		if extended == nil {
			found := e.named(extension.states[0].module, extension.key)
			if len(found) != 1 {
				e.cannotExtend(extension.key, extension, extension.at, len(found))
				continue
			}
			extended = found[0].owner
		}
		if e.excludesByName(extension.sls) {
			continue
		}
		for _, addition := range extension.states {
			s := extended.state(addition.module)
			if s == nil {
				s = extended.adopt(&state{module: addition.module, at: addition.at})
			}
			for _, arg := range addition.args {
				e.extend(s, arg)
			}
		}
	}
}

// extend merges one argument into a state: a requisite adds to its own kind, and anything else replaces it.
func (e *editor) extend(s *state, arg any) {
	_, isFunction := value.AsString(arg)
	key, given, isArgument := firstPair(arg)
	merged := false
	for i, own := range s.args {
		_, ownIsFunction := value.AsString(own)
		ownKey, ownGiven, _ := firstPair(own)
		list, isList := ownGiven.(*value.List)
		switch {
		case isArgument && key == ownKey && accumulates(key) && isList:
			list.Append(value.Listify(given)...)
		case isFunction && ownIsFunction, isArgument && (key == ownKey || key == "name" && ownKey == "names"):
			s.args[i] = ownRequisite(arg)
		default:
			continue
		}
		merged = true
	}
	if !merged {
		s.args = append(s.args, ownRequisite(arg))
	}
	e.note(s, arg)
}

// excluded returns the SLS globs and the IDs to leave out.
func (h *High) excluded() (patterns, ids []string) {
	for _, item := range h.excludes {
		key, given, isDict := firstPair(item)
		switch {
		case !isDict:
			patterns = append(patterns, strings.TrimSpace(value.Str(item)))
		case key == "sls":
			patterns = append(patterns, value.Str(given))
		case key == "id":
			ids = append(ids, value.Str(given))
		}
	}
	return patterns, ids
}

// excludesByName tells whether an SLS is excluded by its very name. Only then does Salt drop what it adds to others.
func (h *High) excludesByName(sls string) bool {
	patterns, _ := h.excluded()
	return slices.Contains(patterns, sls)
}

func (e *editor) applyExcludes() {
	patterns, ids := e.excluded()
	for _, id := range ids {
		delete(e.byID, id)
	}
	e.declarations = slices.DeleteFunc(e.declarations, func(declared *declaration) bool {
		inSLS := func(pattern string) bool { return declared.sls != "" && glob.Match(pattern, declared.sls) }
		return e.byID[declared.key] == nil || slices.ContainsFunc(patterns, inSLS)
	})
}
