// Package slsutil holds templates' helpers: merging, serializing, rendering and looking around the state tree.
package slsutil

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the slsutil functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "slsutil.update", Summary: "Merge a mapping into another, in place.",
			Example: "{dest: {a: 1}, upd: {b: 2}}",
		}, update),
		module.Declare(decl.Doc{
			Name: "slsutil.merge", Summary: "Return two mappings merged.", Example: "{obj_a: {a: 1}, obj_b: {b: 2}}",
		}, mergeTwo),
		module.Declare(decl.Doc{
			Name: "slsutil.merge_all", Summary: "Return a list of mappings merged, in order.",
			Example: "{lst: [{a: 1}, {b: 2}]}",
		}, mergeAll),
		module.Declare(decl.Doc{
			Name: "slsutil.serialize", Summary: "Write a value as text.",
			Example: "{serializer: json, obj: {a: 1}, indent: 2}",
		}, dump),
		module.Declare(decl.Doc{
			Name: "slsutil.deserialize", Summary: "Read a value from text.",
			Example: "{serializer: yaml, stream_or_string: 'a: 1'}",
		}, load),
		module.Declare(decl.Doc{
			Name: "slsutil.renderer", Summary: "Render a file or text, as an SLS file is.",
			Example: "{path: 'salt://app/values.yaml'}",
		}, renderer),
		module.Declare(decl.Doc{
			Name: "slsutil.boolstr", Summary: "Return one of two words for a truth value.",
			Example: "{value: true, 'true': enabled}",
		}, boolString),
		module.Declare(decl.Doc{
			Name: "slsutil.banner", Summary: "Return a boxed comment for the top of a managed file.",
			Example: "{width: 60}",
		}, banner),
		module.Declare(decl.Doc{
			Name: "slsutil.file_exists", Summary: "Tell whether the state tree has a file.",
			Example: "{path: app/init.sls}",
		}, asking(hasFile)),
		module.Declare(decl.Doc{
			Name: "slsutil.dir_exists", Summary: "Tell whether the state tree has a folder.", Example: "{path: app}",
		}, asking(hasDir)),
		module.Declare(decl.Doc{
			Name: "slsutil.path_exists", Summary: "Tell whether the state tree has a file or a folder.",
			Example: "{path: app}",
		}, asking(hasPath)),
		module.Declare(decl.Doc{
			Name:    "slsutil.findup",
			Summary: "Find a file in a folder of the state tree, or in the nearest one above it.",
			Example: "{startpath: app/config, filenames: map.jinja}",
		}, findUp),
	}
}

func update(_ *module.Call, args struct {
	Dest       *value.Dict `arg:"dest,required" help:"The mapping to change."`
	Later      *value.Dict `arg:"upd,required" help:"The mapping that wins."`
	Recursive  bool        `arg:"recursive_update" default:"true" help:"Merge at every level, and not only the top."`
	MergeLists bool        `arg:"merge_lists" help:"Join lists, instead of replacing them."`
}) (any, error) {
	if !args.Recursive {
		args.Dest.Update(args.Later)
		return args.Dest, nil
	}
	return value.Update(args.Dest, args.Later, args.MergeLists), nil
}

type merging struct {
	Strategy   string `arg:"strategy" default:"smart" help:"smart, recurse, overwrite, aggregate, list or none."`
	Renderer   string `arg:"renderer" default:"yaml" help:"With yamlex, smart means aggregate."`
	MergeLists bool   `arg:"merge_lists" help:"Join lists, instead of replacing them."`
}

func (m merging) merge(earlier, later *value.Dict) (*value.Dict, error) {
	strategy, err := value.ParseMergeStrategy(m.Strategy)
	if err != nil {
		return nil, err
	}
	strategy = strategy.For(m.Renderer)
	if strategy == value.MergeOverwrite {
		// Salt also replaces the keys in the first mapping itself, which a template can see.
		for key, item := range later.All() {
			if earlier.Has(key) {
				earlier.Set(key, item)
			}
		}
	}
	return value.Merge(earlier, later, strategy, m.MergeLists), nil
}

func mergeTwo(_ *module.Call, args struct {
	Earlier *value.Dict `arg:"obj_a,required" help:"The first mapping."`
	Later   *value.Dict `arg:"obj_b,required" help:"The mapping that wins."`
	merging
}) (any, error) {
	return args.merge(args.Earlier, args.Later)
}

func mergeAll(_ *module.Call, args struct {
	Layers []*value.Dict `arg:"lst,required" help:"The mappings; later ones win."`
	merging
}) (_ any, err error) {
	merged := value.NewDict()
	for _, layer := range args.Layers {
		if merged, err = args.merge(merged, layer); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

type serializer struct {
	Format  string      `arg:"serializer,required" help:"yaml, json, toml or configparser."`
	Options *value.Dict `arg:"mod_kwargs,extra" help:"The serializer's own options."`
}

func dump(_ *module.Call, args struct {
	serializer
	Value any `arg:"obj,required" help:"The value."`
}) (any, error) {
	text, err := serialize.Dump(args.Format, args.Value, args.Options)
	return value.EncodedText(text, args.Value), err
}

func load(_ *module.Call, args struct {
	serializer
	Text value.Text `arg:"stream_or_string,required" help:"The text."`
}) (any, error) {
	return serialize.Load(args.Format, "the text", args.Text, args.Options)
}

func boolString(_ *module.Call, args struct {
	Value any `arg:"value,required" help:"The value to test."`
	True  any `arg:"true" default:"\"true\"" help:"What to return if it is true."`
	False any `arg:"false" default:"\"false\"" help:"What to return if it is not."`
}) (any, error) {
	if err := yaml.CheckTruth(args.Value); err != nil {
		return nil, err
	}
	if value.Truth(args.Value) {
		return args.True, nil
	}
	return args.False, nil
}
