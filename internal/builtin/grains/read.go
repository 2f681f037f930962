// Package grains reads and sets grains, by function and by state.
package grains

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the grains functions.
func Functions() []*module.Function {
	return append([]*module.Function{
		module.Declare(decl.Doc{
			Name: "grains.get", Summary: "Return the grain at a path, or a default.", Example: "{key: 'site:rack'}",
		}, get).Alias("grains.fetch"),
		module.Declare(decl.Doc{
			Name: "grains.item", Summary: "Return the named grains.", Example: "{default: unknown}",
		}, item),
		module.Declare(decl.Doc{
			Name: "grains.items", Summary: "Return all the grains.", Example: "{sanitize: true}",
		}, items),
		module.Declare(decl.Doc{Name: "grains.ls", Summary: "List the names of the grains."}, list),
		module.Declare(decl.Doc{
			Name: "grains.has_value", Summary: "Tell whether there is a grain at a path.", Example: "{key: 'site:rack'}",
		}, hasValue),
		module.Declare(decl.Doc{
			Name: "grains.equals", Summary: "Tell whether a grain prints as a value does.",
			Example: "{key: os, value: Debian}",
		}, equals),
		module.Declare(decl.Doc{
			Name: "grains.filter_by", Summary: "Pick an entry from a table by the value of a grain.",
			Example: "{lookup_dict: {Debian: {pkg: apache2}, RedHat: {pkg: httpd}}}",
		}, filterBy),
	}, writers()...)
}

func get(call *module.Call, args struct {
	Key     any `arg:"key,required" help:"The grain's path."`
	Default any `arg:"default" default:"" help:"What to return if there is no such grain."`
	lookup.Delimiter
	Ordered bool `arg:"ordered" default:"true" help:"With False, return a copy."`
}) (any, error) {
	found := args.Get(call.Grains(), args.Key, args.Default)
	if !args.Ordered {
		return value.Copy(found), nil
	}
	return found, nil
}

type sanitizing struct {
	Sanitize bool `arg:"sanitize" help:"Hide the names and the serial number of the machine."`
}

func (s sanitizing) apply(grains *value.Dict) *value.Dict {
	if !s.Sanitize {
		return grains
	}
	serial := grains.GetString("serialnumber")
	kept := len(serial) * 3 / 4
	for key, mask := range map[string]string{
		"serialnumber": serial[:kept] + strings.Repeat("X", len(serial)-kept), "domain": "DOMAINNAME",
		"fqdn": "MINION.DOMAINNAME", "id": "MINION.DOMAINNAME", "host": "MINION", "localhost": "MINION",
		"nodename": "MINION",
	} {
		if grains.Has(key) {
			grains.Set(key, mask)
		}
	}
	return grains
}

func item(call *module.Call, args struct {
	Keys    []any `arg:"args,rest" help:"The grains' paths."`
	Default any   `arg:"default" default:"" help:"What to give for a grain that is missing."`
	lookup.Delimiter
	sanitizing
	_ struct{} `unknown:"warn"`
}) (any, error) {
	found := value.NewDict()
	for _, key := range args.Keys {
		found.Set(key, args.Get(call.Grains(), key, args.Default))
	}
	return args.apply(found), nil
}

func items(call *module.Call, args sanitizing) (any, error) {
	return args.apply(call.Grains().Clone()), nil
}

func list(call *module.Call, _ module.NoArgs) (any, error) {
	return slices.SortedFunc(slices.Values(call.Grains().Keys()), value.CompareKeys), nil
}

type keyArg struct {
	Key any `arg:"key,required" help:"The grain's path."`
}

func hasValue(call *module.Call, args keyArg) (any, error) {
	_, ok := value.TraverseValue(call.Grains(), args.Key, "")
	return ok, nil
}

func equals(call *module.Call, args struct {
	keyArg
	Value any `arg:"value,required" help:"The value to compare with."`
}) (any, error) {
	return value.Str(args.Value) == value.Str(lookup.Delimiter{}.Get(call.Grains(), args.Key, "")), nil
}

func filterBy(call *module.Call, args struct {
	Table *value.Dict `arg:"lookup_dict,required" help:"Entries under globs for the grain's value."`
	Grain any         `arg:"grain" default:"os_family" help:"The grain's path. Of a list, the first item that matches counts."`
	lookup.Choice
}) (any, error) {
	return args.FilterBy(args.Table, call.Grains(), args.Grain)
}
