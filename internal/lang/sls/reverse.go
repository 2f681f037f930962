package sls

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// editsOthers lists the keywords that add arguments to a state: the reverse requisites, prereq and use.
var editsOthers = []string{
	"require_in", "watch_in", "onfail_in", "onchanges_in", "prereq_in", "prereq", "use", "use_in",
}

// neverUsed lists what use does not copy, besides editsOthers.
var neverUsed = []string{"name", "names", "require", "watch", "onfail", "onfail_stop", "onchanges"}

// reverser gathers every addition before it makes one, so that use never copies what another use brought.
type reverser struct {
	*editor
	// additions are grouped by how their state was named, as in Salt, where that decides the order of requisites.
	additions [][]addition
	groups    map[string]int
	// bySLS and byName are built when a requisite first needs them.
	bySLS  map[string][]*state
	byName map[string]*state
}

type addition struct {
	to  *state
	arg any
}

func (e *editor) applyReverseRequisites(disabled []string) {
	r := reverser{editor: e, groups: map[string]int{}}
	for _, declared := range e.declarations {
		for _, s := range declared.states {
			for _, arg := range s.args {
				if key, given, _ := firstPair(arg); slices.Contains(editsOthers, key) && !slices.Contains(disabled, key) {
					r.reverse(s, key, given)
				}
			}
		}
	}
	for _, added := range slices.Concat(r.additions...) {
		e.extend(added.to, added.arg)
	}
}

func (r *reverser) reverse(s *state, keyword string, given any) {
	items, isList := value.AsSlice(given)
	if dict, isDict := given.(*value.Dict); isDict {
		for module, name := range dict.All() {
			items = append(items, value.DictOf(module, name))
		}
	} else if !isList && given != nil {
		r.warn(s.at, "%s of '%s' has no effect, because it is not a list", keyword, s.owner.key)
	}
	for _, item := range items {
		for _, other := range r.targets(s, keyword, item) {
			r.link(s, keyword, item, other)
		}
	}
}

// link makes what one item of a keyword's list says about the state that it names.
func (r *reverser) link(s *state, keyword string, item any, other *state) {
	reference, naming := s.reference(), other.reference()
	if module, _, _ := splitReference(item); module == other.module {
		naming = item
	}
	switch keyword {
	case "use":
		r.use(s, other)
	case "use_in":
		r.use(other, s)
	case "prereq":
		r.add(other, other.owner.key, requisite(Prerequired, reference))
	case "prereq_in":
		r.add(s, s.owner.key, requisite(Prerequired, naming))
		fallthrough
	default:
		if _, name, _ := splitReference(naming); !r.excludesByName(s.owner.sls) {
			r.add(other, value.Str(name), requisite(Kind(strings.TrimSuffix(keyword, "_in")), reference))
		}
	}
}

func (s *state) reference() any {
	return value.DictOf(s.module, s.owner.id)
}

func requisite(kind Kind, reference any) *value.Dict {
	return value.DictOf(string(kind), value.NewList(reference))
}

func (r *reverser) add(to *state, named string, arg any) {
	group, known := r.groups[named]
	if !known {
		group, r.groups[named] = len(r.additions), len(r.additions)
		r.additions = append(r.additions, nil)
	}
	r.additions[group] = append(r.additions[group], addition{to, arg})
}

func (r *reverser) use(s, from *state) {
	for _, arg := range from.args {
		key, _, ok := firstPair(arg)
		if ok && arg.(*value.Dict).Len() == 1 && !s.has(key) && !slices.Contains(editsOthers, key) &&
			!slices.Contains(neverUsed, key) {
			r.add(s, s.owner.key, ownRequisite(arg))
		}
	}
}

// targets returns the states that one item of a keyword's list names.
func (r *reverser) targets(s *state, keyword string, item any) []*state {
	module, given, ok := splitReference(item)
	name := value.Str(given)
	var found []*state
	switch before, _, dotted := strings.Cut(module, "."); {
	case !ok:
		name = value.Repr(item)
	case dotted:
		r.errors = append(r.errors, s.at.Say("Invalid requisite in %s: %s for %s, in SLS '%s'. Requisites must not "+
			"contain dots, did you mean '%s'?", keyword, module, name, s.owner.sls, before))
		return nil
	case module == "sls":
		found = r.inSLS(name)
	case module == anyModule:
		found = r.bare(name)
	default:
		found = r.named(module, name)
		if len(found) != 1 && strings.HasSuffix(keyword, "_in") && keyword != "use_in" {
			r.noTarget(s, keyword, module, name, len(found))
			return nil
		}
	}
	// A prereq that names nothing fails its state in the run.
	if len(found) == 0 && keyword != "prereq" {
		r.warn(s.at, "%s of '%s' has no effect, because no state matches '%s'", keyword, s.owner.key, name)
	}
	return found
}

// noTarget reports a reverse requisite that names no state, or several. Salt checks only the first that names an ID, so
// working trees have later ones with a wrong module.
func (r *reverser) noTarget(s *state, keyword, module, name string, found int) {
	_, namedBefore := r.groups[name]
	switch {
	case found == 0 && namedBefore:
		r.warn(s.at, "%s of '%s' has no effect, because '%s' has no state of the module '%s'",
			keyword, s.owner.key, name, module)
	case found == 0 && r.byID[name] != nil:
		r.errors = append(r.errors, s.at.Say("Cannot extend ID '%s' in '%s:%s'. It has no state of the module '%s'",
			name, s.owner.env, s.owner.sls, module))
	default:
		r.cannotExtend(name, s.owner, s.at, found)
	}
}

func (r *reverser) inSLS(name string) []*state {
	if r.bySLS == nil {
		r.bySLS = map[string][]*state{}
		for _, declared := range r.declarations {
			r.bySLS[declared.sls] = append(r.bySLS[declared.sls], declared.states...)
		}
	}
	return r.bySLS[name]
}

// bare returns the first state under an ID, or else the first with that name.
func (r *reverser) bare(name string) []*state {
	if declared := r.byID[name]; declared != nil {
		return declared.states[:min(1, len(declared.states))]
	}
	if r.byName == nil {
		r.byName = map[string]*state{}
		for _, declared := range slices.Backward(r.declarations) {
			for _, s := range slices.Backward(declared.states) {
				for _, arg := range s.args {
					if dict, ok := arg.(*value.Dict); ok && dict.Has("name") {
						r.byName[value.Str(dict.Get("name"))] = s
					}
				}
			}
		}
	}
	if s := r.byName[name]; s != nil {
		return []*state{s}
	}
	return nil
}
