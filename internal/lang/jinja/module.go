package jinja

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// module is an imported template: the names that it set, and what it wrote.
type module struct {
	name    string
	scope   *scope
	written *writer
}

func (m *module) TypeName() string { return "TemplateModule" }
func (m *module) Repr() string     { return "<TemplateModule>" }

func (b binding) isExported() bool { return !b.imported && !strings.HasPrefix(b.name, "_") }

func (m *module) Attr(name string) (any, bool) {
	if b := m.scope.find(name); b != nil && b.isExported() {
		return b.value, true
	}
	return nil, false
}

func (m *module) Missing(name string) string {
	var names []string
	for _, b := range m.scope.bindings {
		if b.isExported() {
			names = append(names, b.name)
		}
	}
	return "the template '" + m.name + "' does not export the name '" + name + "'" + suggest.Hint(name, names)
}

func (r *renderer) include(n *syntax.Include, s *scope) {
	wanted := r.eval(n.Template, s)
	included := r.load(wanted, "included", n.IgnoreMissing)
	switch {
	case included == nil:
	case n.WithContext:
		r.enter("included")
		r.runFile(included, s)
		r.leave()
	default:
		r.print(r.str(r.sharedModule(included, "included")))
	}
}

func (r *renderer) runImport(n *syntax.Import, s *scope) {
	imported := r.load(r.eval(n.Template, s), "imported", false)
	var m *module
	if n.WithContext {
		context := s.snapshot()
		r.spend(len(context.bindings))
		m = r.newModule(imported, context, "imported")
	} else {
		m = r.sharedModule(imported, "imported")
	}
	for _, alias := range n.Names {
		s.bind(binding{alias.As, r.attribute(m, alias.Name), true})
	}
	if n.Filter != "" {
		s.set(n.Target, r.findFilter(n.Filter, false).invoke(r, m, nil, nil))
	} else if n.Target != "" {
		s.bind(binding{n.Target, m, true})
	}
}

// sharedModule runs a template that sees no importer's names, once per rendering.
func (r *renderer) sharedModule(f *file, what string) *module {
	if r.modules[f] == nil {
		r.modules[f] = r.newModule(f, r.location, what)
	}
	return r.modules[f]
}

func (r *renderer) newModule(f *file, context *scope, what string) *module {
	m := &module{name: f.name}
	r.enter(what)
	m.written = r.capture(func() { m.scope = r.runFile(f, context) })
	r.leave()
	return m
}

// load returns the named template, or the first of a list that exists.
func (r *renderer) load(wanted any, what string, optional bool) *file {
	names, isList := value.AsSlice(wanted)
	if !isList {
		mustExist(wanted)
		names = []any{wanted}
	}
	for _, name := range names {
		if isUndefined(name) {
			continue
		}
		for _, candidate := range r.pathsOf(textOf(name, "a template's name").S) {
			if found := r.loadPath(candidate, value.Str(name), what); found != nil {
				return found
			}
		}
	}
	if !optional {
		r.survey(wanted)
		fail("the template %s was not found", shorten(value.Repr(wanted)))
	}
	return nil
}

func isRelative(name string) bool {
	return strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
}

// pathsOf lists where a name may point. Salt reads a relative one from the folder of whichever template it loaded
// last by a full name; where that finds nothing, the importing file's own folder is what the author meant.
func (r *renderer) pathsOf(name string) []string {
	paths := []string{path.Clean(name)}
	if isRelative(name) {
		paths = nil
		for _, folder := range []string{r.templateFolder(), path.Dir(r.file.name)} {
			if path.IsAbs(folder) {
				folder = "."
			}
			paths = append(paths, path.Join(folder, name))
		}
	}
	return slices.DeleteFunc(slices.Compact(paths), func(p string) bool {
		return p == ".." || strings.HasPrefix(p, "../")
	})
}

func (r *renderer) templateFolder() string {
	if r.location != nil {
		return value.Str(r.location.find("tpldir").value)
	}
	return cmp.Or(r.vars.GetString("tpldir"), path.Dir(r.file.name))
}

func (r *renderer) loadPath(fullName, asWritten, what string) *file {
	if known, tried := r.files[fullName]; tried || r.options.Loader == nil {
		return known
	}
	r.spend(stepsBytes)
	source, err := r.options.Loader(fullName)
	if errors.Is(err, fs.ErrNotExist) {
		r.files[fullName] = nil
		return nil
	}
	if err != nil {
		fail("cannot read the template '%s': %w", fullName, err)
	}
	r.allocate(len(source))
	r.moveLocation(fullName, asWritten)
	r.enter(what)
	r.files[fullName] = r.parse(fullName, source)
	r.leave()
	return r.files[fullName]
}

func (r *renderer) moveLocation(fullName, asWritten string) {
	folder := path.Dir(fullName)
	if isRelative(asWritten) {
		folder = r.templateFolder()
	}
	r.location = &scope{}
	r.location.set("tplfile", asWritten)
	r.location.set("tpldir", folder)
	r.location.set("tpldot", strings.ReplaceAll(strings.TrimPrefix(folder, "."), "/", "."))
}
