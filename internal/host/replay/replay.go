// Package replay renders proposed files without their effects. Today's files are rendered first, and their calls are
// recorded. The proposed ones may then call what is declared to have no effect, or repeat a recorded call, whose
// result they get. Anything else is refused, and noted as a doubt.
package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
	"github.com/brine-sh/brine/internal/lang/render"
)

// Tape holds the calls of one agent's rendering.
type Tape struct {
	place Place

	mutex  sync.Mutex
	calls  map[string][]outcome
	doubts []string
}

type outcome struct {
	result any
	err    error
	read   *Watched
}

// NewTape returns an empty tape.
func NewTape(place Place) *Tape { return &Tape{place: place, calls: map[string][]outcome{}} }

// Recording returns the host for today's files.
func (t *Tape) Recording(host module.Host) *module.Host { return guard{Tape: t}.over(host) }

// Replaying returns the host for the proposed files, whose pillar may be another.
func (t *Tape) Replaying(host module.Host, pillarDiffers bool) *module.Host {
	return guard{Tape: t, replaying: true, pillarDiffers: pillarDiffers}.over(host)
}

// TakeDoubts returns, and forgets, why what was rendered since it was last called may be wrong or may have failed.
func (t *Tape) TakeDoubts() (doubts []string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	doubts, t.doubts = t.doubts, nil
	return doubts
}

func (t *Tape) doubt(format string, details ...any) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	doubt := fmt.Sprintf(format, details...)
	if !slices.Contains(t.doubts, doubt) {
		t.doubts = append(t.doubts, doubt)
	}
	return errors.New(doubt)
}

func (t *Tape) record(key string, made outcome) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.calls[key] = append(t.calls[key], made)
}

// next gives the outcomes of equal calls in their order, and then the last one again.
func (t *Tape) next(key string) (outcome, bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	left := t.calls[key]
	if len(left) == 0 {
		return outcome{}, false
	} else if len(left) > 1 {
		t.calls[key] = left[1:]
	}
	return left[0], true
}

type guard struct {
	*Tape
	replaying, pillarDiffers bool
}

func (g guard) over(host module.Host) *module.Host {
	host.Functions = functions{host.Functions, g}
	if host.Custom != nil {
		host.Custom = custom{host.Custom, g}
	}
	return &host
}

// effect is a call that may have one. Its name is shown; its inputs, which may be secret, are not.
type effect struct {
	name        string
	inputs      value.Tuple
	readsPillar bool
	run         func(*module.Call) (any, error)
}

func (g guard) pass(call *module.Call, e effect) (any, error) {
	key := e.name + value.Repr(e.inputs)
	if !g.replaying {
		read := Watch(call.Files())
		result, err := e.run(call.WithFiles(read))
		g.record(key, outcome{value.Copy(result), err, read})
		return result, err
	}
	made, found := g.next(key)
	if !found {
		return nil, g.doubt("%s was not run: it may have effects, and today's tree makes no such call", e.name)
	}
	if path, differs := made.read.differenceIn(call.Context, call.Files()); differs {
		return nil, g.doubt("%s was not run: it may have effects, and it reads salt://%s, which changes", e.name, path)
	}
	if e.readsPillar && g.pillarDiffers {
		_ = g.doubt("%s was not run again, and may read the pillar, which changes", e.name)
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
		doubt := c.guard.doubt("%s was not run again, and may read the pillar, which changes", what)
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
