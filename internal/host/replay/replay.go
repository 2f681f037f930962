package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/wire"
)

type guard struct {
	*Tape
	replaying, pillarDiffers bool
	// replaced are the folders of this machine whose files the proposal stands for.
	replaced []string
}

func (g guard) over(ctx context.Context, host module.Host) (context.Context, *module.Host) {
	host.Functions = functions{host.Functions, g}
	if host.Custom != nil {
		host.Custom = custom{host.Custom, g}
	}
	return vault.WithFilter(ctx, g.askVault), &host
}

// effect is a call that may have one. Its name is shown; its inputs, which may be secret, are not.
type effect struct {
	name        string
	inputs      value.Tuple
	readsPillar bool
	run         func(*module.Call) (any, error)
}

func (g guard) mayAct() bool { return !g.replaying && !g.held.Load() }

// recorded finds the outcome of an equal call. If today's files repeat one so, the proposed ones get the same there.
func (g guard) recorded(key string) (outcome, bool) {
	if g.replaying {
		return g.next(key)
	}
	return g.repeat(key)
}

func (g guard) refuse(what string) error {
	if g.held.Load() {
		return g.Doubt("%s was not run: it may have effects, and a real run gets this far only on a condition", what)
	}
	return g.Doubt("%s was not run: it may have effects, and today's tree makes no such call", what)
}

// askVault lets a new read reach only a store of secrets. To read from another engine makes a login or a lease.
func (g guard) askVault(request wire.VaultRequest, send vault.Send) (wire.VaultReply, error) {
	if request.Action != wire.VaultRead {
		return send(request)
	}
	what := "a read of " + request.Path + " in Vault"
	if g.mayAct() {
		reply, err := send(request)
		g.record(what, outcome{result: copyOf(reply), err: err})
		return reply, err
	} else if made, found := g.recorded(what); found {
		return copyOf(made.result.(wire.VaultReply)), made.err
	}
	request.StoredOnly = true
	reply, err := send(request)
	if reply.Withheld {
		return reply, g.refuse(what)
	}
	return reply, err
}

// copyOf is for templates, which may change what they are given.
func copyOf(reply wire.VaultReply) wire.VaultReply {
	if reply.Data != nil {
		reply.Data = reply.Data.DeepCopy()
	}
	return reply
}

func (g guard) pass(call *module.Call, e effect) (any, error) {
	key := e.name + value.Repr(e.inputs)
	if g.mayAct() {
		read := Watch(call.Files())
		result, err := e.run(call.WithFiles(read))
		g.record(key, outcome{result: value.Copy(result), err: err, read: read})
		return result, err
	}
	made, found := g.recorded(key)
	if !found {
		return nil, g.refuse(e.name)
	}
	for _, folder := range g.replaced {
		if strings.Contains(key, folder) {
			return nil, g.Doubt("%s was not run: it names a file in %s, which the proposal replaces", e.name, folder)
		}
	}
	if path, differs := made.read.differenceIn(call.Context, call.Files()); differs {
		return nil, g.Doubt("%s was not run: it may have effects, and it reads salt://%s, which changes", e.name, path)
	}
	if e.readsPillar && g.pillarDiffers {
		_ = g.Doubt("%s was not run again, and may read the pillar, which changes", e.name)
	}
	return value.Copy(made.result), made.err
}

func (g guard) function(name string, function *module.Function) *module.Function {
	guarded := *function
	guarded.Run = func(call *module.Call, args []any, kwargs *value.Dict) (any, error) {
		if g.place.isHarmless(function, args, kwargs) {
			return function.Run(call, args, kwargs)
		}
		return g.pass(call, effect{
			name: name, inputs: value.Tuple{value.Tuple(args), kwargs.Clone()},
			readsPillar: function.Signature == nil || kwargs.Has("template") || strings.HasPrefix(name, "state.") ||
				name == "cp.get_template",
			run: func(call *module.Call) (any, error) { return function.Run(call, args, kwargs) },
		})
	}
	return &guarded
}

type functions struct {
	module.Resolver
	guard guard
}

func (f functions) Resolve(call *module.Call, name string) (*module.Function, error) {
	function, err := f.Resolver.Resolve(call, name)
	if err != nil {
		return nil, err
	}
	return f.guard.function(name, function), nil
}

// custom guards the other ways into Python.
type custom struct {
	module.CustomCode
	guard guard
}

func (c custom) Find(call *module.Call, kind, name string, builtIn bool) (*module.Function, error) {
	function, err := c.CustomCode.Find(call, kind, name, builtIn)
	if function == nil {
		return nil, err
	}
	return c.guard.function(kind+"."+name, function), err
}

// Renderer implements render.Extension.
func (c custom) Renderer(call *module.Call, stage string, builtIn bool) (render.Renderer, error) {
	renderer, err := c.CustomCode.(render.Extension).Renderer(call, stage, builtIn)
	if renderer == nil {
		return nil, err
	}
	return func(call *module.Call, source render.Source, vars *value.Dict, input any) (any, error) {
		// Where a file lies on this machine differs between the two trees.
		stable := vars.Clone()
		stable.Delete("tplpath")
		return c.guard.pass(call, effect{
			name:   fmt.Sprintf("the Python renderer '%s' of %s", stage, source.Name),
			inputs: value.Tuple{source.Env, stable, input}, readsPillar: true,
			run: func(call *module.Call) (any, error) { return renderer(call, source, vars, input) },
		})
	}, err
}

// ExternalPillar implements pillar.Custom.
func (c custom) ExternalPillar(call *module.Call, name string, builtIn bool) (pillar.External, error) {
	source, err := c.CustomCode.(pillar.Custom).ExternalPillar(call, name, builtIn)
	if source == nil {
		return nil, err
	}
	return func(call *module.Call, soFar *value.Dict, config any) (*value.Dict, error) {
		what, given := "the Python ext_pillar '"+name+"'", value.Repr(soFar)
		made, err := c.guard.pass(call, effect{name: what, inputs: value.Tuple{config},
			run: func(call *module.Call) (any, error) {
				edited := soFar.DeepCopy()
				more, err := source(call, edited, config)
				return value.DictOf("given", given, "edited", edited, "more", more.Clone()), err
			},
		})
		if err != nil {
			return nil, err
		}
		return c.takeExternal(what, made.(*value.Dict), soFar, given)
	}, err
}

// takeExternal repeats a source's edits to the pillar so far, and returns what it adds. For another pillar than it was
// given that is only the best guess.
func (c custom) takeExternal(what string, made, soFar *value.Dict, given string) (*value.Dict, error) {
	edited := value.Repr(made.Get("edited")) != made.GetString("given")
	if given != made.GetString("given") {
		doubt := c.guard.Doubt("%s was not run again, and may read the pillar, which changes", what)
		if edited || value.Repr(made.Get("more")) == made.GetString("given") {
			return nil, doubt
		}
	} else if edited {
		for _, key := range slices.Clone(soFar.Keys()) {
			soFar.Delete(key)
		}
		soFar.Update(made.GetDict("edited"))
	}
	return made.GetDict("more"), nil
}
