// Package pillar offers the pillar to templates and operators.
package pillar

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/roots"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the pillar functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "pillar.get", Summary: "Return the pillar value at a path, or a default.",
			Example: "{key: 'app:port', default: 80}",
		}, get).Alias("pillar.fetch"),
		module.Declare(decl.Doc{
			Name: "pillar.item", Summary: "Return the named pillar values.", Example: "{default: unset}",
		}, item),
		module.Declare(decl.Doc{
			Name: "pillar.items", Summary: "Compile the pillar afresh, and return it.", Example: "{pillarenv: dev}",
		}, items).Alias("pillar.data"),
		module.Declare(decl.Doc{
			Name: "pillar.obfuscate", Summary: "Return the pillar with each value replaced by its type.",
			Example: "{pillarenv: dev}",
		}, obfuscate),
		module.Declare(decl.Doc{
			Name: "pillar.ls", Summary: "List the top-level keys of a fresh pillar.", Example: "{pillarenv: dev}",
		}, list),
		module.Declare(decl.Doc{
			Name: "pillar.raw", Summary: "Return the pillar as last refreshed, or one top-level value.",
			Example: "{key: app}",
		}, raw),
		module.Declare(decl.Doc{
			Name: "pillar.keys", Summary: "List the keys of the mapping at a path.", Example: "{key: 'app:users'}",
		}, keys),
		module.Declare(decl.Doc{
			Name: "pillar.file_exists", Summary: "Tell whether this machine's pillar_roots hold a file.",
			Example: "{path: hosts/web1.sls}",
		}, fileExists),
		module.Declare(decl.Doc{
			Name: "pillar.filter_by", Summary: "Pick an entry from a table by a pillar value.",
			Example: "{lookup_dict: {web: 80, db: 5432}, pillar: role}",
		}, filterBy),
	}
}

type environments struct {
	PillarEnv string `arg:"pillarenv" help:"Compile the pillar of this environment."`
	SaltEnv   string `arg:"saltenv" help:"Stands for pillarenv if pillarenv_from_saltenv is set."`
}

// Unmask accepts the keyword with which Salt 3008 asks for real values. A caller always gets those.
type Unmask struct {
	_ struct{} `ignored:"unmask"`
}

func (e environments) compile(call *module.Call, override *value.Dict) (*value.Dict, error) {
	opts := call.Opts()
	env := opts.GetString("pillarenv")
	if value.Truth(opts.Get("pillarenv_from_saltenv")) {
		env = cmp.Or(e.SaltEnv, opts.GetString("saltenv"), env)
	}
	return call.Host.Pillar.Compile(call.Context, wire.PillarRequest{
		PillarEnv: cmp.Or(e.PillarEnv, env), Override: override,
	})
}

// pillar returns the job's own, unless an environment is named.
func (e environments) pillar(call *module.Call) (*value.Dict, error) {
	if e == (environments{}) {
		return call.Pillar()
	}
	return e.compile(call, nil)
}

type getArgs struct {
	Key        any           `arg:"key,required" help:"The value's path."`
	Default    decl.Optional `arg:"default" help:"What to return if there is no such value. Without one it is empty text, or an error under pillar_raise_on_missing."`
	Merge      bool          `arg:"merge" help:"Merge the value over a default that is a mapping or a list."`
	MergeLists *bool         `arg:"merge_nested_lists" help:"Join lists inside merged mappings. The default is pillar_merge_lists."`
	lookup.Delimiter
	environments
	Unmask
}

func get(call *module.Call, args getArgs) (any, error) {
	pillar, err := args.pillar(call)
	if err != nil {
		return nil, err
	}
	found, ok := value.TraverseValue(pillar, args.Key, args.Delimiter.Delimiter)
	switch {
	case ok && args.Merge:
		return args.merged(call, found), nil
	case ok:
		return found, nil
	case args.Default.Given && args.Merge:
		return value.Copy(args.Default.Value), nil
	case args.Default.Given:
		return args.Default.Value, nil
	case value.Truth(call.Opts().Get("pillar_raise_on_missing")):
		return nil, missingKey(args.Key)
	}
	return "", nil
}

// merged lays found over the default if they are of one kind, and else returns it alone.
func (a getArgs) merged(call *module.Call, found any) any {
	mergeLists := value.Truth(call.Opts().Get("pillar_merge_lists"))
	if a.MergeLists != nil {
		mergeLists = *a.MergeLists
	}
	if _, isList := found.(*value.List); isList {
		mergeLists = true
	}
	return value.Update(value.DictOf("", value.Copy(a.Default.Value)), value.DictOf("", found), mergeLists).Get("")
}

