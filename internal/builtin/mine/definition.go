package mine

import (
	"cmp"
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// definition is one entry of mine_functions.
type definition struct {
	name, function string
	args           []any
	kwargs         *value.Dict
	allowTarget    any
	allowType      string
	written        any
}

// define takes the mine's own keywords out of kwargs.
func define(name string, args []any, kwargs *value.Dict) definition {
	d := definition{
		name: name, function: cmp.Or(kwargs.GetString("mine_function"), name), args: args, kwargs: kwargs,
		allowType: kwargs.GetString("allow_tgt_type"),
	}
	if allowed := kwargs.Get("allow_tgt"); value.Truth(allowed) {
		d.allowTarget, d.allowType = allowed, cmp.Or(d.allowType, "glob")
	}
	for _, own := range []string{"mine_function", "allow_tgt", "allow_tgt_type"} {
		kwargs.Delete(own)
	}
	return d
}

// definitionsOf reads the given definitions, or else the configured ones, which win over the pillar's.
func definitionsOf(call *module.Call, given any) ([]definition, error) {
	table, _ := given.(*value.Dict)
	if !value.Truth(given) {
		pillar, err := call.Pillar()
		if err != nil {
			return nil, err
		}
		table = pillar.GetDict("mine_functions").Clone()
		table.Update(call.Host.Opts.GetDict("mine_functions"))
	} else if table == nil {
		table = value.NewDict()
		for _, name := range value.Strings(given) {
			table.Set(name, nil)
		}
	}
	var definitions []definition
	for name, written := range table.All() {
		var args []any
		kwargs := value.NewDict()
		for _, item := range value.Listify(written) {
			if keywords, ok := item.(*value.Dict); ok {
				kwargs.Update(keywords)
			} else if _, listed := value.AsSlice(written); listed {
				args = append(args, item)
			}
		}
		d := define(value.Str(name), args, kwargs)
		d.written = written
		definitions = append(definitions, d)
	}
	return definitions, nil
}

func (d definition) run(call *module.Call) (wire.MineEntry, error) {
	result, err := call.WithOwnRetcode().Invoke(d.function, d.args, d.kwargs)
	if err != nil {
		return wire.MineEntry{}, fmt.Errorf("the mine function %s failed: %w", d.name, err)
	}
	return wire.MineEntry{
		Function: d.name, Value: value.Box{V: result}, AllowTarget: value.Box{V: d.allowTarget},
		AllowTargetType: d.allowType,
	}, nil
}

func (d definition) describe() any {
	if d.function == d.name {
		return d.written
	}
	arguments := value.NewList(d.args...)
	for key, item := range d.kwargs.All() {
		arguments.Append(value.DictOf(key, item))
	}
	return value.DictOf(d.function, arguments)
}
