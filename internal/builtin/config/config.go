// Package config looks values up in the settings, the grains and the pillar, in that order.
package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/lookup"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the config functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "config.get", Summary: "Return the value at a path from the settings, the grains or the pillar.",
			Example: "{key: 'app:port', default: 80}",
		}, get),
		module.Declare(decl.Doc{
			Name: "config.option", Summary: "Return a top-level value from the settings, the grains or the pillar.",
			Example: "{value: mysql.host}",
		}, option),
		module.Declare(decl.Doc{
			Name:    "config.merge",
			Summary: "Join the lists or mappings that the settings and the pillar have under a key.",
			Example: "{value: schedule}",
		}, joined),
		module.Declare(decl.Doc{Name: "config.items", Summary: "Return all the settings."}, items),
		module.Declare(decl.Doc{
			Name: "config.dot_vals", Summary: "Return the settings whose names start with a word and a dot.",
			Example: "{value: mysql}",
		}, dotValues),
		module.Declare(decl.Doc{
			Name: "config.backup_mode", Summary: "Return the given backup mode, or else the configured one.",
			Example: "{backup: minion}",
		}, backupMode),
		module.Declare(decl.Doc{
			Name: "config.manage_mode", Summary: "Return a file mode as text with four digits.", Example: "{mode: 644}",
		}, manageMode),
		module.Declare(decl.Doc{
			Name:    "config.valid_fileproto",
			Summary: "Tell whether an address has a scheme that Salt fetches files from.", Example: "{uri: 'salt://motd'}",
		}, validScheme),
	}
}

// omissions says which sources to leave out.
type omissions struct {
	opts, grains, pillar, master bool
}

// sources yields the sources, strongest first, and reads each only when the ones before it did not answer.
func (o omissions) sources(call *module.Call) func(yield func(*value.Dict, error) bool) {
	return func(yield func(*value.Dict, error) bool) {
		if !o.opts && !yield(call.Opts(), nil) || !o.grains && !yield(call.Grains(), nil) {
			return
		}
		if !o.pillar || !o.master {
			pillar, err := call.Pillar()
			if !o.pillar && !yield(pillar, err) || !o.master && !yield(pillar.GetDict("master"), err) {
				return
			}
		}
		yield(moduleDefaults(), nil)
	}
}

// moduleDefaults is the weakest source. Salt's modules and extensions ask for these with no default of their own.
func moduleDefaults() *value.Dict {
	return value.DictOf(
		"hosts.file", "/etc/hosts", "aliases.file", "/etc/aliases", "ca.cert_base_path", "/etc/pki",
		"docker.exec_driver", "docker-exec", "virt", value.DictOf("tunnel", false, "images", "/srv/salt-images"),
		"ldap.server", "localhost", "ldap.port", "389", "ldap.scope", 2, "ldap.attrs", nil, "ldap.anonymous", true,
		"ldap.tls", false, "ldap.no_verify", false, "mongo.db", "salt", "mongo.port", 27017,
		"redis.host", "salt", "redis.port", 6379, "redis.db", "0",
		"solr.host", "localhost", "solr.port", "8983", "solr.baseurl", "/solr", "solr.type", "master",
		"solr.cores", value.NewList(), "solr.request_timeout", nil, "solr.backup_path", nil, "solr.num_backups", 1)
}

func (o omissions) weakestFirst(call *module.Call) (all []*value.Dict, _ error) {
	for source, err := range o.sources(call) {
		if err != nil {
			return nil, err
		}
		all = append(all, source)
	}
	slices.Reverse(all)
	return all, nil
}

type getArgs struct {
	Key     any `arg:"key,required" help:"The value's path."`
	Default any `arg:"default" default:"" help:"What to return if no source has it."`
	lookup.Delimiter
	Merge      any  `arg:"merge" help:"Merge all the sources first, by the strategy recurse or overwrite."`
	OmitOpts   bool `arg:"omit_opts" help:"Leave out the settings."`
	OmitPillar bool `arg:"omit_pillar" help:"Leave out the pillar."`
	OmitMaster bool `arg:"omit_master" help:"Leave out the pillar's master key."`
	OmitGrains bool `arg:"omit_grains" help:"Leave out the grains."`
}

func get(call *module.Call, args getArgs) (any, error) {
	omitted := omissions{args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster}
	sources := omitted.sources(call)
	if args.Merge != nil {
		sources = func(yield func(*value.Dict, error) bool) { yield(args.merged(call, omitted)) }
	}
	for source, err := range sources {
		if err != nil {
			return nil, err
		}
		if found, ok := value.TraverseValue(source, args.Key, args.Delimiter.Delimiter); vault.IsSDBAddress(found) {
			return vault.GetSDB(call, value.Str(found), false)
		} else if ok {
			return found, nil
		}
	}
	return args.Default, nil
}