type itemArgs struct {
	Keys    []any `arg:"args,rest" help:"The values' paths."`
	Default any   `arg:"default" default:"" help:"What to give for a value that is missing."`
	lookup.Delimiter
	environments
	Unmask
	_ struct{} `unknown:"warn"`
}

func item(call *module.Call, args itemArgs) (any, error) {
	pillar, err := args.pillar(call)
	if err != nil {
		return nil, err
	}
	found := value.NewDict()
	for _, key := range args.Keys {
		found.Set(key, args.Get(pillar, key, args.Default))
	}
	return found, nil
}

type itemsArgs struct {
	Keys     []any       `arg:"args,rest" help:"Return only these, as pillar.item does."`
	Override *value.Dict `arg:"pillar" help:"Values to lay over the pillar."`
	Cipher   string      `arg:"pillar_enc" help:"The renderer that decrypts those values, such as gpg."`
	environments
	Unmask
	_ struct{} `unknown:"warn"`
}

func items(call *module.Call, args itemsArgs) (any, error) {
	if len(args.Keys) > 0 {
		return item(call, itemArgs{Keys: args.Keys, Default: "", environments: args.environments})
	}
	if args.Cipher != "" && args.Override != nil {
		decrypted, err := render.Decrypt(call, args.Override, args.Cipher)
		if err != nil {
			return nil, fmt.Errorf("the pillar argument cannot be decrypted: %w", err)
		}
		args.Override, _ = decrypted.(*value.Dict)
	}
	return args.compile(call, args.Override)
}

func list(call *module.Call, args itemsArgs) (any, error) {
	found, err := items(call, args)
	pillar, _ := found.(*value.Dict)
	return pillar.Keys(), err
}

func obfuscate(call *module.Call, args itemsArgs) (any, error) {
	found, err := items(call, args)
	return typesOf(found, 0), err
}

func typesOf(v any, depth int) any {
	if dict, ok := v.(*value.Dict); ok && depth < value.MaxDepth {
		types := value.NewDict()
		for key, item := range dict.All() {
			types.Set(key, typesOf(item, depth+1))
		}
		return types
	}
	if items, ok := value.AsSlice(v); ok && depth < value.MaxDepth {
		types := value.NewList()
		for _, item := range items {
			types.Append(typesOf(item, depth+1))
		}
		return types
	}
	return "<" + value.TypeName(v) + ">"
}

func raw(call *module.Call, args struct {
	Key any `arg:"key" help:"A top-level key."`
	Unmask
}) (any, error) {
	pillar, err := call.Pillar()
	if !value.Truth(args.Key) {
		return pillar.Clone(), err
	}
	if found, ok := pillar.Lookup(args.Key); ok {
		return found, err
	}
	return value.NewDict(), err
}

func keys(call *module.Call, args struct {
	Key any `arg:"key,required" help:"The mapping's path."`
	lookup.Delimiter
	Unmask
}) (any, error) {
	pillar, err := call.Pillar()
	if err != nil {
		return nil, err
	}
	found, ok := value.TraverseValue(pillar, args.Key, args.Delimiter.Delimiter)
	if !ok {
		return nil, missingKey(args.Key)
	}
	dict, ok := found.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("the pillar value at '%s' is a %s, not a mapping", value.Str(args.Key),
			value.TypeName(found))
	}
	return dict.Keys(), nil
}

func missingKey(key any) error {
	return fmt.Errorf("the pillar has no key '%s'", value.Str(key))
}

func fileExists(call *module.Call, args struct {
	Path string `arg:"path,required" help:"A path relative to the roots."`
	Env  string `arg:"saltenv" help:"The environment to look in. The default is all of them."`
}) (any, error) {
	pillars, err := roots.Pillars(call.Host.Opts)
	if err != nil {
		return nil, err
	}
	envs := []string{args.Env}
	if args.Env == "" {
		if envs, err = pillars.Envs(call.Context); err != nil {
			return nil, err
		}
	}
	for _, env := range envs {
		if _, err := pillars.Find(call.Context, env, args.Path); !errors.Is(err, tree.ErrNotFound) {
			return true, err
		}
	}
	return false, nil
}

func filterBy(call *module.Call, args struct {
	Table *value.Dict `arg:"lookup_dict,required" help:"Entries under globs for the pillar value."`
	Key   any         `arg:"pillar,required" help:"The value's path. Of a list, the first item that matches counts."`
	lookup.Choice
}) (any, error) {
	pillar, err := call.Pillar()
	if err != nil {
		return nil, err
	}
	return args.FilterBy(args.Table, pillar, args.Key)
}
