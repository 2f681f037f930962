// Package defaults merges a formula's default values with users' own. As in Salt, it works in place unless told not to.
package defaults

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the defaults functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "defaults.get", Summary: "Return a value from a formula's defaults.yaml or defaults.json.",
			Example: "{key: 'nginx:port'}",
		}, get),
		module.Declare(decl.Doc{
			Name: "defaults.merge", Summary: "Merge one mapping into another, at every level.",
			Example: "{dest: {a: 1}, src: {b: 2}}",
		}, mergeInto),
		module.Declare(decl.Doc{
			Name: "defaults.update", Summary: "Merge each value of a mapping over the same defaults.",
			Example: "{dest: {web1: {}}, defaults: {port: 80}}",
		}, update),
		module.Declare(decl.Doc{
			Name: "defaults.deepcopy", Summary: "Return a copy that shares nothing with the original.",
			Example: "{source: {a: [1]}}",
		}, deepCopy),
	}
}

func get(call *module.Call, args struct {
	Key     string `arg:"key,required" help:"The formula's folder, then the value's path."`
	Default any    `arg:"default" default:"" help:"What to return if there is no such value."`
}) (any, error) {
	formula, key, _ := strings.Cut(args.Key, ":")
	loaded, err := load(call, formula)
	if key == "" {
		return loaded, err
	}
	return lookup.Delimiter{}.Get(loaded, key, args.Default), err
}

func load(call *module.Call, formula string) (any, error) {
	for _, format := range []string{"yaml", "json"} {
		name := path.Join(formula, "defaults."+format)
		file, err := call.Files().Find(call.Context, "base", name)
		if errors.Is(err, tree.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		data, err := charset.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		loaded, err := serialize.Load(format, name, value.Text{S: data}, nil)
		if !value.Truth(loaded) {
			loaded = value.NewDict()
		}
		return loaded, err
	}
	return nil, nil
}

type manner struct {
	InPlace     bool `arg:"in_place" default:"true" help:"Change dest itself, and not a copy."`
	ConvertNone bool `arg:"convert_none" default:"true" help:"Take None for an empty mapping."`
}

func (m manner) mapping(name string, v any) (*value.Dict, error) {
	dict, ok := v.(*value.Dict)
	if !ok && (v != nil || !m.ConvertNone) {
		return nil, fmt.Errorf("'%s' must be a mapping, not a %s", name, value.TypeName(v))
	}
	return dict, nil
}

func (m manner) destination(v any) (*value.Dict, error) {
	dest, err := m.mapping("dest", v)
	switch {
	case err != nil || !m.InPlace:
		return dest.DeepCopy(), err
	case dest == nil:
		return nil, errors.New("'dest' is None, which cannot be changed in place")
	}
	return dest, nil
}

func mergeInto(_ *module.Call, args struct {
	Dest       any  `arg:"dest,required" help:"The mapping to merge into."`
	Source     any  `arg:"src,required" help:"The mapping that wins."`
	MergeLists bool `arg:"merge_lists" help:"Join lists, instead of replacing them."`
	manner
}) (any, error) {
	dest, destErr := args.destination(args.Dest)
	source, sourceErr := args.mapping("src", args.Source)
	if err := errors.Join(destErr, sourceErr); err != nil {
		return nil, err
	}
	return value.Update(dest, source, args.MergeLists), nil
}

func update(_ *module.Call, args struct {
	Dest       any  `arg:"dest,required" help:"A mapping of mappings."`
	Defaults   any  `arg:"defaults,required" help:"What each of them starts from."`
	MergeLists bool `arg:"merge_lists" default:"true" help:"Join lists, instead of replacing them."`
	manner
}) (any, error) {
	nodes, nodesErr := args.destination(args.Dest)
	defaults, defaultsErr := args.mapping("defaults", args.Defaults)
	if err := errors.Join(nodesErr, defaultsErr); err != nil {
		return nil, err
	}
	for name, node := range nodes.All() {
		own, err := args.mapping(value.Str(name), node)
		if err != nil {
			return nil, err
		}
		nodes.Set(name, value.Update(defaults.DeepCopy(), own, args.MergeLists))
	}
	return nodes, nil
}

func deepCopy(_ *module.Call, args struct {
	Source any `arg:"source,required" help:"The value to copy."`
}) (any, error) {
	return value.Copy(args.Source), nil
}