// merged merges only the top-level key that the path starts with: formulas call this hundreds of times.
func (a getArgs) merged(call *module.Call, omitted omissions) (*value.Dict, error) {
	sources, err := omitted.weakestFirst(call)
	strategy := value.MergeRecurse
	if value.Str(a.Merge) == string(value.MergeOverwrite) {
		strategy = value.MergeOverwrite
	}
	first := a.Key
	if path, ok := value.AsString(a.Key); ok {
		first, _, _ = strings.Cut(path, a.Delimiter.Delimiter)
	} else if keys, _ := value.AsSlice(a.Key); len(keys) > 0 {
		first = keys[0]
	}
	merged := value.NewDict()
	for _, source := range sources {
		if found, ok := value.TraverseValue(source, value.Tuple{first}, ""); ok {
			value.MergeInto(merged, value.DictOf(first, value.Copy(found)), strategy,
				value.Truth(call.Opts().Get("pillar_merge_lists")))
		}
	}
	return merged, err
}

type optionArgs struct {
	Key        string `arg:"value,required" help:"The key, or with wildcard a glob."`
	Default    any    `arg:"default" help:"What to return if no source has it. The default is empty."`
	OmitOpts   bool   `arg:"omit_opts" help:"Leave out the settings."`
	OmitGrains bool   `arg:"omit_grains" help:"Leave out the grains."`
	OmitPillar bool   `arg:"omit_pillar" help:"Leave out the pillar."`
	OmitMaster bool   `arg:"omit_master" help:"Leave out the pillar's master key."`
	OmitAll    bool   `arg:"omit_all" help:"Leave out all four."`
	Wildcard   bool   `arg:"wildcard" help:"Return a mapping of every key that matches."`
}

func option(call *module.Call, args optionArgs) (any, error) {
	omitted := omissions{args.OmitOpts, args.OmitGrains, args.OmitPillar, args.OmitMaster}
	if args.OmitAll {
		omitted = omissions{true, true, true, true}
	}
	if args.Wildcard {
		sources, err := omitted.weakestFirst(call)
		found := selected(sources, func(key string) bool { return glob.Match(args.Key, key) })
		if found.Len() == 0 && args.Default != nil {
			return args.Default, err
		}
		return found, err
	}
	for source, err := range omitted.sources(call) {
		if found, ok := source.Lookup(args.Key); ok || err != nil {
			return found, err
		}
	}
	if args.Default == nil {
		return "", nil
	}
	return args.Default, nil
}

func selected(weakestFirst []*value.Dict, wanted func(key string) bool) *value.Dict {
	found := value.NewDict()
	for _, source := range weakestFirst {
		for key, item := range source.All() {
			if wanted(value.Str(key)) {
				found.Set(key, item)
			}
		}
	}
	return found
}

func joined(call *module.Call, args struct {
	Key        string `arg:"value,required" help:"The key."`
	Default    any    `arg:"default" default:"" help:"What to return if no source has it."`
	OmitOpts   bool   `arg:"omit_opts" help:"Leave out the settings."`
	OmitMaster bool   `arg:"omit_master" help:"Leave out the pillar's master key."`
	OmitPillar bool   `arg:"omit_pillar" help:"Leave out the pillar."`
}) (any, error) {
	pillar, err := call.Pillar()
	var result any
	omitted := []bool{args.OmitOpts, args.OmitMaster, args.OmitPillar}
	for i, source := range []*value.Dict{call.Opts(), pillar.GetDict("master"), pillar} {
		if !omitted[i] {
			result = join(result, source.Get(args.Key))
		}
	}
	if result == nil {
		return args.Default, err
	}
	return result, err
}

func join(stronger, weaker any) any {
	if own, ok := stronger.(*value.Dict); ok {
		other, _ := weaker.(*value.Dict)
		other = other.Clone()
		other.Update(own)
		return other
	}
	if own, ok := value.AsSlice(stronger); ok {
		other, _ := value.AsSlice(weaker)
		return value.NewList(slices.Concat(own, other)...)
	}
	if stronger == nil {
		return weaker
	}
	return stronger
}

func items(call *module.Call, _ module.NoArgs) (any, error) {
	return call.Opts(), nil
}

func dotValues(call *module.Call, args struct {
	Word string `arg:"value,required" help:"The word before the dot."`
}) (any, error) {
	pillar, err := call.Pillar()
	sources := []*value.Dict{pillar.GetDict("master"), call.Opts()}
	return selected(sources, func(key string) bool { return strings.HasPrefix(key, args.Word+".") }), err
}

func backupMode(call *module.Call, args struct {
	Backup string `arg:"backup" help:"A mode that wins over the backup_mode setting."`
}) (any, error) {
	if args.Backup != "" {
		return args.Backup, nil
	}
	return option(call, optionArgs{Key: "backup_mode"})
}

func manageMode(_ *module.Call, args struct {
	Mode any `arg:"mode,required" help:"A mode such as 644 or '0o644'."`
}) (any, error) {
	if args.Mode == nil {
		return nil, nil
	}
	digits := strings.TrimLeft(strings.Trim(value.Str(args.Mode), `"'`), "0o")
	return strings.Repeat("0", max(4-len(digits), 0)) + digits, nil
}

func validScheme(_ *module.Call, args struct {
	URI string `arg:"uri,required" help:"The address."`
}) (any, error) {
	parsed, err := url.Parse(args.URI)
	return err == nil && slices.Contains([]string{"salt", "file", "http", "https", "ftp", "swift", "s3"},
		parsed.Scheme), nil
}
