package ssh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
)

type entryArgs struct {
	User string `arg:"user" help:"The user who connects."`
	Name string `arg:"hostname,required" help:"The host."`
}

type fileEntryArgs struct {
	entryArgs
	knownFile
}

func listKnown(call *module.Call, args fileEntryArgs) (any, error) {
	host, err := args.open(call.Context, args.User, args.Name)
	if err != nil {
		return nil, err
	}
	return host.describe(host.keys("")), nil
}

func checkKnown(call *module.Call, args struct {
	entryArgs
	Key         string `arg:"key" help:"The key that it should have."`
	Fingerprint string `arg:"fingerprint" help:"What that key should hash to."`
	knownFile
}) (any, error) {
	host, err := args.open(call.Context, args.User, args.Name)
	wanted := knownArgs{hostArgs: hostArgs{knownFile: args.knownFile}, wantedKey: wantedKey{args.Fingerprint, args.Key}}
	switch {
	case err != nil:
		return nil, err
	case len(host.keys("")) == 0:
		return "add", nil
	case slices.ContainsFunc(host.keys(""), wanted.accepts):
		return "exists", nil
	}
	return "update", nil
}

// setKnownArgs are in the order of Salt's function, which is not that of its state.
type setKnownArgs struct {
	entryArgs
	wantedKey
	Port int    `arg:"port" default:"22" help:"The host's port."`
	Kind string `arg:"enc" help:"The key's type."`
	knownConfig
	Hash    bool `arg:"hash_known_hosts" default:"true" help:"Write the host's name as a hash."`
	Timeout int  `arg:"timeout" default:"5" help:"Seconds to wait for the host."`
	hashArg
}

func setKnown(call *module.Call, a setKnownArgs) (any, error) {
	args := knownArgs{
		hostArgs{
			a.Name, a.User, knownFile{a.knownConfig, a.Port, a.hashArg},
		}, a.wantedKey, scanArgs{a.Kind, a.Hash, a.Timeout},
	}
	if err := args.tidy(); err != nil {
		return nil, err
	}
	host, err := args.open(call.Context, args.User, args.Name)
	if err != nil {
		return nil, err
	}
	if stored := host.keys(""); slices.ContainsFunc(stored, args.accepts) {
		keys := value.NewList()
		for _, k := range stored {
			keys.Append(k.base64)
		}
		return value.DictOf("status", "exists", "keys", keys), nil
	}
	result := value.DictOf("status", "updated")
	changes, err := args.record(call.Context, host)
	result.Update(changes)
	return result, err
}

func removeKnown(call *module.Call, args fileEntryArgs) (any, error) {
	host, err := args.open(call.Context, args.User, args.Name)
	if err != nil {
		return nil, err
	}
	if len(host.keys("")) == 0 {
		return value.DictOf("status", "removed", "comment", "Host "+args.Name+" not found in "+host.path), host.unusable
	}
	host.forget("")
	return value.DictOf("status", "removed", "comment", host.path+" updated."), host.save()
}

func receiveKnown(call *module.Call, a struct {
	Name    string `arg:"hostname,required" help:"The host."`
	Kind    string `arg:"enc" help:"The type of key to ask for."`
	Port    int    `arg:"port" default:"22" help:"The host's port."`
	Hash    bool   `arg:"hash_known_hosts" default:"true" help:"Give the host's name as a hash."`
	Timeout int    `arg:"timeout" default:"5" help:"Seconds to wait for the host."`
	hashArg
}) (any, error) {
	host := knownHost{knownFile: knownFile{Port: a.Port, hashArg: a.hashArg}, name: a.Name}
	keys, err := knownArgs{
		hostArgs: hostArgs{Name: a.Name, knownFile: host.knownFile},
		scanArgs: scanArgs{fullKind(a.Kind), a.Hash, a.Timeout},
	}.obtain(call.Context)
	for i := range keys {
		keys[i].options = host.written(a.Hash)
	}
	return host.describe(keys), err
}

// hashKnown gives each name a line of its own. Patterns cannot be hashed, so their lines stay.
func hashKnown(call *module.Call, args struct {
	User string `arg:"user" help:"The user who connects."`
	knownConfig
}) (any, error) {
	f, err := openKeyFile(call.Context, args.User, args.pathFor(args.User))
	if err != nil {
		return nil, err
	}
	if !hostfs.Exists(f.path) {
		return nil, cmp.Or(f.unusable, fmt.Errorf("known hosts file %s does not exist", f.path))
	}
	var lines []string
	for _, line := range f.lines {
		k, ok := parseKey(line)
		if !ok || k.options == nil || strings.ContainsAny(strings.Join(k.options, ""), "|*?!@") {
			lines = append(lines, line)
			continue
		}
		for _, name := range k.options {
			k.options = []string{hashAnew(strings.ToLower(name))}
			lines = append(lines, k.String())
		}
	}
	f.lines = lines
	return value.DictOf("status", "updated", "comment", f.path+" updated."), f.save()
}
