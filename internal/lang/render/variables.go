package render

import (
	"cmp"
	"context"
	"path"
	"sort"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
	"github.com/brine-sh/brine/internal/lang/module"
)

type pillarSoFarKey struct{}

// WithPillarSoFar returns a call whose templates have the variable __pillar__, which is made when one reads it.
func WithPillarSoFar(call *module.Call, soFar func() (any, error)) *module.Call {
	return call.WithContext(context.WithValue(call.Context, pillarSoFarKey{}, jinja.Lazy(soFar)))
}

func (r *rendering) variables() *value.Dict {
	call, source := r.call, r.source
	file := source.Name
	if path.IsAbs(file) || r.asData && source.SLS == "" {
		file = path.Base(file)
	}
	folder, _ := path.Split(file)
	folder = strings.TrimSuffix(folder, "/")
	joined := func(separator string) string { return strings.ReplaceAll(folder, "/", separator) }
	const mostOwn = 16
	vars := value.SizedDict(mostOwn + r.vars.Len())
	vars.Set("salt", functions{call})
	vars.Set("grains", jinja.Lazy(func() (any, error) { return call.Grains(), nil }))
	vars.Set("pillar", jinja.Lazy(func() (any, error) { return call.Pillar() }))
	vars.Set("opts", call.Opts())
	vars.Set("proxy", value.NewDict())
	vars.Set("saltenv", source.Env)
	vars.Set("tplpath", cmp.Or(source.Path, source.Name))
	vars.Set("tplfile", file)
	vars.Set("tpldir", cmp.Or(folder, "."))
	vars.Set("tpldot", joined("."))
	if soFar, isPillar := call.Context.Value(pillarSoFarKey{}).(jinja.Lazy); isPillar {
		vars.Set("__pillar__", soFar)
	}
	if r.asData {
		vars.Set("sls", source.SLS)
		vars.Set("slspath", folder)
		vars.Set("slsdotpath", joined("."))
		vars.Set("slscolonpath", joined(":"))
		vars.Set("sls_path", joined("_"))
	}
	vars.Update(r.vars)
	return vars
}

// plainVariables leaves out those that stand for parts of the call, unless the caller has replaced them with data.
func (r *rendering) plainVariables() *value.Dict {
	vars := r.variables()
	for _, name := range []string{"salt", "grains", "pillar", "opts", "__pillar__"} {
		if !r.vars.Has(name) {
			vars.Delete(name)
		}
	}
	return vars
}

// functions is the variable salt: salt['test.ping'](), salt.test.ping() and 'test.ping' in salt.
type functions struct {
	call *module.Call
}

func (functions) TypeName() string { return "salt" }

func (functions) Repr() string { return "<salt functions>" }

// Item implements jinja.Indexer.
func (f functions) Item(key any) (any, bool) {
	name := value.Str(key)
	if !strings.Contains(name, ".") {
		return f.module(name)
	}
	function, err := f.call.Host.Functions.Resolve(f.call, name)
	if err != nil {
		return nil, false
	}
	return jinja.Func(func(args []any, kwargs *value.Dict) (any, error) {
		return f.call.Evaluate(function, args, kwargs)
	}), true
}

// Attr implements jinja.Attributer, for the methods that salt has as a mapping.
func (f functions) Attr(name string) (any, bool) {
	switch name {
	case "get":
		return jinja.Func(func(args []any, _ *value.Dict) (any, error) {
			args = append(args[:len(args):len(args)], nil, nil)
			if found, ok := f.Item(args[0]); ok {
				return found, nil
			}
			return args[1], nil
		}), true
	case "keys":
		return jinja.Func(func([]any, *value.Dict) (any, error) { return value.From(f.Names()), nil }), true
	}
	return f.Item(name)
}

type modulesKey struct{}

func (f functions) module(name string) (any, bool) {
	has := func(names []string) bool {
		at := sort.SearchStrings(names, name+".")
		return at < len(names) && strings.HasPrefix(names[at], name+".")
	}
	list := func(modules ...string) []string { return functions{module.Narrowed(f.call, modules...)}.Names() }
	// Most modules are among those that cost nothing to list. A sync can add more in the course of a job.
	return moduleFunctions{f, name + "."},
		has(module.Memo(f.call, modulesKey{}, func() []string { return list() })) || has(list(name))
}

// Contains implements jinja.Container.
func (f functions) Contains(item any) bool {
	_, err := f.call.Host.Functions.Resolve(f.call, value.Str(item))
	return err == nil
}

// Names implements jinja.Namer.
func (f functions) Names() []string {
	names, err := f.call.Host.Functions.Names(f.call)
	if err != nil {
		f.call.Host.Log.Warn("cannot list functions for a template", "error", err)
	}
	return names
}

// Missing implements jinja.Explainer.
func (f functions) Missing(name string) string {
	if _, err := f.call.Host.Functions.Resolve(f.call, name); err != nil && strings.Contains(name, ".") {
		return err.Error()
	}
	return "there is no module '" + name + "'"
}

// moduleFunctions is one module of salt, such as salt.test.
type moduleFunctions struct {
	all    functions
	prefix string
}

func (moduleFunctions) TypeName() string { return "module" }

func (m moduleFunctions) Repr() string { return "<salt functions " + m.prefix + "*>" }

// Attr implements jinja.Attributer.
func (m moduleFunctions) Attr(name string) (any, bool) { return m.all.Item(m.prefix + name) }

// Missing implements jinja.Explainer.
func (m moduleFunctions) Missing(name string) string { return m.all.Missing(m.prefix + name) }
