// Package key shows the fingerprints of an agent's key and of its server's.
package key

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

// Functions returns the key functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "key.finger",
			Summary: "Return the fingerprint of this agent's key, to compare with what `brine key -f` shows.",
		}, fingerOf(identity.Store.PublicKey)),
		module.Declare(decl.Doc{
			Name: "key.finger_master",
			Summary: "Return the fingerprint of the server's key as this agent recorded it, " +
				"or nothing before the first contact.",
		}, fingerOf(identity.Store.Pinned)),
		module.Declare(decl.Doc{
			Name: "key.rotate",
			Summary: "Replace this agent's key with a new one, which the server accepts in its place, " +
				"and return its fingerprint.",
		}, rotate),
	}
}

func rotate(call *module.Call, _ module.NoArgs) (any, error) {
	server, ok := call.Host.Server.(interface{ RotateKey(context.Context) error })
	if !ok {
		return nil, errors.New("only an agent that has a server can rotate its key")
	}
	if err := server.RotateKey(call.Context); err != nil {
		return nil, err
	}
	key, err := identity.In(call.Host.DataDir).PublicKey()
	return wire.Fingerprint(key), err
}

type fingerArgs struct {
	HashType string `arg:"hash_type" default:"sha256" help:"Only sha256 is supported."`
}

func fingerOf(read func(identity.Store) (string, error)) func(*module.Call, fingerArgs) (any, error) {
	return func(call *module.Call, args fingerArgs) (any, error) {
		if args.HashType != "sha256" {
			return nil, fmt.Errorf("fingerprints are always sha256, not %s", args.HashType)
		}
		key, err := read(identity.In(call.Host.DataDir))
		if err != nil || key == "" {
			return "", err
		}
		return wire.Fingerprint(key), nil
	}
}
