package python

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Modules layers users' execution modules over built-in functions.
func (b *Bridge) Modules(builtIn module.Resolver) module.Resolver {
	return functions{b, kindModules, builtIn}
}

// Runners layers users' runners over built-in ones.
func (b *Bridge) Runners(builtIn module.Resolver) module.Resolver {
	return functions{b, kindRunners, builtIn}
}

type functions struct {
	bridge  *Bridge
	kind    string
	builtIn module.Resolver
}

// Resolve implements module.Resolver.
func (f functions) Resolve(call *module.Call, name string) (*module.Function, error) {
	builtIn, missing := f.builtIn.Resolve(call, name)
	found, err := f.bridge.defineOver(call, f.kind, name, missing)
	if err != nil {
		return nil, err
	} else if found == nil {
		return builtIn, nil
	}
	return f.bridge.functionOf(found), nil
}

// Find implements module.CustomCode.
func (b *Bridge) Find(call *module.Call, kind, name string, builtIn bool) (*module.Function, error) {
	found, err := b.defineUnless(call, kind, name, builtIn)
	if found == nil {
		return nil, err
	}
	return b.functionOf(found), nil
}

func (b *Bridge) functionOf(found *definition) *module.Function {
	return &module.Function{
		Doc: found.doc(), Outputter: found.facts().GetString("outputter"),
		Run: func(call *module.Call, args []any, kwargs *value.Dict) (any, error) {
			x := b.newExchange(call, found.file.kind, found.name)
			switch x.kind {
			case kindTops, kindSDB:
				x.withLoadTimeout()
			case kindRunners:
				x.globals.Update(value.DictOf("__jid__", call.Job.JID, "__user__", call.Job.User,
					"__tag__", "salt/run/"+call.Job.JID))
			}
			return x.run(found.request("function", "args", value.Tuple(args), "kwargs", kwargs.Clone(), "published",
				published(call, found.name)))
		},
	}
}

// Names implements module.Resolver.
func (f functions) Names(call *module.Call) ([]string, error) {
	names, err := f.builtIn.Names(call)
	return f.bridge.withCustomNames(call, f.kind, names), err
}

func (d *definition) doc() decl.Doc {
	summary := d.facts().GetString("doc")
	if d.file.from != nil {
		summary = fmt.Sprintf("%s\n\n    From the Python package %s: %s\n", strings.TrimRight(summary, " \n"),
			d.file.origin(), d.file.path)
	}
	return decl.Doc{Name: d.name, Summary: summary, ArgSpec: d.facts().GetDict("argspec")}
}

// published is what a job's own function gets among its **kwargs.
func published(call *module.Call, name string) *value.Dict {
	job := call.Job
	if job.Function != name || call.Context.Value(depthKey{}) != nil {
		return value.NewDict()
	}
	args := value.NewList(append([]any{}, job.Args...)...)
	if job.Kwargs.Len() > 0 {
		args.Append(job.Kwargs)
	}
	if job.Target == nil {
		job.Target = "salt-call"
	}
	return value.DictOf("__pub_fun", name, "__pub_jid", job.JID, "__pub_arg", args, "__pub_user", job.User,
		"__pub_tgt", job.Target, "__pub_tgt_type", cmp.Or(job.TargetType, "glob"), "__pub_ret", "")
}
