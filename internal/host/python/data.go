package python

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/pillar"
)

// ExternalPillar implements pillar.Custom.
func (b *Bridge) ExternalPillar(call *module.Call, name string, builtIn bool) (pillar.External, error) {
	found, err := b.defineUnless(call, kindPillar, name+".ext_pillar", builtIn)
	if found == nil {
		return nil, err
	}
	return func(call *module.Call, soFar *value.Dict, config any) (*value.Dict, error) {
		args, kwargs := value.Tuple{call.Host.ID, soFar.Clone()}, value.NewDict()
		switch given := config.(type) {
		case *value.Dict:
			kwargs = given
		case *value.List:
			args = append(args, given.Items...)
		default:
			args = append(args, config)
		}
		reply, err := b.newExchange(call.WithPillar(soFar), kindPillar,
			found.name).withLoadTimeout().run(found.request("external_pillar", "args", args, "kwargs", kwargs))
		if err != nil {
			return nil, err
		}
		pair := value.Listify(reply)
		more, ok := pair[0].(*value.Dict)
		if !ok && value.Truth(pair[0]) {
			return nil, fmt.Errorf("it must return a mapping, not a value of type %s", value.TypeName(pair[0]))
		}
		if edited, ok := pair[1].(*value.Dict); ok && !value.Equal(edited, soFar) {
			soFar.Clear()
			soFar.Update(edited)
		}
		return more, nil
	}, nil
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
