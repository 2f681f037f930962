package python

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
	"github.com/brine-sh/brine/internal/lang/render"
)

// Renderer implements render.Extension.
func (b *Bridge) Renderer(name string) render.Renderer {
	if name != "py" {
		return nil
	}
	return func(call *module.Call, source render.Source, vars *value.Dict, input any) (any, error) {
		text, ok := value.AsText(input)
		if !ok {
			return nil, fmt.Errorf("%s:1: the renderer 'py' takes text, but the one before it gives a %s", source.Name,
				value.TypeName(input))
		} else if text.IsMarked() {
			return nil, fmt.Errorf("%s: text from an event is never run as Python; read it from data in run()", source.Name)
		}
		return b.newExchange(call.WithOwnRetcode(), "render", source.Name).
			run(value.DictOf("op", "render", "name", source.Name, "source", text.S, "variables", vars))
	}
}

// ExternalPillar returns the custom source that the ext_pillar setting names, or nil if there is none.
func (b *Bridge) ExternalPillar(call *module.Call, name string) pillar.External {
	found, err := b.define(call, kindPillar, name+".ext_pillar", false)
	if found == nil && err == nil {
		return nil
	}
	return func(call *module.Call, soFar *value.Dict, config any) (*value.Dict, error) {
		if err != nil {
			return nil, err
		}
		args, kwargs := value.Tuple{call.Host.ID, soFar.Clone()}, value.NewDict()
		switch given := config.(type) {
		case *value.Dict:
			kwargs = given
		case *value.List:
			args = append(args, given.Items...)
		default:
			args = append(args, config)
		}
		returned, err := b.newExchange(call.WithPillar(soFar), kindPillar,
			found.name).withLoadTimeout().run(found.request("function", "args", args, "kwargs", kwargs))
		more, ok := returned.(*value.Dict)
		if err == nil && !ok && value.Truth(returned) {
			err = fmt.Errorf("it must return a mapping, not a value of type %s", value.TypeName(returned))
		}
		return more, err
	}
}

// Grains returns what each function of the grain modules gives, in order. The call's grains are the machine's own.
// As in Salt, a function that fails is logged, and costs only its own grains.
func (b *Bridge) Grains(call *module.Call) (layers []*value.Dict) {
	for _, f := range b.libraryOf(call).files[kindGrains] {
		found := b.describe(call, f)
		if found.fault != nil {
			b.log.Error("custom grains are missing", "error", found.fault)
		}
		for key := range found.functions.All() {
			function := definition{f, found, f.stem + "." + value.Str(key), value.Str(key)}
			returned, err := b.newExchange(call, kindGrains,
				function.name).withLoadTimeout().run(function.request("grains"))
			if err != nil {
				b.log.Error("custom grains are missing", "error", err)
			} else if layer, ok := returned.(*value.Dict); ok {
				layers = append(layers, layer)
			}
		}
	}
	return layers
}
