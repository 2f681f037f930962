// Package match tells whether targets name this host.
package match

import (
	"cmp"
	"errors"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
)

// Functions returns the match functions.
func Functions() []*module.Function {
	return []*module.Function{
		byID(target.Glob, "a glob", "'web*'"),
		byID(target.PCRE, "a regular expression", `'web\d+'`),
		byID(target.List, "a list of ids", "'web1,web2'"),
		byID(target.Compound, "a compound target", "'web* and G@os:Debian'"),
		byID(target.IPCIDR, "an address or a network", "10.0.0.0/8"),
		byData(target.Grain, "a grain and a glob", "'os:Deb*'"),
		byData(target.GrainPCRE, "a grain and a regular expression", "'os:(Debian|Ubuntu)'"),
		byData(target.Pillar, "a pillar value and a glob", "'role:web*'"),
		byData(target.PillarPCRE, "a pillar value and a regular expression", "'role:(web|db)'"),
		module.Declare(decl.Doc{
			Name: "match.filter_by", Summary: "Return the first entry of a table whose key targets this host.",
			Example: "{lookup: {'web*': 80, default: 22}}",
		}, filterBy),
		module.Declare(decl.Doc{
			Name: "match.search_by", Summary: "List the keys of a table that have a target for this host.",
			Example: "{lookup: {web: ['web*', 'G@role:web']}}",
		}, searchBy),
		module.Declare(decl.Doc{
			Name:    "match.ifelse",
			Summary: "Return the value after the first target that names this host, or else the last value.",
			Example: "{tgt_type: glob}",
		}, ifElse),
	}
}

type expression struct {
	Target any `arg:"tgt,required" help:"The target."`
}

type subject struct {
	ID string `arg:"minion_id" help:"An id to test in place of this host's."`
}

func docFor(kind, what, example string) decl.Doc {
	return decl.Doc{
		Name: "match." + kind, Summary: "Tell whether this host is named by " + what + ".",
		Example: "{tgt: " + example + "}",
	}
}

func byID(kind, what, example string) *module.Function {
	return module.Declare(docFor(kind, what, example), func(call *module.Call, args struct {
		expression
		subject
	}) (any, error) {
		return args.matches(call, args.Target, kind, "")
	})
}

func byData(kind, what, example string) *module.Function {
	return module.Declare(docFor(kind, what, example), func(call *module.Call, args struct {
		expression
		lookup.Delimiter
	}) (any, error) {
		return subject{}.matches(call, args.Target, kind, args.Delimiter.Delimiter)
	})
}

// matches takes an empty expression for no match, since templates pass missing values. A malformed one is an error: as
// no match, it would send every host down a template's other branch.
func (s subject) matches(call *module.Call, expr any, kind, delimiter string) (bool, error) {
	compiled, err := target.Compile(expr, kind, target.Options{
		Nodegroups: target.Nodegroups(call.Opts()), Delimiter: delimiter,
	})
	if err != nil && !value.Truth(expr) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	host := target.Subject{ID: cmp.Or(s.ID, call.Host.ID), Pillar: call.Pillar}
	if compiled.NeedsGrains() {
		host.Grains = call.Grains()
	}
	return compiled.Match(host)
}

type targeting struct {
	Kind kind `arg:"tgt_type" default:"compound" help:"The type of the targets."`
	subject
}

type kind string

// UnmarshalValue implements decl.Unmarshaler.
func (k *kind) UnmarshalValue(v any) error {
	*k = kind(value.Str(v))
	if !value.Contains(value.Listify(value.From(target.Kinds())), v) {
		return errors.New("is not a type of target: " + value.Repr(v))
	}
	return nil
}

type choosing struct {
	targeting
	Merge      any  `arg:"merge" help:"A mapping to merge over the chosen entry."`
	MergeLists bool `arg:"merge_lists" help:"Join lists in that merge."`
}

// choose takes targets and entries in turn. True and False stand for themselves.
func (c choosing) choose(call *module.Call, targets, entries []any, fallback any) (any, error) {
	for i, expr := range targets {
		matched, decided := expr.(bool)
		if !decided {
			var err error
			if matched, err = c.matches(call, expr, string(c.Kind), ""); err != nil {
				return nil, err
			}
		}
		if matched {
			return lookup.MergeOver(entries[i], c.Merge, c.MergeLists)
		}
	}
	return fallback, nil
}

func filterBy(call *module.Call, args struct {
	Table *value.Dict `arg:"lookup,required" help:"Entries under targets."`
	choosing
	Default any `arg:"default" default:"default" help:"The key of the entry to take when none matches."`
}) (any, error) {
	return args.choose(call, args.Table.Keys(), args.Table.Values(), args.Table.Get(args.Default))
}

func ifElse(call *module.Call, args struct {
	Items []any `arg:"args,rest" help:"Targets and their values in turn, then the value for no match."`
	choosing
}) (any, error) {
	if len(args.Items)%2 == 0 {
		return nil, errors.New("ifelse needs an odd number of arguments")
	}
	var targets, entries []any
	for ; len(args.Items) > 1; args.Items = args.Items[2:] {
		targets, entries = append(targets, args.Items[0]), append(entries, args.Items[1])
	}
	return args.choose(call, targets, entries, args.Items[0])
}

func searchBy(call *module.Call, args struct {
	Table *value.Dict `arg:"lookup,required" help:"Lists of targets under keys."`
	targeting
}) (any, error) {
	var keys []any
	for key, targets := range args.Table.All() {
		for _, expr := range value.Listify(targets) {
			if matched, err := args.matches(call, expr, string(args.Kind), ""); err != nil {
				return nil, err
			} else if matched {
				keys = append(keys, key)
			}
		}
	}
	if keys == nil {
		return nil, nil
	}
	return keys, nil
}
