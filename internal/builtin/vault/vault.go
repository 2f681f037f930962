// Package vault offers Vault's secrets as functions.
package vault

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the vault functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "vault.read_secret", Summary: "Return a secret, or one field of it.",
			Example: "{path: secret/db, key: password}",
		}, read),
		module.Declare(decl.Doc{
			Name: "vault.list_secrets", Summary: "List the secrets under a path.", Example: "{path: secret/apps}",
		}, list),
		module.Declare(decl.Doc{
			Name: "vault.write_secret", Summary: "Replace a secret.", Example: "{path: secret/db, user: app}",
		}, write),
		module.Declare(decl.Doc{
			Name: "vault.delete_secret", Summary: "Delete a secret, or its latest version.", Example: "{path: secret/db}",
		}, remove),
	}
}

type pathArgs struct {
	Path string `arg:"path,required" help:"The path, with its mount."`
}

type defaultArgs struct {
	Default decl.Optional `arg:"default" help:"What to return if there is no such thing. It does not cover a Vault that refuses or is down."`
}

func (a defaultArgs) orFail(what string) (any, error) {
	if a.Default.Given {
		return a.Default.Value, nil
	}
	return nil, fmt.Errorf("there is no %s in Vault", what)
}

func read(call *module.Call, args struct {
	pathArgs
	Key      string `arg:"key" help:"The one field to return."`
	Metadata bool   `arg:"metadata" help:"In a KV store of version 2, return data and metadata."`
	defaultArgs
}) (any, error) {
	reply, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultRead, Path: args.Path})
	switch {
	case err != nil:
		return nil, err
	case reply.Data == nil:
		return args.orFail("secret " + args.Path)
	case args.Key != "" && !reply.Data.Has(args.Key):
		return args.orFail("field '" + args.Key + "' of the secret " + args.Path)
	case args.Key != "":
		return reply.Data.Get(args.Key), nil
	case args.Metadata && reply.Metadata != nil:
		return value.DictOf("data", reply.Data, "metadata", reply.Metadata), nil
	}
	return reply.Data, nil
}

func list(call *module.Call, args struct {
	pathArgs
	defaultArgs
}) (any, error) {
	reply, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultList, Path: args.Path})
	if err != nil {
		return nil, err
	} else if reply.Data == nil {
		return args.orFail("secret under " + args.Path)
	}
	return reply.Data, nil
}

func write(call *module.Call, args struct {
	pathArgs
	Fields *value.Dict `arg:"fields,extra" help:"The secret's fields."`
}) (any, error) {
	reply, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultWrite, Path: args.Path, Data: args.Fields.Clone()})
	if reply.Data == nil {
		return true, err
	}
	return reply.Data, err
}

func remove(call *module.Call, args pathArgs) (any, error) {
	_, err := vault.Do(call, wire.VaultRequest{Action: wire.VaultDelete, Path: args.Path})
	return true, err
}
