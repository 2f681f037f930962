package grains

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// refusal is a change that does not fit the grains as they are. Salt's functions return its text as their result.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, details ...any) error {
	return refusal(fmt.Sprintf(format, details...))
}

// editor works out a change from the grains, which it may modify. An empty edit changes nothing.
type editor func(grains *value.Dict) (module.GrainEdit, error)

// commit saves a change, and shows it to the rest of this job.
func commit(call *module.Call, refreshPillar bool, change editor) (edit module.GrainEdit, err error) {
	store, ok := call.Host.Grains.(module.GrainEditor)
	if !ok {
		return edit, errors.New("grains cannot be changed here, as in a pillar file")
	}
	configured, own := call.Host.Opts.GetDict("grains"), call.Grains()
	saveErr := store.Edit(func(latest *value.Dict) module.GrainEdit {
		// A change to a configured grain lasts only for its job, so the next one builds on the job's own value.
		for key := range configured.All() {
			if item, ok := own.Lookup(key); ok {
				latest.Set(key, value.Copy(item))
			}
		}
		if edit, err = change(latest); err != nil {
			return module.GrainEdit{}
		}
		return edit
	})
	if err = cmp.Or(err, saveErr); err != nil || isEmpty(edit) {
		return edit, err
	}
	own.Update(value.Unmark(edit.Set.DeepCopy()).(*value.Dict))
	for _, key := range edit.Delete {
		own.Delete(key)
	}
	for _, warning := range shadowed(call, edit) {
		call.Host.Log.Warn(warning, "jid", call.Job.JID)
	}
	if refreshPillar && call.Host.Server != nil {
		if err := call.Host.Pillar.Refresh(call.Context); err != nil {
			call.Host.Log.Warn("the grains changed, but the pillar could not be refreshed", "error", err)
		}
	}
	return edit, nil
}

func isEmpty(edit module.GrainEdit) bool {
	return edit.Set.Len() == 0 && len(edit.Delete) == 0
}

func shadowed(call *module.Call, edit module.GrainEdit) (warnings []string) {
	for _, key := range slices.Concat(edit.Set.Keys(), edit.Delete) {
		if call.Host.Opts.GetDict("grains").Has(key) {
			warnings = append(warnings,
				fmt.Sprintf("the grain '%s' is also in the 'grains' setting, which wins once this job ends",
					value.Str(key)))
		}
	}
	return warnings
}

// changesOf is an edit as Salt reports it, with None for a grain that was deleted.
func changesOf(edit module.GrainEdit) *value.Dict {
	changes := edit.Set.Clone()
	for _, key := range edit.Delete {
		changes.Set(key, nil)
	}
	return changes
}

// path is the keys that lead to a grain.
type path []string

func pathOf(key, delimiter string) path {
	return strings.Split(key, cmp.Or(delimiter, value.DefaultDelimiter))
}

func (p path) String() string { return strings.Join(p, value.DefaultDelimiter) }

func (p path) find(grains *value.Dict) (any, bool) {
	return value.TraverseValue(grains, value.From([]string(p)), "")
}

// placement is a value for a path. With remove, None takes the key out.
type placement struct {
	value         any
	force, remove bool
}

// put sets a path, making the mappings that lead to it.
func (p path) put(grains *value.Dict, what placement) (module.GrainEdit, error) {
	item, remove := what.value, what.remove && what.value == nil
	for ; len(p) > 1; p, remove = p[:len(p)-1], false {
		parent, key := p[:len(p)-1], p[len(p)-1]
		holder, ok := parent.find(grains)
		if !ok {
			holder = value.NewDict()
		}
		switch holder := holder.(type) {
		case *value.Dict:
			item = putInDict(holder, key, item, remove)
		case *value.List:
			item = putInList(holder, key, item, remove)
		default:
			if !what.force && !value.Equal(holder, key) {
				return module.GrainEdit{}, refuse(
					"The key '%s' value is '%s', which is different from the provided key '%s'. Use 'force=True' to overwrite.",
					parent, value.Str(holder), key)
			}
			item = value.DictOf(key, item)
		}
	}
	if remove {
		return module.GrainEdit{Delete: []any{p[0]}}, nil
	}
	return module.GrainEdit{Set: value.DictOf(p[0], item)}, nil
}

func putInDict(dict *value.Dict, key string, item any, remove bool) *value.Dict {
	if remove {
		dict.Delete(key)
	} else {
		dict.Set(key, item)
	}
	return dict
}

// putInList treats a list as keys, each alone or in a mapping with its value.
func putInList(list *value.List, key string, item any, remove bool) *value.List {
	at := slices.IndexFunc(list.Items, func(member any) bool {
		dict, _ := member.(*value.Dict)
		return dict.Has(key) || value.Equal(member, key)
	})
	if at < 0 {
		at, list.Items = len(list.Items), append(list.Items, key)
	}
	dict, _ := list.Items[at].(*value.Dict)
	if dict = putInDict(dict.Clone(), key, item, remove); dict.Len() == 0 {
		list.Items = slices.Delete(list.Items, at, at+1)
	} else {
		list.Items[at] = dict
	}
	return list
}

// setter is grains.set, which without force replaces only one scalar by another.
func (p path) setter(what placement) editor {
	return func(grains *value.Dict) (module.GrainEdit, error) {
		existing, exists := p.find(grains)
		removes := what.remove && what.value == nil
		switch {
		case exists && value.Equal(existing, what.value) && !removes, !exists && removes:
			return module.GrainEdit{}, nil
		case existing == nil || what.force:
		case isCollection(existing):
			return module.GrainEdit{}, refuse(
				"The key '%s' exists but is a dict or a list. Use 'force=True' to overwrite.", p)
		case isCollection(what.value):
			return module.GrainEdit{}, refuse(
				"The key '%s' exists and the given value is a dict or a list. Use 'force=True' to overwrite.", p)
		}
		return p.put(grains, what)
	}
}

func isCollection(v any) bool {
	_, isList := value.AsSlice(v)
	_, isDict := v.(*value.Dict)
	return isList || isDict
}

// listEditor changes the list at a path; a missing one is empty. With convert, a scalar becomes its only item.
func (p path) listEditor(convert bool, change func(items []any) ([]any, error)) editor {
	return func(grains *value.Dict) (module.GrainEdit, error) {
		existing, exists := p.find(grains)
		if _, isList := value.AsSlice(existing); exists && !isList && !convert {
			return module.GrainEdit{}, refuse("The key %s is not a valid list", p)
		}
		items, err := change(slices.Clone(value.Listify(existing)))
		if err != nil {
			return module.GrainEdit{}, err
		}
		return p.put(grains, placement{value: value.NewList(items...)})
	}
}

// members returns a list's items, or any other value, None too, as the only item.
func members(v any) []any {
	if items, ok := value.AsSlice(v); ok {
		return items
	}
	return []any{v}
}
