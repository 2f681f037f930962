package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
)

// use is a state's need of a file of the tree: any one of its sources.
type use struct {
	Place
	sources []fetch.Source
	// isOpen says that it has other sources too, which cannot be seen.
	isOpen bool
	// isRendered says that the source is a Jinja template.
	isRendered bool
	by         *Declaration
}

// uses returns what a state reads from the tree.
func (d *Declaration) uses(env string) (found []use) {
	if given, ok := d.Args.Lookup("saltenv"); ok {
		env = value.Str(given)
	}
	engine, isGiven := d.Args.Lookup("template")
	if !isGiven && d.Module == "file" && slices.Contains([]string{"append", "prepend", "blockreplace"}, d.Function) {
		engine = "jinja"
	}
	add := func(given any, isRendered bool) {
		if each := d.useOf(given, env); len(each.sources) > 0 {
			each.isRendered = isRendered && engine == "jinja"
			found = append(found, each)
		}
	}
	add(d.Args.Get("source"), true)
	if d.Module == "cmd" && d.Function == "script" && !d.Args.Has("source") && !d.Partial {
		add(d.Name(), true)
	}
	for _, name := range []string{"source_hash", "source_hash_sig", "signature", "key_url", "requirements"} {
		add(d.Args.Get(name), false)
	}
	for _, item := range value.Listify(d.Args.Get("sources")) {
		if byPackage, ok := item.(*value.Dict); ok && byPackage.Len() == 1 {
			item = byPackage.Values()[0]
		}
		add(item, true)
	}
	for _, item := range value.Listify(d.Args.Get("names")) {
		entry, _ := item.(*value.Dict)
		for _, own := range value.Listify(cmp.Or(append(entry.Values(), nil)...)) {
			argument, _ := own.(*value.Dict)
			add(argument.Get("source"), true)
		}
	}
	return found
}

func (d *Declaration) useOf(given any, env string) use {
	_, isList := value.AsSlice(given)
	found := use{by: d, isOpen: isList && d.Partial}
	for _, item := range value.Listify(given) {
		if withHash, ok := item.(*value.Dict); ok && withHash.Len() == 1 {
			item = withHash.Keys()[0]
		}
		source, err := fetch.Parse(value.Str(item), env)
		if err != nil || source.Kind != fetch.Tree || !sketch.IsKnown(item) {
			found.isOpen = true
			continue
		}
		if found.sources = append(found.sources, source); len(found.sources) == 1 {
			found.Place = d.Holding(value.Str(item))
		}
	}
	return found
}

// filesOf returns the names of the files that one of a use's sources stands for.
func (s *Subject) filesOf(each use, source fetch.Source) []string {
	listed := s.catalogues[catalogueKey{env: source.Env}]
	switch {
	case listed == nil:
		return nil
	case listed.hasFile(source.Path):
		return []string{source.Path}
	case each.by.Args.Has("maxdepth") || !sketch.IsKnown(each.by.Args.Get("exclude_pat")):
		return nil
	}
	var include, exclude hostfs.Patterns
	_, _ = include.UnmarshalValue(each.by.Args.Get("include_pat")), exclude.UnmarshalValue(each.by.Args.Get("exclude_pat"))
	return slices.DeleteFunc(slices.Clone(listed.under(source.Path)), func(name string) bool {
		selected, _ := hostfs.Selects(strings.TrimPrefix(name, source.Path+"/"), include, exclude)
		return !selected
	})
}
